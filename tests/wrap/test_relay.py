"""What passes through, and how the two processes end."""

import json
import signal
import subprocess
import sys

import psutil
import pytest

from tests.lsp.peer import until
from tests.support.needs import KILL, posix_only
from tests.support.project import REEF
from tests.wrap.editor import flag

ECHO = "import os\nwhile data := os.read(0, 65536): os.write(1, data)"
DEAF = "import os, signal, time\nsignal.signal(15, signal.SIG_IGN)\nprint(os.getpid(), flush=True)\ntime.sleep(600)"  # noqa: E501


def framed(body, more=b""):
    return b"Content-Length: %d\r\n%s\r\n%s" % (len(body), more, body)


def is_gone(process):
    try:
        return psutil.Process(process).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_every_byte_passes_in_order_both_ways(project):
    stream = b"".join(
        [
            b"a banner\n",
            framed(b'{ "id":1.0,  "method": "x", "params": [1e3, "\\ud800", "\xc3\xa9"] }'),
            framed(b'{"id":"a","result":null}', b"Content-Type: application/vscode-jsonrpc\r\n"),
            framed(b'{"method":"$/cancelRequest","params":{"id":1}}'),
            framed(b'{"method":"$/progress","params":{"token":1,"value":"%s"}}' % (b"x" * 3000000)),
            framed(b"not json \xff"),
            framed(b"[" * 100000),
            framed(b""),
            *(framed(b'{"method":"n","params":%d}' % number) for number in range(3000)),
            b"Content-Length: 50\r\n\r\ncut off",
        ]
    )
    command = [REEF, "wrap", "--", sys.executable, "-c", ECHO]
    done = subprocess.run(command, input=stream, capture_output=True, env=project.env, check=True)
    assert done.stdout == stream


@posix_only("signals")
@pytest.mark.parametrize(("ending", "code"), [("sys.exit(7)", 7), ("os.kill(os.getpid(), 9)", 137)])
def test_arguments_stderr_and_the_exit_code_pass(project, ending, code):
    script = f"import os, sys; print(sys.argv[1:], file=sys.stderr, flush=True); {ending}"
    result = project.run(REEF, "wrap", sys.executable, "-c", script, "--source", "--help", "--")
    assert (result.code, result.err) == (code, "['--source', '--help', '--']\n")


def test_a_missing_server_is_named(project):
    result = project.run(REEF, "wrap", "--", "no-such-server")
    assert result.code == 2
    assert "no-such-server could not be started" in result.err


@posix_only("signals")
@pytest.mark.parametrize("how", [None, signal.SIGTERM, KILL])
def test_a_server_that_will_not_end_does_not_outlive_the_wrapper(project, how):
    command = [REEF, "wrap", "--", sys.executable, "-c", DEAF]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=project.env, **pipes) as wrapper:
        server = int(wrapper.stdout.readline())
        wrapper.send_signal(how) if how else wrapper.stdin.close()
        wrapper.wait(60)
    until(lambda: is_gone(server))


def test_the_wrapper_ends_with_its_server(puppet):
    editor = puppet()
    editor.request("shutdown")
    editor.notify("exit")
    assert editor.process.wait(60) == 0


def test_both_end_with_the_editors_process(project, puppet):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        editor = puppet(processId=process.pid)
        editor.push("a.py")  # by now the wrapper has seen that process
        process.kill()
    editor.process.wait(60)


def test_nothing_of_the_engine_is_imported_before_initialize_is_answered(project):
    script = "import sys, reef_lsp.cli.commands.wrap, reef_lsp.wrap.relay; print(*sys.modules)"
    modules = project.run(sys.executable, "-c", script).out.split()
    assert "reef_lsp.wrap.worker" in modules
    assert not {"reef_lsp.engine", "peewee", "tree_sitter", "pygls"} & set(modules)


def test_two_wrappers_share_no_command_and_keep_the_servers(puppet):
    able = {"executeCommandProvider": {"commands": ["own"]}, "hoverProvider": True}
    one, other = (puppet(capabilities=able).capabilities for _ in range(2))
    commands = [set(each["executeCommandProvider"]["commands"]) for each in (one, other)]
    assert commands[0] & commands[1] == {"own"}
    assert one["hoverProvider"] and one["codeActionProvider"]


def test_a_server_hears_nothing_of_reefs_own(project, puppet):
    project.write("a.py", "one()\n")
    editor = puppet(capabilities={"textDocumentSync": 1})
    editor.open("a.py")
    editor.push("a.py", flag("one()", "one"))
    draft = editor.run(editor.action("a.py", 0, "Acknowledge"))["draft"]
    editor.open(draft, "It is fine")
    submit = editor.action(draft, 0, "Submit acknowledgement")
    assert editor.request("codeAction/resolve", submit) == submit
    editor.run(submit)
    editor.shows("a.py")
    methods = [json.loads(body).get("method") for body in editor.request("puppet/heard")["bodies"]]
    assert methods == ["initialize", "initialized", "textDocument/didOpen"]
    assert [ack["reason"] for ack in project.acks()] == ["It is fine"]


def test_code_actions_that_are_registered_late_are_asked_for_once(puppet):
    editor = puppet(capabilities={})
    watching = {"id": "1", "method": "workspace/didChangeWatchedFiles"}
    acting = {"id": "2", "method": "textDocument/codeAction"}
    editor.have_sent("client/registerCapability", {"registrations": [watching, acting]}, id=1)
    editor.have_answered("textDocument/codeAction", [{"title": "Its own"}])
    assert editor.sent("client/registerCapability") == [{"registrations": [watching]}]
    assert editor.titles("a.py", 0) == ["Its own"]
