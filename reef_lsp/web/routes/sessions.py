"""`/sessions`: governed runs, whoever started them."""

from itertools import islice
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.agents.folder import EVENTS_LOG, is_running, read_events, verify_run
from reef_lsp.engine.wire import Json
from reef_lsp.evidence.seal import FolderVerdict
from reef_lsp.model.errors import ReefError
from reef_lsp.tree.disk import Stamp, stamp_of
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.routes import work
from reef_lsp.web.shelf import GOING, Shelf
from reef_lsp.web.streams import Batch, Event, resumed_after, stream

_AT_ONCE = 1000


async def sessions(request: Request) -> Response:
    runs = daemon_of(request).runs
    if request.method == "POST":
        return await work.start(request, runs)
    return await work.listing(request, runs, "sessions")


async def session(request: Request) -> Response:
    daemon = daemon_of(request)
    return await daemon.answer(daemon.records, lambda: daemon.runs.describe(_folder(request)))


async def cancel(request: Request) -> Response:
    return await work.cancel(request, daemon_of(request).runs)


async def patch(request: Request) -> Response:
    daemon = daemon_of(request)
    return await daemon.answer(daemon.records, lambda: work.patch_in(_folder(request)))


async def verify(request: Request) -> Response:
    def proof() -> Json:
        folder = _folder(request)
        unborn = FolderVerdict(problem="it has no folder, so nothing is proven", unfinished=True)
        return work.proof_json(verify_run(folder) if folder.is_dir() else unborn)

    daemon = daemon_of(request)
    return await daemon.answer(daemon.tools, proof)


async def events(request: Request) -> Response:
    daemon, after = daemon_of(request), resumed_after(request) or 0
    folder = await daemon.call(daemon.records, lambda: _folder(request))
    return stream(request, _Follower(daemon.runs, folder, after).read_on)


def _folder(request: Request) -> Path:
    daemon, names = daemon_of(request), request.path_params
    return daemon.runs.folder(names["id"])


class _Follower:
    def __init__(self, runs: Shelf, folder: Path, after: int) -> None:
        self._runs = runs
        self._folder = folder
        self._after = after
        self._read_to_end: Stamp | None = None

    def read_on(self) -> Batch:
        stamp = stamp_of(self._folder / EVENTS_LOG)
        if stamp and stamp == self._read_to_end and is_running(self._folder):
            return Batch()
        run = self._runs.describe(self._folder)  # first, so that no event can come after the end
        events = self._next_events()
        self._read_to_end = stamp if len(events) < _AT_ONCE else None
        if events or run["verdict"] in GOING:
            return Batch(events)
        last = run.get("events", self._after) + 1
        end = Event(last, "end", {"kind": "end", **run})
        return Batch([end] if self._after < last else [], is_last=True)

    def _next_events(self) -> list[Event]:
        events = []
        try:
            for event in islice(read_events(self._folder, self._after), _AT_ONCE):
                self._after += 1
                events.append(Event(self._after, event.kind, event))
        except ReefError:
            pass  # it has no log yet, or the last event will say why that is unreadable
        return events
