"""Acknowledging from the editor, and seeing acks that were made elsewhere."""

import contextlib
import shutil
import sqlite3

import pytest

from reef_lsp.engine.workspace import Workspace
from reef_lsp.lsp.uris import file_of
from tests.lsp.peer import Refused, span
from tests.lsp.samples import APP

CHANGED = APP.replace("eval(text)", "eval(text + '!')")


def open_draft(editor):
    uri = editor.run(editor.action("app.py", 1, "Acknowledge"))["draft"]
    editor.until(lambda: uri in [p["uri"] for p in editor.sent("window/showDocument")])
    return uri, file_of(uri)


def test_an_ack_holds_lapses_and_revives(app, editor):
    [diagnostic] = editor.shows("app.py", "S307")
    action = editor.action("app.py", 1, "Acknowledge")
    assert action["kind"] == "quickfix"
    assert action["diagnostics"] == [diagnostic]
    assert action["command"]["command"] == "reef.ack"
    assert action["command"]["arguments"] == [diagnostic["data"]["findingId"]]

    [made] = editor.run(action, "our own input")["acks"]
    editor.shows("app.py")
    editor.settles("fresh", open=0, suppressed=1)
    assert len(app.ack_files()) == 1
    assert app.check().findings == []

    editor.type("app.py", "# a note\n\n" + APP.replace("(text)\n", "( text )\n"))
    editor.shows("app.py")
    editor.type("app.py", CHANGED)
    [lapsed] = editor.shows("app.py", "S307")
    assert f"Ack {made['ackId']} lapsed" in lapsed["message"]
    assert "our own input" in lapsed["message"]
    editor.settles("fresh", open=1, lapsed=1)
    editor.type("app.py", APP)
    editor.shows("app.py")

    verdict = editor.command("reef.verify", editor.uri("app.py"))
    assert verdict["ok"]
    assert editor.messages(
        "app.py: results are current (ruff). Acks: 1 holding. The chain is intact."
    )


@pytest.mark.parametrize("has_folder", [True, False])
def test_a_third_files_first_write_to_a_global_lapses_a_flow(app, spawn, has_folder):
    app.write("app.py", 'CODE = "1"\ndef load():\n    return eval(CODE)\n')
    write = "import app\napp.CODE = input()\n"
    app.check()
    app.reef("ack", "app.py:3", "--scope", "flow", "--reason", "A constant", expect=0)
    editor = spawn().initialize(folders=None if has_folder else [])
    editor.open("app.py")
    editor.settles("fresh", open=0)
    app.write("new.py", write)
    editor.shows("app.py", "S307")
    app.write("new.py", "")
    editor.shows("app.py")
    editor.open("new.py")
    editor.type("new.py", write)
    editor.shows("app.py", "S307")


def test_renew_and_take_back(app, editor):
    editor.run(editor.action("app.py", 1, "Acknowledge"), "our own input")
    editor.type("app.py", CHANGED)
    app.write("app.py", CHANGED)
    editor.shows("app.py", "S307")
    editor.run(editor.action("app.py", 1, "Renew the ack of S307: “our own input”"))
    editor.shows("app.py")
    editor.command("reef.recheck")  # or the save's run may still be listed as an open loop
    [item] = editor.request("reef/review")["items"]
    assert (item["state"], item["label"], item["line"]) == ("holding", "S307 app.py:2", 2)
    editor.run(editor.action("app.py", 1, "Take back"))
    editor.shows("app.py", "S307")
    assert app.acks() == []


def test_a_proposal_hides_nothing_until_it_is_approved(app, editor, monkeypatch):
    monkeypatch.setenv("REEF_HOME", app.env["REEF_HOME"])
    Workspace(app.root).ack(["app.py:2"], "an agent thinks so", propose=True)
    editor.settles("fresh", open=1, proposed=1)
    assert "An ack was proposed" in editor.hover("app.py", 1, 12)
    editor.run(editor.action("app.py", 1, "Approve the proposed ack of S307: “an agent thinks so”"))
    editor.shows("app.py")
    editor.settles("fresh", suppressed=1, proposed=0)


def test_unsaved_code_can_be_acked_and_the_ack_holds_once_saved(app, editor):
    editor.type("app.py", CHANGED)
    editor.run(editor.action("app.py", 1, "Acknowledge"), "fine")
    editor.shows("app.py")
    assert len(app.check().findings) == 1
    app.write("app.py", CHANGED)
    assert app.check().findings == []


