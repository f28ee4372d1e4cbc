"""A run's folder: no change to it goes unseen, and a run that is stopped reads as unfinished."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pytest

from reef_lsp.agents.folder import read_run, timeline, verify_run
from reef_lsp.agents.journal import Journal
from reef_lsp.agents.states import IllegalMove, State
from reef_lsp.evidence import EvidenceError, Ref, seal
from reef_lsp.evidence.log import Log, read_log, verify_log
from reef_lsp.model.errors import ReefError
from tests.agents.governed import FIX, govern, shell, with_a_shell_call
from tests.support.needs import KILL, posix_only
from tests.support.project import REEF, Project

SECRET = "shared-secret-1"
DETACHED = "setsid env -i" if sys.platform == "linux" else ""
LOGS = ("work.jsonl", "events.jsonl")


@pytest.fixture(scope="module", params=[None, SECRET], ids=["plain", "keyed"])
def sealed(request, tmp_path_factory):
    project = with_a_shell_call(Project(tmp_path_factory.mktemp("sealed")))
    env = request.param and {"REEF_EVIDENCE_SECRET": request.param}
    return govern(project, script=FIX, env=env, expect=0).folder, request.param


@pytest.fixture
def copy(sealed, tmp_path, monkeypatch):
    monkeypatch.setenv("REEF_EVIDENCE_SECRET", sealed[1] or "")
    folder = shutil.copytree(sealed[0], tmp_path / "run")
    assert verify_run(folder).ok
    return folder


def problem(folder):
    verdict = verify_run(folder)
    assert not (verdict.ok or verdict.needs_secret)
    return verdict.problem


def test_any_edited_byte_is_caught_and_its_link_named(copy):
    rng = random.Random(7)
    for file in sorted(copy.iterdir()):
        data = file.read_bytes()
        for at in [0, len(data) - 1, *rng.sample(range(len(data)), 20)]:
            other = bytes([data[at] ^ 1 << rng.randrange(8)])
            for edited in (other, b"", b" " + data[at : at + 1]):
                file.write_bytes(data[:at] + edited + data[at + 1 :])
                link = ": link {}:".format(data.count(b"\n", 0, at)) if file.name in LOGS else ""
                assert problem(copy).startswith(file.name + link)
        file.write_bytes(data)


@pytest.mark.parametrize("name", LOGS)
def test_deleted_reordered_repeated_and_cut_records_are_caught(copy, name):
    lines = (copy / name).read_bytes().splitlines(keepends=True)
    for n in range(len(lines)):
        forgeries = [(n, lines[:n] + lines[n + 1 :]), (n, lines[:n])]
        forgeries += [(n + 1, lines[: n + 1] + lines[n:])]
        if n:
            forgeries += [(n - 1, [*lines[: n - 1], lines[n], lines[n - 1], *lines[n + 1 :]])]
        for first_bad, forged in forgeries:
            (copy / name).write_bytes(b"".join(forged))
            assert problem(copy).startswith(f"{name}: link {first_bad}:")


def test_added_and_missing_files_are_caught(copy):
    for file in sorted(copy.iterdir()):
        moved = file.rename(copy.parent / "aside")
        assert file.name in problem(copy)
        file.symlink_to(moved)
        assert file.name in problem(copy)
        moved.replace(file)
    (copy / "deep").mkdir()
    (copy / "deep/.note").touch()
    assert "deep/.note was added" in problem(copy)


def test_a_record_after_the_seal_is_caught(copy, sealed):
    with Log(copy / "events.jsonl", sealed[1]) as log:
        log.append("note", [Ref("run", "x")], {})
    assert "added after the seal" in problem(copy)


def test_a_keyed_run_needs_its_own_secret(copy, sealed, monkeypatch):
    monkeypatch.delenv("REEF_EVIDENCE_SECRET")
    assert verify_run(copy).needs_secret == bool(sealed[1])
    other = verify_run(copy, "another")
    assert not (other.ok or other.needs_secret)


def test_a_newer_format_is_refused_by_name(tmp_path, monkeypatch):
    with monkeypatch.context() as newer, Journal(tmp_path, "run", print) as journal:
        newer.setattr(seal, "FORMAT", 2)
        journal.start("Task", "worker")
        journal.seal("failed")
    with pytest.raises(ReefError, match="format 2"):
        verify_run(tmp_path)


def test_an_illegal_move_cannot_be_made(tmp_path):
    with Journal(tmp_path, "run", print) as journal:
        journal.start("Task", "worker")
        with pytest.raises(IllegalMove):
            journal.move(State.DONE)
        journal.move(State.FAILED)
        with pytest.raises(IllegalMove):
            journal.move(State.READY)
    moves = [entry.evidence.content["to"] for entry in read_log(tmp_path / "work.jsonl")]
    assert moves == ["proposed", "failed"]


def test_a_log_has_one_writer_and_resumes_after_a_torn_line(tmp_path):
    file = tmp_path / "log.jsonl"
    with Log(file) as log:
        log.append("note", [], 1)
        with pytest.raises(EvidenceError, match="another process"):
            Log(file)
    file.write_bytes(file.read_bytes() + b'{"evid')
    with Log(file) as log:
        log.append("note", [], 2)
    assert verify_log(file).consistent
    assert [entry.evidence.content for entry in read_log(file)] == [1, 2]


def until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def is_alive(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", pid], capture_output=True, check=False
    ).stdout
    return state.strip()[:1] not in (b"", b"Z")


@posix_only("signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, KILL])
def test_a_stopped_run_is_unfinished_and_leaves_nothing_behind(project, number):
    out, temporary, pid = (project.folder / name for name in ("out", "tmp", "pid"))
    temporary.mkdir()
    worker = shell(f"{DETACHED} sleep 300 & echo $! > {pid}.new; mv {pid}.new {pid}; wait")
    # A test run in the background inherits that Ctrl-C is ignored.
    with subprocess.Popen(
        [
            "env",
            "--default-signal=INT",
            REEF,
            "run",
            "Wait",
            "--code",
            "S602",
            "--out",
            out,
            "--worker-command",
            worker,
        ],
        cwd=with_a_shell_call(project).root,
        env=project.env | {"TMPDIR": str(temporary)},
        stdout=subprocess.PIPE,
    ) as reef:
        until(pid.exists)
        assert read_run(out).verdict == "running"
        reef.send_signal(number)
        printed = reef.communicate(timeout=60)[0].decode()
    assert reef.returncode != 0
    assert verify_run(out).unfinished
    assert read_run(out).verdict == "unfinished"
    assert printed.splitlines() == timeline(out)
    until(lambda: not is_alive(pid.read_text().strip()) and not os.listdir(temporary))


@posix_only("/bin/sh")
def test_what_a_worker_leaves_running_ends_with_it_and_nothing_else_does(project):
    pid = project.folder / "pid"
    script = f"""
        ({DETACHED} /bin/sh -c 'sleep 300 & echo $! > {pid}; wait' &)
        until test -s {pid}; do sleep 0.05; done
        kill -TERM $$
    """
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        run = govern(with_a_shell_call(project), script=script, expect=1)
        assert bystander.poll() is None
    assert "sh was ended by signal 15" in run.result.out
    assert not is_alive(pid.read_text().strip())


def test_a_script_may_signal_its_own_group(project):
    govern(with_a_shell_call(project), script=f"trap '' TERM; kill 0; {FIX}", expect=0)
