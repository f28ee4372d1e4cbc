"""Findings with their status, the state of each ack, and that of each source."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from reef_lsp.acks import rules
from reef_lsp.acks.match.placement import Placement
from reef_lsp.anchors.flow import changes
from reef_lsp.engine.findings.ack_outcomes import AckOutcomes
from reef_lsp.engine.findings.candidates import can_be_acked
from reef_lsp.engine.findings.duplicates import Duplicates
from reef_lsp.engine.findings.masking import Masks
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.findings.relocate import Relocator, as_finding
from reef_lsp.engine.review import tickets
from reef_lsp.engine.sources import file_anchors
from reef_lsp.files.paths import is_within, within
from reef_lsp.files.text import Text
from reef_lsp.model.ack import (
    Ack,
    AckKind,
    AckState,
    AckStatus,
    Cause,
    InvalidAck,
    Lapse,
    LookAlikes,
    Scope,
)
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.flow import Flow
from reef_lsp.model.report import SubjectKind
from reef_lsp.model.source import SourceStatus

ALL = "all"
STATUSES = (*(status.value for status in Status), ALL)


class View:
    """Of the whole workspace, or of the files and folders in `selection`. Runs nothing."""

    def __init__(
        self,
        relocator: Relocator,
        selection: Collection[str] | None = None,
        earlier: Matcher | None = None,
    ) -> None:
        self.relocator = relocator
        self.state = relocator.state
        self.tree = relocator.tree
        self.selection = None if selection is None or "." in selection else frozenset(selection)
        paths = sorted(within(relocator.paths, self.selection))
        located = [finding for path in paths for finding in relocator.findings_in(path)]
        self.masks, self.duplicates = Masks(relocator), Duplicates(located)
        is_kept = earlier is not None and earlier.move_to(relocator)
        self.matcher = earlier if earlier and is_kept else Matcher(relocator, ())
        self.candidates = self.matcher.candidates
        self._outcomes = AckOutcomes(self.matcher, paths, self.selection, self._narrowed)
        self._verdicts = self._outcomes.verdicts
        self._prepare_lapses(located)
        judged = self.duplicates.merged(list(map(self._judged, located)))
        self.findings = sorted(map(self.masks.finding, judged), key=in_reading_order)

    def select(
        self, statuses: Collection[str], sources: Collection[str] = (), codes: Collection[str] = ()
    ) -> list[Finding]:
        """Without `statuses`, the findings that ask for attention."""
        findings = self.findings
        if ALL in statuses or Status.RESOLVED in statuses:
            findings = sorted([*findings, *self.history], key=in_reading_order)
        return [
            f
            for f in findings
            if (ALL in statuses or f.status in statuses if statuses else f.is_unresolved)
            and (not sources or f.source in sources)
            and (not codes or f.report.code in codes)
        ]

    def files_in_doubt(self) -> set[str]:
        """Files elsewhere that no run covers, whose look-alikes may keep an ack from holding."""
        ack_set, paths = self.state.ack_set, set()
        unresolved = {finding.id: finding for finding in self.findings if finding.is_unresolved}
        flagged = {finding.report.path for finding in unresolved.values()}
        for algorithm in ack_set.algorithms:
            matcher = self.matcher.of(algorithm)
            findings = (f for path in flagged for f in matcher.relocator.findings_in(path))
            codes = {finding.anchor.code for finding in findings if finding.id in unresolved}
            for ack in (ack for code in codes for ack in ack_set.by_code.get(code, ())):
                if ack.algorithm == algorithm:
                    equal = matcher.candidates.unreported(ack.source, ack.anchor.statement)
                    paths |= {path for path, _ in equal}
        return {path for path in paths if not is_within(path, self.selection)}

    @property
    def invalid(self) -> list[InvalidAck]:
        return self.state.ack_set.invalid

    @cached_property
    def sources(self) -> list[SourceStatus]:
        return [source.status(self.selection) for source in self.state.active]

    @cached_property
    def acks(self) -> list[AckStatus]:
        """Reviewed acks and proposals. Baseline entries are counted apart, in `baseline`."""
        signed = self.state.ack_set.signed
        statuses = [
            replace(s, signed=True) if s.ack.id in signed else s
            for s in self._of_kind(AckKind.REVIEW)
        ]
        spent = (ack for ack in self.state.ack_set.spent if is_within(ack.path, self.selection))
        statuses += [AckStatus(ack, AckState.UNUSED) for ack in spent]
        return sorted(
            [*statuses, *self._proposals()], key=lambda s: (s.ack.path, s.ack.at, s.ack.id)
        )

    @cached_property
    def baseline(self) -> list[AckStatus]:
        return self._of_kind(AckKind.BASELINE)

    @cached_property
    def history(self) -> list[Finding]:
        """The findings that a run has resolved, or that went with their source."""
        store, tree, history = self.state.store, self.tree, []
        active = {results.source_key for results in self.state.active}
        shown = {finding.id for finding in self.findings}
        for source_key in store.results.last_runs():
            for finding in store.resolved.of(source_key):
                report = finding.anchored.report
                if finding.id not in shown and is_within(report.path, self.selection):
                    in_file = report.subject_kind is SubjectKind.FILE
                    seen_again = source_key in active and (not in_file or tree.exists(report.path))
                    freshness = Freshness.CONTRADICTED if seen_again else Freshness.HISTORICAL
                    history.append(as_finding(source_key, finding, freshness, Status.RESOLVED))
        return sorted(map(self.masks.finding, history), key=in_reading_order)

    def prepare_anchors(self, findings: Iterable[Finding]) -> None:
        """For a caller that will ask for each one's anchor or `match_id`. It only saves time."""
        file_anchors.prepare(findings)

    def text(self, path: str) -> Text | None:
        """The text that the spans of a file's findings refer to. To quote it, ask `masks`."""
        return self.tree.text(path)

    def flow_of(self, finding: Finding) -> Flow:
        """What an ack of scope `flow` watches there now."""
        return self.relocator.flows.of(finding)

    def default_scope(self, finding: Finding) -> Scope:
        return rules.scope_for(finding, self.state.settings)

    def ticket(self, finding: Finding) -> str | None:
        if self.masks.is_private(finding.report.path):
            return None
        return tickets.issue(finding, self.relocator)

    def _narrowed(self, acks: Sequence[Ack]) -> Sequence[Ack]:
        return acks

    def _prepare_lapses(self, findings: Sequence[Finding]) -> None:
        lapses = self._verdicts.lapses
        explained = (f for f in findings if f.id in lapses and _can_name_places(lapses[f.id]))
        self.relocator.flows.prepare(explained, whole=True)

    def _judged(self, finding: Finding) -> Finding:
        # Only files that matching has looked at have candidates.
        candidate = self.candidates.by_finding.get(finding.id)
        id_ = candidate.id if candidate else finding.id
        ack = self._verdicts.held.get(id_) or _inline_ack(finding)
        if ack:
            return replace(finding, status=Status.SUPPRESSED, ack=ack)
        lapse = self._verdicts.lapses.get(id_)
        if lapse and _can_name_places(lapse):
            flow = self.flow_of(finding)
            if not flow.digest.startswith(lapse.ack.flow):
                lapse = replace(lapse, changes=tuple(changes(lapse.ack.watched, flow)))
        return replace(finding, lapse=lapse) if lapse else finding

    def _of_kind(self, kind: AckKind) -> list[AckStatus]:
        outcomes, shown = self._outcomes, {finding.id for finding in self.findings}
        return [
            self._ack_status(ack, placement)
            for ack, placement in zip(outcomes.acks, outcomes.placements, strict=True)
            if ack.kind is kind
            if is_within((placement.scope_id or (ack.path,))[0], self.selection)
            or shown.intersection(self._verdicts.lapsed_on.get(ack.id, ()))
        ]

    def _ack_status(self, ack: Ack, placement: Placement) -> AckStatus:
        verdicts, shown = self._verdicts, self.duplicates.shown
        if candidate := verdicts.holding.get(ack.id):
            ids = self._finding_ids.get(candidate, [candidate])
            return AckStatus(ack, AckState.HOLDING, None, shown(ids))
        if cause := verdicts.lapsed.get(ack.id):
            state = AckState.EXPIRED if cause is Cause.EXPIRED else AckState.LAPSED
            return AckStatus(ack, state, cause, shown(verdicts.lapsed_on[ack.id]))
        is_unused = self._outcomes.is_unused(ack, placement)
        return AckStatus(ack, AckState.UNUSED if is_unused else AckState.UNCHECKED)

    def _proposals(self) -> list[AckStatus]:
        proposals = [p for p in self.state.proposals if is_within(p.path, self.selection)]
        _, verdicts = Matcher.verdicts_of(self.relocator, proposals)
        statuses = []
        for ack in proposals:
            candidate = verdicts.holding.get(ack.id)
            cause = None if candidate else verdicts.lapsed.get(ack.id, Cause.CODE_CHANGED)
            statuses.append(
                AckStatus(
                    ack,
                    AckState.PROPOSED,
                    cause,
                    self.duplicates.shown([candidate] if candidate else []),
                )
            )
        return statuses

    @cached_property
    def _finding_ids(self) -> dict[str, list[str]]:
        """By candidate id."""
        ids = defaultdict(list)
        for finding_id, candidate in self.candidates.by_finding.items():
            ids[candidate.id].append(finding_id)
        return ids


def in_reading_order(finding: Finding) -> tuple[str, int, int, str, str, str]:
    report = finding.report
    return report.path, finding.line, finding.column, finding.source, report.code, finding.id


def _can_name_places(lapse: Lapse) -> bool:
    return lapse.cause is Cause.CONTEXT_CHANGED and bool(lapse.ack.watched)


def _inline_ack(finding: Finding) -> Ack | None:
    justification = finding.report.suppression
    if justification is None or not can_be_acked(finding) or finding.code_changed:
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
