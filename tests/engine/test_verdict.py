"""Every surface gives the verdict of `reef check`, and the same reasons."""

import contextlib
import dataclasses

import pytest

from reef_lsp.engine import CheckRequest, Workspace
from tests.lsp.peer import Peer
from tests.support.samples import ingest
from tests.tools.calling import call
from tests.web.served import Served

FORBID = "[policy]\nforbid-new-comments = true\n"
EXITS = {"pass": 0, "fail": 1, "unknown": 2}


def clean(project):
    pass


def finding(project):
    project.write("a.py", "import os\n")


def acked(project):
    finding(project)
    project.check(expect=1)
    project.ack("a.py:1")


def syntax_error(project):
    project.write("a.py", "def f(:\n")


def new_comment(project):
    project.settings(FORBID)
    project.write("a.py", "import os  # noqa: F401\n")


def broken_analyzer(project):
    project.write("ruff.toml", "no such = = key\n")


def stored_verdicts(project):
    return {
        "status": project.reef("status", "--format=json", expect=0).json,
        "state": call(project, "verification_state"),
        "loops": call(project, "project_open_loops"),
    }


@contextlib.contextmanager
def editor_of(project):
    with contextlib.closing(Peer(project.root, project.env)) as peer:
        yield peer.initialize()


def verdict_in(editor, wanted):
    def settled():
        status = (editor.sent("reef/status") or [{"busy": True}])[-1]
        return not status["busy"] and status["verdict"] == wanted and status

    return editor.until(settled)


@pytest.fixture
def small(project):
    project.write("a.py", "x = 1\n")
    project.commit()
    return project


@pytest.mark.parametrize(
    ("change", "verdict", "why"),
    [
        (clean, "pass", None),
        (acked, "pass", None),
        (finding, "fail", "1 open or stale finding"),
        (syntax_error, "fail", "open or stale finding"),
        (new_comment, "fail", "a.py:1: noqa: F401"),
        (broken_analyzer, "unknown", "ruff did not check"),
    ],
)
def test_all_surfaces_agree(small, change, verdict, why):
    change(small)
    answers = {"check": small.check(expect=EXITS[verdict]).json, **stored_verdicts(small)}
    answers["refresh"] = call(small, "diagnostic_refresh")
    with Served(small) as served:
        answers["page"] = served.get("/api/overview")
    with editor_of(small) as editor:
        answers["editor"] = verdict_in(editor, verdict)

    assert {name: each["verdict"] for name, each in answers.items()} == dict.fromkeys(
        answers, verdict
    )
    for answer in answers.values():
        assert any(why in each for each in answer["reasons"]) if why else not answer["reasons"]
    assert f"Verdict: {verdict}." in small.reef("status", expect=0).out


def test_without_a_run_the_verdict_is_unknown_unless_all_is_current(small):
    def verdicts():
        return {answer["verdict"] for answer in stored_verdicts(small).values()}

    assert verdicts() == {"unknown"}
    small.check(expect=0)
    assert verdicts() == {"pass"}
    small.write("a.py", "x = 2\n")
    assert verdicts() == {"unknown"}
    assert call(small, "verification_state", freshnessPolicy="require_fresh")["verdict"] == "pass"

    ingest(small)
    assert verdicts() == {"pass"}
    small.write("a.py", "x = 3\n")
    assert "stale" in small.check(expect=0).err
    assert verdicts() == {"unknown"}


def test_a_named_file_that_is_not_there_does_not_pass(small):
    small.check(expect=0)
    answer = call(small, "verification_state", files=["a.py", "typo.py"])
    assert (answer["verdict"], answer["uncheckedFiles"]) == ("unknown", ["typo.py"])


def test_the_editor_judges_unsaved_text(small):
    small.settings(FORBID)
    with editor_of(small) as editor:
        editor.open("a.py")
        verdict_in(editor, "pass")
        editor.type("a.py", "import os  # noqa: F401\n")
        assert "a.py:1: noqa" in verdict_in(editor, "fail")["reasons"][0]
        editor.type("a.py", "x = 2\n")
        verdict_in(editor, "pass")


def test_a_snapshot_does_not_change(small, monkeypatch):
    monkeypatch.setenv("REEF_HOME", str(small.home))
    finding(small)
    with contextlib.closing(Workspace(small.root, consent=True)) as workspace:
        snapshot = workspace.run()
        before = snapshot.check_result(CheckRequest())
        workspace.ack(["a.py:1"], "Reviewed")
        small.write("a.py", "x = 1\n")
        workspace.set_buffer("a.py", "import sys, re\n")
        workspace.run_buffer("a.py")
        workspace.run()

        after = snapshot.check_result(CheckRequest())
        assert (after.verdict, after.findings) == ("fail", before.findings)
        assert len(workspace.snapshot().view().findings) > 1
        with pytest.raises(dataclasses.FrozenInstanceError):
            snapshot.settings = None


def test_a_usage_error_is_json_too(small):
    assert "fail-on" in small.check("--fail-on=never", expect=2).json["error"]["cause"]
