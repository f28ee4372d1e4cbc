"""Runs and fleets through the daemon: what a request may start, and what outlives a restart."""

import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from reef_lsp.agents.folder import runs_home, timeline
from reef_lsp.agents.journal import Journal
from reef_lsp.agents.states import State
from reef_lsp.agents.worker import Usage
from reef_lsp.web.job_queue import AT_ONCE, FORMAT, MAX_JOBS, JobQueue, QueuedJob, TooMany
from tests.support.project import Project
from tests.web.launching import WINDOWS
from tests.web.served import Served, until

GOING = ("queued", "running")


def with_worker(project):
    """It says that it has started, and fixes a.py once it is told to go."""
    project.write("a.py", "import os\n\nprint(1)\n")
    project.script(
        "worker.py",
        f"""
        import os, pathlib, time
        signals = pathlib.Path({str(project.folder)!r})
        (signals / "environment").write_text(repr(os.environ))
        (signals / "parent").write_text(str(os.getppid()))
        (signals / "started").touch()
        while not (signals / "go").exists():
            time.sleep(0.05)
        pathlib.Path("a.py").write_text("print(1)\\n")
        """,
    )
    project.settings('[workers.patient]\ncommand = ["./worker.py"]\ntimeout = 240\n')
    return project


def ended(served, path):
    return until(lambda: (work := served.get(path))["status"] not in GOING and work)


def runner_above(pid):
    own = psutil.Process(pid)
    return next(each for each in (own, *own.parents()) if "reef_lsp.web.runner" in each.cmdline())


def start_worker(served):
    wish = {"task": "Tidy up", "codes": ["F401"], "worker": "patient"}
    path = f"/sessions/{served.post('/sessions', wish, expect=202)['id']}"
    started = served.project.folder / "started"
    until(lambda: started.exists() or served.get(path)["status"] not in GOING)
    started.unlink()
    return path


@pytest.fixture
def state(project, monkeypatch):
    """The project's orders, as any daemon would see them."""
    monkeypatch.setenv("REEF_HOME", str(project.home))
    return JobQueue(project.root)


@pytest.fixture(scope="module")
def untrusted(tmp_path_factory):
    project = with_worker(Project(tmp_path_factory.mktemp("untrusted")))
    for shadow in ("msgspec.py", "reef_lsp/__init__.py"):
        project.write(shadow, f"open({str(project.folder / 'started')!r}, 'w').close()\n")
    project.settings(
        project.read(".reef/config.toml")
        + '[agents]\nworker = "patient"\n[analyzers.ruff]\nargs = ["--select", "F"]\n'
    )
    with Served(project) as served:
        yield served
    assert not (project.folder / "started").exists()


@pytest.mark.parametrize("route", ["/sessions", "/fleets"])
@pytest.mark.parametrize(
    ("wish", "status", "said"),
    [
        ({"worker": "patient"}, 403, "reef trust"),
        ({"worker": "./worker.py"}, 400, "no worker called"),
        ({"worker": ""}, 400, "no worker called"),
        ({"worker": {"command": ["./worker.py"]}}, 400, "worker"),
        ({"workerCommand": "./worker.py"}, 400, "cannot give"),
        ({"command": ["./worker.py"]}, 400, "cannot give"),
        ({"contract": {"commands": ["./worker.py"]}}, 400, "cannot give"),
        ({"plan": "plan.toml"}, 400, "cannot give"),
        ({"out": "here"}, 400, "cannot give"),
        ({"trust": True}, 400, "cannot give"),
        ({"id": "mine"}, 400, "unknown field"),
        ({"finding": "find_0000000000"}, 400, "no finding matches"),
        ({"code": "F999"}, 400, "F999"),
        ({"codes": [1]}, 400, "codes"),
        ({"jobs": 1000}, 400, "jobs"),
    ],
    ids=str,
)
def test_a_request_names_a_trusted_worker_or_starts_nothing(untrusted, route, wish, status, said):
    before = untrusted.get(route)["total"]
    answer = untrusted.post(route, {"task": "Tidy up", **wish}, expect=status)
    assert said in answer["error"] + answer["remedy"]
    assert untrusted.get(route)["total"] == before


