"""`reef fix`, with the real analyzers."""

import codecs
import json

import pytest

from tests.support.needs import need, posix_only

SHELL = "import subprocess\n\nfrom b import CMD\n\nsubprocess.run(CMD, shell=True)\n"


def select(project, *rules):
    project.write("ruff.toml", f"lint.select = {json.dumps(rules)}\n")


def scripted(project, body):
    """An analyzer whose one result replaces line 1 of a.txt with `new`, if `body` sets that."""
    program = f"""
import json, os, pathlib
line = pathlib.Path("a.txt").read_text().splitlines()[0]
new = None
{body}
region = dict(startLine=1, startColumn=1, endLine=1, endColumn=len(line) + 1)
file = dict(uri="a.txt")
edit = dict(deletedRegion=region, insertedContent=dict(text=new))
fix = dict(artifactChanges=[dict(artifactLocation=file, replacements=[edit])])
place = dict(physicalLocation=dict(artifactLocation=file, region=region))
result = dict(ruleId="R", message=dict(text="No"), locations=[place], fixes=[fix])
run = dict(tool=dict(driver=dict(name="own")), results=[result] if new else [])
print(json.dumps(dict(version="2.1.0", runs=[run])))
"""
    project.script("lint", program)
    project.settings('[analyzers.own]\ncommand = ["./lint"]\nfiles = ["*.txt"]\n')
    project.write("a.txt", "a\n")


def test_acked_code_is_left_alone(project):
    select(project, "F")
    project.write("a.py", "import readline\nimport os\nimport re\nfrom typing import Dict, List\n")
    project.check()
    project.ack("a.py:1", "a.py:4:20")
    project.reef("fix", expect=0)
    assert project.read("a.py") == "import readline\nfrom typing import Dict\n"
    assert {ack["state"] for ack in project.acks()} == {"holding"}


def test_the_names_beside_an_acked_one_are_removed(project):
    select(project, "F")
    cases = {  # the acked place, the code, and what is left of it
        "a.py:1:19": ("import os.path,   re, sys as s  # é\n", "import re  # é\n"),
        "b.py:3": (
            "from a import (\r\n    b as c,\r\n    d,  # a\r\n    e, f,\r\n    g,\r\n)\r\ne()\r\n",
            "from a import (\r\n    d,  # a\r\n    e,\r\n)\r\ne()\r\n",
        ),
        "c.py:1": ("from a import b, \\\n    c\n",) * 2,
    }
    for place, (code, _) in cases.items():
        project.write(place[:4], code.encode())
    project.check()
    project.ack(*cases)
    assert "c.py:2:5: F401 is not fixed" in project.reef("fix", expect=1).out
    for place, (_, left) in cases.items():
        assert (project.root / place[:4]).read_bytes() == left.encode()


def test_what_a_fix_causes_is_fixed_too_and_only_in_the_named_files(project):
    select(project, "F", "UP006")
    project.write("pyproject.toml", '[project]\nrequires-python = ">=3.11"\n')
    project.write("a.py", "from typing import List\nx: List[int] = []\n")
    project.write("b.py", "import os\n")
    project.reef("fix", "a.py", expect=0)
    assert project.read("a.py") == "x: list[int] = []\n"
    assert project.read("b.py") == "import os\n"
    project.reef("fix", "ruff.toml", project.write("README.md", "Words\n").name, expect=0)


def test_two_fixes_do_not_empty_a_block(project):
    select(project, "F")
    project.write("a.py", "def f():\n    import os\n\n    import re\n")
    project.reef("fix", expect=0)
    assert project.read("a.py").split() == ["def", "f():", "pass"]


def test_baselined_findings_stay(project):
    select(project, "F")
    project.write("a.py", "import readline\n")
    project.reef("baseline", expect=0)
    project.write("a.py", "import readline\nimport os\n")
    project.reef("fix", expect=0)
    assert project.read("a.py") == "import readline\n"


def test_a_lapsed_ack_asks_for_a_review_and_not_for_a_fix(project):
    select(project, "F")
    project.write("a.py", "def f():\n    import readline\n    return 1\n")
    project.check()
    project.ack("a.py:2", "--scope=function")
    project.edit("a.py", "    return 1", "    print(readline_)\n    return 2")
    project.edit("a.py", "def f():", "def f(readline_):")
    project.reef("fix")
    assert "import readline" in project.read("a.py")


