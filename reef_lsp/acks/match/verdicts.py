"""Judge placed acks: which of them hold, and for the rest, where and why they lapsed."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date

from reef_lsp.acks.match import causes, look_alikes
from reef_lsp.acks.match.candidates import Candidate, CandidateIndex, ScopeId
from reef_lsp.acks.match.placement import Placement
from reef_lsp.acks.match.successors import Successors
from reef_lsp.model.ack import Ack, AckKind, Cause, Lapse

_Pair = tuple[Ack, Placement]
_Rule = tuple[int, str, str, ScopeId]  # an algorithm, a source and a rule, in one scope
_TRIES = 40  # acks that are weighed for one finding; more than any can list as neighbours


class Verdicts:
    """`held` and `lapses` are by candidate id; the other fields by ack id.

    `indexes` are by algorithm. They have the same candidates, each with that algorithm's anchor.
    `successors` gives, by algorithm, the findings that an ack may have moved to before it lapsed.
    `untouched` are further acks, each with the id of the candidate that it is known to hold.
    """

    def __init__(
        self,
        acks: Sequence[Ack],
        placements: Sequence[Placement],
        indexes: Mapping[int, CandidateIndex],
        today: date,
        successors: Callable[[int], Successors] | None = None,
        untouched: Sequence[tuple[Ack, str]] = (),
    ) -> None:
        self.held: dict[str, Ack] = {}
        self.lapses: dict[str, Lapse] = {}
        self.holding: dict[str, str] = {}
        self.lapsed: dict[str, Cause] = {}
        self.lapsed_on: dict[str, list[str]] = defaultdict(list)  # never empty for a lapsed review
        self._indexes = indexes
        self._today = today

        untouched = sorted(untouched, key=lambda pair: (pair[0].at, pair[0].id))
        for ack, candidate_id in untouched:
            if ack.kind is AckKind.REVIEW:
                self._cover(ack, candidate_id)
        pairs = sorted(zip(acks, placements, strict=True), key=lambda p: (p[0].at, p[0].id))
        reviews = [pair for pair in pairs if pair[0].kind is AckKind.REVIEW]
        unmatched = self._judge_reviews(reviews)
        for rule, lost in unmatched.items():
            self._find_lapses(lost, self._open_at(rule))
        for ack, candidate_id in untouched:
            if ack.kind is AckKind.BASELINE:
                self._cover(ack, candidate_id)
        self._judge_baseline([pair for pair in pairs if pair[0].kind is AckKind.BASELINE])
        # What follows are guesses, and they must not take a finding out of the baseline.
        for rule, lost in unmatched.items():
            self._share_lapses(lost, self._open_at(rule))
        for ack, placement in reviews:
            if successors and placement.candidate_id is None and ack.id not in self.lapsed:
                self._lapse_after_move(ack, placement, successors(ack.algorithm))

    def _judge_reviews(self, pairs: Sequence[_Pair]) -> dict[_Rule, list[Ack]]:
        """Returns the acks that have a scope but no finding in it."""
        unmatched = defaultdict(list)
        failed = []
        for ack, placement in pairs:
            if candidate := self._candidate(ack, placement):
                if cause := self._why_not(ack, candidate):
                    failed.append((candidate.id, Lapse(ack, cause)))
                else:
                    self._cover(ack, candidate.id)
            elif placement.contenders:
                for scope_id in placement.contenders:
                    twins = self._twins(ack, placement.code, scope_id)[:_TRIES]
                    failed += [(twin.id, Lapse(ack, Cause.AMBIGUOUS)) for _, twin in twins]
            elif placement.scope_id:
                unmatched[ack.algorithm, ack.source, placement.code, placement.scope_id].append(ack)
        for candidate_id, lapse in failed:
            if candidate_id not in self.held:
                self._lapse(candidate_id, lapse)
        return unmatched

    def _judge_baseline(self, pairs: Sequence[_Pair]) -> None:
        failed, spare_twins = [], defaultdict[object, list[Candidate]](list)
        for entry, placement in pairs:
            candidate = self._candidate(entry, placement)
            if candidate and not self._why_not(entry, candidate):
                self._cover(entry, candidate.id)
                continue
            failed.append((entry, placement, candidate))
            if candidate and entry.look_alikes.with_twins:
                spare_twins[_twin_key(entry, placement)].append(candidate)
        for entry, placement, candidate in failed:
            # Twins were paired without regard to their flows, so another's may be this one's.
            twins = spare_twins[_twin_key(entry, placement)] if entry.look_alikes.with_twins else []
            if twin := next((each for each in twins if not self._why_not(entry, each)), None):
                twins.remove(twin)
                self._cover(entry, twin.id)
            elif placement.contenders or self._has_twins_in_scope(entry, placement):
                self.lapsed[entry.id] = Cause.AMBIGUOUS  # its code is there, so it is not unused
            elif candidate and candidate.id not in self.held:
                cause = self._why_not(entry, candidate)
                if cause is Cause.CONTEXT_CHANGED or cause is Cause.REVIEWED_NOTHING:
                    self.lapsed[entry.id] = cause  # nor has this one been paid off

    def _cover(self, ack: Ack, candidate_id: str) -> None:
        self.holding[ack.id] = candidate_id
        if candidate_id not in self.lapses:
            self.held.setdefault(candidate_id, ack)

    def _has_twins_in_scope(self, entry: Ack, placement: Placement) -> bool:
        """More of them than it was baselined with."""
        twins = self._twins(entry, placement.code, placement.scope_id) if placement.scope_id else ()
        return len(twins) > entry.anchor.rank[1]

    def _find_lapses(self, acks: list[Ack], candidates: list[Candidate]) -> None:
        """Pair acks with the open findings that they most likely covered, closest match first."""
        twins = {ack.anchor.content: ack for ack in acks}
        keys: list[Callable[[Ack | Candidate], Hashable]] = [
            lambda item: item.anchor.content,
            lambda item: (item.anchor.statement, item.anchor.block),
            lambda item: item.anchor.statement,
            lambda item: item.anchor.block,
            lambda item: None,
        ]
        for key in keys:
            waiting = defaultdict[Hashable, deque[Ack]](deque)
            for ack in acks:
                is_guess = key is keys[-1]
                knows_neighbours = len(ack.look_alikes.neighbours) < look_alikes.MAX_NEIGHBOURS
                if ack.id not in self.lapsed and (knows_neighbours or not is_guess):
                    waiting[key(ack)].append(ack)
            for candidate in candidates:
                if candidate.id not in self.lapses and (
                    found := _take(waiting[key(candidate)], candidate)
                ):
                    self._lapse(candidate.id, Lapse(found, self._why_lost(found, candidate)))
        # Any of several identical findings could be the reviewed one, so each says so.
        for candidate in candidates:
            twin = twins.get(candidate.anchor.content)
            if twin and candidate.id not in self.lapses and _may_have_covered(twin, candidate):
                self._lapse(candidate.id, Lapse(twin, self._why_lost(twin, candidate)))

    def _share_lapses(self, acks: list[Ack], candidates: list[Candidate]) -> None:
        """An ack that is left over may be renewed on a finding that shows another's lapse."""
        for ack in (ack for ack in acks if ack.id not in self.lapsed):
            possible = (each for each in candidates if _may_have_covered(ack, each))
            if candidate := next(possible, None):
                self.lapsed[ack.id] = Cause.CODE_CHANGED
                self.lapsed_on[ack.id].append(candidate.id)

    def _lapse_after_move(self, ack: Ack, placement: Placement, successors: Successors) -> None:
        source = self._indexes[ack.algorithm].candidates
        is_file_gone = not source.exists(ack.path)
        home = placement.scope_id
        if not (not source.has_symbol(*home) if home else is_file_gone):
            return
        likely = successors.of(ack, placement.code, is_file_gone=is_file_gone)
        if still_open := [each for each in likely if each.id not in self.held]:
            candidate = min(still_open, key=lambda each: each.id in self.lapses)
            if candidate.anchor.content == ack.anchor.content:
                cause = self._why_not(ack, candidate) or Cause.AMBIGUOUS
            else:
                cause = Cause.CODE_CHANGED
            self._lapse(candidate.id, Lapse(ack, cause))

    def _why_not(self, ack: Ack, candidate: Candidate) -> Cause | None:
        return causes.why_not(ack, candidate, self._indexes[ack.algorithm].candidates, self._today)

    def _why_lost(self, ack: Ack, candidate: Candidate) -> Cause:
        return causes.why_lost(ack, candidate, self._indexes[ack.algorithm].candidates, self._today)

    def _lapse(self, candidate_id: str, lapse: Lapse) -> None:
        self.lapses[candidate_id] = lapse
        self.lapsed[lapse.ack.id] = lapse.cause
        self.lapsed_on[lapse.ack.id].append(candidate_id)

    def _open_at(self, rule: _Rule) -> list[Candidate]:
        return [c for c in self._indexes[rule[0]].in_scope(*rule[1:]) if c.id not in self.held]

    def _twins(self, ack: Ack, code: str, home: ScopeId) -> Sequence[tuple[object, Candidate]]:
        return self._indexes[ack.algorithm].twins(ack.source, code, home, ack.anchor).members

    def _candidate(self, ack: Ack, placement: Placement) -> Candidate | None:
        if placement.scope_id is None or placement.candidate_id is None:
            return None
        return self._indexes[ack.algorithm].by_id(placement.scope_id[0])[placement.candidate_id]


def _twin_key(entry: Ack, placement: Placement) -> object:
    return entry.algorithm, entry.source, placement.code, placement.scope_id, entry.anchor.content


def _take(waiting: deque[Ack], candidate: Candidate) -> Ack | None:
    for index in range(min(len(waiting), _TRIES)):
        ack = waiting[index]
        if _may_have_covered(ack, candidate):
            del waiting[index]
            return ack
    return None


def _may_have_covered(ack: Ack, candidate: Candidate) -> bool:
    """Not if the finding already stood beside the acked one."""
    if candidate.anchor.content == ack.anchor.content:
        return not look_alikes.stands_where_a_twin_stood(ack, candidate.anchor)
    return not look_alikes.was_a_neighbour(ack, candidate.anchor)
