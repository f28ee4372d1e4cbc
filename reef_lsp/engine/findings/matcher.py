"""Match acks against the workspace's findings, and remember the answer between commands."""

import hashlib
from collections.abc import Callable, Collection, Sequence

import msgspec
from msgspec import Struct

from reef_lsp.acks.match import placement
from reef_lsp.acks.match.candidates import CandidateIndex
from reef_lsp.acks.match.placement import Placement
from reef_lsp.acks.match.successors import Successors
from reef_lsp.acks.match.verdicts import Verdicts
from reef_lsp.engine.findings.candidates import FileState, WorkspaceCandidates, still_hold
from reef_lsp.engine.findings.relocate import Algorithm1Relocator, Relocator
from reef_lsp.model.ack import Ack
from reef_lsp.model.finding import Finding, Fingerprint


class _Matched(Struct):
    placements: list[Placement]
    consulted: dict[str, FileState]


class Matcher:
    """`sought` has the statement of each ack that will be matched or made."""

    def __init__(
        self, relocator: Relocator, sought: Collection[str], current: "Matcher | None" = None
    ) -> None:
        self.relocator = relocator
        self.candidates: WorkspaceCandidates = WorkspaceCandidates(
            relocator, sought, current.candidates if current else None
        )
        self.index = CandidateIndex(self.candidates)
        self._sought = sought
        self._placed: placement.Placed = {}
        self._older: Matcher | None = None

    @classmethod
    def verdicts_of(cls, relocator: Relocator, acks: Sequence[Ack]) -> tuple["Matcher", Verdicts]:
        """For acks that are not the project's own, such as proposals."""
        matcher = cls(relocator, {ack.anchor.statement for ack in acks})
        ordered, placements = [], []
        for algorithm in {ack.algorithm for ack in acks}:
            ordered += (own := [ack for ack in acks if ack.algorithm == algorithm])
            placements += matcher.of(algorithm).placements(own, cached=False)
        return matcher, matcher.verdicts(ordered, placements)

    def of(self, algorithm: int) -> "Matcher":
        """For the acks of that algorithm."""
        if algorithm == self.relocator.algorithm:
            return self
        if self._older is None:
            self._older = Matcher(Algorithm1Relocator(self.relocator), self._sought, self)
        return self._older

    def verdicts(
        self,
        acks: Sequence[Ack],
        placements: Sequence[Placement],
        successors: Callable[[int], Successors] | None = None,
        untouched: Sequence[tuple[Ack, str]] = (),
    ) -> Verdicts:
        self.relocator.flows.prepare(
            self.candidates.finding_of(self.index.by_id(placed.scope_id[0])[placed.candidate_id])
            for ack, placed in zip(acks, placements, strict=True)
            if ack.flow and placed.scope_id and placed.candidate_id
        )
        indexes = {each: self.of(each).index for each in {ack.algorithm for ack in acks}}
        today = self.relocator.state.today
        return Verdicts(acks, placements, indexes, today, successors, untouched)

    def placements(self, acks: Sequence[Ack], *, cached: bool) -> list[Placement]:
        state, candidates = self.relocator.state, self.candidates
        self.relocator.prepare({ack.path for ack in acks if ack.id not in self._placed})
        if self._placed or not (cached and acks):
            return placement.place_all(acks, self.index, state.settings.acks, self._placed)
        uncovered = {name: candidates.uncovered(name) for name in sorted({a.source for a in acks})}
        inputs = state.ack_set.parsed.digest, [ack.id for ack in acks], state.settings.acks
        found = [
            (state.tree.digest(path), *map(_outline, self.relocator.findings_in(path)))
            for path in sorted(self.relocator.paths)
        ]
        outlook = found, uncovered, state.tree.paths
        absent = sorted(candidates.not_generated)
        key = hashlib.sha256(msgspec.msgpack.encode([inputs, outlook, absent])).hexdigest()
        name = f"placements {self.relocator.algorithm}"
        known = state.store.cached(name, key, _Matched)
        if known and still_hold(known.consulted, state.tree):
            return known.placements
        placements = placement.place_all(acks, self.index, state.settings.acks, self._placed)
        state.store.cache(name, key, _Matched(placements, candidates.consulted))
        return placements

    def move_to(self, relocator: Relocator) -> bool:
        """Keep what is worked out, for a later state in which only the acks differ, if it holds."""
        if is_kept := self.candidates.move_to(relocator):
            self.relocator = relocator
            if self._older and not self._older.move_to(Algorithm1Relocator(relocator)):
                self._older = None
        return is_kept


def _outline(finding: Finding) -> object:
    """With its file's digest, all that its candidate is made from."""
    made = finding.anchor if isinstance(finding.fingerprint, Fingerprint) else None
    return finding.id, finding.source_key, finding.report, finding.freshness, made