def test_an_ack_of_the_whole_function_counts(project):
    select(project, "F541", "S307")
    project.write("a.py", 'def f():\n    code = f"1"\n    return eval(code)\n\n\nx = f"2"\n')
    project.check()
    project.ack("a.py:3", "--scope=function")
    project.reef("fix")
    assert 'x = "2"' in project.read("a.py")
    assert [ack["state"] for ack in project.acks()] == ["holding"]


def test_the_ack_of_a_source_that_does_not_run_here_counts(project):
    select(project, "F")
    project.write("a.py", "import pickle\nimport os\n")
    project.settings(f"[analyzers.bandit]\nexecutable = {json.dumps(str(need('bandit')))}\n")
    project.reef("check", "--source=bandit")
    project.ack("--source=bandit")
    project.settings("")
    other = project.clone()
    other.reef("fix", expect=1)
    assert other.read("a.py") == "import pickle\n"


@posix_only("permission bits")
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b'import os\r\nx = f"a"\r\n', b'x = "a"\r\n'),
        (codecs.BOM_UTF8 + b'x = f"\xc3\xa9"', codecs.BOM_UTF8 + b'x = "\xc3\xa9"'),
        (codecs.BOM_UTF8 + b"import os\nx = 1\r\n", codecs.BOM_UTF8 + b"x = 1\r\n"),
    ],
)
def test_other_bytes_and_the_mode_stay(project, before, after):
    select(project, "F")
    file = project.write("a.py", before)
    file.chmod(0o750)
    project.reef("fix", expect=0)
    assert (file.read_bytes(), file.stat().st_mode & 0o777) == (after, 0o750)


def test_unsafe_fixes_have_to_be_asked_for(project):
    select(project, "E711")
    project.write("a.py", "x = y == None\n")
    assert "--unsafe" in project.reef("fix", expect=1).out
    project.reef("fix", "--unsafe", expect=0)
    assert project.read("a.py") == "x = y is None\n"


@pytest.mark.parametrize("secret", ["hunter2-hunter2", "zq"])
def test_a_diff_writes_nothing_and_masks_secrets(project, secret):
    select(project, "F401", "Q", "S105")
    before = f"import os\npassword = '{secret}'\n"
    project.write("a.py", before)
    out = project.reef("fix", "--diff", expect=1).out
    assert "-import os" in out and "+password = " in out and secret not in out
    assert project.read("a.py") == before


def test_a_diff_can_be_applied(project):
    select(project, "F")
    project.write("a.py", b"import os\nif 1:\n\tx = f'a'")
    diff = project.reef("fix", "--diff").out
    assert project.run("git", "apply", stdin=diff.encode()).code == 0
    assert project.read("a.py") == "if 1:\n\tx = 'a'"


def test_fixes_that_go_round_in_circles_end(project):
    scripted(project, 'new = {"a": "b", "b": "c", "c": "b"}[line]')
    for _ in range(2):
        assert "circles" in project.reef("fix", "--unsafe", expect=1).out
        assert project.read("a.txt") == "b\n"


def test_a_file_that_changed_meanwhile_is_not_written(project):
    real = str(project.root / "a.txt")
    scripted(project, f'if line == "a": new = "b"\nif line == "b": open({real!r}, "w").write("m")')
    assert "changed meanwhile" in project.reef("fix", "--unsafe", expect=2).err
    assert project.read("a.txt") == "m"


def test_an_analyzer_that_fixes_by_command_spares_acks_too(project):
    project.write("biome.json", "{}")
    project.settings(f"[analyzers.biome]\nexecutable = {json.dumps(str(need('biome')))}\n")
    project.write("a.js", b"let a = 1;\r\nlet b = 2;\r\nconsole.log(a, b);\r\n")
    project.check()
    project.ack("a.js:1")
    project.reef("fix", expect=0)
    assert project.read("a.js") == "let a = 1;\r\nconst b = 2;\r\nconsole.log(a, b);\r\n"


def test_an_ack_in_another_file_counts(project):
    select(project, "S602", "UP018")
    project.write("a.py", SHELL)
    project.write("b.py", 'CMD = str("ls") + input()\nOTHER = str("x")\n')
    project.check()
    project.ack("a.py:5", "--scope=flow")
    project.reef("fix", "b.py", expect=1)
    assert project.read("b.py") == 'CMD = str("ls") + input()\nOTHER = "x"\n'


def test_a_notebook_is_fixed(project):
    select(project, "F")
    cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
    cells = [cell | {"source": ["x = 1\n", "import os"]}]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 2}
    project.write("a.ipynb", json.dumps(notebook, indent=1))
    project.reef("fix", expect=0)
    assert "import" not in str(json.loads(project.read("a.ipynb"))["cells"][0]["source"])
