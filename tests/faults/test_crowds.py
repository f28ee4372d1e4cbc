"""Several processes on one workspace."""

import contextlib
import itertools
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from reef_lsp.engine.review import baselining, taking_back, tidy
from reef_lsp.engine.sources.recording import Recording
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.errors import ReefError
from tests.faults.projects import current, decisions, fill, function
from tests.faults.rigged import IS_LONG
from tests.lsp.peer import Peer
from tests.support.project import REEF
from tests.support.samples import ingest

ROUNDS = 25 if IS_LONG else 2
CHORES = (["verify"], ["acks", "tidy"], ["gc", "--older-than=0"], ["index"])


class Agent:
    """A client of `reef mcp`."""

    def __init__(self, project):
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        self._server = subprocess.Popen([REEF, "mcp"], cwd=project.root, env=project.env, **pipes)
        self._ids = itertools.count()
        client = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        self._ask("initialize", {"protocolVersion": "2025-06-18", **client})
        self._send({"method": "notifications/initialized"})

    def tool(self, name, **arguments):
        result = self._ask("tools/call", {"name": name, "arguments": arguments})
        assert not result.get("isError"), result
        return result["structuredContent"]

    def close(self):
        self._server.communicate(timeout=90)

    def _ask(self, method, params):
        self._send({"id": next(self._ids), "method": method, "params": params})
        return next(m for m in map(json.loads, self._server.stdout) if "id" in m)["result"]

    def _send(self, message):
        self._server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._server.stdin.flush()


def test_two_editors_an_agent_and_four_terminals_lose_nothing(project):
    fill(project, files=0).settings("[acks]\nallow-agents = true\n")

    def rounds(name):
        """Adds a finding to the file of `name`, and yields it with its line."""
        for number in range(ROUNDS):
            text = "".join(function(f"{name}_{n}") for n in range(number + 1))
            project.write(f"../{name}.py", text).replace(project.root / f"{name}.py")
            yield f"{name}.py", number * 5 + 2

    def found_by(server, path):
        server.tool("diagnostic_refresh", files=[path])
        answer = server.tool("file_findings", filePath=path, status="all")
        found = [finding for finding in answer["findings"] if finding["status"] == "open"]
        assert len(found) == 1, json.dumps(answer)
        return found[0]["findingId"]

    def editor(name):
        with contextlib.closing(Peer(project.root, project.env)) as peer:
            peer.initialize()
            for path, _ in rounds(name):
                peer.command("reef.ack", found_by(peer, path), f"By {name}")
            troubles = [m for m in peer.sent("window/showMessage") if m["type"] < 3]
            assert (troubles, "locked" in peer.log()) == ([], False)

    def agent(name):
        with contextlib.closing(Agent(project)) as client:
            for path, _ in rounds(name):
                client.tool("finding_ack", fingerprint=found_by(client, path), reason=f"By {name}")

    def terminal(name):
        for number, (path, line) in enumerate(rounds(name), int(name[-1])):
            project.check(path, expect=1)
            project.ack(f"{path}:{line}", reason=f"By {name}")
            project.reef(*CHORES[number % len(CHORES)], expect=0)

    crowd = [editor] * 2 + [agent] + [terminal] * 4
    for number, each in enumerate(crowd):  # a file that came later would make all results stale
        project.write(f"{each.__name__}{number}.py", "")
    with ThreadPoolExecutor(len(crowd)) as pool:
        for future in [pool.submit(each, f"{each.__name__}{n}") for n, each in enumerate(crowd)]:
            future.result()
    assert project.check(expect=0).err == ""
    assert [ack["state"] for ack in project.acks()] == ["holding"] * len(crowd) * ROUNDS
    assert "Anchored: yes" in project.reef("verify", expect=0).out
    chain = project.reef("evidence", "export").out
    assert all(json.loads(file.read_text())["id"] in chain for file in project.ack_files())


@pytest.fixture
def slow(project, monkeypatch):
    """A process that is overtaken between looking and writing."""
    monkeypatch.setenv("REEF_HOME", str(project.home))
    fill(project).check(expect=1)
    return Workspace(project.root, consent=True)


@pytest.mark.parametrize("kind", ["ack", "baseline"])
def test_what_is_newer_than_the_look_at_the_tree_is_not_pruned_as_unused(project, slow, kind):
    early = slow.snapshot()
    project.write("m0.py", project.read("m0.py") + function("late"))
    project.check(expect=1)
    project.ack("m0.py:17") if kind == "ack" else project.reef("baseline", expect=0)
    before = decisions(project)
    tidy.tidy(early.view(), dry_run=False)
    baselining.prune(early.view(), (), ())
    assert decisions(project) == before


def test_an_ack_for_a_log_that_is_newer_than_the_look_is_not_pruned_as_unused(project, slow):
    ingest(project)
    early = slow.snapshot()
    ingest(project, ("m0.py", "return value"))
    project.ack("m0.py:3")
    assert tidy.tidy(early.view(), dry_run=False).removed == []


def test_tidying_does_not_bring_back_an_ack_that_was_just_taken_back(project, slow):
    project.ack("m0.py:2")
    (project.root / "m0.py").rename(project.root / "moved.py")
    view = slow.run().view()
    project.reef("unack", "moved.py:2", expect=0)
    assert tidy.tidy(view, dry_run=False).moved == []
    assert decisions(project) == {}


def test_taking_back_an_ack_that_was_just_moved_does_not_pass_for_done(project, slow):
    project.ack("m0.py:2")
    (project.root / "m0.py").rename(project.root / "moved.py")
    view = slow.run().view()
    project.reef("acks", "tidy", expect=0)
    with pytest.raises(ReefError, match="meanwhile"):
        taking_back.unack(view, ["moved.py:2"], consent=True)


def test_one_change_to_the_baseline_does_not_undo_another(project, slow):
    project.reef("baseline", expect=0)
    project.write("late.py", function("late"))
    view = slow.run().view()
    project.reef("unack", "m0.py:2", expect=0)
    with pytest.raises(ReefError, match="meanwhile"):
        baselining.record(view, view.findings, False)
    assert [row[:2] for row in current(project) if "open" in row] == [("late.py", 2), ("m0.py", 2)]


def test_a_slow_run_does_not_replace_the_result_for_a_newer_text(project, slow, monkeypatch):
    commit = Recording.commit

    def overtaken(recording, *arguments, **options):
        project.write("m0.py", project.read("m0.py") + function("late"))
        project.check(expect=1)
        commit(recording, *arguments, **options)

    monkeypatch.setattr(Recording, "commit", overtaken)
    project.write("m0.py", function("early"))
    slow.run_changed()
    assert [finding["status"] for finding in project.findings("m0.py", status="open")] == [
        "open"
    ] * 2
