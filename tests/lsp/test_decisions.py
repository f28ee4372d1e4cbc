"""No review is lost or replaced unseen from the editor, and no typed reason either."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from reef_lsp.lsp.uris import file_of
from tests.lsp.peer import Refused
from tests.lsp.samples import APP
from tests.lsp.test_acks import CHANGED, open_draft

FLOWING = "from b import CODE\n\neval(CODE)\n"


def reasons(project):
    return sorted(ack["reason"] for ack in project.acks())


def test_someone_elses_ack_is_replaced_only_on_request(app, editor):
    action = editor.action("app.py", 1, "Acknowledge")
    editor.settles("fresh", open=1)
    app.ack("app.py:2", reason="First")
    app.git("config", "user.name", "Second")
    with pytest.raises(Refused, match=r"already acked .*First"):
        editor.run(action, "Second")
    assert reasons(app) == ["First"]
    editor.run(action, "Second", {"replace": True})
    assert reasons(app) == ["Second"]

    app.git("config", "user.name", "Third")
    editor.agrees = True
    editor.run(action, "Third")
    assert reasons(app) == ["Third"]


@pytest.mark.parametrize("client", ["agrees", "cannot ask"])
def test_taking_back_one_of_two_asks(app, editor, client):
    editor.settles("fresh", open=1)
    app.ack("app.py:2", reason="First")
    (file,) = app.ack_files()
    first = file.read_bytes()
    file.unlink()
    app.ack("app.py:2", reason="Second")
    file.write_bytes(first)
    with pytest.raises(Refused, match="both go"):
        editor.command("reef.unack", app.acks()[0]["ackId"])
    editor.agrees = client == "agrees"
    editor.unsupported |= set() if editor.agrees else {"window/showMessageRequest"}
    editor.command("reef.unack", app.acks()[0]["ackId"])
    assert app.acks() == []


@pytest.mark.parametrize("title", ["Renew", "Acknowledge"])
def test_a_review_of_unsaved_text_keeps_the_committed_ack(app, editor, title):
    editor.run(editor.action("app.py", 1, "Acknowledge"), "Committed")
    editor.type("app.py", CHANGED)
    editor.shows("app.py", "S307")
    editor.run(editor.action("app.py", 1, title), "Unsaved")
    editor.shows("app.py")
    assert [f["ack"]["reason"] for f in app.findings(status="suppressed")] == ["Committed"]


def test_an_edit_behind_a_prompt_is_refused_and_the_reason_is_kept(app, editor):
    action = editor.action("app.py", 1, "Acknowledge")
    target = editor.request("reef/preview", {"target": action["command"]["arguments"][0]})["target"]
    editor.type("app.py", CHANGED)
    with pytest.raises(Refused, match=r"S307 at app.py:2 has changed.*Typed with care"):
        editor.run(action, "Typed with care")
    editor.actions("app.py", 1)  # as a light bulb asks
    with pytest.raises(Refused, match="has changed"):
        editor.command("reef.ack", target, "Typed with care")
    assert app.acks() == []
    _, file = open_draft(editor)
    assert file.read_text().startswith("Typed with care\n")


def test_a_mistyped_expiry_keeps_the_reason(app, editor):
    action = editor.action("app.py", 1, "Acknowledge")
    assert "soon" in editor.request("reef/checkTerms", {"expires": "soon"})["problem"]
    with pytest.raises(Refused, match="cannot read the expiry"):
        editor.run(action, "Typed with care", {"expires": "soon"})
    preview = editor.request("reef/preview", {"target": action["command"]["arguments"][0]})
    editor.run(action, preview["reason"], {"expires": "never", "scope": "flow"})
    assert reasons(app) == ["Typed with care"]


def test_what_is_watched_and_what_changed_are_shown(app, editor):
    app.write("b.py", 'CODE = "1 + 1"\n')
    app.write("app.py", FLOWING)
    editor.type("app.py", FLOWING)
    editor.open("b.py")
    editor.command("reef.recheck")
    uri = editor.run(editor.action("app.py", 2, "Acknowledge"))["draft"]
    with open(file_of(uri)) as draft:
        assert 'CODE = "1 + 1"' in draft.read()
    editor.open(uri, "A constant")
    editor.type("b.py", "CODE = input()\n")
    with pytest.raises(Refused, match=r"reaches S307 at app.py:3"):
        editor.command("reef.submitDraft", uri)
    editor.type("b.py", app.read("b.py"))
    editor.command("reef.submitDraft", uri)
    assert editor.messages("b.py:1")
    app.commit()

    editor.type("b.py", "CODE = input()\n")
    [lapsed] = editor.until(lambda: editor.published[app.root / "app.py"]["diagnostics"])
    assert "`CODE` changed in b.py:1" in lapsed["message"]
    assert lapsed["relatedInformation"][0]["location"]["uri"] == editor.uri("b.py")
    hover = editor.hover("app.py", 2, 1)
    assert "`CODE` changed in b.py:1" in hover and "+CODE = input()" in hover


def test_two_findings_on_a_line_have_different_entries(editor):
    editor.type("app.py", "from typing import Dict, List\neval(input()), eval(input())\n")
    editor.shows("app.py", "F401", "F401", "S307", "S307")
    for line in (0, 1):
        titles = [action["title"] for action in editor.actions("app.py", line)]
        assert len(titles) == len(set(titles)) > 4


def test_a_double_click_is_one_decision(app, editor):
    action = editor.action("app.py", 1, "Acknowledge")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: editor.run(action, "Fine"), range(2)))
    assert len(app.ack_files()) == 1
    action = editor.action("app.py", 1, "Take back")
    assert editor.run(action) == editor.run(action)


def test_a_proposal_is_rejected(app, editor):
    editor.settles("fresh", open=1)
    app.ack("app.py:2", "--propose")
    editor.settles("fresh", proposed=1)
    editor.run(editor.action("app.py", 1, "Reject"))
    assert editor.messages("Rejected the proposed ack") and not editor.messages("Took back")


def test_two_worktrees_are_kept_apart(app, spawn):
    app.check()
    app.ack("app.py:2")
    app.commit()
    other = app.folder / "other"
    app.git("worktree", "add", other)
    editor = spawn().initialize(folders=[app.root, other])
    status = editor.settles("fresh", suppressed=2)
    assert sorted(each["name"] for each in status["workspaces"]) == ["other", "project"]
    rows = {row["workspaceName"]: row for row in editor.request("reef/review")["items"]}
    editor.open("app.py", APP)
    here = editor.action("app.py", 1, "Take back")
    with pytest.raises(Refused, match="is known in"):
        editor.command("reef.unack", rows["other"]["id"])

    editor.command("reef.unack", rows["other"]["target"])
    assert editor.messages("other: Took back")
    assert app.ack_files() and not list(other.glob(".reef/acks/*.json"))
    editor.actions(other / "app.py", 1)
    editor.run(here)
    assert not app.ack_files()
