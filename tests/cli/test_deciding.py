"""A review is never lost or replaced unseen, and whoever makes one sees what it watches."""

import json

import pytest

from reef_lsp.engine import Workspace
from tests.cli.test_review import Terminal
from tests.support.samples import only, select

RUN = """
    import subprocess
    from b import CMD


    def go():
        title = "one"
        subprocess.run(CMD, shell=True)
"""


@pytest.fixture
def imports(project):
    select(project)
    project.write("a.py", "import os\nimport sys\n")
    project.check()
    return project


@pytest.fixture
def command(project):
    select(project)
    project.write("b.py", 'CMD = "ls"\n\n\n\nOTHER = 1\n')
    project.write("a.py", RUN)
    project.check()
    return project


def become(project, name):
    project.git("config", "user.name", name)


def reasons(project):
    return sorted(ack["reason"] for ack in project.acks())


def with_two_acks(project):
    """As after a merge of two branches that each acked a.py:1."""
    project.ack("a.py:1", reason="First")
    (file,) = project.ack_files()
    kept = file.read_bytes()
    file.unlink()
    become(project, "Second")
    project.ack("a.py:1", reason="Second")
    file.write_bytes(kept)


def test_someone_elses_ack_is_replaced_only_on_request(imports):
    imports.ack("a.py:1", "--expires=7d", reason="Until the release")
    become(imports, "Second")
    refused = imports.reef("ack", "a.py:1", "-m", "Fine", expect=2).err
    assert "Until the release" in refused and "--replace" in refused
    imports.reef("acks", "renew", "a.py:1", "-m", "Fine", expect=2)
    call = {"fingerprint": "a.py:1", "reason": "Fine"}
    imports.reef("tool", "finding_ack", json.dumps(call), expect=2)
    assert reasons(imports) == ["Until the release"]

    assert "Until the release" in imports.ack("a.py:1", "--replace", reason="Fine").out
    imports.ack("a.py:1", reason="My own, reworded")
    assert reasons(imports) == ["My own, reworded"]
    become(imports, "Third")
    imports.reef("tool", "finding_ack", json.dumps(call | {"replace": True}), expect=0)
    assert reasons(imports) == ["Fine"]


@pytest.mark.parametrize(("answer", "left"), [("y", "Fine"), ("n", "First")])
def test_a_terminal_is_asked_before_an_ack_is_replaced(imports, answer, left):
    imports.ack("a.py:1", reason="First")
    become(imports, "Second")
    terminal = Terminal(imports, "ack", "a.py:1", "-m", "Fine")
    assert "First" in terminal.until("Replace it?")
    terminal.type(f"{answer}\n")
    terminal.process.wait(60)
    assert reasons(imports) == [left]


def test_an_ack_warns_of_a_fixer_that_would_undo_it(imports):
    assert "can auto-fix F401 at a.py:1" in imports.ack("a.py:1").err


def test_a_bulk_ack_skips_what_is_acked(imports):
    imports.ack("a.py:1", reason="First")
    assert "skipped" in imports.ack("a.py:1", "a.py:2", reason="Bulk").out
    assert reasons(imports) == ["Bulk", "First"]


def test_taking_back_one_of_two_says_that_both_go(imports):
    with_two_acks(imports)
    first = only(imports.acks(), reason="First")["ackId"]
    terminal = Terminal(imports, "unack", first)
    assert "Second" in terminal.until("Take back both?")
    terminal.type("n\n")
    assert terminal.process.wait(60) == 2
    assert len(imports.acks()) == 2

    assert "both go" in imports.reef("unack", first, expect=0).err
    assert imports.acks() == []


def test_acking_a_lapsed_finding_renews_it_and_keeps_its_terms(command):
    command.ack("a.py:7", "--expires=2999-01-31", "--scope=statement")
    command.edit("a.py", "(CMD,", "(CMD + title,")
    command.check(expect=1)
    assert "Renewed" in command.ack("a.py:7", reason="Again").out
    ack = only(command.acks())
    assert (ack["reason"], ack["expires"], ack["scope"]) == ("Again", "2999-01-31", "statement")

    command.edit("a.py", "+ title", "+ title * 2")
    command.check(expect=1)
    command.ack("a.py:7", "--expires=never")
    assert only(command.acks())["expires"] is None


def test_a_lapse_is_renewed_beside_a_proposal_and_before_the_next_check(command):
    command.ack("a.py:7", "--scope=function", reason="Old")
    command.ack("a.py:7", "--propose", reason="Proposed")
    command.edit("a.py", '"one"', '"two"')
    assert only(command.acks(), reason="Old")["state"] == "lapsed"
    command.reef("acks", "renew", "a.py:7", expect=0)
    assert only(command.acks(), reason="Old")["state"] == "holding"


