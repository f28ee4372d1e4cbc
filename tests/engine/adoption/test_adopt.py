"""`reef adopt`, with ruff."""

import pytest

from tests.support.needs import posix_only

CODE = '''
import os  # noqa: F401 - for its side effects
import re  # noqa
from sys import (  # noqa: F401
    argv,
)
import abc

x = 1  # noqa: F401
y = "# noqa"
z = """
a line that is far too long for the limit of sixty that the project sets
"""  # noqa: E501
'''
TWIN = "def f(a):\n    start()\n    eval(a)  # noqa: S307{}\n"


@pytest.fixture(autouse=True)
def start(ruff):
    ruff.write("ruff.toml", ruff.read("ruff.toml") + 'builtins = ["start"]\n')


def tree(project):
    files = (p for p in project.root.rglob("*") if p.is_file() and ".git" not in p.parts)
    return {path: path.read_bytes() for path in files}


def open_findings(project):
    return [(f["code"], f["identity"]["matchBasedId"]) for f in project.check().findings]


def states(project):
    report = project.reef("acks", "--format=json", expect=0).json
    return [ack["state"] for ack in report["acks"]], report["baseline"], report["comments"]


def test_comments_become_acks_and_entries_and_the_source_stays(ruff):
    source = ruff.write("a.py", CODE).read_bytes()
    before = tree(ruff)
    planned = ruff.reef("adopt", "--dry-run", "--remove-comments", expect=0).out
    assert "Would add 1 ack and 3 baseline entries." in planned and tree(ruff) == before

    said = ruff.reef("adopt", expect=0).out
    assert "1 dead comment" in said and "a.py:8: noqa: F401" in said
    (ack,) = ruff.acks()
    assert (ack["reason"], ack["imported"]) == ("for its side effects", True)
    assert (ruff.root / "a.py").read_bytes() == source
    assert [finding["line"] for finding in ruff.findings()] == [6]  # none from behind a comment

    adopted = tree(ruff)
    assert "Added 0 acks and 0 baseline entries" in ruff.reef("adopt", expect=0).out
    ruff.reef("acks", "tidy", expect=0)
    ruff.reef("baseline", "--prune", expect=0)
    assert tree(ruff) == adopted
    assert states(ruff) == (["unchecked"], {"unchecked": 3}, 5)
    assert "5 suppression comments in the source" in ruff.reef("acks").out
    ruff.reef("verify", expect=0)


@posix_only("permission bits")
def test_removal_changes_no_open_finding_here_or_in_a_clone(ruff, adopt):
    file = ruff.write("a.py", ("\ufeff" + CODE[1:]).replace("\n", "\r\n").encode())
    file.chmod(0o755)
    before = open_findings(ruff)
    assert all(row["removed"] for row in adopt("--remove-comments", "--even-fixable").values())
    assert ruff.read("a.py").startswith("\ufeffimport os  # for its side effects\r\nimport re\r\n")
    assert ruff.read("a.py").count("noqa") == 1 and file.stat().st_mode & 0o100
    assert open_findings(ruff) == open_findings(ruff.clone()) == before
    assert states(ruff) == (["holding"], {"holding": 3}, 0)


def test_ranges_and_whole_files(ruff, adopt):
    ruff.write("a.py", "# ruff: noqa: F401\nimport os\nimport re\neval('1')\n")
    ruff.write("b.py", "# ruff: disable[F401]\nimport os\n# ruff: enable[F401]\nimport re\n")
    ruff.write("c.py", "# ruff: ignore[S307] constant\nx = [\n    eval('1'),\n]\n")
    before = open_findings(ruff)
    hidden = [row["hides"] for row in adopt("--remove-comments", "--even-fixable").values()]
    assert hidden == [["F401", "F401"], ["F401"], ["S307"]]
    assert ruff.read("b.py") == "import os\nimport re\n"
    assert states(ruff)[2] == 0 and open_findings(ruff) == before


