"""From a range of a file to the entries that are thereby reviewed."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import NamedTuple

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Range
from reef_lsp.anchors.structured.identity import is_named_by

_START = attrgetter("start")
_WORD = re.compile(r"\\++[nrt]?|(\w[\w.]*)")  # an escaped line end parts words as a real one does


class Selection(NamedTuple):
    pointed_at: Entry  # the range starts in it
    entry: Entry  # that, or one around it which the finding is about; reviewed with all under it
    whole: list[Entry]  # later ones that the range covers
    entered: list[Entry]  # later ones that it ends in

    @property
    def end(self) -> int:
        ends = [entry.end for entry in (self.entry, *self.whole[-1:])]
        return max(ends + [entry.start + 1 for entry in self.entered])


class EntryFinder:
    def __init__(self, tree: EntryTree) -> None:
        self._tree = tree
        # Of entries that start together, the innermost comes last.
        self.entries = sorted(tree.root.walk(), key=_START)
        self._words: dict[Entry, Sequence[int]] = {}

    def innermost(self, offset: int) -> Entry:
        before = self.entries[bisect_right(self.entries, offset, key=_START) - 1]
        # A comma or a semicolon belongs to what it ends.
        offset -= self._tree.source[offset : offset + 1] in (",", ";")
        return next((entry for entry in before.outward() if offset < entry.end), self._tree.root)

    def comments(self, start: int, end: int) -> list[Range]:
        """Those in a range, if it starts in one."""
        comments = self._tree.comments
        first = bisect_right(comments, start, key=itemgetter(1))
        if first == len(comments) or comments[first][0] > start:
            return []
        return comments[first : bisect_left(comments, end, key=itemgetter(0))]

    def select(self, start: int, end: int) -> Selection:
        pointed_at = entry = self.innermost(start)
        item = next((outer for outer in entry.outward() if outer.is_item), None)
        if item and item.depth + 2 >= entry.depth and is_named_by(item, entry):
            entry = item
        while entry.parent and _covers_all(entry.parent.children, start, end):
            pointed_at = entry = entry.parent
        return Selection(pointed_at, entry, *self.later(max(entry.end, start), end))

    def later(self, start: int, end: int) -> tuple[list[Entry], list[Entry]]:
        """The outermost entries that lie in a range, and those that it ends in."""
        whole, entered = [], []
        index = bisect_left(self.entries, start, key=_START)
        while index < len(self.entries) and (entry := self.entries[index]).start < end:
            index += 1
            if entry.end <= end:
                whole.append(entry)
                index = bisect_left(self.entries, entry.end, index, key=_START)
            else:
                entered.append(entry)
        return whole, entered

    def word_ends(self, entry: Entry) -> Sequence[int]:
        """Findings in one entry are told apart by words, which quotes and wrapping leave alone."""
        if entry not in self._words:
            ranges = [(entry.start, entry.key_end), *(token[1:] for token in entry.tokens)]
            words = (word for each in ranges for word in _WORD.finditer(self._tree.source, *each))
            ends = (word.end() for word in words if word[1] and not self.comments(*word.span()))
            self._words[entry] = array("L", ends)
        return self._words[entry]


def _covers_all(siblings: Sequence[Entry], start: int, end: int) -> bool:
    return len(siblings) > 1 and start <= siblings[0].start < siblings[-1].end <= end
