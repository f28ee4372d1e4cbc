"""Who the daemon answers, and how it says no."""

import re
import socket

import pytest

from reef_lsp.model.errors import ReefError
from reef_lsp.web.access import access_for
from reef_lsp.web.replies import MAX_BODY_BYTES
from tests.support.project import Project
from tests.web.served import Served

FRIEND = "https://reef.example.invalid"
REMOTE = "192.0.2.1"  # reserved for documentation, and never bound or contacted here
CLOSED = [
    "GET /usage",
    "GET /events",
    "GET /tools",
    "POST /tools/project_findings",
    "GET /sessions",
    "POST /sessions",
    "GET /sessions/x",
    "GET /sessions/x/events",
    "GET /sessions/x/verify",
    "GET /fleets",
    "POST /fleets",
    "GET /fleets/x",
    "GET /api/overview",
    "GET /api/findings",
    "POST /api/acks/ack",
    "GET /static/../api/overview",
    "GET /no-such-route",
]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("guards"))
    project.write("a.py", "import os\n")
    with Served(project, {"REEF_ALLOWED_ORIGINS": f"{FRIEND}/, http://other.invalid:8080"}) as it:
        yield it
        assert it.stop()[1] == ""  # nothing that these tests send is logged


@pytest.mark.parametrize("route", CLOSED)
def test_everything_but_health_and_the_page_needs_the_token(daemon, route):
    wrong = (None, "", "Bearer", f"Bearer {daemon.token[:-1]}", f"Basic {daemon.token}", "Bearer é")
    for authorization in wrong:
        answer = daemon.ask(*route.split(), headers={"Authorization": authorization})
        assert (answer.status, answer.headers["www-authenticate"]) == (401, "Bearer")
        assert "token" in answer.json["error"]


def test_a_token_in_the_query_counts_for_nothing(daemon):
    answer = daemon.ask("GET", f"/tools?token={daemon.token}", headers={"Authorization": None})
    assert answer.status == 401


def test_the_page_is_public_and_loads_only_its_own_files(daemon):
    def public(path):
        answer = daemon.ask("GET", path, headers={"Authorization": None})
        assert answer.status == 200
        assert daemon.token.encode() not in answer.body
        return answer

    assert public("/health").json["status"] == "ok"
    page = public("/")
    policy = page.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|\*|http|data:", policy)
    for address in re.findall(r'(?:src|href)="([^"]*)"', page.body.decode()):
        public(f"/{address}")


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("LOCALHOST", 200),
        ("[::1]:4300", 200),
        ("reef.example.invalid", 200),
        ("elsewhere.invalid", 403),
        ("127.0.0.1.elsewhere.invalid", 403),
        ("localhost@elsewhere.invalid", 403),
        (REMOTE, 403),
        ("", 403),
    ],
)
def test_the_host_is_checked_even_on_public_routes(daemon, host, status):
    for path in ("/", "/health", "/tools"):
        assert daemon.ask("GET", path, headers={"Host": host}).status == status


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://127.0.0.1:{port}", 200),
        ("http://localhost:{port}", 200),
        (FRIEND, 200),
        (f"{FRIEND}:443", 200),
        ("http://other.invalid:8080", 200),
        ("http://other.invalid", 403),
        ("http://reef.example.invalid", 403),
        (f"{FRIEND}.elsewhere.invalid", 403),
        ("http://127.0.0.1:1", 403),
        ("null", 403),
        ("", 403),
    ],
)
def test_the_origin_is_checked(daemon, origin, status):
    origin = origin.format(port=daemon.port)
    answer = daemon.ask("GET", "/tools", headers={"Origin": origin})
    assert answer.status == status
    assert answer.headers["access-control-allow-origin"] == (origin if status == 200 else None)


def test_only_a_listed_origin_passes_the_preflight(daemon):
    def preflight(origin):
        return daemon.ask("OPTIONS", "/tools/x", headers={"Origin": origin, "Authorization": None})

    assert "Authorization" in preflight(FRIEND).headers["access-control-allow-headers"]
    assert preflight("https://elsewhere.invalid").status == 403


def test_a_body_has_a_limit_whether_or_not_it_states_its_length(daemon):
    path, fits = "/tools/project_findings", b" " * (MAX_BODY_BYTES - 2) + b"{}"
    assert daemon.ask("POST", path, fits).status == 200
    assert daemon.ask("POST", path, iter([fits])).status == 200
    assert daemon.ask("POST", path, fits + b" ").status == 413
    assert daemon.ask("POST", path, iter([fits, b" "])).status == 413


