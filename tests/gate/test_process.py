import os
import select
import signal
import subprocess
import sys
import threading

import pytest

from reef_lsp.gate import process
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
