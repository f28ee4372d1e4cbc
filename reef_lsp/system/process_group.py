"""POSIX: a process in a session of its own, which ends with all that it has started."""

import contextlib
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from reef_lsp.system import cleanup

assert sys.platform != "win32"

_CHUNK = 1 << 16


class Group:
    def __init__(self, command: Sequence[str] | str, **options: Any) -> None:
        self.process = subprocess.Popen[bytes](command, start_new_session=True, **options)

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """It ends with the block, or with Reef."""
        with contextlib.ExitStack() as stack:
            try:
                if not stack.enter_context(cleanup.ended_if_killed(self.process.pid)):
                    self.end()
                yield
            finally:
                self.end()

    def end(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def converse(
        self, stdin: bytes, sinks: Sequence[Callable[[bytes], None]], timeout: float, linger: float
    ) -> None:
        """Hands over output as it comes. A left-over child may go on writing for `linger`."""
        process = self.process
        assert process.stdin and process.stdout and process.stderr
        deadline, unsent, ended = time.monotonic() + timeout, memoryview(stdin), None
        os.set_blocking(process.stdin.fileno(), False)
        with selectors.PollSelector() as selector:
            selector.register(process.stdin, selectors.EVENT_WRITE)
            selector.register(process.stdout, selectors.EVENT_READ, sinks[0])
            selector.register(process.stderr, selectors.EVENT_READ, sinks[1])
            while selector.get_map():
                now = time.monotonic()
                if ended is None and process.poll() is not None:
                    ended = now
                if ended is None and now > deadline:
                    raise subprocess.TimeoutExpired(process.args, timeout)
                is_last = ended is not None and now > ended + linger
                for key, _ in selector.select(0 if is_last else 0.1):
                    if key.data is None:
                        unsent = _sent(key.fd, unsent)
                        if not unsent:
                            selector.unregister(key.fd)
                            process.stdin.close()
                    elif chunk := os.read(key.fd, _CHUNK):
                        key.data(chunk)
                    else:
                        selector.unregister(key.fd)
                if is_last:
                    return
        process.wait(max(deadline - time.monotonic(), 0.1))


def _sent(descriptor: int, data: memoryview) -> memoryview:
    """What is left to send."""
    try:
        return data[os.write(descriptor, data) :]
    except BlockingIOError:
        return data
    except BrokenPipeError:
        return data[:0]
