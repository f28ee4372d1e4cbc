"""The calls that only POSIX systems have. Elsewhere each falls back, or `AVAILABLE` is false.

Those that start and end processes are here, and the others in `system`.
"""

import atexit
import contextlib
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator

AVAILABLE = os.name == "posix"

_CHUNK = 1 << 16
_LINGER = 2.0  # seconds for which a process's children may still write after it has ended
# Remembers the last line that it read, and ends those groups once Reef's end of the pipe closes.
_WATCHDOG = 'while read -r l; do g=$l; done; for p in $g; do kill -s KILL -- "-$p"; done'

Process = subprocess.Popen[bytes]
Sink = Callable[[bytes], None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def file_system_of(path: os.PathLike[str]) -> int:
    """Tells two disks apart, also if they are mounted in one place by turns."""
    return (os.statvfs(path).f_fsid if AVAILABLE else 0) or os.stat(path).st_dev


def end_group(process: Process) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if AVAILABLE:
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


def converse(
    process: Process,
    stdin: bytes,
    timeout: float,
    outputs: tuple[Sink, Sink],
    on_sent: Callable[[], None],
) -> None:
    """Like `communicate`, but hands over output as it comes, and outwaits no left-over child."""
    stdout, stderr = outputs
    if not (AVAILABLE and process.stdin and process.stdout and process.stderr):
        output, errors = process.communicate(stdin, timeout)
        stdout(output)
        stderr(errors)
        return
    deadline, unsent, ended = time.monotonic() + timeout, memoryview(stdin), None
    os.set_blocking(process.stdin.fileno(), False)
    with selectors.PollSelector() as selector:
        selector.register(process.stdin, selectors.EVENT_WRITE)
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while selector.get_map():
            now = time.monotonic()
            if ended is None and process.poll() is not None:
                ended = now
            if ended is None and now > deadline:
                raise subprocess.TimeoutExpired(process.args, timeout)
            is_last = ended is not None and now > ended + _LINGER
            for key, _ in selector.select(0 if is_last else 0.1):
                if key.data is None:
                    unsent = _sent(key.fd, unsent)
                    if not unsent:
                        selector.unregister(key.fd)
                        process.stdin.close()
                        on_sent()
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


@contextlib.contextmanager
def forked(task: Callable[[], bytes]) -> Iterator[Callable[[], bytes | None]]:
    """Runs `task` in a fork. What is yielded waits for its answer, and gives None if it failed."""
    reader, writer = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = None
    if child == 0:
        try:
            os.close(reader)
            data = task()
            with open(writer, "wb") as back:
                back.write(len(data).to_bytes(8))
                back.write(data)
        finally:
            os._exit(0)
    os.close(writer)

    def answer() -> bytes | None:
        length, data = int.from_bytes(pipe.read(8)), pipe.read()
        return data if data and len(data) == length else None

    with open(reader, "rb") as pipe:
        try:
            yield answer
        finally:
            if child:
                with contextlib.suppress(ProcessLookupError, ChildProcessError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


class _Watchdog:
    """Ends Reef's processes if Reef itself is killed, and so cannot."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._groups: set[int] = set()
        self._shell: Process | None = None
        self._is_dismissed = False

    @contextlib.contextmanager
    def guarding(self, process: Process) -> Iterator[None]:
        try:
            self._tell(self._groups.add, process.pid)
            if self._is_dismissed:
                end_group(process)
            yield
        finally:
            end_group(process)
            self._tell(self._groups.discard, process.pid)

    def dismiss(self) -> None:
        """For good: daemon threads outlast it, and a shell that they started would never end."""
        with self._lock:
            self._is_dismissed = True
            if self._shell and self._shell.stdin:
                self._shell.stdin.close()
                self._shell.wait()

    def disown(self) -> None:
        """In a fork, which must not keep the pipe open."""
        if self._shell and self._shell.stdin:
            self._shell.stdin.close()
            self._shell.returncode = 0
        self._lock, self._groups, self._shell = threading.RLock(), set(), None

    def _tell(self, change: Callable[[int], None], group: int) -> None:
        with self._lock, contextlib.suppress(OSError, ValueError):  # work goes on without it
            change(group)
            if self._is_dismissed:
                return
            if AVAILABLE and (self._shell is None or self._shell.poll() is not None):
                self._shell = subprocess.Popen(
                    ["/bin/sh", "-c", _WATCHDOG],
                    bufsize=0,
                    cwd="/",
                    env={},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            if self._shell and self._shell.stdin:
                self._shell.stdin.write(" ".join(map(str, self._groups)).encode() + b"\n")


_watchdog = _Watchdog()
guarding = _watchdog.guarding
atexit.register(_watchdog.dismiss)
if AVAILABLE:
    os.register_at_fork(after_in_child=_watchdog.disown)
