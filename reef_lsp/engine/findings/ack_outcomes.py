"""What becomes of each ack that bears on some findings, whichever algorithm anchored it."""

from collections.abc import Callable, Collection, Sequence
from functools import cache, partial

from reef_lsp.acks.match.placement import Placement
from reef_lsp.acks.match.successors import Successors, leads_of
from reef_lsp.acks.match.verdicts import Verdicts
from reef_lsp.engine.findings.candidates import NO_FILE
from reef_lsp.engine.findings.duplicates import Duplicates
from reef_lsp.engine.findings.hidden_by_comment import HiddenByComment
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.findings.untouched import untouched_acks
from reef_lsp.engine.findings.unused_acks import UnusedAcks
from reef_lsp.files.paths import is_within
from reef_lsp.model.ack import Ack
from reef_lsp.model.finding import Finding


class AckOutcomes:
    """Of the findings in `paths`, which are all those of `selection`.

    `narrowed` may leave out acks that are known to have no bearing on them.
    """

    def __init__(
        self,
        matcher: Matcher,
        paths: Sequence[str],
        selection: Collection[str] | None,
        narrowed: Callable[[Sequence[Ack]], Sequence[Ack]],
    ) -> None:
        self._matcher, self._paths, self._selection = matcher, paths, selection
        self._state = state = matcher.relocator.state
        self._successors = cache(partial(_successors, matcher, paths))
        self._unused: dict[int, UnusedAcks] = {}
        self.acks: list[Ack] = []
        self.placements: list[Placement] = []
        placed: list[Placement] = []
        # In a few files, matching costs less than asking all the others whether they are untouched.
        untouched = untouched_acks(matcher.relocator) if selection is None else []
        self._untouched = {ack.id for ack, _ in untouched}
        is_plain = selection is None and not state.tree.buffers
        for algorithm in state.ack_set.algorithms:
            own, findings = matcher.of(algorithm), self._findings(algorithm)
            acks = narrowed(self._acks_that_bear_on(findings, algorithm))
            acks = Duplicates(findings).ranked(acks)
            own.candidates.seek({ack.anchor.statement for ack in acks})
            placements = own.placements(acks, cached=is_plain)
            if selection is not None:
                acks, placements = _less_those_elsewhere(acks, placements, selection)
            by_comment = HiddenByComment(own.relocator, own.index)
            self._unused[algorithm] = UnusedAcks(own, by_comment)
            self.acks += acks
            self.placements += placements
            placed += by_comment.set_aside(acks, placements)
        self.verdicts: Verdicts = matcher.verdicts(self.acks, placed, self._successors, untouched)
        for ack, finding_id in untouched:
            self.acks.append(ack)
            self.placements.append(Placement((ack.path, ack.anchor.symbol), ack.code, finding_id))

    def is_unused(self, ack: Ack, placement: Placement) -> bool:
        return self._unused[ack.algorithm].is_unused(ack, placement)

    def _findings(self, algorithm: int) -> list[Finding]:
        relocator = self._matcher.of(algorithm).relocator
        return [finding for path in self._paths for finding in relocator.findings_in(path)]

    def _acks_that_bear_on(self, findings: Sequence[Finding], algorithm: int) -> Sequence[Ack]:
        ack_set, selection = self._state.ack_set, self._selection
        if selection is None:
            left = (ack for ack in ack_set.acks if ack.id not in self._untouched)
            return [ack for ack in left if ack.algorithm == algorithm]
        self._matcher.relocator.prepare({finding.report.path for finding in findings})
        # Those that were made here, those that may have come here, and those whose file may have.
        names = {finding.report.path.rpartition("/")[2] for finding in findings}
        homes = [
            p for p in ack_set.by_path if is_within(p, selection) or p.rpartition("/")[2] in names
        ]
        groups = [ack_set.by_path[path] for path in homes]
        groups += [ack_set.by_code.get(code, ()) for code in {f.anchor.code for f in findings}]
        groups += [self._may_have_lapsed_here(findings, algorithm)]
        acks = (ack for group in groups for ack in group if ack.algorithm == algorithm)
        return list({ack.id: ack for ack in acks}.values())

    def _may_have_lapsed_here(self, findings: Sequence[Finding], algorithm: int) -> list[Ack]:
        by_lead, tree = self._state.ack_set.reviews_by_lead, self._state.tree
        leads = (
            {lead for finding in findings for lead in leads_of(finding.anchor)} if by_lead else ()
        )
        near = {ack.id: ack for lead in leads for ack in by_lead.get(lead, ())}
        return [
            ack
            for ack in near.values()
            if ack.algorithm == algorithm and not is_within(ack.path, self._selection)
            if self._successors(algorithm).of(ack, ack.code, is_file_gone=ack.path not in tree)
        ]


def _successors(matcher: Matcher, paths: Sequence[str], algorithm: int) -> Successors:
    """No method, which would make a cycle, and keep a whole view until the collector runs."""
    return Successors(partial(matcher.of(algorithm).candidates.candidates_of, paths=paths))


def _less_those_elsewhere(
    acks: Sequence[Ack], placements: Sequence[Placement], selection: Collection[str]
) -> tuple[list[Ack], list[Placement]]:
    """One that has its finding in another file has no bearing here, and its flow would cost."""

    def is_here(placement: Placement) -> bool:
        path = placement.scope_id[0] if placement.scope_id and placement.candidate_id else NO_FILE
        return path == NO_FILE or is_within(path, selection)

    kept = [pair for pair in zip(acks, placements, strict=True) if is_here(pair[1])]
    return [ack for ack, _ in kept], [placement for _, placement in kept]