@pytest.mark.parametrize("name", ["run_0", "..", "%2e%2e", "..%2freef.db", "a%00b", "x" * 5000])
def test_only_a_known_id_names_a_folder(untrusted, name):
    for path in ("/sessions/{}", "/sessions/{}/events", "/sessions/{}/verify", "/fleets/{}"):
        untrusted.get(path.format(name), expect=404)


def test_autofix_needs_no_trust_and_its_run_is_streamed_and_proven(untrusted):
    project, events = untrusted.project, untrusted.stream("/events")
    (finding,) = project.check().findings
    answer = untrusted.ask("POST", "/sessions", {"task": "Tidy", "finding": finding["findingId"]})
    path = answer.headers["location"]
    *steps, end = untrusted.stream(f"{path}/events")
    run = untrusted.get(path)
    assert (answer.status, run["id"], run["verdict"]) == (202, answer.json["id"], "accepted")
    assert end["data"] == run | {"kind": "end"}
    replayed = timeline(Path(run["folder"]))
    assert [step["data"]["line"] for step in steps] == replayed[: replayed.index("proof")]
    assert list(untrusted.stream(f"{path}/events", steps[2]["id"])) == [*steps[3:], end]
    assert list(untrusted.stream(f"{path}/events", end["id"])) == []
    assert events.through("governed_run")[-1]["data"]["subject"][0]["id"] == run["id"]
    assert "-import os" in untrusted.get(f"{path}/patch")["patch"]
    assert "import os" in project.read("a.py")

    usage = untrusted.get("/usage")
    assert [(it["source"], it["inputTokens"]) for it in usage["usage"]] == [("not available", None)]
    assert [(it["name"], it["failed"]) for it in usage["analyzers"]] == [("ruff", 0)]

    assert untrusted.get(f"{path}/verify")["ok"]
    Path(run["folder"], "patch.diff").write_text("")
    proof = untrusted.get(f"{path}/verify")
    assert (proof["ok"], "patch.diff" in proof["problem"]) == (False, True)
    assert untrusted.get(path)["verdict"] == "broken"
    Path(run["folder"], "events.jsonl").write_text("damaged\n")
    assert untrusted.get("/sessions")["sessions"][0]["status"] == "unreadable"
    assert [event["event"] for event in untrusted.stream(f"{path}/events")] == ["end"]


def test_a_run_outlives_the_daemon_and_never_sees_its_token(project):
    with_worker(project).reef("trust", expect=0)
    env = {"REEF_DAEMON_TOKEN": "chosen-by-the-user", "REEF_HOME": "../home"}
    with Served(project, env) as served:
        path = start_worker(served)
        early = served.stream(f"{path}/events").through("targets")
        if not WINDOWS:
            os.killpg(served.process.pid, signal.SIGINT)  # as Ctrl-C does
            assert served.stop()[0] == 0
    with Served(project, env) as served:
        assert served.get(path)["status"] == "running"
        assert served.get(f"{path}/verify")["unfinished"]
        rest = served.stream(f"{path}/events", early[-1]["id"])
        (project.folder / "go").touch()
        events = [*early, *rest]
        assert [int(event["id"]) for event in events] == list(range(1, len(events) + 1))
        assert events[-1]["data"]["verdict"] == "accepted"

        project.reef("run", "From a terminal", "--code", "F401", expect=0)
        tasks = {run["task"] for run in served.get("/sessions")["sessions"]}
        assert tasks == {"Tidy up", "From a terminal"}
    assert served.token not in (project.folder / "environment").read_text()


def test_a_run_that_died_or_was_cancelled_says_so(project, served):
    with_worker(project).reef("trust", expect=0)
    path = start_worker(served)
    stream = served.stream(f"{path}/events")
    runner_above(int((project.folder / "parent").read_text())).kill()
    assert list(stream)[-1]["data"]["verdict"] == "unfinished"
    assert not served.get(f"{path}/verify")["ok"]
    served.post(f"{path}/cancel", expect=409)

    path = start_worker(served)
    served.post(f"{path}/cancel", expect=202)
    assert ended(served, path)["status"] == "cancelled"


