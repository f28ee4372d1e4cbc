"""These run on every system, so each process is a Python."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest

from reef_lsp.system import process
from tests.support.needs import posix_only
from tests.support.project import REEF


def python(code, *arguments):
    return [sys.executable, "-IS", "-c", code, *arguments]


class Lifeline:
    """A command whose grandchild stays connected for as long as it lives."""

    def __init__(self, listener):
        self._listener = listener
        holding = f"""
import socket, time
line = socket.create_connection({listener.getsockname()})
print("up", flush=True)
time.sleep(600)
"""
        # Its input ends only once it is being watched.
        begin = "import subprocess, sys; sys.stdin.read(); "
        self.command = python(f"{begin}subprocess.run({python(holding)})")
        leaves = f"subprocess.Popen({python(holding)}, stdout=-1, start_new_session=True)"
        self.leaving = python(f"{begin}{leaves}.stdout.readline()")

    def wait_for_start(self):
        self._line = self._listener.accept()[0]
        self._line.settimeout(60)

    def has_ended(self):
        with self._line:
            try:
                return self._line.recv(1) == b""
            except ConnectionResetError:
                return True


@pytest.fixture
def lifeline():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        yield Lifeline(listener)


def test_arguments_stay_text(tmp_path):
    word = '$(echo x); * & %PATH% "a\\" b\\'
    command = python("import sys; print(sys.argv[1], input(), end='')", word)
    assert (
        process.run(command, cwd=tmp_path, timeout=60, stdin=b"in").stdout
        == b"%b in" % word.encode()
    )


def test_a_time_out_ends_the_whole_group(tmp_path, lifeline, monkeypatch):
    real = time.monotonic

    def let_an_hour_pass(_output):  # which must come while the command runs
        monkeypatch.setattr(time, "monotonic", lambda: real() + 3600)

    with pytest.raises(process.ProcessError, match="timed out"):
        process.run(lifeline.command, cwd=tmp_path, timeout=300, sinks=(let_an_hour_pass, print))
    lifeline.wait_for_start()
    assert lifeline.has_ended()


def test_cancelling_ends_the_whole_group(tmp_path, lifeline):
    cancellation = process.Cancellation()
    threading.Thread(target=lambda: (lifeline.wait_for_start(), cancellation.cancel())).start()
    with pytest.raises(process.Cancelled), cancellation.applied():
        process.run(lifeline.command, cwd=tmp_path, timeout=600)
    assert lifeline.has_ended()


@pytest.mark.parametrize("adopts", [True, False], ids=["as here", "as on macOS"])
def test_what_a_worker_detaches_ends_with_it(tmp_path, lifeline, adopts):
    command = process.contained(lifeline.leaving)
    if not adopts and sys.platform == "linux":  # without ctypes it cannot call prctl
        without = "import runpy, sys; sys.modules['ctypes'] = None; del sys.argv[0]; "
        command = python(f"{without}runpy.run_path(sys.argv[0], run_name='__main__')", *command[2:])
    assert process.run(command, cwd=tmp_path, timeout=300).code == 0
    lifeline.wait_for_start()
    assert lifeline.has_ended()


@posix_only("signal that one process can send to another")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ending_reef_ends_its_analyzer(project, lifeline, ending):
    project.write("a.py", "")
    project.script("slow", f"import os, sys; os.execv(sys.executable, {lifeline.command!r})")
    project.settings('[analyzers.ruff]\nexecutable = "./slow"\n')
    reef = subprocess.Popen(
        [REEF, "check"],
        cwd=project.root,
        env=project.env,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    )
    lifeline.wait_for_start()
    reef.send_signal(ending)
    assert b"Traceback" not in reef.communicate(timeout=60)[1]
    assert (reef.returncode, lifeline.has_ended()) == (128 + ending, True)


def test_a_missing_program_is_named(tmp_path):
    with pytest.raises(process.ProcessError, match="no-such-program could not be started"):
        process.run(["no-such-program"], cwd=tmp_path, timeout=60)


def test_killing_reef_ends_what_it_started_and_removes_its_folder(tmp_path, lifeline):
    used, kept = tmp_path / "in use", tmp_path / "kept"
    (used / "inner").mkdir(parents=True)
    (used / "inner/object").touch(0o444)
    (used / "inner").chmod(0o555)
    kept.mkdir()
    code = f"""
import os, sys
from reef_lsp.system.cleanup import removed_if_killed
from reef_lsp.system.process import run
with removed_if_killed(sys.argv[1]):
    with removed_if_killed(sys.argv[2]):
        print(os.getpid(), flush=True)
    run({lifeline.command!r}, cwd=".", timeout=600)
"""
    with subprocess.Popen([sys.executable, "-c", code, used, kept], stdout=subprocess.PIPE) as reef:
        lifeline.wait_for_start()
        os.kill(int(reef.stdout.readline()), 9)  # on Windows, `reef` is only its launcher
    assert lifeline.has_ended()
    deadline = time.monotonic() + 60
    while used.exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert list(tmp_path.iterdir()) == [kept]


@posix_only("watchdog for processes")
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
    sleeper = python("import time; time.sleep(600)")
    code = f"import subprocess; subprocess.Popen({sleeper}, stdout=1); print(end='done')"
    done = process.run(python(code), cwd=tmp_path, timeout=300)
    assert (done.code, done.stdout) == (0, b"done")


def test_endless_output_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "MAX_OUTPUT_BYTES", 2 << 20)
    with pytest.raises(process.ProcessError, match="yes printed more than 2 MB"):
        process.run(python("while True: print('y' * 999)"), cwd=tmp_path, timeout=300, name="yes")


def test_large_input_and_output_pass_each_other(tmp_path):
    data = os.urandom(3_000_000)
    cat = python("import os\nwhile chunk := os.read(0, 9999): os.write(1, chunk)")
    assert process.run(cat, cwd=tmp_path, timeout=60, stdin=data).stdout == data
    assert process.run(cat, cwd=tmp_path, timeout=60, stdin=data, keep=9).stdout == data[-9:]
    assert process.run(python(""), cwd=tmp_path, timeout=60, stdin=data).code == 0
