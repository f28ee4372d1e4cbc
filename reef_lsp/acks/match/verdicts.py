"""Judge placed acks: which of them hold, and for the rest, where and why they lapsed."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from datetime import date

from reef_lsp.acks.match import look_alikes
from reef_lsp.acks.match.candidates import Candidate, CandidateIndex, ScopeId
from reef_lsp.acks.match.placement import Placement
from reef_lsp.model.ack import Ack, AckKind, Cause, Lapse, Scope

_Rule = tuple[str, str, ScopeId]  # a source and a rule, in one scope
_TRIES = 40  # acks that are weighed for one finding; more than any can list as neighbours


class Verdicts:
    """`held` and `lapses` are by candidate id; the other fields by ack id."""

    def __init__(
        self,
        acks: Sequence[Ack],
        placements: Sequence[Placement],
        index: CandidateIndex,
        today: date,
    ) -> None:
        self.held: dict[str, Ack] = {}
        self.lapses: dict[str, Lapse] = {}
        self.holding: dict[str, str] = {}
        self.lapsed: dict[str, Cause] = {}
        self._index = index
        self._today = today
        self._by_path: dict[str, dict[str, Candidate]] = {}

        pairs = sorted(zip(acks, placements, strict=True), key=lambda p: (p[0].at, p[0].id))
        unmatched = self._judge_reviews([p for p in pairs if p[0].kind is AckKind.REVIEW])
        for rule, lost in unmatched.items():
            self._find_lapses(lost, self._open_at(rule))
        self._judge_baseline([p for p in pairs if p[0].kind is AckKind.BASELINE])
        for rule, lost in unmatched.items():
            if self._open_at(rule):
                for ack in lost:
                    self.lapsed.setdefault(ack.id, Cause.CODE_CHANGED)

    def _judge_reviews(self, pairs: Sequence[tuple[Ack, Placement]]) -> dict[_Rule, list[Ack]]:
        """Returns the acks that have a scope but no finding in it."""
        unmatched = defaultdict(list)
        failed = []
        for ack, placement in pairs:
            if candidate := self._candidate(placement):
                if cause := self._why_not(ack, candidate):
                    failed.append((candidate.id, Lapse(ack, cause)))
                else:
                    self.held.setdefault(candidate.id, ack)
                    self.holding[ack.id] = candidate.id
            elif placement.contenders:
                self.lapsed[ack.id] = Cause.AMBIGUOUS
                for scope_id in placement.contenders:
                    twins = self._index.twins(ack.source, placement.code, scope_id, ack.anchor)
                    failed += [
                        (p.id, Lapse(ack, Cause.AMBIGUOUS)) for _, p in twins.members[:_TRIES]
                    ]
            elif placement.scope_id:
                unmatched[ack.source, placement.code, placement.scope_id].append(ack)
        for candidate_id, lapse in failed:
            if candidate_id not in self.held:
                self._lapse(candidate_id, lapse)
        return unmatched

    def _judge_baseline(self, pairs: Sequence[tuple[Ack, Placement]]) -> None:
        for entry, placement in pairs:
            candidate = self._candidate(placement)
            if candidate and not self._why_not(entry, candidate):
                self.holding[entry.id] = candidate.id
                if candidate.id not in self.lapses:
                    self.held.setdefault(candidate.id, entry)
            elif placement.contenders or self._has_twins_in_scope(entry, placement):
                self.lapsed[entry.id] = Cause.AMBIGUOUS  # its code is there, so it is not unused

    def _has_twins_in_scope(self, entry: Ack, placement: Placement) -> bool:
        """More of them than it was baselined with."""
        scope_id = placement.scope_id
        twins = scope_id and self._index.twins(entry.source, placement.code, scope_id, entry.anchor)
        return bool(twins and len(twins.members) > entry.anchor.rank[1])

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
                self._lapse(candidate.id, Lapse(twin, Cause.AMBIGUOUS))

    def _why_not(self, ack: Ack, candidate: Candidate) -> Cause | None:
        if ack.scope is Scope.FUNCTION and ack.anchor.context != candidate.anchor.context:
            return Cause.CONTEXT_CHANGED
        if ack.anchor.measure is not None:
            if candidate.anchor.measure is None:
                return Cause.FINDING_CHANGED
            if candidate.anchor.measure > ack.anchor.measure:
                return Cause.MEASURE_GREW
        return Cause.EXPIRED if ack.expires and ack.expires < self._today else None

    def _why_lost(self, ack: Ack, candidate: Candidate) -> Cause:
        before, now = ack.anchor, candidate.anchor
        if before.content == now.content:
            return Cause.AMBIGUOUS
        if before.statement != now.statement or (
            before.code != now.code and before.body != now.body
        ):
            return Cause.CODE_CHANGED
        if before.names != now.names or ack.analyzer_version == candidate.analyzer_version != "":
            return Cause.FINDING_CHANGED
        # These are renewed in bulk, unseen, so nothing else may be amiss with them.
        return self._why_not(ack, candidate) or Cause.ANALYZER_CHANGED

    def _lapse(self, candidate_id: str, lapse: Lapse) -> None:
        self.lapses[candidate_id] = lapse
        self.lapsed[lapse.ack.id] = lapse.cause

    def _open_at(self, rule: _Rule) -> list[Candidate]:
        return [
            candidate for candidate in self._index.in_scope(*rule) if candidate.id not in self.held
        ]

    def _candidate(self, placement: Placement) -> Candidate | None:
        if placement.scope_id is None or placement.candidate_id is None:
            return None
        path = placement.scope_id[0]
        if path not in self._by_path:
            self._by_path[path] = {p.id: p for p in self._index.candidates.candidates_in(path)}
        return self._by_path[path][placement.candidate_id]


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
