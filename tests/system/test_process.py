import os
import select
import signal
import subprocess
import sys
import threading
import time

import pytest

from reef_lsp.system import process
from tests.support.project import REEF


@pytest.fixture
def lifeline(tmp_path):
    """A script whose grandchild holds a pipe open for as long as it lives."""

    class Lifeline:
        path = tmp_path / "lifeline"
        os.mkfifo(path)
        _reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        command = ("sh", "-c", f"(echo up; exec sleep 600) > '{path}' & wait")

        def next(self):
            assert select.select([self._reader], [], [], 60)[0]
            return os.read(self._reader, 100)

    return Lifeline()


def test_arguments_stay_text(tmp_path):
    command = [sys.executable, "-c", "import sys; print(sys.argv[1], input())", "$(echo x); *"]
    assert (
        process.run(command, cwd=tmp_path, timeout=60, stdin=b"in").stdout == b"$(echo x); * in\n"
    )


def test_a_time_out_ends_the_whole_group(tmp_path, lifeline):
    with pytest.raises(process.ProcessError, match="timed out"):
        process.run(lifeline.command, cwd=tmp_path, timeout=3)
    assert (lifeline.next(), lifeline.next()) == (b"up\n", b"")


def test_cancelling_ends_the_whole_group(tmp_path, lifeline):
    cancellation = process.Cancellation()
    threading.Thread(target=lambda: (lifeline.next(), cancellation.cancel())).start()
    with pytest.raises(process.Cancelled), cancellation.applied():
        process.run(lifeline.command, cwd=tmp_path, timeout=600)
    assert lifeline.next() == b""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ending_reef_ends_its_analyzer(project, lifeline, ending):
    project.write("a.py", "")
    project.script("slow", f"import os; os.execvp('sh', {lifeline.command!r})")
    project.settings('[analyzers.ruff]\nexecutable = "./slow"\n')
    reef = subprocess.Popen(
        [REEF, "check"],
        cwd=project.root,
        env=project.env,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    assert lifeline.next() == b"up\n"
    reef.send_signal(ending)
    assert b"Traceback" not in reef.communicate(timeout=60)[1]
    assert (reef.returncode, lifeline.next()) == (128 + ending, b"")


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(process.ProcessError, match="no-such-program could not be started"):
        process.run(["no-such-program"], cwd=tmp_path, timeout=60)


def test_killing_reef_ends_what_it_started(tmp_path, lifeline):
    # The script waits for its input, which is sent only once it is being watched.
    command = ["sh", "-c", f"cat; {lifeline.command[2]}"]
    code = f"from reef_lsp.system.process import run; run({command!r}, cwd='.', timeout=600)"
    with subprocess.Popen([sys.executable, "-c", code]) as reef:
        assert lifeline.next() == b"up\n"
        reef.kill()
    assert lifeline.next() == b""


def test_killing_reef_removes_the_folder_that_it_was_using(tmp_path):
    used, kept = tmp_path / "in\nuse", tmp_path / "kept"
    (used / "inner").mkdir(parents=True)
    kept.mkdir()
    code = """
import os, sys
from reef_lsp.system.posix import removed_if_killed
with removed_if_killed(sys.argv[1]):
    with removed_if_killed(sys.argv[2]):
        pass
    os.kill(os.getpid(), 9)
"""
    subprocess.run([sys.executable, "-c", code, used, kept], timeout=60, check=False)
    deadline = time.monotonic() + 60
    while used.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert list(tmp_path.iterdir()) == [kept]


def test_reef_exits_while_its_threads_go_on_starting_processes():
    # Registered first, so it runs last: as a watcher's thread may, after the watchdog has gone.
    code = """
import atexit
atexit.register(lambda: print(run(["sleep", "600"], cwd=".", timeout=600).code))
from reef_lsp.system.process import run
run(["true"], cwd=".", timeout=600)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60, check=True)
    assert (int(done.stdout), done.stderr) == (-signal.SIGKILL, b"")


def test_a_child_that_keeps_the_output_open_does_not_hold_up_the_result(tmp_path):
    done = process.run(["sh", "-c", "sleep 600 & echo done"], cwd=tmp_path, timeout=300)
    assert (done.code, done.stdout) == (0, b"done\n")


def test_endless_output_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 2 << 20)
    with pytest.raises(process.ProcessError, match="yes printed more than 2 MB"):
        process.run(["yes"], cwd=tmp_path, timeout=300)


def test_large_input_and_output_pass_each_other(tmp_path):
    data = os.urandom(3_000_000)
    assert process.run(["cat"], cwd=tmp_path, timeout=60, stdin=data).stdout == data
    assert process.run(["cat"], cwd=tmp_path, timeout=60, stdin=data, keep=9).stdout == data[-9:]
    assert process.run(["true"], cwd=tmp_path, timeout=60, stdin=data).code == 0