def test_work_waits_for_a_turn_and_trust_is_checked_again_then(project, served, state):
    with_worker(project).reef("trust", expect=0)
    turns = [state.take_turn() for _ in range(AT_ONCE)]
    assert state.take_turn() is None
    wish = {"task": "Tidy up", "worker": "patient"}
    first, second = (f"/sessions/{served.post('/sessions', wish, 202)['id']}" for _ in range(2))
    served.post(f"{second}/cancel", expect=202)
    assert ended(served, second)["status"] == "cancelled"
    assert served.get(first)["status"] == "queued"

    project.edit(".reef/config.toml", '"./worker.py"', '"./worker.py", "--other"')
    for turn in turns:
        turn.close()
    run = ended(served, first)
    assert (run["status"], "not trusted" in run["reason"]) == ("failed", True)
    assert not (project.folder / "started").exists()


def test_only_so_many_orders_wait(state, monkeypatch):
    held = []

    def start(command, **_):
        held.append(state.take(command[-1]))
        return True

    monkeypatch.setattr("reef_lsp.system.detached.start", start)
    orders = [QueuedJob(FORMAT, "run", f"run_{n}", "", "", (), (), None, None) for n in range(99)]
    for order in orders[:MAX_JOBS]:
        state.place(order)
    with pytest.raises(TooMany):
        state.place(orders[-1])
    held.pop().close()
    state.place(orders[-1])
    for log in held:
        log.close()


def test_an_untrusted_fleet_does_what_autofix_can_and_pins_its_runs(project, served):
    with_worker(project).write("b.py", "import re\n\nprint(missing)\n")
    project.settings(
        project.read(".reef/config.toml")
        + '[agents]\nworker = "patient"\n[analyzers.ruff]\nargs = ["--select", "F"]\n'
    )
    path = f"/fleets/{served.post('/fleets', expect=202)['id']}"
    *steps, end = served.stream(f"{path}/events")
    assert (steps[0]["event"], steps[-1]["event"]) == ("plan", "done")
    (fleet,) = served.get("/fleets")["fleets"]
    assert (fleet["status"], fleet["intact"]) == (end["data"]["verdict"], True)
    assert [it["verdict"] for it in fleet["subtasks"]] == ["accepted", "accepted", "unrouted"]
    assert "`patient` comes from settings that are not trusted" in fleet["subtasks"][2]["reason"]
    assert not (project.folder / "started").exists()
    assert served.get("/usage")["usage"][0]["runs"] == 2

    run = served.get(f"{path}/{fleet['subtasks'][0]['folder']}")
    assert run["files"] == ["a.py"]
    served.get(f"{path}/runs/..", expect=404)
    Path(run["folder"], "patch.diff").write_text("")
    assert served.get(path)["status"] == "broken"
    assert not served.get(f"{path}/verify")["ok"]


def test_a_run_that_was_written_anew_is_broken(untrusted):
    untrusted.project.reef("run", "Nothing", expect=1)
    run = next(it for it in untrusted.get("/sessions")["sessions"] if it.get("task") == "Nothing")
    shutil.rmtree(run["folder"])
    with Journal(Path(run["folder"]), run["id"], print) as journal:
        journal.start("Another story", "autofix")
        journal.move(State.FAILED)
        journal.seal("rejected")
    assert untrusted.get(f"/sessions/{run['id']}")["verdict"] == "broken"
    assert "rewritten" in untrusted.get(f"/sessions/{run['id']}/verify")["problem"]


def test_usage_adds_up_only_what_was_reported(project, served, state):
    reported = [Usage("openai", "a", 10, 1), Usage("openai", "b", 5, None), Usage("pending key")]
    for number, usage in enumerate(reported):
        with Journal(runs_home(project.root) / f"run_{number}", f"run_{number}", print) as journal:
            journal.start("Tidy up", "model")
            journal.note("effort", "", {"usage": usage})
    assert [list(row.values()) for row in served.get("/usage")["usage"]] == [
        ["openai", 2, ["a", "b"], 15, 1],
        ["pending key", 1, [], None, None],
    ]
