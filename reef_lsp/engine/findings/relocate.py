"""Each remembered finding, where it is now and how fresh it is, before any ack is considered."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.anchors.document import Document, open_document
from reef_lsp.engine.findings import through_edits
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.sources.anchor_reports import snippet
from reef_lsp.engine.sources.buffer_results import BufferResult
from reef_lsp.engine.sources.results import LocalResults, SourceResults
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.finding import Finding, Freshness, Status, StoredFinding
from reef_lsp.model.report import SubjectKind, Tie
from reef_lsp.model.run import Outcome, SourceKey

_BY_TIE = {Tie.CURRENT: Freshness.FRESH, Tie.UNKNOWN: Freshness.UNKNOWN}
_DOCUMENTS_KEPT = 16


def as_finding(
    source_key: SourceKey,
    stored_finding: StoredFinding,
    freshness: Freshness,
    status: Status | None = None,
) -> Finding:
    seen = stored_finding.anchored
    is_behind = freshness is Freshness.STALE or freshness is Freshness.HISTORICAL
    return Finding(
        stored_finding.id,
        source_key,
        seen.report,
        seen.anchor,
        seen.match_id,
        seen.snippet,
        seen.version,
        stored_finding.created_at,
        stored_finding.last_seen_at,
        freshness,
        status or (Status.STALE if is_behind else Status.OPEN),
    )


class Relocator:
    """`tree` is the scene's snapshot, with any unsaved buffers laid over it."""

    def __init__(
        self, snapshot: Snapshot, tree: FileTree, live: Mapping[tuple[str, str], BufferResult]
    ) -> None:
        self.snapshot = snapshot
        self.tree = tree
        self.added: list[Finding] = []
        self._live = live
        self._located: dict[str, list[Finding]] = {}
        self._documents: dict[str, Document | None] = {}

    @property
    def paths(self) -> Collection[str]:
        """Those with unresolved findings."""
        stored = (path for results in self.snapshot.sources for path in results.stored.findings)
        return {*stored, *self.unstored_paths}

    @property
    def unstored_paths(self) -> Collection[str]:
        return {*(path for _, path in self._live), *(f.report.path for f in self.added)}

    def paths_of(self, finding_ids: Collection[str]) -> Collection[str] | None:
        """The files that hold these findings; None unless each is the whole id of one."""
        groups = [each.findings for each in self._live.values()]
        groups += [found for s in self.snapshot.sources for found in s.stored.findings.values()]
        found = [f for findings in groups for f in findings if f.id in finding_ids]
        is_complete = found and {finding.id for finding in found} == set(finding_ids)
        return {finding.anchored.report.path for finding in found} if is_complete else None

    def findings_in(self, path: str) -> list[Finding]:
        if path not in self._located:
            each = (self._of_source_key(results, path) for results in self.snapshot.sources)
            self._located[path] = [finding for findings in each for finding in findings]
        return self._located[path]

    def under(self, snapshot: Snapshot) -> "Relocator":
        """For a later scene in which only the acks differ, so that no finding has moved."""
        later = Relocator(snapshot, snapshot.tree, {})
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

    def has_analyzed(self, results: SourceResults, path: str) -> bool:
        """Does a current run cover the file as it is here, buffer or not?"""
        if not self.tree.is_buffer(path) and results.has_analyzed(path):
            return True
        live = self._current_live(results, path)
        return live is not None and live.result.outcome is Outcome.ANALYZED

    def _current_live(self, results: SourceResults, path: str) -> BufferResult | None:
        live = self._live.get((results.source_key.source, path))
        if live and isinstance(results, LocalResults):
            return live if live.is_current(results, path, self.tree.text(path)) else None
        return None

    def _of_source_key(self, results: SourceResults, path: str) -> list[Finding]:
        source_key, stored = results.source_key, results.stored.findings.get(path, ())
        fileless = [f for f in stored if f.anchored.report.subject_kind is not SubjectKind.FILE]
        if fileless:
            freshness = self._fileless_freshness(results)
            stored = [f for f in stored if f.anchored.report.subject_kind is SubjectKind.FILE]
            found = [as_finding(source_key, finding, freshness) for finding in fileless]
            return found + (self._in_file(results, path, stored) if stored else [])
        return self._in_file(results, path, stored)

    def _fileless_freshness(self, results: SourceResults) -> Freshness:
        if results not in self.snapshot.active:
            return Freshness.HISTORICAL
        if results.source_key.imported:
            return Freshness.UNKNOWN
        return Freshness.STALE if results.uncovered else Freshness.FRESH

    def _in_file(
        self, results: SourceResults, path: str, stored: Sequence[StoredFinding]
    ) -> list[Finding]:
        source_key, is_buffer = results.source_key, self.tree.is_buffer(path)
        live = (
            self._live.get((source_key.source, path)) if isinstance(results, LocalResults) else None
        )
        if not (stored or live):
            return []
        if not self.tree.exists(path):
            return [
                as_finding(source_key, f, Freshness.HISTORICAL, Status.RESOLVED) for f in stored
            ]
        if not results.looks_at(path):
            return [as_finding(source_key, finding, Freshness.HISTORICAL) for finding in stored]
        # A buffer's results also bridge the moment between a save and the run that follows it.
        is_live = self._current_live(results, path) is not None
        if live and (is_buffer or (is_live and not results.result(path))):
            current = {
                digest for digest, text in live.texts.items() if is_live and text is live.text
            }
            fresh = [f for f in live.findings if f.anchored.digest in current]
            behind = [f for f in live.findings if f.anchored.digest not in current]
            found = [as_finding(source_key, finding, Freshness.LIVE) for finding in fresh]
            return self._with_followed(results, path, found, behind, live.texts)
        found, behind = [], []
        for finding in stored:
            seen = finding.anchored
            if is_buffer or seen.digest != self.tree.digest(path):
                behind.append(finding)
            else:
                freshness = _BY_TIE.get(seen.report.tie) if results.is_current(seen) else None
                found.append(as_finding(source_key, finding, freshness or Freshness.STALE))
        return self._with_followed(results, path, found, behind, {})

    def _with_followed(
        self,
        results: SourceResults,
        path: str,
        found: list[Finding],
        behind: Sequence[StoredFinding],
        texts: Mapping[str, Text],
    ) -> list[Finding]:
        if not behind:
            return found
        by_version = defaultdict(list)
        for finding in behind:
            by_version[finding.anchored.digest].append(finding)
        for digest, findings in by_version.items():
            data = None if digest in texts else results.store.results.text(digest)
            earlier = texts.get(digest) if data is None else Text(data.decode(errors="replace"))
            found = found + self._followed(results.source_key, path, findings, earlier)
        anchors = anchoring.ranked([f.report for f in found], [f.anchor for f in found])
        return [
            replace(f, anchor=a, match_id=anchoring.match_id(f.source, f.report, a))
            if a.code
            else f
            for f, a in zip(found, anchors, strict=True)
        ]

    def _followed(
        self,
        source_key: SourceKey,
        path: str,
        findings: Sequence[StoredFinding],
        earlier: Text | None,
    ) -> list[Finding]:
        stale = [as_finding(source_key, finding, Freshness.STALE) for finding in findings]
        now = self.document(path)
        if now is None:
            return [replace(f, anchor=anchoring.adrift(f.anchor)) for f in stale]
        before = open_document(path, earlier) if earlier else None
        moves = through_edits.follow([finding.anchored for finding in findings], before, now)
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
