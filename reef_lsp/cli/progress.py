"""One line on a terminal that says which analyzers are running."""

import sys
import threading

from reef_lsp.cli.terminal import plain


class Progress:
    def __init__(self) -> None:
        self._running: list[str] = []
        self._lock = threading.Lock()

    def __call__(self, source: str, done: bool) -> None:
        if not sys.stderr.isatty():
            return
        with self._lock:
            (self._running.remove if done else self._running.append)(source)
            line = f"Running {plain(', '.join(self._running))[:60]}..." if self._running else ""
            sys.stderr.write(f"\r\x1b[K{line}")
            sys.stderr.flush()
