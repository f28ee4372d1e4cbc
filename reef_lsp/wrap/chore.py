"""Chores that repeat, and that take longer in a larger project."""

import time
from collections.abc import Callable

_REST = 50  # times as long as the chore took, so that it gets at most 2% of a core


class Chore:
    def __init__(self, work: Callable[[], object], least_seconds: float = 0.0) -> None:
        self._work = work
        self._least_seconds = least_seconds
        self._due = 0.0

    def do_if_due(self) -> None:
        if time.monotonic() >= self._due:
            started = time.thread_time()
            self._work()
            rest = (time.thread_time() - started) * _REST
            self._due = time.monotonic() + max(rest, self._least_seconds)
