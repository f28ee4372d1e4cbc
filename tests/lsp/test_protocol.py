"""Malformed messages, and how a server ends."""

import signal
import subprocess
import sys

import psutil
import pytest

from tests.lsp.peer import PATIENCE, Refused, until
from tests.support.needs import KILL


def refusal(call, *arguments):
    with pytest.raises(Refused) as caught:
        call(*arguments)
    return caught.value


def test_a_malformed_request_gets_an_error_and_the_server_lives_on(app, spawn):
    editor = spawn()
    assert refusal(editor.hover, "app.py", 0, 0).code == -32002
    editor.initialize()
    for body, code in [(b"{not json", -32700), (b"\xff\xff", -32700), (b"[1]", -32600)]:
        editor.send(body)
        assert refusal(editor.answer, None).code == code
    editor.send(b'{"jsonrpc": "2.0", "id": "x"}')
    assert refusal(editor.answer, "x").code == -32600
    assert refusal(editor.request, "no/such/method").code == -32601
    assert refusal(editor.request, "textDocument/hover", {"position": "here"}).code == -32602
    assert refusal(editor.request, "textDocument/codeAction").code == -32602
    assert refusal(editor.request, "reef/tool", {"name": 3}).code == -32602
    assert "no_such_tool" in str(refusal(editor.tool, "no_such_tool"))
    editor.notify("textDocument/didChange", {"textDocument": None})
    editor.notify("$/cancelRequest", {"id": 99})
    editor.notify("no/such/notification", {"jsonrpc": "nested"})
    assert editor.actions("missing.py", 0, only=["quickfix"]) == []
    assert editor.hover("file://elsewhere/a.py", 0, 0) is None

    editor.shows("app.py", "S307")
    assert editor.request("shutdown") is None
    assert refusal(editor.hover, "app.py", 0, 0).code == -32600
    editor.notify("exit")
    assert editor.process.wait(PATIENCE) == 0


def test_a_failed_command_is_an_error_and_a_message(app, editor):
    [diagnostic] = editor.shows("app.py", "S307")
    known = diagnostic["data"]["findingId"]
    for command in [
        ("reef.nothing",),
        ("reef.ack",),
        ("reef.ack", None, "why"),
        ("reef.ack", [], "why"),
        ("reef.ack", "find_0000", "why"),
        ("reef.ack", "find_0001"),
        ("reef.ack", known, "  "),
        ("reef.ack", known, "why", {"scope": "galaxy"}),
        ("reef.ack", known, "why", {"expires": "soon"}),
        ("reef.ack", known, "why", {"expiry": "90d"}),
        ("reef.unack", known),
        ("reef.submitDraft", editor.uri("app.py")),
        ("reef.verify", "untitled:1"),
    ]:
        message = str(refusal(editor.command, *command))
        assert "internal" not in message
        assert editor.messages(message)
    assert not app.ack_files()


@pytest.mark.parametrize("ending", ["input closes", "terminated", "killed", "editor dies"])
def test_the_server_and_its_analyzers_end_with_the_editor(project, spawn, todo, ending):
    project.reef("trust", expect=0)
    todo.set("hold")
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        editor = spawn().initialize(processId=parent.pid)
        [analyzer] = editor.until(lambda: todo.runs)
        if ending == "input closes":
            editor.process.stdin.close()
        elif ending == "terminated":
            editor.process.send_signal(signal.SIGTERM)
        elif ending == "killed":
            editor.process.kill()
        else:
            parent.kill()
            parent.wait()
        assert editor.process.wait(PATIENCE) == (-KILL if KILL and ending == "killed" else 1)
        parent.kill()
    until(lambda: not psutil.pid_exists(analyzer))


def test_a_run_shows_progress_and_can_be_cancelled(project, spawn, todo):
    project.reef("trust", expect=0)
    todo.set("hold")
    editor = spawn().initialize()
    [analyzer] = editor.until(lambda: todo.runs)
    begun = editor.until(lambda: editor.sent("$/progress"))[0]
    assert begun["value"] == {
        "kind": "begin",
        "title": "Reef",
        "message": "todo",
        "cancellable": True,
    }

    editor.notify("window/workDoneProgress/cancel", {"token": begun["token"]})
    editor.settles("never_run")
    assert editor.sent("$/progress")[-1]["value"]["kind"] == "end"
    assert not psutil.pid_exists(analyzer)

    waiting = editor.begin("workspace/executeCommand", {"command": "reef.recheck"})
    editor.until(lambda: len(todo.runs) == 2)
    editor.notify("$/cancelRequest", {"id": waiting})
    assert refusal(editor.answer, waiting).code == -32800
    todo.unset("hold")
    editor.shows("app.py", "T1")
