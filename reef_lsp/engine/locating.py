"""Each remembered finding, where it is now and how fresh it is, before any ack is considered."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.engine import following
from reef_lsp.engine.live import Live
from reef_lsp.engine.scene import Scene
from reef_lsp.engine.sighting import snippet
from reef_lsp.engine.standing import Local, Standing
from reef_lsp.model.finding import Finding, Freshness, Remembered, Status
from reef_lsp.model.report import SubjectKind, Tie
from reef_lsp.model.run import Channel, Outcome
from reef_lsp.syntax.document import Document, open_document
from reef_lsp.tree.snapshot import Snapshot
from reef_lsp.tree.text import Text

_BY_TIE = {Tie.CURRENT: Freshness.FRESH, Tie.UNKNOWN: Freshness.UNKNOWN}
_DOCUMENTS_KEPT = 16


def as_finding(
    channel: Channel, remembered: Remembered, freshness: Freshness, status: Status | None = None
) -> Finding:
    seen = remembered.sighting
    is_behind = freshness is Freshness.STALE or freshness is Freshness.HISTORICAL
    return Finding(
        remembered.id,
        channel,
        seen.report,
        seen.anchor,
        seen.match_id,
        seen.snippet,
        seen.version,
        remembered.created_at,
        remembered.last_seen_at,
        freshness,
        status or (Status.STALE if is_behind else Status.OPEN),
    )


class Locator:
    """`tree` is the scene's snapshot, with any unsaved buffers laid over it."""

    def __init__(self, scene: Scene, tree: Snapshot, live: Mapping[tuple[str, str], Live]) -> None:
        self.scene = scene
        self.tree = tree
        self.added: list[Finding] = []
        self._live = live
        self._located: dict[str, list[Finding]] = {}
        self._documents: dict[str, Document | None] = {}

    @property
    def paths(self) -> Collection[str]:
        """Those with unresolved findings."""
        stored = (path for standing in self.scene.standings for path in standing.memory.findings)
        return {*stored, *self.unstored_paths}

    @property
    def unstored_paths(self) -> Collection[str]:
        return {*(path for _, path in self._live), *(f.report.path for f in self.added)}

    def paths_of(self, finding_ids: Collection[str]) -> Collection[str] | None:
        """The files that hold these findings; None unless each is the whole id of one."""
        groups = [each.findings for each in self._live.values()]
        groups += [found for s in self.scene.standings for found in s.memory.findings.values()]
        found = [f for findings in groups for f in findings if f.id in finding_ids]
        is_complete = found and {finding.id for finding in found} == set(finding_ids)
        return {finding.sighting.report.path for finding in found} if is_complete else None

    def findings_in(self, path: str) -> list[Finding]:
        if path not in self._located:
            each = (self._of_channel(standing, path) for standing in self.scene.standings)
            self._located[path] = [finding for findings in each for finding in findings]
        return self._located[path]

    def under(self, scene: Scene) -> "Locator":
        """For a later scene in which only the acks differ, so that no finding has moved."""
        later = Locator(scene, scene.snapshot, {})
        later._located = self._located
        return later

    def add(self, finding: Finding) -> str:
        """Take in a finding that no channel here may know. Returns the id that it goes by."""
        path = finding.report.path
        for known in self.findings_in(path):
            same_place = (known.line, known.column) == (finding.line, finding.column)
            if same_place and known.match_id == finding.match_id:
                return known.id
        self._located[path].append(finding)
        self.added.append(finding)
        return finding.id

    def document(self, path: str) -> Document | None:
        if path not in self._documents:
            if len(self._documents) >= _DOCUMENTS_KEPT:
                self._documents = {}
            text = self.tree.text(path)
            self._documents[path] = open_document(path, text) if text else None
        return self._documents[path]

    def has_analyzed(self, standing: Standing, path: str) -> bool:
        """Does a current run cover the file as it is here, buffer or not?"""
        if not self.tree.is_buffer(path) and standing.has_analyzed(path):
            return True
        live = self._current_live(standing, path)
        return live is not None and live.result.outcome is Outcome.ANALYZED

    def _current_live(self, standing: Standing, path: str) -> Live | None:
        live = self._live.get((standing.channel.source, path))
        if live and isinstance(standing, Local):
            return live if live.is_current(standing, path, self.tree.text(path)) else None
        return None

    def _of_channel(self, standing: Standing, path: str) -> list[Finding]:
        channel, stored = standing.channel, standing.memory.findings.get(path, ())
        fileless = [f for f in stored if f.sighting.report.subject_kind is not SubjectKind.FILE]
        if fileless:
            freshness = self._fileless_freshness(standing)
            stored = [f for f in stored if f.sighting.report.subject_kind is SubjectKind.FILE]
            found = [as_finding(channel, finding, freshness) for finding in fileless]
            return found + (self._in_file(standing, path, stored) if stored else [])
        return self._in_file(standing, path, stored)

    def _fileless_freshness(self, standing: Standing) -> Freshness:
        if standing not in self.scene.active:
            return Freshness.HISTORICAL
        if standing.channel.imported:
            return Freshness.UNKNOWN
        return Freshness.STALE if standing.uncovered else Freshness.FRESH

    def _in_file(
        self, standing: Standing, path: str, stored: Sequence[Remembered]
    ) -> list[Finding]:
        channel, is_buffer = standing.channel, self.tree.is_buffer(path)
        live = self._live.get((channel.source, path)) if isinstance(standing, Local) else None
        if not (stored or live):
            return []
        if not self.tree.exists(path):
            return [as_finding(channel, f, Freshness.HISTORICAL, Status.RESOLVED) for f in stored]
        if not standing.looks_at(path):
            return [as_finding(channel, finding, Freshness.HISTORICAL) for finding in stored]
        # A buffer's results also bridge the moment between a save and the run that follows it.
        is_live = self._current_live(standing, path) is not None
        if live and (is_buffer or (is_live and not standing.result(path))):
            current = {
                digest for digest, text in live.texts.items() if is_live and text is live.text
            }
            fresh = [f for f in live.findings if f.sighting.digest in current]
            behind = [f for f in live.findings if f.sighting.digest not in current]
            found = [as_finding(channel, finding, Freshness.LIVE) for finding in fresh]
            return self._with_followed(standing, path, found, behind, live.texts)
        found, behind = [], []
        for finding in stored:
            seen = finding.sighting
            if is_buffer or seen.digest != self.tree.digest(path):
                behind.append(finding)
            else:
                freshness = _BY_TIE.get(seen.report.tie) if standing.is_current(seen) else None
                found.append(as_finding(channel, finding, freshness or Freshness.STALE))
        return self._with_followed(standing, path, found, behind, {})

    def _with_followed(
        self,
        standing: Standing,
        path: str,
        found: list[Finding],
        behind: Sequence[Remembered],
        texts: Mapping[str, Text],
    ) -> list[Finding]:
        if not behind:
            return found
        by_version = defaultdict(list)
        for finding in behind:
            by_version[finding.sighting.digest].append(finding)
        for digest, findings in by_version.items():
            data = None if digest in texts else standing.store.results.text(digest)
            earlier = texts.get(digest) if data is None else Text(data.decode(errors="replace"))
            found = found + self._followed(standing.channel, path, findings, earlier)
        anchors = anchoring.ranked([f.report for f in found], [f.anchor for f in found])
        return [
            replace(f, anchor=a, match_id=anchoring.match_id(f.source, f.report, a))
            if a.code
            else f
            for f, a in zip(found, anchors, strict=True)
        ]

    def _followed(
        self, channel: Channel, path: str, findings: Sequence[Remembered], earlier: Text | None
    ) -> list[Finding]:
        stale = [as_finding(channel, finding, Freshness.STALE) for finding in findings]
        now = self.document(path)
        if now is None:
            return [replace(f, anchor=anchoring.adrift(f.anchor)) for f in stale]
        before = open_document(path, earlier) if earlier else None
        moves = following.follow([finding.sighting for finding in findings], before, now)
        return [
            replace(
                finding,
                report=replace(finding.report, span=span, fixes=()),
                anchor=anchor,
                context_changed=anchor.context != finding.anchor.context,
                snippet=snippet(now.text, span),
            )
            for finding, (span, anchor) in zip(stale, moves, strict=True)
        ]
