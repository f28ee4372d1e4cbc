"""Each stored finding, where it is now and how fresh it is, before any ack is considered."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Self

from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.anchors.document import Document, open_document
from reef_lsp.engine.findings import reanchor, through_edits
from reef_lsp.engine.findings.flow_cache import FindingFlows
from reef_lsp.engine.sources import file_anchors
from reef_lsp.engine.sources.anchor_reports import snippet
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import ALGORITHM
from reef_lsp.model.finding import Finding, Freshness, Status, StoredFinding
from reef_lsp.model.report import SubjectKind, Tie
from reef_lsp.model.run import SourceKey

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
        seen.fingerprint,
        seen.snippet,
        seen.version,
        stored_finding.created_at,
        stored_finding.last_seen_at,
        freshness,
        status or (Status.STALE if is_behind else Status.OPEN),
    )


def identity_of(finding: Finding) -> object:
    """Equal for two reports of one problem in one file, as from a run and a log."""
    anchor = finding.anchor
    what = finding.source, finding.report.code, anchor.content if anchor.code else finding.match_id
    return what, finding.line, finding.column, anchor.symbol, anchor.rank[0]


class Relocator:
    """`extra` are findings that no source here may know, such as those of tickets."""

    algorithm = ALGORITHM

    def __init__(self, state: WorkspaceState, extra: Sequence[Finding] = ()) -> None:
        self.state = state
        self.tree = state.tree
        self.flows = FindingFlows(state.tree, state.store)
        self.added: list[Finding] = []  # those of `extra` that are new
        self._located: dict[str, list[Finding]] = {}
        self._documents: dict[str, Document | None] = {}
        for finding in extra:
            if self._equal_to(finding) is None:
                self._located[finding.report.path].append(finding)
                self.added.append(finding)

    @property
    def paths(self) -> Collection[str]:
        """Those with unresolved findings."""
        stored = (path for source in self.state.sources for path in source.stored.findings)
        return {*stored, *(finding.report.path for finding in self.added)}

    def paths_of(self, finding_ids: Collection[str]) -> Collection[str] | None:
        """The files that hold these findings; None unless each is the whole id of one."""
        groups = (own for source in self.state.sources for own in source.stored.findings.values())
        found = [f for findings in groups for f in findings if f.id in finding_ids]
        is_complete = found and {finding.id for finding in found} == set(finding_ids)
        return {finding.anchored.report.path for finding in found} if is_complete else None

    def findings_in(self, path: str) -> list[Finding]:
        if path not in self._located:
            each = (self._of_source(source, path) for source in self.state.sources)
            self._located[path] = [finding for findings in each for finding in findings]
        return self._located[path]

    def prepare(self, paths: Iterable[str]) -> None:
        """Make the anchors in these files all at once, which is quicker."""
        stored = [source.stored.findings for source in self.state.sources]
        findings = (f for path in paths for each in stored for f in each.get(path, ()))
        file_anchors.prepare(finding.anchored for finding in findings)

    def under(self, state: WorkspaceState) -> Self:
        """For a later state in which only the acks differ, so that no finding has moved."""
        later = type(self)(state)
        later._located.update(self._located)
        return later

    def id_of(self, extra: Finding) -> str:
        return (self._equal_to(extra) or extra).id

    def document(self, path: str) -> Document | None:
        if path not in self._documents:
            if len(self._documents) >= _DOCUMENTS_KEPT:
                self._documents = {}
            text = self.tree.text(path)
            document = open_document(path, text, algorithm=self.algorithm) if text else None
            self._documents[path] = document
        return self._documents[path]

    def _equal_to(self, finding: Finding) -> Finding | None:
        known = self.findings_in(finding.report.path)
        if finding.algorithm == 1:
            known = reanchor.as_algorithm_1(known, self.tree)
        return next((f for f in known if identity_of(f) == identity_of(finding)), None)

    def _of_source(self, source: SourceResults, path: str) -> list[Finding]:
        found, in_file = [], []
        for finding in source.stored.findings.get(path, ()):
            if finding.anchored.report.subject_kind is SubjectKind.FILE:
                in_file.append(finding)
            else:
                found.append(as_finding(source.source_key, finding, self._without_file(source)))
        return found + self._in_file(source, path, in_file) if in_file else found

    def _without_file(self, source: SourceResults) -> Freshness:
        if source not in self.state.active:
            return Freshness.HISTORICAL
        if source.source_key.imported:
            return Freshness.UNKNOWN
        return Freshness.STALE if source.uncovered else Freshness.FRESH

    def _in_file(
        self, source: SourceResults, path: str, stored: Sequence[StoredFinding]
    ) -> list[Finding]:
        source_key = source.source_key
        if not self.tree.exists(path):
            return [
                as_finding(source_key, f, Freshness.HISTORICAL, Status.RESOLVED) for f in stored
            ]
        if self.tree.is_absent(path) or not source.looks_at(path):
            return [as_finding(source_key, finding, Freshness.HISTORICAL) for finding in stored]
        found, by_version = [], defaultdict(list)
        for finding in stored:
            seen = finding.anchored
            if seen.digest != self.tree.digest(path):
                by_version[seen.digest].append(finding)
            elif not source.is_current(seen):
                found.append(as_finding(source_key, finding, Freshness.STALE))
            elif path in source.stored.live:
                found.append(as_finding(source_key, finding, Freshness.LIVE))
            else:
                freshness = _BY_TIE.get(seen.report.tie, Freshness.STALE)
                found.append(as_finding(source_key, finding, freshness))
        if not by_version:
            return found
        for digest, findings in by_version.items():
            found += self._followed(source_key, path, findings, source.text_of(path, digest))
        anchors = anchoring.ranked([f.report for f in found], [f.anchor for f in found])
        return [
            replace(f, fingerprint=anchoring.fingerprint(f.source, f.report, a)) if a.code else f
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
            return [f.with_anchor(anchoring.adrift(f.anchor)) for f in stale]
        before = open_document(path, earlier) if earlier else None
        moves = through_edits.follow([finding.anchored for finding in findings], before, now)
        return [
            replace(
                finding.with_anchor(anchor),
                report=replace(finding.report, span=span, fixes=()),
                context_changed=anchor.context != finding.anchor.context,
                snippet=snippet(now.text, span),
            )
            for finding, (span, anchor) in zip(stale, moves, strict=True)
        ]


class Algorithm1Relocator(Relocator):
    """The same findings and files, as the acks of algorithm 1 know them."""

    algorithm = 1

    def __init__(self, current: Relocator) -> None:
        super().__init__(current.state)
        self.added, self.flows = current.added, current.flows
        self._current = current

    def findings_in(self, path: str) -> list[Finding]:
        if path not in self._located:
            findings = self._current.findings_in(path)
            self._located[path] = reanchor.as_algorithm_1(findings, self.tree)
        return self._located[path]
