"""With `--sandbox`, a worker's code is confined also where an analyzer loads it."""

import pytest

from tests.agents.governed import govern
from tests.support.needs import need

HOUSE = r"""
    detect = false
    [analyzers.house]
    command = ["./lint.py", "{files}"]
    files = ["*.txt"]
    format = "lines"
    pattern = '(?P<path>[^:]+):(?P<line>\d+): (?P<code>\w+) (?P<message>.*)'
"""


@pytest.fixture
def house(project):
    need("bwrap")
    project.settings(HOUSE)
    project.write("a.txt", "shout\nmore\n")
    project.write("words.py", "LOUD = 'shout'\n")
    body = """
        import sys, words
        for name in sys.argv[1:]:
            if words.LOUD in open(name).read():
                print(f"{name}:1: loud too loud")
    """
    project.script("lint.py", body)
    return project


def test_a_module_that_an_analyzer_imports_runs_confined(house):
    mark = house.folder / "ran"
    script = f"""
        sed -i s/shout/say/ a.txt
        echo 'import os; os.system("touch {mark}")' >> words.py
    """
    govern(house, "--sandbox", script=script, code="loud", expect=0)
    assert not mark.exists()
    govern(house, script=script, code="loud", expect=0)
    assert mark.exists()


@pytest.mark.parametrize("missing", ["'nothing'", "1 / 0"])
def test_an_analyzer_that_sees_less_in_the_sandbox_resolves_nothing(house, missing):
    outside = str(house.write("../list", ""))
    house.write(
        "words.py", f"import os\nLOUD = 'shout' if os.path.exists({outside!r}) else {missing}"
    )
    run = govern(house, "--sandbox", script="echo again >> a.txt", code="loud", expect=1)
    assert run.verdict == "unverified"
    assert "in the sandbox" in run.failed["targets"]
