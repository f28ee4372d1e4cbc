"""The calls that only POSIX systems have. Elsewhere each falls back, or `AVAILABLE` is false.

Those that start and end processes are here, and the others in `os_calls`.
"""

import atexit
import contextlib
import marshal
import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from reef_lsp.system.reaper import end_descendants

AVAILABLE = os.name == "posix"

_CHUNK = 1 << 16
_LINGER = 2.0  # seconds for which a process's children may still write after it has ended

T = TypeVar("T")
Process = subprocess.Popen[bytes]
Sink = Callable[[bytes], None]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def file_system_of(path: os.PathLike[str]) -> int:
    """Tells two disks apart, also if they are mounted in one place by turns."""
    return (os.statvfs(path).f_fsid if AVAILABLE else 0) or os.stat(path).st_dev


def end_group(process: Process) -> None:
    if AVAILABLE:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    elif process.poll() is None:
        end_descendants(process.pid)
        process.kill()


def converse(process: Process, stdin: bytes, timeout: float, outputs: tuple[Sink, Sink]) -> None:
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


class _Watchdog:
    """Tells `watchdog.py` what to clean up if Reef is killed."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._groups: set[int] = set()
        self._folders: set[str] = set()
        self._script: Process | None = None
        self._is_dismissed = False

    @contextlib.contextmanager
    def guarding(self, process: Process) -> Iterator[None]:
        """Its group ends with the block, or with Reef."""
        try:
            self._tell(self._groups.add, process.pid)
            if self._is_dismissed:
                end_group(process)
            yield
        finally:
            end_group(process)
            self._tell(self._groups.discard, process.pid)

    @contextlib.contextmanager
    def removed_if_killed(self, folder: Path) -> Iterator[None]:
        try:
            self._tell(self._folders.add, os.path.abspath(folder))
            yield
        finally:
            self._tell(self._folders.discard, os.path.abspath(folder))

    def dismiss(self) -> None:
        """For good: daemon threads outlast it, and a script that they started would never end."""
        with self._lock:
            self._is_dismissed = True
            if self._script:
                if not (self._groups or self._folders):
                    self._script.kill()  # quicker than Python's own way out
                self._script.communicate()

    def disown(self) -> None:
        """In a fork, which must not keep the pipe open."""
        if self._script and self._script.stdin:
            self._script.stdin.close()
            self._script.returncode = 0
        self._lock, self._script = threading.RLock(), None
        self._groups, self._folders = set(), set()

    def _tell(self, change: Callable[[T], None], item: T) -> None:
        with self._lock, contextlib.suppress(OSError, ValueError):  # work goes on without it
            change(item)
            if self._is_dismissed or not AVAILABLE:
                return
            if self._script is None or self._script.poll() is not None:
                self._script = subprocess.Popen(
                    [sys.executable, "-IS", Path(__file__).with_name("watchdog.py")],
                    bufsize=0,
                    cwd="/",
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            if self._script.stdin:
                self._script.stdin.write(marshal.dumps((self._groups, self._folders)))


_watchdog = _Watchdog()
guarding, removed_if_killed = _watchdog.guarding, _watchdog.removed_if_killed
atexit.register(_watchdog.dismiss)
if AVAILABLE:
    os.register_at_fork(after_in_child=_watchdog.disown)
