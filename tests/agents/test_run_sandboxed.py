"""With `--sandbox`, a worker's code is confined also where an analyzer loads it."""

import pytest

from tests.agents.governed import govern
from tests.support.needs import need
from tests.support.repositories import repository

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


def test_cargo_finds_its_toolchain_and_none_of_its_tokens(project):
    for program in ("bwrap", "cargo-clippy"):
        need(program)
    project.write("../cargo/credentials.toml", "")
    project.env["CARGO_HOME"] = str(project.folder / "cargo")
    project.write("clippy.toml", "")
    package = 'package = {{ name = "{}", version = "0.1.0", edition = "2021" }}\n'.format
    library = repository(project, "b", {"Cargo.toml": package("b"), "src/lib.rs": ""})
    project.write("Cargo.toml", f'{package("a")}dependencies.b.git = "{library.root.as_uri()}"')
    project.write("src/lib.rs", "pub fn g() -> usize {\n    return 1;\n}\n")
    assert project.run("cargo", "fetch").code == 0
    script = """
        sed -i 's/return 1;/1/' src/lib.rs
        cargo --version && test ! -e "$CARGO_HOME/credentials.toml"
    """
    govern(project, "--sandbox", script=script, code="clippy::needless_return", expect=0)


def test_go_finds_its_modules(project):
    for program in ("bwrap", "go", "staticcheck"):
        need(program)
    project.write("../modules/cache/download/b.invalid/b/@v/v1.0.0.mod", "module b.invalid/b\n")
    project.env["GOMODCACHE"] = str(project.folder / "modules")
    project.write("staticcheck.conf", 'checks = ["S1002"]')
    project.write("go.mod", "module example.com/a\n\ngo 1.22\n")
    project.write("a.go", "package a\n\nfunc F(b bool) bool {\n\treturn b == true\n}\n")
    script = """sed -i 's/ == true//' a.go; ls "$(go env GOMODCACHE)/cache/download/b.invalid" """
    govern(project, "--sandbox", script=script, code="S1002", expect=0)
