"""The keystroke path: check a workspace's open documents, and publish each for its version."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from reef_lsp.engine import Workspace, anchor_ahead, rests_on_others
from reef_lsp.lsp import diagnostics
from reef_lsp.lsp.client import Client, explain
from reef_lsp.lsp.documents import OpenDocument
from reef_lsp.lsp.engine import Engine
from reef_lsp.lsp.jobs import Job
from reef_lsp.lsp.publisher import Page, Publisher, by_file
from reef_lsp.lsp.status import WorkspaceStatus, tally
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.source import SourceState, SourceStatus
from reef_lsp.system.process import Cancellation, Cancelled

_HEAD_START_SECONDS = 0.002  # for a check to start its analyzer, before another thread competes
_PATIENCE_SECONDS = 0.3  # a check may take this long before the old findings are shown as stale


class OpenFiles:
    def __init__(
        self,
        client: Client,
        engine: Engine,
        publisher: Publisher,
        status: WorkspaceStatus,
        report: Callable[[], None],
        on_result: Callable[[], None],
    ) -> None:
        self._client = client
        self._engine = engine
        self._publisher = publisher
        self._status = status
        self._report = report
        self._on_result = on_result
        self._pending: dict[str, None] = {}  # the latest to be typed in comes last
        self._checking: dict[str, Cancellation] = {}
        self._last_found: dict[str, list[Finding]] = {}
        self.job = Job(client, self._check_pending)

    @property
    def resting(self) -> list[str]:
        """The documents with an ack that an edit to another file can lapse."""
        return [p for p, found in self._last_found.items() if any(map(rests_on_others, found))]

    def set(self, path: str, document: OpenDocument) -> None:
        self._engine.set_buffer(path, document)
        self._publisher.spell(path, document.uri)
        if outdated := self._checking.get(path):
            outdated.cancel()
        self._pending = dict.fromkeys(self.resting) | self._pending
        self._pending.pop(path, None)
        self._pending[path] = None
        self.job.wake()

    def drop(self, path: str) -> None:
        self._engine.drop_buffer(path)
        for known in (self._pending, self._last_found, self._status.in_documents):
            known.pop(path, None)

    def redraw(self) -> asyncio.Event:
        self._pending = dict.fromkeys(self._engine.documents) | self._pending
        return self.job.wake()

    async def _check_pending(self) -> None:
        due = set(self._pending)
        while not due.isdisjoint(self._pending):
            path, _ = self._pending.popitem()  # a keystroke overtakes the other documents
            due.discard(path)
            await self._check(path, self._engine.documents[path])
        self._report()

    async def _check(self, path: str, document: OpenDocument) -> None:
        scope = self._checking[path] = Cancellation()
        check = asyncio.create_task(self._call(lambda w: w.run_buffer(path), scope))
        try:
            if not (await asyncio.wait([check], timeout=_HEAD_START_SECONDS))[0]:
                self._client.spawn(self._anchor_ahead(path, scope))
            if not (await asyncio.wait([check], timeout=_PATIENCE_SECONDS))[0]:
                await self._show(path, document)
            if await check:
                self._on_result()
            await self._show(path, document)
        except Cancelled:
            pass
        except Exception as error:
            self._show_problem(path, document, explain(error))
        finally:
            check.cancel()
            del self._checking[path]

    async def _anchor_ahead(self, path: str, scope: Cancellation) -> None:
        with contextlib.suppress(ReefError):  # the check meets it too
            await self._call(lambda w: anchor_ahead(w.snapshot(rescan=False), path), scope)

    async def _call(self, work: Callable[[Workspace], object], scope: Cancellation) -> object:
        """None if it is cancelled. In a future, the exception would keep its frames in a cycle."""

        def quietly(workspace: Workspace) -> object:
            with contextlib.suppress(Cancelled):
                return work(workspace)
            return None

        return await self._engine.call(quietly, scope)

    async def _show(self, path: str, document: OpenDocument) -> None:
        if not self._is_current(path, document):
            return
        layout = self._publisher.layout([path])

        def lay_out(workspace: Workspace) -> tuple[list[Finding], Page, Sequence[SourceStatus]]:
            view = workspace.snapshot(rescan=False).view([path])
            found = by_file(view.findings).get(path, [])
            invalid = [each for each in view.invalid if each.file == path]
            return found, layout.page(view, path, found, invalid, document), view.sources

        found, page, sources = await self._engine.call(lay_out)
        if self._is_current(path, document):
            self._last_found[path] = found
            self._publisher.publish(path, page, document)
            self._status.count(path, tally(found))
            self._status.in_documents[path] = sources

    def _show_problem(self, path: str, document: OpenDocument, problem: str) -> None:
        """What was last known stays, marked stale, below a diagnostic that says why."""
        if self._is_current(path, document):
            ruler = document.ruler(self._client.unit)
            shown = [(ruler.cell(None), diagnostics.for_problem(problem, ruler))]
            for finding in self._last_found.get(path, ()):
                if finding.is_unresolved and diagnostics.is_shown(finding, self._client.options):
                    stale = replace(finding, status=Status.STALE, freshness=Freshness.STALE)
                    cell = ruler.cell(stale.report.span)
                    shown.append((cell, diagnostics.for_finding(stale, ruler)))
            self._publisher.publish(path, Page(hash((document, problem)), shown), document)
            self._status.in_documents[path] = [
                replace(source, state=SourceState.STALE, detail=problem, remedy="")
                for source in self._status.last_seen
            ]

    def _is_current(self, path: str, document: OpenDocument) -> bool:
        return self._engine.documents.get(path) is document
