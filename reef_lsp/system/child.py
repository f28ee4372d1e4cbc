"""Start a process that lives as long as Reef does, and that Reef talks to through pipes."""

import contextlib
import subprocess
from collections.abc import Iterator, Sequence

from reef_lsp.system.process import ProcessError, start


class Child:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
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
        group = start(command, None, {})
    except ProcessError as error:
        raise ProcessError(error.cause, "Install it, or give its whole path.") from error
    with group.guarded():
        yield Child(group.process)
