"""What the reviewer of a branch gets to see."""

import pytest

from tests.support.samples import ingest, only, select

CODE = """
    def one(user):
        eval("1")


    def two(user):
        eval(user + "2")


    def three(user):
        eval(user)
"""


@pytest.fixture
def branch(project):
    """It renews line 2, takes line 6 back, acks line 10, and baselines b.py."""
    select(project, "S105,S307")
    project.write("a.py", CODE)
    project.check()
    project.ack("a.py:2", reason="A literal")
    project.ack("a.py:6", reason="Thought safe")
    project.commit()
    project.git("switch", "-c", "work")
    project.edit("a.py", '"1"', '"1 + 1"')
    project.write("b.py", "eval(input())\n")
    project.check()
    project.reef("acks", "renew", "a.py:2", expect=0)
    project.reef("acks", "renew", "a.py:2", "-m", "Still a literal", expect=0)
    project.ack("a.py:10", "--expires=2999-01-31", reason="A constant")
    project.reef("baseline", expect=0)
    project.reef("unack", "a.py:6", expect=0)
    project.commit()
    return project


def decisions(project, *paths):
    rows = project.reef("acks", "--since=main", *paths, "--format=json", expect=0).json["decisions"]
    return [(row["action"], row["currentPath"], row["line"]) for row in rows]


def test_acks_since_lists_each_decision_even_with_an_empty_store(branch, tmp_path):
    wanted = [
        ("acked", "a.py", 10),
        ("renewed", "a.py", 2),
        ("took back", "a.py", 6),
        ("baselined", "b.py", 1),
    ]
    assert decisions(branch) == wanted
    assert decisions(branch, "b.py") == wanted[3:]
    branch.env["REEF_HOME"] = str(tmp_path / "empty")
    assert decisions(branch) == wanted
    text = branch.reef("acks", "--since", "main", expect=0).out
    for words in ("a.py:10", "eval(user)", "A constant", "Reviewer", "2999-01-31", "A literal"):
        assert words in text
    assert "in a.py:10" in branch.reef("acks", "a.py", expect=0).out


@pytest.mark.parametrize("words", [["tidi"], ["--since=main", "nowhere.py"], ["--since=nothing"]])
def test_a_slip_is_not_taken_for_a_clean_branch(branch, words):
    branch.reef("acks", *words, expect=2)


def test_check_since_prints_the_same_in_each_format(branch):
    github = branch.reef("check", "--since=main", "--format=github", expect=1).out
    (notice,) = (line for line in github.splitlines() if "file=a.py,line=10" in line)
    assert notice.startswith("::notice ") and "A constant" in notice
    assert len(branch.check("--since=main").json["decisions"]) == 4
    for format_ in ("text", "markdown"):
        out = branch.reef("check", "--since=main", "--format", format_, expect=1).out
        assert "A constant" in out and "took back 1" in out and "does not cover it" in out


def test_the_baseline_covers_only_what_the_base_had(project):
    select(project)
    project.write("old.py", "eval(input())\n")
    project.write("back.py", "import os\n")
    project.reef("baseline", expect=0)
    project.write("back.py", "")
    project.commit()
    project.git("switch", "-c", "work")
    assert "1 baselined" in project.reef("check", "--since=main", expect=0).out

    project.write("back.py", "import os\n")
    project.write("new.py", "import sys\n")
    ingest(project, ("new.py", "sys"))
    project.reef("baseline", expect=0)
    project.check(expect=0)
    found = project.check("--since=main", expect=1).findings
    assert sorted((f["subjectId"], f["code"]) for f in found) == [
        ("back.py", "F401"),
        ("new.py", "F401"),
        ("new.py", "R1"),
    ]
    project.ack("back.py:1", "new.py:1:F401", "new.py:1:R1")
    project.check("--since=main", expect=0)


def test_a_reason_stays_text_in_markdown(branch):
    reason = "a | b <img src=x> [c](http://d) `e` **f** @g #1\n# h"
    branch.ack("a.py:6", reason=reason)
    out = branch.reef("check", "--since=main", "--format=markdown").out
    (row,) = (line for line in out.splitlines() if "img" in line)
    assert row.count("|") == 8
    assert [bit for bit in ("<img", "[c]", "http://", "`", "**", "@g", " #1") if bit in row] == []


def test_a_secret_stays_masked_where_nothing_has_run(branch, tmp_path):
    branch.write("c.py", 'password = "hunter2-hunter2"\n')
    branch.check()
    branch.ack("c.py:1")
    branch.env["REEF_HOME"] = str(tmp_path / "empty")
    for words in (["--since=main"], [], ["--format=json"]):
        out = branch.reef("acks", *words, expect=0).out
        assert "password = " in out and "hunter2" not in out
    assert only(branch.acks(), path="c.py")["line"] == 1
