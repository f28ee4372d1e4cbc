"""The page's view of the workspace, built again only when something that it rests on changes."""

import contextlib
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.history.trend import Point, group_of, trend_of
from reef_lsp.engine.review.review_diff import ReviewDiffs
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.finding import Finding


class CachedView:
    """One view, with what the page derives from it."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.id = os.urandom(6).hex()

    @cached_property
    def by_id(self) -> dict[str, Finding]:
        return {finding.id: finding for finding in self.view.findings}

    @cached_property
    def groups(self) -> Counter[str | None]:
        return Counter(map(group_of, self.view.findings))

    @cached_property
    def words(self) -> dict[str, str]:
        """What a search looks through, by finding id."""
        return {finding.id: searchable(finding) for finding in self.view.findings}

    @cached_property
    def changes(self) -> ReviewDiffs:
        return ReviewDiffs(self.view)

    @cached_property
    def trend(self) -> list[Point]:
        return trend_of(self.view)


class ViewCache:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._look: CachedView | None = None
        self._code: object = None
        self._decisions: object = None
        self._checked_at = 0.0

    @contextlib.contextmanager
    def look(self, within: float = 0) -> Iterator[CachedView]:
        """True to the disk as of `within` seconds before the call, for one thread at a time."""
        asked_at = time.monotonic()
        with self._lock:
            if self._look is None or self._checked_at < asked_at - within:
                self._look = self._current()
            yield self._look

    def _current(self) -> CachedView:
        started, last, self._look = time.monotonic(), self._look, None
        revision = self._workspace.revision()  # before the scan, so that no change falls between
        snapshot = self._workspace.snapshot()
        code, decisions = _code_in(snapshot), (revision, _acks_in(snapshot))
        if last is None or code != self._code:
            last = CachedView(View(Relocator(snapshot, snapshot.tree, {})))
        elif decisions != self._decisions:
            last = CachedView(last.view.with_acks_of(snapshot))
        self._code, self._decisions, self._checked_at = code, decisions, started
        return last


def searchable(finding: Finding) -> str:
    report, reason = finding.report, finding.ack.reason if finding.ack else ""
    parts = (finding.place, report.code, report.message, finding.snippet, reason, finding.id)
    return "\n".join(parts).casefold()


def _code_in(snapshot: Snapshot) -> object:
    """All that bears on which findings there are, where, and how fresh."""
    tree = snapshot.tree
    sources = [
        (
            results.status(),
            [(tree.digest(path), results.key(path)) for path in results.files],
        )
        for results in snapshot.active
    ]
    flagged = [
        (tree.exists(path), tree.digest(path))
        for results in snapshot.sources
        for path in results.stored.findings
    ]
    runs = [(results.source_key, results.stored.last_run) for results in snapshot.sources]
    return snapshot.settings, tree.listing, sources, runs, flagged


def _acks_in(snapshot: Snapshot) -> object:
    ack_set = snapshot.ack_set
    return ack_set.parsed.digest, ack_set.signers, len(ack_set.acks), list(ack_set.invalid)