@pytest.mark.parametrize(("headers", "status"), [({}, 413), ({"Authorization": None}, 401)])
def test_a_client_that_sends_its_whole_body_first_still_gets_the_refusal(daemon, headers, status):
    body, headers = bytes(32 * MAX_BODY_BYTES), {"Connection": "close", **headers}
    assert daemon.ask("POST", "/tools/project_findings", body, headers).status == status


def test_a_body_that_is_only_announced_is_refused_without_waiting_for_it(daemon):
    announced = {"Content-Length": str(2**40)}
    assert daemon.ask("POST", "/tools/project_findings", b"", announced).status == 413


@pytest.mark.parametrize(
    ("route", "body", "status", "said"),
    [
        ("POST /tools/project_finding", b"{}", 404, "project_findings"),
        ("POST /tools/project_findings", b"{", 400, "not a JSON object"),
        ("POST /tools/project_findings", b"[]", 400, "not a JSON object"),
        ("POST /tools/project_findings", b"\xff\x00\xfe", 400, "not a JSON object"),
        ("POST /tools/project_findings", b'{"a":' * 50_000, 400, "not a JSON object"),
        ("POST /tools/project_findings", b'{"status": "\\ud800"}', 400, "not a JSON object"),
        ("POST /tools/project_findings", b'{"limit": 0}', 400, "limit"),
        ("POST /tools/file_findings", b'{"filePath": "../x"}', 400, "outside the workspace"),
        ("POST /tools/trust", b"{}", 404, "no tool"),
        ("POST /api/acks/trust", b"{}", 404, "no action"),
        ("GET /tools/project_findings", None, 405, "not allowed"),
        ("GET /no-such-route", None, 404, "not found"),
        ("GET /api/findings?limit=many", None, 400, "limit"),
        ("GET /api/findings/find_0", None, 404, "no finding"),
        ("GET /events?after=-1", None, 400, "Last-Event-ID"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_is_json_with_its_status(daemon, route, body, status, said):
    answer = daemon.ask(*route.split(), body)
    assert answer.status == status
    assert said in answer.json["error"] + answer.json["remedy"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_a_body_may_come_as_a_windows_shell_writes_it(daemon, encoding):
    body = '{"code":\r\n"é"}\r\n'.encode(encoding)
    assert daemon.ask("POST", "/tools/project_findings", body).json["findings"] == []


def test_a_taken_port_is_a_clear_error(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = project.reef("serve", str(port), expect=2)
    assert f"port {port} on 127.0.0.1 is already in use" in result.err
    assert result.out == ""


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", REMOTE, "localhost.invalid"])
@pytest.mark.parametrize(
    "environment", [{}, {"REEF_DAEMON_TOKEN": " "}, {"REEF_ALLOW_UNAUTHENTICATED_REMOTE": "0"}]
)
def test_any_other_address_is_refused_without_a_token(host, environment):
    with pytest.raises(ReefError, match="REEF_DAEMON_TOKEN"):
        access_for(host, environment)


def test_the_command_refuses_before_it_opens_a_socket(project, monkeypatch):
    from reef_lsp.cli.commands.serve import serve

    monkeypatch.chdir(project.root)
    monkeypatch.setenv("REEF_HOME", str(project.home))
    monkeypatch.delenv("REEF_DAEMON_TOKEN", raising=False)
    monkeypatch.delenv("REEF_ALLOW_UNAUTHENTICATED_REMOTE", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it would listen"))
    with pytest.raises(ReefError, match="not a loopback address"):
        serve.main(["0", "--host", REMOTE], standalone_mode=False)


def test_only_a_remote_demo_goes_without_a_token():
    demo = {"REEF_ALLOW_UNAUTHENTICATED_REMOTE": "1"}
    assert access_for(REMOTE, demo).accepts_token("")
    assert not access_for("127.0.0.1", demo).accepts_token("")
    assert not access_for(REMOTE, demo | {"REEF_DAEMON_TOKEN": "secret"}).accepts_token("")


def test_a_remote_daemon_answers_to_addresses_but_not_to_strange_names():
    access = access_for("0.0.0.0", {"REEF_DAEMON_TOKEN": "secret"})
    assert access.accepts_host(f"{REMOTE}:4300")
    assert access.accepts_origin(f"http://{REMOTE}:4300", f"{REMOTE}:4300")
    assert not access.accepts_host("elsewhere.invalid:4300")


@pytest.mark.parametrize("origins", ["*", "example.invalid", "https://example.invalid/page"])
def test_a_setting_that_is_no_origin_is_refused(origins):
    with pytest.raises(ReefError, match="not an origin"):
        access_for("127.0.0.1", {"REEF_ALLOWED_ORIGINS": origins})


def test_each_start_has_a_token_of_its_own():
    assert access_for("localhost", {}).token != access_for("localhost", {}).token
