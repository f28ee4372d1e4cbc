"""Carries a range from one version of a file to the equal code in another."""

from collections import defaultdict
from collections.abc import Iterator

from reef_lsp.anchors.flagged import Flagged
from reef_lsp.anchors.statements import START, Unit


class Index:
    """The units of a file, and their elements, by digest and in source order."""

    def __init__(self, units: list[Unit]) -> None:
        self.by_digest: dict[str, list[Unit]] = defaultdict(list)
        self._units = sorted(units, key=START)
        self._elements: dict[bytes, list[tuple[Unit, int]]] | None = None
        for unit in self._units:
            self.by_digest[unit.digest.decode()].append(unit)

    def elements(self, code: bytes) -> list[tuple[Unit, int]]:
        """The unit and the first token of each element with this digest."""
        if self._elements is None:
            self._elements = defaultdict(list)
            for unit in self._units:
                for first, found in _elements(unit):
                    self._elements[found].append((unit, first))
        return self._elements.get(code, [])


def _elements(unit: Unit) -> Iterator[tuple[int, bytes]]:
    pending = list(unit.listings)
    while pending:
        for entry in pending.pop().entries:
            pending += entry.listings
            if element := unit.element(entry.first, entry.stop):
                yield entry.first, element[1]


def carry(
    flagged: Flagged, old: bytes, span: tuple[int, int], index: Index, new: bytes
) -> list[tuple[int, int]]:
    if flagged.element:
        entry, code = flagged.element
        places = [(unit, first - entry.first) for unit, first in index.elements(code)]
    else:
        places = [(unit, 0) for unit in index.by_digest.get(flagged.unit.digest.decode(), ())]
    return sorted({_carry(flagged, old, span, unit, shift, new) for unit, shift in places})


def _carry(
    flagged: Flagged, old: bytes, span: tuple[int, int], unit: Unit, shift: int, new: bytes
) -> tuple[int, int]:
    (start, end), before = span, flagged.unit.spans
    first = min(flagged.first, len(before) - 1)
    last = max(min(flagged.stop, len(before)) - 1, first)
    was, now = before[first], unit.spans[first + shift]
    # If the text is as it was, the range keeps its exact extent, brackets and all.
    low, high, moved = min(start, was[0]), max(end, was[1]), now[0] - was[0]
    if low + moved >= 0 and new.startswith(old[low:high], low + moved):
        return start + moved, end + moved
    new_start = _within(old, was, new, now, start, now[0])
    if start == end:
        return (now[1], now[1]) if start >= was[1] else (new_start, new_start)
    was, now = before[last], unit.spans[last + shift]
    if end > flagged.unit.end:
        return new_start, _end_of_siblings(flagged.unit, end, unit)
    if end > was[1] and flagged.unit.below(was[1], end):
        return new_start, unit.end
    return new_start, _within(old, was, new, now, end, now[1])


def _within(
    old: bytes, was: tuple[int, int], new: bytes, now: tuple[int, int], byte: int, default: int
) -> int:
    """A place inside a token is kept only if the token is spelled as it was."""
    if (
        was[0] < byte < was[1]
        and old[was[0] + 1 : byte] == new[now[0] + 1 : now[0] + byte - was[0]]
    ):
        return now[0] + byte - was[0]
    return default


def _end_of_siblings(was: Unit, end: int, now: Unit) -> int:
    """The end of as many statements after `now` as the range covered after `was`."""
    count = sum(was.start < unit.start < end for unit in _siblings(was))
    later = [unit for unit in _siblings(now) if unit.start > now.start][:count]
    return max(now.end, later[-1].end) if later else now.end


def _siblings(unit: Unit) -> list[Unit]:
    if unit.parent:
        return list(unit.parent.children)
    return (unit.defines.outer or unit.scope if unit.defines else unit.scope).units()