@pytest.mark.parametrize("reason", ["", " trusted"])
def test_a_copy_without_the_comment_inherits_nothing(ruff, adopt, reason):
    ruff.write("a.py", TWIN.format(reason))
    adopt()
    for copy in ("    eval(a)\n", "    print()\n    eval(a)\n", "    eval(a + a)\n"):
        ruff.write("a.py", TWIN.format(reason) + copy)
        assert [f["lapsedAck"] for f in ruff.check(expect=1).findings] == [None]
    # The original has another name now, and its copy the same body.
    ruff.write("a.py", TWIN.format(reason).replace("def f", "def g"))
    ruff.write("b.py", "def f(a):\n    start()\n    eval(a)\n")
    ruff.check(expect=1)
    assert "unused" not in str(states(ruff))


def test_twins_within_one_statement_are_not_unused(ruff, adopt):
    line = f'    "{"word " * 15}"'
    ruff.write("a.py", f"print(\n{line}  # noqa: E501\n{line}\n)\n")
    adopt()
    assert [finding["line"] for finding in ruff.check().findings] == [3]
    assert states(ruff)[1] == {"unchecked": 1}


def test_an_imported_name_stays_adopted_when_its_statement_grows(ruff, adopt):
    ruff.write("a.py", "from os import path, sep  # noqa: F401 for callers\n")
    adopt()
    ruff.edit("a.py", "sep", "sep, stat")
    ruff.check(expect=0)
    assert states(ruff)[0] == ["unchecked"] * 2


def test_an_adopted_ack_wakes_when_its_comment_goes_and_is_unused_when_its_code_does(ruff, adopt):
    ruff.write("a.py", TWIN.format(" trusted") + "import os  # noqa\n")
    adopt()
    ruff.edit("a.py", "  # noqa: S307 trusted", "")
    ruff.check(expect=0)
    assert states(ruff) == (["holding"], {"unchecked": 1}, 1)
    ruff.edit("a.py", "eval(a)", "pass  # noqa")
    ruff.check(expect=0)
    assert states(ruff)[0] == ["unused"]


@pytest.mark.parametrize(
    "trap",
    [
        "import re  # noqa: F401 a reason that is long enough to pass the limit alone\n",
        "x = 1  # noqa: F401\n",
        TWIN.format("") + "    eval(a)\n",
    ],
    ids=["the reason makes the line too long", "ruff reports the comment", "an open twin"],
)
def test_a_comment_stays_if_its_removal_would_show(ruff, adopt, trap):
    ruff.edit("ruff.toml", '"F"', '"F", "RUF100"')
    ruff.write("a.py", "# ruff: noqa: F841\nimport os  # noqa\ndef g():\n    v = 1\n" + trap)
    before = open_findings(ruff)
    *_, last = adopt("--remove-comments", "--even-fixable").values()
    assert last["keptBecause"] == ["removing it would change the open findings"]
    assert ruff.read("a.py") == "import os\ndef g():\n    v = 1\n" + trap
    assert open_findings(ruff) == before


def test_what_another_tool_may_need_is_neither_dead_nor_removed(ruff, adopt):
    ruff.write("a.py", "import os  # noqa: F401, WPS433\nx = 1  # noqa: E225\ny = 1  # nosec\n")
    ruff.write("b.py", "import os  # noqa\nx = 1  # type: ignore\ndef (\n")
    rows = adopt("--remove-comments", "--even-fixable")
    assert [row["state"] for row in rows.values()] == ["adopted"] + ["unchecked"] * 4
    assert "flake8" in rows["a.py:2"]["keptBecause"][0]
    assert rows["a.py:3"]["keptBecause"] == ["bandit does not run here"]
    assert rows["b.py:1"]["keptBecause"] == ["ruff did not check the file"]
    assert ruff.read("a.py") == "import os  # noqa: WPS433\nx = 1  # noqa: E225\ny = 1  # nosec\n"


def test_with_flake8_configured_every_noqa_stays(ruff, adopt):
    ruff.write("setup.cfg", "[flake8]\n")
    source = ruff.write("a.py", "import os  # noqa\nx = 1  # noqa\n").read_text()
    assert [row["state"] for row in adopt("--remove-comments", "--even-fixable").values()] == [
        "adopted",
        "unchecked",
    ]
    assert ruff.read("a.py") == source


def test_a_failed_analyzer_leaves_its_comments_alone(ruff, adopt):
    ruff.write("ruff.toml", "not toml")
    ruff.write("a.py", "x = 1  # noqa\n")
    assert adopt("--remove-comments", expect=2)["a.py:1"]["state"] == "unchecked"
    assert ruff.read("a.py") == "x = 1  # noqa\n"


