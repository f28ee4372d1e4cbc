"""One workspace in the editor: its jobs, and what wakes them."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import TypeVar

from reef_lsp.engine import Workspace
from reef_lsp.files.paths import is_within
from reef_lsp.files.watcher import Watcher
from reef_lsp.lsp.client import Client, explain
from reef_lsp.lsp.common.claims import Claims
from reef_lsp.lsp.documents import OpenDocument
from reef_lsp.lsp.engine import Engine
from reef_lsp.lsp.file_state import FileState
from reef_lsp.lsp.idle_runs import IdleRuns
from reef_lsp.lsp.jobs import Job, in_thread, on_loop
from reef_lsp.lsp.open_files import OpenFiles
from reef_lsp.lsp.progress import Progress
from reef_lsp.lsp.publisher import BLANK, ROOT, Page, Publisher, by_file
from reef_lsp.lsp.retry_limit import RetryLimit
from reef_lsp.lsp.status import WorkspaceStatus
from reef_lsp.lsp.workspace_diagnostics import WorkspaceDiagnostics, collect
from reef_lsp.lsp.wrappers import follow_claims
from reef_lsp.model.errors import ReefError
from reef_lsp.system.process import Cancelled, raise_if_cancelled

T = TypeVar("T")

_POLL_SECONDS = 1.0
# For what no event tells of: an upgraded analyzer, or a configuration file that git ignores.
_HEARTBEAT_SECONDS = 30.0
_HEARTBEAT_REST = 300  # times as long as the last pass over the workspace took
_HASTE = 15  # times as often while a source has failed, as its user may be mending that
# The verdict is about the whole workspace, so it waits for a pause in the typing.
_PAUSE_SECONDS = 0.4
_PAUSE_REST = 3
_PAGES_AT_ONCE = 200


class Folder:
    def __init__(
        self, client: Client, root: Path, spelled: Path, is_whole: bool, report: Callable[[], None]
    ) -> None:
        self.root = root
        self.is_whole = is_whole  # if not, only its open files are checked
        self.status = WorkspaceStatus(spelled.as_uri(), busy=True)
        self.progress: Progress | None = None
        self._client = client
        self._report = report
        self._engine = Engine(root)
        self._publisher = Publisher(client, spelled)
        self._inner: frozenset[str] = frozenset()
        self._forced: set[str] = set()
        self._due: set[str] = set()
        self._tried: dict[str, str] = {}  # by source: the digest of its inputs at the last refresh
        self._retries = RetryLimit()
        self._refreshed_at = 0.0
        self._was_cancelled = False
        self._told: set[str] = set()
        self._refresh_problem: str | None = None
        self._next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS
        self._refreshing = Job(client, self._refresh)
        self._publishing = Job(client, self._publish_all)
        self._anchoring = Job(client, self._anchor_when_idle)
        self._idle_runs = IdleRuns(client, self._run_when_idle)
        self._open = OpenFiles(
            client, self._engine, self._publisher, self.status, report, self._judge_later
        )
        self._pass_seconds = 0.0
        self._edits = 0
        self._pause: asyncio.TimerHandle | None = None
        on_acks = on_loop(lambda: client.spawn(self._take_acks()))
        self._watcher = Watcher(root, on_loop(self.disk_changed), on_loop(client.warn), on_acks)
        self._wrappers = client.spawn(follow_claims(client, root, self._take_claims))
        self._life = client.spawn(self._live())

    @property
    def documents(self) -> Mapping[str, OpenDocument]:
        return self._engine.documents

    @property
    def selection(self) -> list[str] | None:
        return None if self.is_whole else list(self.documents)

    def uri(self, path: str) -> str:
        return self._publisher.uri(path)

    def set_document(self, path: str, document: OpenDocument) -> None:
        is_new = path not in self.documents
        self._open.set(path, document)
        self._idle_runs.note_activity()
        self._judge_later()
        if is_new and not self.is_whole:
            self.disk_changed()

    def drop_document(self, path: str) -> None:
        self._open.drop(path)
        self.redraw()

    def leave_out(self, inner: frozenset[str]) -> None:
        """Folders that are workspaces of their own, and publish for themselves."""
        if inner != self._inner:
            self._inner = inner
            for path in filter(self._is_inner, self._publisher.paths):
                self._publisher.clear(path)
            self.redraw()

    def disk_changed(self) -> None:
        for path, document in list(self.documents.items()):
            if (own := document.notebook) and own.as_file().original != document.content:
                self._open.set(path, OpenDocument.of(own))  # it was saved, or no longer is
        self._was_cancelled = False
        self._edits += 1
        self.status.is_edited = True
        self._idle_runs.note_activity()
        self._refreshing.wake()
        self.redraw()

    def redraw(self) -> None:
        self._publishing.wake()

    def stop(self, *, clear: bool = True) -> None:
        self._life.cancel()
        self._wrappers.cancel()
        self._watcher.stop()
        self._idle_runs.stop()
        for job in (self._refreshing, self._publishing, self._anchoring, self._open.job):
            job.stop()
        for path in self._publisher.paths if clear else ():
            self._publisher.clear(path)

    async def call(self, work: Callable[[Workspace], T]) -> T:
        """Use the workspace on a worker thread, once all typing so far has been checked.

        A `View` works its parts out on demand, so `work` must not return one.
        """
        self._idle_runs.note_activity()
        await self._open.job.wake().wait()
        return await self._engine.call(work)

    async def change(self, work: Callable[[Workspace], T]) -> T:
        """Like `call`, for work on acks. Open documents show the outcome before this returns."""

        def work_and_reread(workspace: Workspace) -> T:
            result = work(workspace)
            workspace.reread_acks()
            return result

        counts = self.status.counts.copy()
        try:
            return await self.call(work_and_reread)
        finally:
            await self._open.redraw().wait()
            # A pass over the workspace would hold up the next ack. A closed file needs one.
            (self.redraw if self.status.counts == counts else self._judge_later)()

    async def file_state(self, path: str) -> FileState | None:
        """None if nothing can be said about the text as it is now."""
        document, layout = self.documents.get(path), self._publisher.layout([path])

        def read(workspace: Workspace) -> FileState:
            snapshot = workspace.snapshot(rescan=document is None)
            view = snapshot.view([path])
            findings = by_file(view.findings).get(path, [])
            ruler = layout.ruler(view, path, document)
            version = document.version if document else None
            claimed = layout.claimed(view, path, findings)
            return FileState(findings, view.acks, ruler, version, claimed, snapshot, view)

        with contextlib.suppress(ReefError):  # shown once already, not at each move of the cursor
            seen = await self.call(read)
            return seen if self.documents.get(path) is document else None
        return None

    async def recheck(self, path: str) -> None:
        self._was_cancelled = False
        self._forced.add(path)
        self._told.clear()
        await self._refreshing.wake().wait()
        await self._publishing.wake().wait()

    async def _live(self) -> None:
        revision, is_watching = await self._revision(), False
        await self._publishing.wake().wait()  # what is stored comes first
        while True:
            if not is_watching and (is_watching := self.is_whole or bool(self._open.resting)):
                self._watcher.start()  # its first call starts the first refresh
            await asyncio.sleep(_POLL_SECONDS)
            before, revision = revision, await self._revision()
            is_due = revision != before or time.monotonic() > self._next_heartbeat
            if is_due and not self._pause:  # which ends in a pass
                await self._publishing.wake().wait()

    async def _take_acks(self) -> None:
        self._judge_later()
        with contextlib.suppress(ReefError):  # the pass that follows meets it too, and shows it
            await self._engine.call(Workspace.reread_acks)
        self._open.redraw()

    def _take_claims(self, claims: Claims, changed: set[str]) -> None:
        self._publisher.claims = claims
        (self._open.redraw if changed <= self.documents.keys() else self.redraw)()

    async def _revision(self) -> object:
        with contextlib.suppress(ReefError):
            return await self._engine.call(Workspace.revision)
        return None

    async def _refresh(self) -> None:
        forced, self._forced = self._forced, set()
        paths = sorted(forced) if forced and ROOT not in forced else self.selection
        progress = self.progress = Progress(self._client)
        sources = self._retries.sources(
            self.status.last_seen, time.monotonic() - self._refreshed_at
        )

        @on_loop
        def on_progress(source: str, done: bool) -> None:
            progress.update(source, done)
            self.status.busy = True
            self._report()
            if done and progress.is_running:
                self.redraw()  # a quick analyzer's findings do not wait for a slow one

        def refresh(workspace: Workspace) -> dict[str, str]:
            if forced:
                return workspace.run(paths, on_progress=on_progress).input_keys()
            if sources == []:
                return {}
            return workspace.run_changed(paths, sources, on_progress).input_keys()

        try:
            self._tried |= await self._engine.call(refresh, progress.cancellation)
            self._refresh_problem = None
        except Cancelled:
            self._was_cancelled = True
        except Exception as error:
            self._refresh_problem = explain(error)
        finally:
            progress.end()
            self.progress, self._refreshed_at = None, time.monotonic()
        if paths != self.selection:
            self._refreshing.wake()  # this pass may have stood for a change elsewhere too
        self.redraw()

    async def _run_when_idle(self, source: str) -> None:
        paths, self.status.busy = self.selection, True
        self._report()
        with contextlib.suppress(ReefError):  # the pass that follows meets it too, and shows it
            await self._engine.call(lambda workspace: workspace.run_in_background(source, paths))
        self.redraw()

    async def _anchor_when_idle(self) -> None:
        """The first ack of a rule needs the anchors of all its findings."""

        def should_stop() -> bool:
            raise_if_cancelled()
            is_working = self._refreshing.is_busy or self._publishing.is_busy
            return is_working or not self._idle_runs.is_idle

        def anchor(workspace: Workspace) -> bool:
            return workspace.snapshot(rescan=False).make_anchors(should_stop)

        with contextlib.suppress(ReefError, Cancelled):  # each pass meets the error too
            while should_stop() or not await self._engine.call(anchor):
                await asyncio.sleep(_POLL_SECONDS)

    def _judge_later(self) -> None:
        self._edits += 1
        self.status.is_edited = True
        if self._pause:
            self._pause.cancel()
        delay = _PAUSE_SECONDS + self._pass_seconds * _PAUSE_REST
        self._pause = asyncio.get_running_loop().call_later(delay, self._end_pause)

    def _end_pause(self) -> None:
        self._pause = None
        self.redraw()

    async def _publish_all(self) -> None:
        """Publish the files that are not open, and have the open ones published."""
        was_open, edits = set(self.documents), self._edits
        was_busy = self._refreshing.is_busy or not self._refreshed_at
        paths, layout, started = self.selection, self._publisher.layout(), time.monotonic()
        self._next_heartbeat = started + _HEARTBEAT_SECONDS
        try:
            seen = await self._engine.call(lambda workspace: collect(workspace, paths, layout))
            self._pass_seconds = time.monotonic() - started
            rest = _HEARTBEAT_SECONDS + self._pass_seconds * _HEARTBEAT_REST
            self._next_heartbeat = started + (rest / _HASTE if seen.failed else rest)
            redrawn = self._open.redraw()
            await self._publish(seen, was_open)  # which lays out the pages, and so may fail too
        except Exception as error:
            self.status.problem = explain(error)
            await self._open.redraw().wait()
        else:
            await redrawn.wait()
            self.status.problem, self.status.last_seen = self._refresh_problem, seen.sources
            self.status.warnings = seen.notices
            self.status.verdict, self.status.reasons = seen.verdict, seen.reasons
            if not was_busy:
                self._schedule(seen)
                self._anchoring.wake()
        self.status.is_edited = edits != self._edits
        self.status.busy = was_busy or self._refreshing.is_busy or self._idle_runs.is_busy
        self._give_notices()
        self._report()

    async def _publish(self, seen: WorkspaceDiagnostics, was_open: set[str]) -> None:
        left = dict.fromkeys([*self._publisher.paths, *self.status.counted_paths, *seen.counts])

        def show(path: str, page: Page) -> None:
            if path not in was_open and path not in self.documents:
                is_ours = not self._is_inner(path)
                self._publisher.publish(path, page if is_ours else BLANK)
                self.status.count(path, (is_ours and seen.counts.get(path)) or Counter())

        while pages := await in_thread(lambda: list(islice(seen.pages, _PAGES_AT_ONCE))):
            for path, page in pages:
                left.pop(path, None)
                show(path, page)
                if page.diagnostics:
                    await asyncio.sleep(0)  # a keystroke may come between two files
        for path in left:
            show(path, BLANK)

    def _schedule(self, seen: WorkspaceDiagnostics) -> None:
        """What the user has cancelled waits for the next change."""
        due = set() if self._was_cancelled else set(seen.outdated)
        mended = not self._was_cancelled and seen.failed.items() - self._tried.items()
        # No event need have told of it, as when trust is given or an analyzer is installed.
        if mended or due - self._due:
            self._refreshing.wake()
        self._due, self._tried = due, {**self._tried, **seen.failed}
        self._idle_runs.set_due(due, sum(not each.source_key.imported for each in seen.sources))

    def _give_notices(self) -> None:
        own = self._client.capability("experimental")
        asks = isinstance(own, dict) and own.get("reefAsksForTrust")
        notices = dict(self.status.notices(about_trust=not asks))
        for key in sorted(notices.keys() - self._told):
            self._client.warn(notices[key])
        # While a failed source runs again it may pass for stale, and its notice must not repeat.
        self._told = notices.keys() | (self._told if self.status.busy else ())

    def _is_inner(self, path: str) -> bool:
        return bool(self._inner) and is_within(path, self._inner)
