"""The one answer: findings with their status, the state of each ack, and of each source."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from msgspec.structs import replace

from reef_lsp.acks.match.placement import Placement
from reef_lsp.acks.match.verdicts import Verdicts
from reef_lsp.engine.findings.candidates import NO_FILE, WorkspaceCandidates
from reef_lsp.engine.findings.hidden_by_comment import HiddenByComment
from reef_lsp.engine.findings.relocate import Relocator, as_finding
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files.paths import is_within
from reef_lsp.files.text import Text
from reef_lsp.model import clock
from reef_lsp.model.ack import (
    Ack,
    AckKind,
    AckState,
    AckStatus,
    Cause,
    InvalidAck,
    LookAlikes,
    Scope,
)
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import SubjectKind
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import LastRun, SourceState, SourceStatus


class View:
    """Of the whole workspace, or of the files and folders in `selection`. Runs nothing."""

    def __init__(
        self,
        relocator: Relocator,
        selection: Collection[str] | None = None,
        candidates: WorkspaceCandidates | None = None,
    ) -> None:
        self.relocator = relocator
        self.snapshot = relocator.snapshot
        self.selection = None if selection is None or "." in selection else frozenset(selection)
        paths = sorted(path for path in relocator.paths if is_within(path, self.selection))
        located = [finding for path in paths for finding in relocator.findings_in(path)]
        self._acks = self._acks_that_bear_on(located)
        sought = {ack.anchor.statement for ack in self._acks}
        is_kept = candidates is not None and candidates.move_to(relocator, sought)
        self.candidates = (
            candidates if candidates and is_kept else WorkspaceCandidates(relocator, sought)
        )
        is_plain = self.selection is None and not relocator.tree.buffers
        self._placements = self.candidates.placements(self._acks, cached=is_plain)
        self._by_comment = HiddenByComment(relocator, self.candidates.index)
        placed = self._by_comment.set_aside(self._acks, self._placements)
        self._verdicts = Verdicts(self._acks, placed, self.candidates.index, clock.today())
        self.findings = sorted(map(self._judged, located), key=in_reading_order)

    def with_acks_of(self, snapshot: Snapshot) -> "View":
        """Of a later scene in which nothing else differs. This view must not be used again."""
        return View(self.relocator.under(snapshot), self.selection, self.candidates)

    @property
    def invalid(self) -> list[InvalidAck]:
        return self.snapshot.ack_set.invalid

    @cached_property
    def sources(self) -> list[SourceStatus]:
        return self.sources_of(self.selection)

    def sources_of(self, selection: Collection[str] | None) -> list[SourceStatus]:
        return [self._status(results, selection) for results in self.snapshot.active]

    @cached_property
    def acks(self) -> list[AckStatus]:
        """Reviewed acks and proposals. Baseline entries are counted apart, in `baseline`."""
        signed = self.snapshot.ack_set.signed
        statuses = [
            replace(s, signed=True) if s.ack.id in signed else s
            for s in self._of_kind(AckKind.REVIEW)
        ]
        return sorted(
            [*statuses, *self._proposals()], key=lambda s: (s.ack.path, s.ack.at, s.ack.id)
        )

    @cached_property
    def baseline(self) -> list[AckStatus]:
        return self._of_kind(AckKind.BASELINE)

    @cached_property
    def history(self) -> list[Finding]:
        """The findings that a run has resolved, or that went with their source."""
        store, tree, history = self.snapshot.store, self.relocator.tree, []
        active = {results.source_key for results in self.snapshot.active}
        shown = {finding.id for finding in self.findings}
        for source_key in store.results.last_runs():
            for finding in store.results.resolved(source_key):
                report = finding.anchored.report
                if finding.id not in shown and is_within(report.path, self.selection):
                    is_there = report.subject_kind is not SubjectKind.FILE or tree.exists(
                        report.path
                    )
                    seen_again = source_key in active and is_there
                    freshness = Freshness.CONTRADICTED if seen_again else Freshness.HISTORICAL
                    history.append(as_finding(source_key, finding, freshness, Status.RESOLVED))
        return sorted(history, key=in_reading_order)

    def text(self, path: str) -> Text | None:
        """The text that the spans of a file's findings refer to."""
        return self.relocator.tree.text(path)

    def _acks_that_bear_on(self, findings: Sequence[Finding]) -> Sequence[Ack]:
        ack_set, selection = self.snapshot.ack_set, self.selection
        if selection is None:
            return ack_set.acks
        # Those at home here, those that may have come here, and those whose file may have.
        names = {finding.report.path.rpartition("/")[2] for finding in findings}
        homes = [
            p for p in ack_set.by_path if is_within(p, selection) or p.rpartition("/")[2] in names
        ]
        groups = [ack_set.by_path[path] for path in homes]
        groups += [ack_set.by_code.get(code, ()) for code in {f.anchor.code for f in findings}]
        return list({ack.id: ack for group in groups for ack in group}.values())

    def _judged(self, finding: Finding) -> Finding:
        if not self._acks and finding.report.suppression is None:
            return finding
        place = self.candidates.candidate_of(finding)
        if place is None:
            return finding
        ack = self._verdicts.held.get(place.id) or _inline_ack(finding)
        if ack:
            return replace(finding, status=Status.SUPPRESSED, ack=ack)
        lapse = self._verdicts.lapses.get(place.id)
        return replace(finding, lapse=lapse) if lapse else finding

    def _status(self, results: SourceResults, selection: Collection[str] | None) -> SourceStatus:
        status = results.status(selection)
        unseen = [
            path
            for path in self.relocator.tree.buffers
            if is_within(path, selection)
            and results.looks_at(path)
            and (not results.source_key.imported or path in results.files)
            and not self.relocator.has_analyzed(results, path)
        ]
        if unseen and status.is_current:
            detail = f"has not checked the unsaved changes in {', '.join(sorted(unseen))}"
            return replace(status, state=SourceState.STALE, detail=detail, remedy="")
        return status

    def _of_kind(self, kind: AckKind) -> list[AckStatus]:
        return [
            self._ack_status(ack, placement)
            for ack, placement in zip(self._acks, self._placements, strict=True)
            if ack.kind is kind and is_within((placement.home or (ack.path,))[0], self.selection)
        ]

    def _ack_status(self, ack: Ack, placement: Placement) -> AckStatus:
        verdicts = self._verdicts
        if place := verdicts.holding.get(ack.id):
            return AckStatus(ack, AckState.HOLDING, None, tuple(self._finding_ids[place]))
        if cause := verdicts.lapsed.get(ack.id):
            state = AckState.EXPIRED if cause is Cause.EXPIRED else AckState.LAPSED
            return AckStatus(ack, state, cause, tuple(self._lapsed_ids[ack.id]))
        is_unused = self._is_known_to_be_unused(ack, placement)
        return AckStatus(ack, AckState.UNUSED if is_unused else AckState.UNCHECKED)

    def _is_known_to_be_unused(self, ack: Ack, placement: Placement) -> bool:
        """Only a current run can say so, as an unused ack gets deleted."""
        home = placement.home
        for results in self.snapshot.active:
            run = results.stored.last_run
            if results.source_key.source != ack.source or run is None or run.failure:
                continue
            if results.source_key.imported and self._last_runs.get(results.source_key) != run:
                continue  # the ack may be for a log that came in after this look
            if home and home[0] != NO_FILE and not self.relocator.has_analyzed(results, home[0]):
                continue
            # If home is gone, the code may be in any file that no run has covered.
            is_complete = not self._uncovered[results]
            if not (
                is_complete or (home and home[0] != NO_FILE and self.candidates.has_symbol(*home))
            ):
                continue
            # Another channel may have other rules on, so it only vouches for code that is gone.
            if results.source_key == ack.source_key or (home and self._is_gone_from(home[0], ack)):
                return not self._by_comment.is_hidden(ack, placement)
        return False

    def _is_gone_from(self, path: str, ack: Ack) -> bool:
        document = self.relocator.document(path)
        return document is not None and not document.look_alikes({ack.anchor.statement})

    def _proposals(self) -> list[AckStatus]:
        proposals = [
            p for p in self.snapshot.store.proposals() if is_within(p.path, self.selection)
        ]
        candidates = WorkspaceCandidates(
            self.relocator, {ack.anchor.statement for ack in proposals}
        )
        placements = candidates.placements(proposals, cached=False)
        verdicts = Verdicts(proposals, placements, candidates.index, clock.today())
        statuses = []
        for ack in proposals:
            place = verdicts.holding.get(ack.id)
            cause = None if place else verdicts.lapsed.get(ack.id, Cause.CODE_CHANGED)
            statuses.append(AckStatus(ack, AckState.PROPOSED, cause, (place,) if place else ()))
        return statuses

    @cached_property
    def _last_runs(self) -> dict[SourceKey, LastRun | None]:
        return self.snapshot.store.results.last_runs()

    @cached_property
    def _uncovered(self) -> dict[SourceResults, bool]:
        unseen = self.relocator.tree.buffers or self.snapshot.tree.listing.closed
        return {s: bool(s.uncovered or unseen) for s in self.snapshot.active}

    @cached_property
    def _finding_ids(self) -> dict[str, list[str]]:
        """By place id."""
        ids = defaultdict(list)
        for finding_id, place in self.candidates.by_finding.items():
            ids[place.id].append(finding_id)
        return ids

    @cached_property
    def _lapsed_ids(self) -> dict[str, list[str]]:
        """By ack id. One for each place, so that renewing makes one ack for it."""
        ids = defaultdict(list)
        for place_id, lapse in self._verdicts.lapses.items():
            ids[lapse.ack.id].append(place_id)
        return ids


def in_reading_order(finding: Finding) -> tuple[str, int, int, str, str, str]:
    report = finding.report
    return report.path, finding.line, finding.column, finding.source, report.code, finding.id


def _inline_ack(finding: Finding) -> Ack | None:
    justification = finding.report.suppression
    if justification is None or finding.code_changed:
        return None
    return Ack(
        f"inline_{finding.match_id[:16]}",
        AckKind.INLINE,
        finding.source_key,
        finding.report.code,
        finding.report.path,
        Scope.STATEMENT,
        finding.anchor,
        LookAlikes(),
        justification or "Suppressed in the imported log",
        finding.source,
        finding.created_at,
    )
