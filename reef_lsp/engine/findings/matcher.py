"""Match acks against the workspace's findings, and remember the answer between commands."""

import hashlib
from collections.abc import Collection, Sequence

import msgspec
from msgspec import Struct

from reef_lsp.acks.match import placement
from reef_lsp.acks.match.candidates import CandidateIndex
from reef_lsp.acks.match.placement import Placement
from reef_lsp.acks.match.verdicts import Verdicts
from reef_lsp.engine.findings.candidates import NO_FILE, FileState, WorkspaceCandidates, still_hold
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.model.ack import Ack


class _Matched(Struct):
    placements: list[Placement]
    consulted: dict[str, FileState]


class Matcher:
    """`sought` has the statement of each ack that will be matched or made."""

    def __init__(self, relocator: Relocator, sought: Collection[str]) -> None:
        self.relocator = relocator
        self.candidates = WorkspaceCandidates(relocator, sought)
        self.index = CandidateIndex(self.candidates)
        self._placed: placement.Placed = {}

    @classmethod
    def verdicts_of(cls, relocator: Relocator, acks: Sequence[Ack]) -> tuple["Matcher", Verdicts]:
        """For acks that are not the project's own, such as proposals."""
        matcher = cls(relocator, {ack.anchor.statement for ack in acks})
        placements = matcher.placements(acks, cached=False)
        return matcher, Verdicts(acks, placements, matcher.index, relocator.state.today)

    def placements(self, acks: Sequence[Ack], *, cached: bool) -> list[Placement]:
        state, candidates = self.relocator.state, self.candidates
        if self._placed or not (cached and acks):
            return placement.place_all(acks, self.index, state.settings.acks, self._placed)
        uncovered = {name: candidates.uncovered(name) for name in sorted({a.source for a in acks})}
        inputs = state.ack_set.parsed.digest, [ack.id for ack in acks], state.settings.acks
        paths = {NO_FILE, *self.relocator.paths}
        found = (candidate for path in paths for candidate in candidates.candidates_in(path))
        outlook = sorted(found, key=lambda candidate: candidate.id), uncovered, state.tree.paths
        absent = sorted(candidates.not_generated)
        key = hashlib.sha256(msgspec.msgpack.encode([inputs, outlook, absent])).hexdigest()
        known = state.store.cached("placements", key, _Matched)
        if known and still_hold(known.consulted, state.tree):
            return known.placements
        placements = placement.place_all(acks, self.index, state.settings.acks, self._placed)
        state.store.cache("placements", key, _Matched(placements, candidates.consulted))
        return placements

    def move_to(self, relocator: Relocator, sought: Collection[str]) -> bool:
        """Keep what is worked out, for a later state in which only the acks differ, if it holds."""
        if is_kept := self.candidates.move_to(relocator, sought):
            self.relocator = relocator
        return is_kept
