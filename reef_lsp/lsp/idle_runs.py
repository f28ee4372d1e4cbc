"""Run whole sources again while the user is idle, with at most a tenth of a core on average."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Collection

from reef_lsp.lsp.client import Client
from reef_lsp.lsp.jobs import Job

_IDLE_SECONDS = 1.0
_REST = 10  # times as long as a run took


class IdleRuns:
    """One run at a time. Each source has its own share, so a slow one does not delay the rest."""

    def __init__(self, client: Client, run: Callable[[str], Awaitable[None]]) -> None:
        self._run = run
        self._due: set[str] = set()
        self._sharing = 1
        self._rests_until: dict[str, float] = {}
        self._idle_from = 0.0
        self._is_running = False
        self._job = Job(client, self._run_due)

    @property
    def is_busy(self) -> bool:
        """Is a run under way, or about to be?"""
        soon = time.monotonic() + _IDLE_SECONDS
        return self._is_running or any(self._rests_until.get(name, 0) < soon for name in self._due)

    @property
    def is_idle(self) -> bool:
        return time.monotonic() >= self._idle_from and not self._is_running

    def note_activity(self) -> None:
        self._idle_from = time.monotonic() + _IDLE_SECONDS

    def set_due(self, sources: Collection[str], out_of: int) -> None:
        self._due, self._sharing = set(sources), max(out_of, 1)
        if sources:
            self._job.wake()

    def stop(self) -> None:
        self._job.stop()

    async def _run_due(self) -> None:
        while self._due:
            source = min(self._due, key=lambda name: (self._rests_until.get(name, 0), name))
            wait = max(self._rests_until.get(source, 0), self._idle_from) - time.monotonic()
            if wait > 0:
                await asyncio.sleep(min(wait, _IDLE_SECONDS))  # another may fall due meanwhile
                continue
            self._due.discard(source)
            started, used, self._is_running = time.monotonic(), _processor_time(), True
            try:
                await self._run(source)
            finally:
                # An analyzer may use several cores, and not every system counts a child's time.
                cost = max(time.monotonic() - started, _processor_time() - used)
                self._rests_until[source] = time.monotonic() + cost * _REST * self._sharing
                self._is_running = False


def _processor_time() -> float:
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system
