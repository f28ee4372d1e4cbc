"""The page's view of the workspace, built again only when something that it rests on changes."""

import contextlib
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from reef_lsp.engine.changes import Changes
from reef_lsp.engine.locating import Locator
from reef_lsp.engine.scene import Scene
from reef_lsp.engine.trend import Point, group_of, trend_of
from reef_lsp.engine.view import View
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.finding import Finding


class Look:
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
    def changes(self) -> Changes:
        return Changes(self.view)

    @cached_property
    def trend(self) -> list[Point]:
        return trend_of(self.view)


class Board:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._look: Look | None = None
        self._code: object = None
        self._decisions: object = None
        self._checked_at = 0.0

    @contextlib.contextmanager
    def look(self, within: float = 0) -> Iterator[Look]:
        """True to the disk as of `within` seconds before the call, for one thread at a time."""
        asked_at = time.monotonic()
        with self._lock:
            if self._look is None or self._checked_at < asked_at - within:
                self._look = self._current()
            yield self._look

    def _current(self) -> Look:
        started, last, self._look = time.monotonic(), self._look, None
        revision = self._workspace.revision()  # before the scan, so that no change falls between
        scene = self._workspace.scene()
        code, decisions = _code_in(scene), (revision, _acks_in(scene))
        if last is None or code != self._code:
            last = Look(View(Locator(scene, scene.snapshot, {})))
        elif decisions != self._decisions:
            last = Look(last.view.with_acks_of(scene))
        self._code, self._decisions, self._checked_at = code, decisions, started
        return last


def searchable(finding: Finding) -> str:
    report, reason = finding.report, finding.ack.reason if finding.ack else ""
    parts = (finding.place, report.code, report.message, finding.snippet, reason, finding.id)
    return "\n".join(parts).casefold()


def _code_in(scene: Scene) -> object:
    """All that bears on which findings there are, where, and how fresh."""
    snapshot = scene.snapshot
    sources = [
        (
            standing.status(),
            [(snapshot.digest(path), standing.key(path)) for path in standing.files],
        )
        for standing in scene.active
    ]
    flagged = [
        (snapshot.exists(path), snapshot.digest(path))
        for standing in scene.standings
        for path in standing.memory.findings
    ]
    runs = [(standing.channel, standing.memory.last_run) for standing in scene.standings]
    return scene.settings, snapshot.listing, sources, runs, flagged


def _acks_in(scene: Scene) -> object:
    ledger = scene.ledger
    return ledger.parsed.digest, ledger.signers, len(ledger.acks), list(ledger.invalid)
