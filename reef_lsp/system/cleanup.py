"""Tell `watchdog.py` what to clean up if Reef is killed."""

import atexit
import contextlib
import marshal
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")

# For `Popen`: without Reef's terminal, so that neither its Ctrl-C nor its closing is felt.
APART: dict[str, Any] = {"start_new_session": True}
if sys.platform == "win32":
    APART = {"creationflags": subprocess.CREATE_NO_WINDOW}


class _Watchdog:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._groups: set[int] = set()
        self._folders: set[str] = set()
        self._script: subprocess.Popen[bytes] | None = None
        self._is_dismissed = False

    @contextlib.contextmanager
    def ended_if_killed(self, group: int) -> Iterator[bool]:
        """Yields False if Reef is on its way out, and nothing would end the group."""
        try:
            self._tell(self._groups.add, group)
            yield not self._is_dismissed
        finally:
            self._tell(self._groups.discard, group)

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
            if self._is_dismissed:
                return
            if self._script is None or self._script.poll() is not None:
                self._script = subprocess.Popen(
                    [sys.executable, "-IS", Path(__file__).with_name("watchdog.py")],
                    bufsize=0,
                    cwd="/",
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    **APART,
                )
            if self._script.stdin:
                self._script.stdin.write(marshal.dumps((self._groups, self._folders)))


_watchdog = _Watchdog()
ended_if_killed, removed_if_killed = _watchdog.ended_if_killed, _watchdog.removed_if_killed
atexit.register(_watchdog.dismiss)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_watchdog.disown)
