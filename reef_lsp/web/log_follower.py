"""Follow the log of a run or a fleet to its end, in whichever process that is written."""

import contextlib
from itertools import islice
from pathlib import Path

from reef_lsp.evidence.log import is_being_written
from reef_lsp.files.disk import Stamp, stamp_of
from reef_lsp.model.errors import ReefError
from reef_lsp.web.run_store import GOING, RunStore
from reef_lsp.web.streams import Batch, Event

_AT_ONCE = 1000


class Follower:
    def __init__(self, run_store: RunStore, folder: Path, after: int) -> None:
        self._run_store = run_store
        self._folder = folder
        self._after = after
        self._read_to_end: Stamp | None = None

    def read_on(self) -> Batch:
        log = self._folder / self._run_store.layout.log
        stamp = stamp_of(log)
        if stamp and stamp == self._read_to_end and is_being_written(log):
            return Batch()
        # First, so that no event can come after the end.
        work = self._run_store.describe(self._folder)
        events = self._next_events()
        self._read_to_end = stamp if len(events) < _AT_ONCE else None
        if events or work["verdict"] in GOING:
            return Batch(events)
        last = work.get("events", self._after) + 1
        end = Event(last, "end", {"kind": "end", **work})
        return Batch([end] if self._after < last else [], is_last=True)

    def _next_events(self) -> list[Event]:
        events = []
        # It may have no log yet. If the log is damaged, the last event says so.
        with contextlib.suppress(ReefError):
            for event in islice(self._run_store.layout.events(self._folder, self._after), _AT_ONCE):
                self._after += 1
                events.append(Event(self._after, event.kind, event))
        return events