def test_all_of_a_rule_with_scope_and_expiry(app, editor):
    text = f"import os\n{APP}\n\ndef other(code):\n    eval(code)\n"
    app.write("app.py", text)
    editor.type("app.py", text)
    action = editor.action("app.py", 2, "Acknowledge all 2 S307")
    editor.run(action, "sandboxed", {"scope": "statement", "expires": "2999-01-31"})
    editor.shows("app.py", "F401")
    assert len(app.acks()) == 2
    hover = editor.hover("app.py", 2, 12)
    assert "(scope statement, until 2999-01-31): sandboxed" in hover


def test_acked_places_can_be_seen(editor):
    hover = editor.hover("app.py", 1, 12)
    assert "[ruff S307](https://docs.astral.sh/ruff/rules/" in hover
    assert "First seen" in hover and "last seen" in hover
    assert editor.hover("app.py", 0, 0) is None
    editor.run(editor.action("app.py", 1, "Acknowledge"), "see ![this](x)")
    editor.shows("app.py")
    assert r"see !\[this\](x)" in editor.hover("app.py", 1, 12)
    assert "Acknowledged by " in editor.hover("app.py", 1, 12)
    editor.command("reef.toggleAcks")
    [hint] = editor.shows("app.py", "S307", status="suppressed")
    assert hint["severity"] == 4


def test_acks_from_a_terminal_from_git_and_from_another_editor(app, editor, spawn):
    app.commit()
    app.git("switch", "-c", "reviewed")
    app.reef("ack", "app.py:2", "--reason", "fine")
    editor.shows("app.py")
    app.commit()
    app.git("switch", "-")
    [diagnostic] = editor.shows("app.py", "S307")
    app.git("merge", "reviewed")
    editor.shows("app.py")
    second = spawn().initialize()
    second.command("reef.unack", diagnostic["data"]["findingId"])
    editor.shows("app.py", "S307")


def test_a_damaged_ack_file_holds_nothing_and_is_shown(app, editor):
    editor.run(editor.action("app.py", 1, "Acknowledge"), "fine")
    [file] = app.ack_files()
    file.write_text(file.read_text().replace("fine", "forged"))
    editor.shows("app.py", "S307")
    editor.shows(file, "invalid-ack")
    editor.settles("fresh", invalid=1)
    assert not editor.command("reef.verify")["intact"]
    shutil.rmtree(app.root / ".reef")
    editor.shows(file)


def test_a_chain_whose_tail_was_cut_is_not_called_intact(app, editor):
    editor.run(editor.action("app.py", 1, "Acknowledge"), "fine")
    assert editor.command("reef.verify")["intact"]
    (store,) = app.home.glob("workspaces/*/reef.db")
    with contextlib.closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("DELETE FROM chain WHERE sequence = (SELECT MAX(sequence) FROM chain)")
    app.reef("verify", expect=1)
    verdict = editor.command("reef.verify")
    assert (verdict["intact"], "chain is broken" in verdict["message"]) == (False, True)


def test_a_draft_is_submitted_by_its_action_alone(app, editor):
    uri, file = open_draft(editor)
    assert not file.is_relative_to(app.root)
    editor.open(uri, file.read_text())
    [submit] = editor.actions(uri, 0)
    assert submit["title"] == "Submit acknowledgement"
    with pytest.raises(Refused, match="reason"):
        editor.run(submit)

    file.write_text("half a rea")
    editor.about("didSave", uri)
    editor.type(uri, "#12 explains\nwhy", span(0, 0))
    editor.type(uri, "expires: 2999-01-31\n", span(99, 0))
    editor.actions(uri, 0)
    assert app.acks() == []

    editor.run(submit)
    editor.shows("app.py")
    assert [ack["reason"] for ack in app.acks()] == ["#12 explains why"]
    assert "until 2999-01-31" in editor.hover("app.py", 1, 12)
    assert not file.exists()


def test_a_draft_works_in_a_client_that_cannot_show_it(editor):
    editor.unsupported.add("window/showDocument")
    _, file = open_draft(editor)
    editor.until(lambda: editor.messages(str(file)))
    file.write_text("fine" + file.read_text())
    editor.run(editor.action("app.py", 1, "Submit acknowledgement"))
    editor.shows("app.py")


def test_a_draft_does_not_cover_code_that_changed_meanwhile(app, editor):
    uri, _ = open_draft(editor)
    editor.open(uri, "fine")
    editor.type("app.py", CHANGED)
    with pytest.raises(Refused, match="has changed"):
        editor.run(editor.action(uri, 0, "Submit"))
    assert app.acks() == []
