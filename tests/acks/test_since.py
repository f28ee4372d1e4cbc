import pytest

from tests.support.samples import ingest, only, select, with_jobs


@pytest.fixture
def branch(project):
    """On a branch, with S602 acked and S101 open on main."""
    with_jobs(project)
    project.ack("app/jobs.py:6")
    project.commit()
    project.git("switch", "--create", "feature")
    return project


def since(project, expect):
    return project.check("--since=main", expect=expect).findings


def test_old_findings_pass_even_when_moved_and_new_ones_fail(branch):
    branch.git("mv", "app/jobs.py", "work.py")
    branch.commit()
    assert since(branch, 0) == []
    assert "1 more" in branch.reef("check", "--since=main").out
    branch.write("copy.py", "def other(text):\n    assert text, 'empty'\n")
    assert only(since(branch, 1))["subjectId"] == "copy.py"
    assert branch.git("worktree", "list").count("\n") == 1


def test_a_changed_statement_is_new(branch):
    branch.edit("app/jobs.py", '"empty"', '"blank"')
    assert only(since(branch, 1))["code"] == "S101"


def test_what_was_suppressed_at_the_base_and_is_open_now_fails(branch):
    branch.edit("app/jobs.py", '"ls"', "input()")
    assert only(since(branch, 1))["lapsedAck"]
    branch.git("checkout", "app")
    branch.ack_files()[0].unlink()
    assert only(since(branch, 1))["code"] == "S602"


def test_the_merge_base_counts_and_not_the_tip(branch):
    branch.git("switch", "main")
    branch.write("new.py", "import os\n")
    branch.commit()
    branch.git("switch", "feature")
    branch.write("new.py", "import os\n")
    assert only(since(branch, 1))["subjectId"] == "new.py"


def test_the_base_is_analyzed_with_todays_configuration(branch):
    select(branch, "S101,S602,PLW1510")
    assert since(branch, 0) == []


def test_a_new_finding_in_a_configuration_file_is_new(branch):
    select(branch, "S101,RUF200")
    branch.write("pyproject.toml", "[project]\nname = 1\n")
    assert only(since(branch, 1))["code"] == "RUF200"


def test_imported_findings_count_as_new(branch):
    ingest(branch, ("app/jobs.py", "limit"))
    assert only(since(branch, 1))["sourceTool"] == "probe"


def test_a_missing_base_gives_no_answer(branch):
    assert "nowhere" in branch.check("--since=nowhere", expect=2).err
    branch.commit()
    clone = branch.clone("--no-single-branch")
    assert "unshallow" in clone.check("--since=origin/main", expect=2).err


def test_a_workspace_below_the_git_root(project):
    project.write("service/.reef/config.toml", "")
    project.write("service/a.py", "import os\n")
    project.commit()
    project.write("service/b.py", "import sys\n")
    assert only(project.check("--since=main", cwd="service").findings)["subjectId"] == "b.py"
