"""Tools, events and the page's routes, over the same engine as the command line."""

import contextlib
import json
import signal
import socket
import sqlite3

from tests.support.needs import posix_only
from tests.web.served import Served, until

SARIF = json.dumps(
    {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "house"}}, "results": []}]}
)


def house_analyzer(project, body):
    project.script("lint.py", f"import os, time\n{body}\nprint({SARIF!r})")
    project.settings('[analyzers.house]\ncommand = ["./lint.py"]\nfiles = ["a.py"]\n')


def states(answer):
    return {source["name"]: source["state"] for source in answer["sources"]}


def shown(finding):
    return [{"findingId": finding["findingId"], "seen": finding["seen"]}]


@posix_only("signal that one process can send to another")
def test_tools_answer_as_the_command_line_does_and_need_trust(project):
    seen = project.folder / "seen"
    project.write("a.py", "import os\n")
    house_analyzer(project, f"open({str(seen)!r}, 'w').write(repr(os.environ))")
    with Served(project, {"REEF_DAEMON_TOKEN": "chosen-by-the-user"}) as served:
        assert states(served.post("/tools/diagnostic_refresh")) == {
            "ruff": "fresh",
            "house": "untrusted",
        }
        assert not seen.exists()
        assert served.get("/api/overview")["verdict"] == "unknown"

        project.reef("trust", expect=0)
        assert states(served.post("/tools/diagnostic_refresh"))["house"] == "fresh"
        assert served.get("/api/overview")["verdict"] == "fail"
        assert served.post("/tools/project_findings")["findings"] == project.findings()

        code, printed = served.stop(signal.SIGTERM)
    assert code == 0
    assert "REEF_HOME" in seen.read_text()
    assert served.token not in served.greeting + printed + seen.read_text()


@posix_only("signal that one process can send to another")
def test_events_come_from_every_process_and_resume_after_a_restart(project):
    project.write("a.py", "import os\nimport re\n")
    with Served(project) as served:
        stream = served.stream("/events")
        first, second = project.check().findings
        (run,) = stream.through("run")
        assert run["data"]["subject"] == [{"type": "source", "id": "ruff"}]
        reason = "two\n\nid: 99\nlines"
        made = served.post(
            "/tools/finding_ack", {"fingerprint": first["findingId"], "reason": reason}
        )
        (ack,) = stream.through("ack")
        assert (run["id"], ack["id"]) == ("1", "2")
        assert ack["data"]["ackId"] == made["acks"][0]["ackId"]
        assert ack["data"]["content"]["reason"] == reason
        assert served.stop() == (0, "")
        assert list(stream) == []

    project.ack(second["findingId"], reason="While it was down")
    with Served(project) as served:
        live = served.stream("/events")
        (missed,) = served.stream("/events", after=ack["id"]).through("ack")
        assert missed["data"]["content"]["reason"] == "While it was down"
        assert served.stream("/events", after="0").through("ack") == [run, ack]
        assert [e["event"] for e in served.stream("/events", "99").through("run")] == [
            "reset",
            "run",
        ]
        project.reef("unack", second["findingId"], expect=0)
        assert [event["id"] for event in live.through("revocation")] == ["4"]

        (store,) = project.home.glob("workspaces/*/reef.db")
        with contextlib.closing(sqlite3.connect(store)) as connection, connection:
            connection.execute("DELETE FROM chain WHERE sequence = 1")
        events = served.stream("/events", after="0").through("revocation")
        assert [event["id"] for event in events] == ["1", "3", "4"]


@posix_only("signal that one process can send to another")
def test_neither_a_stalled_reader_nor_an_analyzer_holds_up_others_or_the_exit(project, served):
    started = project.folder / "started"
    project.write("a.py", "".join(f"import module_{n}\n" for n in range(40)))
    project.check()
    for letter in "xy":
        project.reef("ack", *(f"a.py:{n + 1}" for n in range(40)), "--reason", letter * 4000)
    house_analyzer(project, f"open({str(started)!r}, 'w').close()\ntime.sleep(3600)")
    project.reef("trust", expect=0)

    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1)
        stalled.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 128)  # small buffers at both ends
        stalled.connect(("127.0.0.1", served.port))
        request = f"Host: localhost\r\nAuthorization: Bearer {served.token}\r\nLast-Event-ID: 0"
        stalled.sendall(f"GET /events HTTP/1.1\r\n{request}\r\n\r\n".encode())
        refresh = served.send("POST", "/tools/diagnostic_refresh")
        until(started.exists)

        events = served.stream("/events", after="0").through("trust")
        assert [int(event["id"]) for event in events] == list(range(1, len(events) + 1))
        assert served.get("/api/overview")["counts"]["acked"] == 40
        assert served.stop()[0] == 0
    assert refresh.getresponse().status == 503


