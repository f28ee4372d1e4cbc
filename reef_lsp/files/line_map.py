"""Which lines of a text survived an edit, and where they are now."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from reef_lsp.model.report import Span


class LineMap:
    """A patience diff: unique lines fix the alignment, so no text takes quadratic time."""

    def __init__(self, before: Sequence[str], now: Sequence[str]) -> None:
        self._now = now
        self._moved = {old + 1: new + 1 for old, new in sorted(_common(before, now))}
        self._kept = list(self._moved)

    def is_intact(self, first: int, last: int) -> bool:
        start = self._moved.get(first)
        lines = range(first, last + 1)
        return start is not None and all(self._moved.get(n) == start + n - first for n in lines)

    def span(self, span: Span) -> Span | None:
        """The same span, if its first and last lines are unchanged."""
        first, last = self._moved.get(span.line), self._moved.get(span.end_line)
        return Span(first, span.column, last, span.end_column) if first and last else None

    def nearest_span(self, span: Span) -> Span:
        """The best guess, for a span whose lines have changed."""
        first, last = self._nearest(span.line), self._nearest(span.end_line)
        start = first, min(span.column, len(self._now[first - 1]) + 1)
        end = last, min(span.end_column, len(self._now[last - 1]) + 1)
        return Span(*start, *max(start, end))

    def _nearest(self, line: int) -> int:
        if line in self._moved:
            return self._moved[line]
        at = bisect_left(self._kept, line)
        above = self._kept[at - 1] if at else 0
        limit = self._moved[self._kept[at]] if at < len(self._kept) else len(self._now) + 1
        floor = self._moved.get(above, 0) + 1
        return min(max(min(floor + line - above - 1, limit - 1), floor), len(self._now))


def _common(before: Sequence[str], now: Sequence[str]) -> Iterator[tuple[int, int]]:
    pending = [(0, len(before), 0, len(now))]
    while pending:
        a, a_end, b, b_end = pending.pop()
        while a < a_end and b < b_end and before[a] == now[b]:
            yield a, b
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and before[a_end - 1] == now[b_end - 1]:
            a_end, b_end = a_end - 1, b_end - 1
            yield a_end, b_end
        old, new = Counter(before[a:a_end]), Counter(now[b:b_end])
        places = {now[n]: n for n in range(b, b_end) if new[now[n]] == 1 == old[now[n]]}
        pivots = _rising([(n, places[before[n]]) for n in range(a, a_end) if before[n] in places])
        for pivot in pivots:
            yield pivot
            pending.append((a, pivot[0], b, pivot[1]))
            a, b = pivot[0] + 1, pivot[1] + 1
        if pivots:
            pending.append((a, a_end, b, b_end))


def _rising(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of pairs whose second members rise too."""
    tops: list[int] = []
    ends: list[int] = []
    previous = []
    for index, (_, value) in enumerate(pairs):
        pile = bisect_left(tops, value)
        previous.append(ends[pile - 1] if pile else -1)
        tops[pile : pile + 1], ends[pile : pile + 1] = [value], [index]
    run, index = [], ends[-1] if ends else -1
    while index >= 0:
        run.append(pairs[index])
        index = previous[index]
    return run[::-1]
