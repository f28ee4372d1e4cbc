"""A line on a terminal for each analyzer that is running."""

import sys
import threading

from reef_lsp.cli.terminal import plain
from reef_lsp.system import os_calls


class Progress:
    def __init__(self) -> None:
        self._running: list[str] = []
        self._lock = threading.Lock()

    def __call__(self, source: str, done: bool) -> None:
        if not os_calls.is_terminal(sys.stderr):
            return
        with self._lock:
            erase = "\x1b[F\x1b[K" * len(self._running)
            (self._running.remove if done else self._running.append)(source)
            lines = (f"Running {plain(name)[:28]}...\n" for name in self._running)
            sys.stderr.write(erase + "".join(lines))
            sys.stderr.flush()
