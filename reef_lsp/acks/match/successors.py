"""The open finding that most likely took over from an ack's, after a move and then an edit.

This only says where an ack lapsed. It never makes one hold, so it can afford to guess.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from reef_lsp.acks.match import clues, look_alikes
from reef_lsp.acks.match.candidates import Candidate
from reef_lsp.model.ack import Ack
from reef_lsp.model.anchor import Anchor

COMMON = 200  # a clue that more findings than this share leads nowhere


class Successors:
    """`candidates` gives those of a source and a rule."""

    def __init__(self, candidates: Callable[[str, str], Iterable[Candidate]]) -> None:
        self._candidates = candidates
        self._by_clue: dict[tuple[str, str], dict[str, list[Candidate]]] = {}

    def of(self, ack: Ack, code: str, *, is_file_gone: bool) -> list[Candidate]:
        """The likeliest first. They count only if the ack's own scope is gone."""
        of_rule = self._of_rule(ack.source, code)
        groups = (of_rule.get(clue, ()) for clue in leads_of(ack.anchor))
        near = {each.id: each for group in groups if len(group) <= COMMON for each in group}
        fitting = [each for each in near.values() if _may_follow(ack, each, is_file_gone)]
        return sorted(fitting, key=lambda each: (-_likeness(ack, each), each.scope_id, each.id))

    def _of_rule(self, source: str, code: str) -> dict[str, list[Candidate]]:
        if (source, code) not in self._by_clue:
            of_rule = self._by_clue[source, code] = defaultdict(list)
            for each in self._candidates(source, code):
                for clue in leads_of(each.anchor):
                    of_rule[clue].append(each)
        return self._by_clue[source, code]


def leads_of(anchor: Anchor) -> set[str]:
    """An ack and its successor share at least one of these."""
    return {anchor.code, anchor.symbol, anchor.signature, *clues.statements(anchor.siblings)} - {""}


def _may_follow(ack: Ack, candidate: Candidate, is_file_gone: bool) -> bool:
    before, now = ack.anchor, candidate.anchor
    if look_alikes.mark_of_scope(candidate.scope_id) in ack.look_alikes.homes:
        return False  # it was there all along
    if before.content != now.content and look_alikes.was_a_neighbour(ack, now):
        return False
    same_file, same_name = ack.path == candidate.path, before.symbol == now.symbol != ""
    same_code, same_header = before.content == now.content, before.signature == now.signature != ""
    if clues.same_siblings(before, now):
        return clues.has_siblings(before) or same_name or same_file or is_file_gone
    if same_name:
        return is_file_gone or same_header or same_code
    is_same_method = same_header and _own_name(before) == _own_name(now)  # in a renamed class
    if same_file:
        return same_code or is_same_method
    return is_file_gone and (is_same_method or (same_code and same_header))


def _own_name(anchor: Anchor) -> str:
    return anchor.symbol.rpartition(".")[2]


def _likeness(ack: Ack, candidate: Candidate) -> int:
    before, now = ack.anchor, candidate.anchor
    weights = (
        (3, clues.has_siblings(before) and clues.same_siblings(before, now)),
        (2, before.symbol == now.symbol),
        (2, before.content == now.content),
        (1, before.block == now.block),
        (1, before.signature == now.signature),
        (1, ack.path == candidate.path),
    )
    return sum(weight for weight, is_same in weights if is_same)
