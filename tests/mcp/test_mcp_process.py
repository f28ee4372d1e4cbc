"""The process itself: what it prints, and how it ends."""

import json
import subprocess

import psutil
import pytest

from tests.lsp.peer import until
from tests.lsp.samples import Todo
from tests.support.needs import posix_only
from tests.support.project import REEF

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "1"},
}


def send(server, method, params, **more):
    message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
    server.stdin.write(json.dumps(message).encode() + b"\n")
    server.stdin.flush()


@pytest.fixture
def busy(project, tmp_path):
    """A server in the middle of call 2, and the analyzer that it is waiting for."""
    project.write("app.py", "x = 1\n")
    todo = Todo(project, tmp_path / "control")
    todo.set("hold")
    project.reef("trust", expect=0)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [REEF, "-C", project.root, "mcp"]
    with subprocess.Popen(command, cwd=tmp_path, env=project.env, **pipes) as server:
        try:
            send(server, "initialize", HELLO, id=1)
            assert json.loads(server.stdout.readline())["result"]["serverInfo"]["name"] == "reef"
            send(server, "notifications/initialized", {})
            send(server, "tools/call", {"name": "diagnostic_refresh"}, id=2)
            yield server, until(lambda: todo.runs)[0]
        finally:
            todo.unset("hold")
            server.kill()


@pytest.mark.parametrize(
    "ending", ["client leaves", pytest.param("signal", marks=posix_only("signals"))]
)
def test_it_ends_with_its_client_and_takes_its_analyzers_along(busy, ending):
    server, analyzer = busy
    if ending == "signal":
        server.terminate()
    else:
        server.stdout.close()
        server.stdin.close()
    assert server.wait(60) == (143 if ending == "signal" else 0)
    assert not psutil.pid_exists(analyzer)
    assert server.stderr.read() == b""


def test_a_cancelled_call_ends_its_analyzer_and_the_server_goes_on(project, busy):
    server, analyzer = busy
    server.stdin.write(b"not json \xff\n")
    send(server, "notifications/cancelled", {"requestId": 2})
    until(lambda: not psutil.pid_exists(analyzer))
    send(server, "tools/call", {"name": "verification_state"}, id=3)
    answer = next(m for m in map(json.loads, server.stdout) if m.get("id") == 3)
    assert answer["result"]["structuredContent"]["status"] == "unknown"
