"""Tell look-alikes apart by their clues, without comparing each with every other.

A set of clues is an integer with one bit for each. Ack files store such sets, so the order of the
clues is a stored format.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from reef_lsp.model.anchor import SKETCH_DIGITS, SKETCH_SIZE, Anchor

T = TypeVar("T")
Clues = tuple[Hashable, ...]

SAME_SYMBOL, SAME_BODY = 1 << 3, 1 << 5
_HALF = 0.5
_COMMON = 64  # a statement that more scopes than this share says little about any of them


def scope_clues(path: str, anchor: Anchor) -> Clues:
    """What tells one function, class or file from another."""
    parts = path.rsplit("/", 2)
    where = path, tuple(parts[-2:]), parts[-1]
    return *where, anchor.symbol, anchor.owner, anchor.body, anchor.signature


def twin_clues(anchor: Anchor) -> Clues:
    """What tells identical findings under one qualified name apart."""
    return anchor.body, anchor.block, anchor.extent or anchor.statement, anchor.rank


def surviving(before: Clues, now: Clues) -> int:
    return sum(1 << bit for bit, (a, b) in enumerate(zip(before, now, strict=True)) if a == b)


def was_shared(clues: int, shared: Iterable[int]) -> bool:
    return any(clues & other == clues for other in shared)


def widest(sets: Iterable[int]) -> tuple[int, ...]:
    """Drop each set that another one contains."""
    kept: list[int] = []
    for clues in sorted(set(sets), key=int.bit_count, reverse=True):
        if not was_shared(clues, kept):
            kept.append(clues)
    return tuple(sorted(kept))


class ClueIndex(Generic[T]):
    """Look-alikes, split by one clue after another as far as anyone asks."""

    def __init__(self, members: Sequence[tuple[Clues, T]]) -> None:
        self.members = members
        self._splits: dict[int, dict[Hashable, ClueIndex[T]]] = {}

    def singled_out(self, target: Clues) -> list[tuple[int, T]]:
        """Each member that no other matches in all it shares with `target`, and what it shares."""
        alone = {id(fit[0]): fit[0] for _, fit in self._fits(target, 0, 0) if len(fit) == 1}
        return [(surviving(target, clues), member) for clues, member in alone.values()]

    def shared_by_others(self, own: Clues) -> list[int]:
        """The sets of a member's clues that some other member fits too."""
        return [clues for clues, fit in self._fits(own, 0, 0) if len(fit) > 1]

    def _fits(
        self, target: Clues, used: int, first: int
    ) -> Iterator[tuple[int, Sequence[tuple[Clues, T]]]]:
        yield used, self.members
        if len(self.members) > 1:
            for bit in range(first, len(target)):
                if part := self._split(bit).get(target[bit]):
                    yield from part._fits(target, used | 1 << bit, bit + 1)

    def _split(self, bit: int) -> dict[Hashable, "ClueIndex[T]"]:
        if bit not in self._splits:
            parts = defaultdict(list)
            for member in self.members:
                parts[member[0][bit]].append(member)
            self._splits[bit] = {value: ClueIndex(part) for value, part in parts.items()}
        return self._splits[bit]


def same_siblings(before: Anchor, now: Anchor) -> bool:
    """Are half of the reviewed statement's siblings still there?"""
    if before.body == now.body:
        return True
    if not has_siblings(before):
        # With none to go by, it takes the same name or header, and at most one more statement.
        same_header = before.signature and (before.signature, before.owner) == (
            now.signature,
            now.owner,
        )
        is_small = len(_siblings(now.siblings, before)) <= 1
        return is_small and bool(same_header or before.symbol == now.symbol != "")
    return _share(before, now.siblings) >= _HALF


def has_siblings(anchor: Anchor) -> bool:
    return bool(_siblings(anchor.siblings, anchor))


def may_be_same_file(before: Anchor, top_level: Anchor) -> bool:
    return not has_siblings(before) or same_siblings(before, top_level)


class SimilarScopes(NamedTuple):
    half: ClueIndex[tuple[str, Anchor]]  # the scopes with at least half of an anchor's siblings
    full: ClueIndex[tuple[str, Anchor]]  # those with all of them


class Scopes:
    """The scopes that hold one content, each as its path and an anchor in it."""

    def __init__(self, members: Iterable[tuple[str, Anchor]]) -> None:
        distinct = {scope_clues(path, anchor): (path, anchor) for path, anchor in members}
        self.all = ClueIndex(list(distinct.items()))
        self._similar: dict[str, SimilarScopes] = {}

    def similar(self, anchor: Anchor) -> SimilarScopes:
        if anchor.siblings not in self._similar:
            self._similar[anchor.siblings] = self._find_similar(anchor)
        return self._similar[anchor.siblings]

    def _find_similar(self, anchor: Anchor) -> SimilarScopes:
        if len(self.all.members) == 1:
            return SimilarScopes(self.all, self.all)
        holders = [self._sketches_with.get(s, []) for s in _siblings(anchor.siblings, anchor)]
        rare = [sketches for sketches in holders if len(sketches) <= _COMMON]
        if len(rare) * 2 <= len(holders):
            return SimilarScopes(self.all, self.all)  # siblings cannot tell them apart
        shares = {sketch: _share(anchor, sketch) for sketch in set().union(*rare)}

        def sharing(least: float) -> ClueIndex[tuple[str, Anchor]]:
            sketches = (sketch for sketch, share in shares.items() if share >= least)
            return ClueIndex([member for sketch in sketches for member in self._by_sketch[sketch]])

        return SimilarScopes(sharing(_HALF), sharing(1))

    @cached_property
    def _by_sketch(self) -> dict[str, list[tuple[Clues, tuple[str, Anchor]]]]:
        members = defaultdict(list)
        for member in self.all.members:
            members[member[1][1].siblings].append(member)
        return members

    @cached_property
    def _sketches_with(self) -> dict[str, list[str]]:
        sketches = defaultdict(list)
        for sketch in self._by_sketch:
            for statement in statements(sketch):
                sketches[statement].append(sketch)
        return sketches


def statements(sketch: str) -> set[str]:
    return {sketch[at : at + SKETCH_DIGITS] for at in range(0, len(sketch), SKETCH_DIGITS)}


def _siblings(sketch: str, of: Anchor) -> set[str]:
    return statements(sketch) - {of.statement[:SKETCH_DIGITS]}


def _share(before: Anchor, sketch: str) -> float:
    """How much of an anchor's siblings a scope has; nothing, if they are lost in a crowd there."""
    old, new = _siblings(before.siblings, before), _siblings(sketch, before)
    # A full sketch is silent about digests above its last one, so compare only below that.
    for full in (before.siblings, sketch):
        if len(full) >= SKETCH_SIZE * SKETCH_DIGITS:
            last = full[-SKETCH_DIGITS:]
            old, new = {s for s in old if s <= last}, {s for s in new if s <= last}
    shared = len(old & new)
    return shared / len(old) if shared and shared * 4 >= len(new) else 0