def test_the_policy_and_lapses_are_respected(ruff, adopt):
    ruff.write("c.py", "def f(a):\n    eval(a)\n")
    ruff.check()
    ruff.ack("c.py:2")
    ruff.write("c.py", "def f(a):\n    a = input()\n    eval(a)  # noqa: S307 fine\n")
    policy = '[policy]\nforbid = ["F821"]\nmust-expire = ["F541"]\n'
    ruff.settings(ruff.read(".reef/config.toml") + policy)
    ruff.write("a.py", "eval(b)  # noqa: F821, S307 fine\nx = f''  # noqa\n")
    rows = adopt("--remove-comments", "--even-fixable")
    assert [row["state"] for row in rows.values()] == ["adopted", "refused", "refused"]
    assert "lapsed" in rows["c.py:3"]["keptBecause"][0]
    assert ruff.read("a.py") == "eval(b)  # noqa: F821 fine\nx = f''  # noqa\n"
    ruff.check(expect=0)


def test_code_is_not_handed_to_a_fixer_unless_asked(ruff, adopt):
    ruff.write("a.py", "import readline  # noqa: F401 - for its effect\n")
    assert "fixer" in adopt("--remove-comments")["a.py:1"]["keptBecause"][0]
    ruff.run("ruff", "check", "--no-cache", "--fix")
    assert "readline" in ruff.read("a.py")
    assert adopt("--remove-comments", "--even-fixable")["a.py:1"]["removed"]


@pytest.mark.parametrize(
    ("above", "reason"),
    [
        ("# Imported early, so that\n# nothing can replace it.\n", "Imported early, so that no"),
        ("# Imported early.\n\n", ""),
        ("y = 1  # about this line\n", ""),
        ("# TODO: remove this\n# one day soon\n", ""),
        ("# Copyright 2020 The Authors\n", ""),
        ("# pytype: disable=import-error\n", ""),
        ("# import something\n", ""),
    ],
)
def test_the_comment_above_is_a_reason(ruff, adopt, above, reason):
    ruff.write("a.py", f"x = 1\n{above}import readline  # noqa: F401\n")
    [row] = adopt("--dry-run").values()
    assert (row["reason"] or "")[:26] == reason


def test_a_dry_run_says_what_each_comment_becomes(ruff):
    ruff.write("a.py", CODE)
    out = ruff.reef("adopt", "--dry-run", expect=0).out
    assert "a.py:1: noqa: F401 -> 1 ack: for its side effects" in out
    assert "a.py:2: noqa -> 1 baseline entry" in out
    assert "a.py:8: noqa: F401 -> nothing (dead)" in out


def test_a_formatted_file_stays_formatted_and_another_stays_as_it_is(ruff, adopt):
    ruff.write("a.py", b'x = eval(  # noqa: S307\r\n    "1"\r\n)\r\n')
    ruff.write("b.py", "y  =  eval(  # noqa: S307\n  '2'\n)\n")
    adopt("--remove-comments")
    assert ruff.read("a.py") == 'x = eval("1")\r\n'
    assert ruff.read("b.py") == "y  =  eval(\n  '2'\n)\n"


@pytest.mark.parametrize("base", ["", 'exclude = ["/t"]', "enabled = false"])
def test_a_source_based_on_another_reads_the_same_comments(ruff, base):
    second = 'based-on = "ruff"\nargs = ["--extend-select=T201"]\ninclude = ["/t"]\n'
    ruff.settings(f"detect = false\n[analyzers.ruff]\n{base}\n[analyzers.ruff-2]\n{second}")
    ruff.write("a.py", "x = 1\n")
    code = (
        'eval("1")  # noqa: S307 - a constant\nprint(1)  # noqa: T201, WPS1\nx = 1  # noqa: F401\n'
    )
    ruff.write("t/b.py", code)
    assert len(ruff.reef("adopt", "--format=json", "--remove-comments").json["comments"]) == 3
    assert ruff.read("t/b.py") == 'eval("1")  # a constant\nprint(1)  # noqa: WPS1\nx = 1\n'
    ruff.reef("check", expect=0)
