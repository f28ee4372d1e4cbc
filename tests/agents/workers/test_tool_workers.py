import json
import socket
import sys
import threading

import pytest
import uvicorn

from reef_lsp.agents.workers.tool.link import MAX_REPLY_BYTES
from reef_lsp.model.errors import ReefError
from tests.agents.workers import fixer
from tests.agents.workers.bench import FIXED, FLAWED, KEY, model_settings
from tests.agents.workers.loopback import FINISH, HANG, Raw, calls
from tests.support.needs import need

PER_FILE = 'allow-tools = ["fix"]\narguments = { path = "{path}", content = "{content}" }\n'
STDIO = f'[workers.w]\nkind = "tool"\ncommand = {json.dumps([sys.executable, fixer.__file__])}\n'


@pytest.fixture(scope="module")
def mcp_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(fixer.server.streamable_http_app(), log_config=None))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        server.should_exit = True
        thread.join(30)


def plain(server, more="", protocol="http"):
    return (
        f'[workers.w]\nprotocol = "{protocol}"\nurl = "{server.url}/tools"\n'
        f'allow-tools = ["fix"]\napi-key-env = "MODEL_ACCESS"\n{more}'
    )


def test_an_http_tool_gets_the_task_and_returns_files(bench, serve):
    server = serve(Raw(200, {"files": {"a.py": FIXED}}))
    assert bench.work(plain(server)).failure is None
    assert bench.project.read("a.py") == FIXED
    [request] = server.requests
    assert (request["path"], request["headers"]["Authorization"]) == ("/tools/fix", f"Bearer {KEY}")
    body = request["body"]
    assert (body["task"], body["files"]) == ("Tidy up", {"a.py": FLAWED})
    assert [finding["code"] for finding in body["findings"]] == ["F401"]
    actions = [event["action"]["type"] for event in bench.events if event["kind"] == "ruling"]
    assert actions == ["look", "call", "write"]


def test_a_tool_that_is_not_allowed_is_not_called(bench, serve):
    server = serve()
    assert "allow-tools" in bench.work(plain(server, 'call = "deploy"')).failure
    assert (server.requests, bench.decisions[-1]) == ([], "denied")


def test_what_a_tool_returns_passes_the_gate(bench, serve):
    server = serve(Raw(200, {"files": {"../outside.txt": "x"}}))
    assert "outside the copy" in bench.work(plain(server)).failure
    assert not (bench.project.folder / "outside.txt").exists()


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (Raw(500, f"bad token {KEY}"), "HTTP 500: bad token [key withheld]"),
        (Raw(200, {"files": ["a.py"]}), "malformed"),
        (lambda: Raw(200, "x" * (MAX_REPLY_BYTES + 1)), "larger than"),
        (Raw(200, "{", {"Content-Length": 100}), "gave no answer"),
    ],
)
def test_a_bad_reply_fails_the_work(bench, serve, reply, said):
    assert said in bench.work(plain(serve(reply))).failure
    assert KEY not in repr(bench.events)


@pytest.mark.parametrize("protocol", ["http", "mcp"])
def test_a_redirect_to_another_server_is_not_followed(bench, serve, protocol):
    other = serve()
    server = serve(*[Raw(307, "", {"Location": f"{other.url}/tools"})] * 3)
    assert "not followed" in bench.work(plain(server, protocol=protocol)).failure
    assert other.requests == []


@pytest.mark.parametrize("protocol", ["http", "mcp"])
def test_a_silent_tool_times_out(bench, serve, protocol):
    assert "timed out" in bench.work(plain(serve(HANG), "timeout = 0.5", protocol)).failure


def test_an_mcp_tool_is_called_for_each_file(bench, mcp_url):
    bench.project.write("b.py", FLAWED)
    effort = bench.work(f'[workers.w]\nurl = "{mcp_url}"\n{PER_FILE}')
    assert (effort.summary, effort.failure) == ("2 calls of fix returned 2 files", None)
    assert bench.project.read("a.py") == bench.project.read("b.py") == FIXED


def test_an_mcp_tools_error_fails_the_work(bench, mcp_url):
    effort = bench.work(f'[workers.w]\nurl = "{mcp_url}"\nallow-tools = ["fix"]')
    assert "fix of w failed" in effort.failure


def test_a_model_is_offered_only_the_allowed_tools(bench, serve, mcp_url):
    fix = ("fixer__fix", {"path": "a.py", "content": FLAWED})
    server = serve(calls(fix, ("fixer__deploy", {})), FINISH)
    more = f'tools = ["fixer"]\n[workers.fixer]\nurl = "{mcp_url}"\nallow-tools = ["fix"]'
    assert bench.work(model_settings(server, more=more)).failure is None
    offered = [tool["function"] for tool in server.requests[0]["body"]["tools"]]
    [borrowed] = [tool for tool in offered if tool["name"].startswith("fixer")]
    assert borrowed["parameters"]["required"] == ["path", "content"]
    assert json.loads(server.results[0]) == {"files": {"a.py": FIXED}}
    assert bench.decisions == ["allowed", "allowed", "denied"]
    assert "deploy" not in fixer.called


def test_stdio_is_off_unless_enabled(bench):
    assert "allow-stdio" in bench.work(STDIO + PER_FILE).failure
    assert bench.project.read("a.py") == FLAWED


@pytest.mark.parametrize("sandbox", [False, True])
def test_a_server_on_stdio_runs_confined(bench, sandbox):
    if sandbox:
        need("bwrap")
    effort = bench.work(f"{STDIO}{PER_FILE}[agents]\nallow-stdio = true", sandbox=sandbox)
    assert (effort.failure, bench.project.read("a.py")) == (None, FIXED)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ('allow-tools = ["a"]', "either a `url`"),
        ('url = "http://127.0.0.1:1"', "allows no tool"),
        ('url = "http://127.0.0.1:1"\nallow-tools = ["a", "b"]', "which tool"),
        ('url = "file:///a"\nallow-tools = ["a"]', "not a web address"),
    ],
)
def test_incomplete_settings_are_explained(bench, keys, said):
    with pytest.raises(ReefError, match=said):
        bench.worker(f'[workers.w]\nkind = "tool"\n{keys}')
