"""The page's view of the workspace, built again only when something that it rests on changes."""

import contextlib
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from reef_lsp.engine import (
    CheckRequest,
    CheckResult,
    Point,
    ReviewDiffs,
    Snapshot,
    View,
    Workspace,
    group_of,
    trend_of,
)
from reef_lsp.model.ack import AckState, AckStatus
from reef_lsp.model.finding import Finding


class CachedView:
    """One view, with what the page derives from it."""

    def __init__(self, snapshot: Snapshot, view: View) -> None:
        self.snapshot = snapshot
        self.view = view
        self.id = os.urandom(6).hex()

    @property
    def check(self) -> CheckResult:
        """Not kept: a commit changes which comments are new, and nothing that the view rests on."""
        return self.snapshot.check_result(CheckRequest(), view=self.view)

    @cached_property
    def by_id(self) -> dict[str, Finding]:
        return {finding.id: finding for finding in self.view.findings}

    @cached_property
    def proposals(self) -> dict[str, AckStatus]:
        """By finding id."""
        proposed = (status for status in self.view.acks if status.state is AckState.PROPOSED)
        return {id_: status for status in proposed for id_ in status.finding_ids}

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
        self._cached: CachedView | None = None
        self._keys: tuple[object, ...] = ()
        self._checked_at = 0.0

    @contextlib.contextmanager
    def current(self, within: float = 0) -> Iterator[CachedView]:
        """True to the disk as of `within` seconds before the call, for one thread at a time."""
        asked_at = time.monotonic()
        with self._lock:
            if self._cached is None or self._checked_at < asked_at - within:
                self._cached = self._rebuilt()
            yield self._cached

    def _rebuilt(self) -> CachedView:
        started, last, self._cached = time.monotonic(), self._cached, None
        revision = self._workspace.revision()  # before the scan, so that no change falls between
        snapshot = self._workspace.snapshot()
        keys = snapshot.code_key, snapshot.acks_key, revision
        if last is None or keys[0] != self._keys[0]:
            last = CachedView(snapshot, snapshot.view())
        elif keys != self._keys:
            last = CachedView(snapshot, snapshot.view_after(last.view))
        self._keys, self._checked_at = keys, started
        return last


def searchable(finding: Finding) -> str:
    report, reason = finding.report, finding.ack.reason if finding.ack else ""
    parts = (finding.place, report.code, report.message, finding.snippet, reason, finding.id)
    return "\n".join(parts).casefold()
