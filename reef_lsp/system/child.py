"""Start a process that lives as long as Reef does, and that Reef talks to through pipes."""

import contextlib
import shutil
import subprocess
from collections.abc import Iterator, Sequence

from reef_lsp.system import posix
from reef_lsp.system.process import ProcessError


class Child:
    def __init__(self, process: posix.Process) -> None:
        assert process.stdin and process.stdout
        self._process = process
        self.input = process.stdin
        self.output = process.stdout

    def wait(self) -> int:
        """Its exit code; as in a shell, 128 more than the signal that ended it."""
        code = self._process.wait()
        return 128 - code if code < 0 else code

    def end(self, patience: float) -> None:
        """Give it time to end by itself, then ask it to, then kill it."""
        for insist in (self._process.terminate, self._process.kill):
            try:
                self._process.wait(patience)
            except subprocess.TimeoutExpired:
                insist()
        self._process.wait()

    def signal(self, number: int) -> None:
        self._process.send_signal(number)


@contextlib.contextmanager
def running(command: Sequence[str]) -> Iterator[Child]:
    """It shares Reef's folder, environment and standard error. Its group ends with the block."""
    try:
        process = subprocess.Popen(
            [shutil.which(command[0]) or command[0], *command[1:]],  # on Windows, finds a `.cmd`
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise ProcessError(
            f"{command[0]} could not be started: {error.strerror}",
            "Install it, or give its whole path.",
        ) from error
    with posix.guarding(process):
        yield Child(process)
