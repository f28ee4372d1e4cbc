"""Chores that repeat, and that take longer in a larger project."""

import time
from collections.abc import Callable

_REST = 50


class Chore:
    """After each time it rests 50 times as long as it took, which is 98% of the time.

    The shorter of the last two times counts, so that one slow round does not put off the next.
    """

    def __init__(self, work: Callable[[], object], least_seconds: float = 0.0) -> None:
        self._work = work
        self._least_seconds = least_seconds
        self._due = self._took = 0.0

    def do_if_due(self) -> None:
        if time.monotonic() >= self._due:
            started = time.thread_time()
            self._work()
            before, self._took = self._took, time.thread_time() - started
            rest = min(before, self._took) * _REST
            self._due = time.monotonic() + max(rest, self._least_seconds)