def test_both_acks_that_lapse_on_one_finding_can_be_renewed(project):
    select(project)
    project.write("a.py", "eval(input())\n")
    project.check()
    with_two_acks(project)
    project.write("a.py", "eval(input('?'))\n")
    project.check()
    lapsed = [ack["ackId"] for ack in project.acks() if ack["state"] == "lapsed"]
    project.reef("acks", "renew", *lapsed, expect=0)
    assert [ack["state"] for ack in project.acks()] == ["holding"]


def test_approving_a_proposal_on_an_acked_finding_adds_nothing(imports):
    imports.ack("a.py:1", "--propose", reason="Proposed")
    imports.ack("a.py:1", reason="First")
    proposal = only(imports.acks(), state="proposed")["ackId"]
    assert "Already acked" in imports.reef("acks", "approve", proposal, expect=0).out
    assert reasons(imports) == ["First"]


def test_a_proposal_is_rejected_and_not_taken_back(imports):
    imports.ack("a.py:1", "--propose")
    assert imports.reef("unack", "a.py:1", expect=0).out.startswith("Rejected")


@pytest.mark.parametrize("edited", ["a.py", "b.py"])
def test_a_renewal_on_unsaved_text_keeps_the_saved_ack(command, monkeypatch, edited):
    monkeypatch.setenv("REEF_HOME", command.env["REEF_HOME"])
    command.ack("a.py:7", "--scope=flow")
    old = only(command.acks())["ackId"]
    workspace = Workspace(command.root, consent=True)
    text = command.read(edited).replace("(CMD,", "(CMD + title,").replace('"ls"', "input()")
    workspace.set_buffer(edited, text)
    workspace.run_buffer("a.py")
    workspace.renew([old])
    assert workspace.snapshot().view().select(()) == []
    workspace.close()
    command.check(expect=0)
    assert only(command.acks(), state="holding")["ackId"] == old


def test_an_ack_lists_what_it_watches_and_a_lapse_what_changed(command):
    said = command.ack("a.py:7", "--scope=flow").out
    assert 'CMD = "ls"' in said and "b.py:1" in said and "title" not in said
    command.commit()
    command.write("b.py", "CMD = input()\n\n\n\nOTHER = 2\n")
    for format_ in ("text", "json", "github", "gitlab", "sarif", "markdown"):
        out = command.reef("check", "--format", format_, expect=1).out
        assert "changed in b.py:1" in out and "+CMD = input()" in out.replace("\\", "")
        assert "OTHER" not in out
    lapse = only(command.check().findings)["lapsedAck"]
    assert '-CMD = "ls"' in lapse["change"]
    assert only(lapse["changes"], label="`CMD`")["path"] == "b.py"
    assert "`CMD` changed in b.py:1" in command.reef("acks").out


def test_a_watched_secret_stays_masked(command):
    select(command, "S105,S602")
    command.write("b.py", 'PASSWORD = "hunter2-hunter2"\nCMD = "login " + PASSWORD\n')
    command.check()
    said = command.ack("a.py:7", "--scope=flow").out
    command.commit()
    command.edit("b.py", "hunter2-hunter2", "correct-horse-9")
    said += command.reef("check").out + command.reef("acks").out
    assert "PASSWORD" in said and "hunter2" not in said and "horse" not in said


@pytest.mark.parametrize(
    ("path", "old", "new", "code"),
    [("a.py", "(CMD,", "(title,", 2), ("b.py", '"ls"', "input()", 2), ("a.py", "one", "two", 0)],
)
def test_a_prompt_is_about_the_code_that_it_showed(command, path, old, new, code):
    terminal = Terminal(command, "ack", "a.py:7", "--scope=flow")
    assert 'CMD = "ls"' in terminal.until("Reason")
    command.edit(path, old, new)
    command.check()
    terminal.type("A constant\n")
    if code:
        assert "S602 at a.py:7" in terminal.until("Your reason was: A constant")
    assert terminal.process.wait(60) == code
    assert len(command.acks()) == (not code)


def test_review_keeps_the_reason_through_a_bad_expiry_and_an_edit(command):
    terminal = Terminal(command)
    terminal.press("o")
    terminal.until("Reason")
    terminal.type("A constant\nflow\nsoon\n")
    terminal.until("cannot read the expiry")
    command.edit("b.py", '"ls"', '"ls -l"')
    terminal.type("90d\n")
    assert "has changed since it was shown" in terminal.press("a")
    terminal.until("Reason [A constant]")
    terminal.type("\n")
    terminal.until("1 decided")
    assert reasons(command) == ["A constant"]