def test_the_list_is_filtered_and_paged_and_follows_every_change(project, served):
    def places(query=""):
        found = served.get(f"/api/findings?{query}")["findings"]
        return [f"{it['subjectId']}:{it['line']}" for it in found]

    project.settings('[analyzers.ruff]\nargs = ["--select", "F"]\n')
    project.write("a.py", "import os\nimport re\nimport sys\n")
    project.write("b.py", "print(Größe)\n")
    before = served.get("/api/overview")
    assert (before["verdict"], states(before)) == ("unknown", {"ruff": "never_run"})
    assert served.get("/api/trend")["points"] == []

    project.check()
    project.ack("a.py:1", reason="Kept for its effect")
    project.reef("baseline", "--code", "F821", expect=0)
    overview = served.get("/api/overview")
    assert overview["counts"] == {"open": 2, "acked": 1, "baselined": 1}
    assert served.get("/api/overview")["look"] == overview["look"]
    assert places() == ["a.py:2", "a.py:3"]
    assert places("status=acked") == places("status=all&q=EFFECT+a.py") == ["a.py:1"]
    assert places("status=baselined") == places("status=all&q=GR%C3%96SSE") == ["b.py:1"]
    assert places("status=all&code=F401&limit=2&offset=2") == ["a.py:3"]
    assert places("limit=1&offset=50") == ["a.py:3"]
    assert places("source=mypy") == places("status=stale") == []
    assert served.get("/api/findings?status=all")["byCode"] == [["F401", 3], ["F821", 1]]

    for lines in (1, 2):  # the second edit changes no source's state
        project.edit("a.py", "import os", "\nimport os")
        assert places("status=stale") == [f"a.py:{2 + lines}", f"a.py:{3 + lines}"]
    assert served.get("/api/overview")["verdict"] == "unknown"
    project.ack_files()[0].unlink()
    assert len(places()) == 3

    project.settings("[analyzers")
    assert "config.toml" in served.get("/api/findings?typing=false", expect=409)["error"]
    assert "config.toml" in served.get("/api/findings?typing=true", expect=409)["error"]


def test_a_decision_covers_only_the_code_that_was_shown(project, served):
    def finding():
        (row,) = served.get("/api/findings?status=all")["findings"]
        return served.get(f"/api/findings/{row['findingId']}")

    def ledger():
        return [ack["shownState"] for ack in served.get("/api/acks")["acks"]]

    def change(old, new):
        project.edit("a.py", old, new)
        project.check()

    project.settings('[analyzers.ruff]\nargs = ["--select", "S307"]\n')
    project.write("a.py", "def f(x):\n    y = '1'\n    return eval(y)\n")
    project.check()
    old = finding()
    assert old["excerpt"]["lines"][2] == "    return eval(y)"
    change("'1'", "x")
    assert finding()["findingId"] == old["findingId"]
    served.post("/api/acks/ack", {"findings": shown(old), "reason": "A constant"}, expect=409)
    served.post("/api/acks/ack", {"findings": shown(finding()), "reason": " "}, expect=400)
    assert project.ack_files() == []

    terms = {"findings": shown(finding()), "reason": "Trusted", "expires": "3d"}
    (ack,) = served.post("/api/acks/ack", terms)["acks"]
    assert ledger() == ["expiring"]
    project.commit()
    old = finding()
    change("y = x", "y = input()")
    assert ledger() == ["lapsed"]
    assert "+    y = input()" in finding()["change"]
    served.post("/api/acks/renew", {"ackId": ack["ackId"], "findings": shown(old)}, expect=409)
    terms = {"ackId": ack["ackId"], "findings": shown(finding()), "expires": "90d"}
    (ack,) = served.post("/api/acks/renew", terms)["acks"]
    assert (ledger(), ack["reason"]) == (["holding"], "Trusted")

    served.post("/api/acks/unack", {"ackId": ack["ackId"]})
    terms = {"fingerprint": old["findingId"], "reason": "Fine", "propose": True}
    (proposal,) = served.post("/tools/finding_ack", terms)["acks"]
    assert (ledger(), served.get("/api/overview")["acksWaiting"]) == (["proposed"], 1)
    served.post("/api/acks/approve", {"ackId": proposal["ackId"], "findings": shown(finding())})
    assert [it["status"] for it in project.findings()] == ["suppressed"]
