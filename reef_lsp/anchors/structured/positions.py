"""Converts between spans and offsets into a text."""

import re
from array import array
from bisect import bisect_right
from itertools import accumulate

from reef_lsp.files.text import Text
from reef_lsp.model.report import Span

_VISIBLE = re.compile(r"\S")


class Positions:
    def __init__(self, text: Text) -> None:
        self._content = text.content
        self._starts = array("L", accumulate((len(line) + 1 for line in text.lines), initial=0))

    def offsets(self, span: Span) -> tuple[int, int]:
        start = self._offset(span.line, span.column)
        return start, max(start, self._offset(span.end_line, span.end_column))

    def visible(self, span: Span) -> tuple[int, int]:
        """The offsets of what a span is about, even if it starts on white space. Never empty."""
        content, (start, end) = self._content, self.offsets(span)
        following = _VISIBLE.search(content, start)
        at = following.start() if following else len(content)
        if not following or (at >= end and "\n" in content[start:at]):
            # Trailing white space belongs to its line, and a blank line to what follows it.
            line_start = content.rfind("\n", 0, start) + 1 if following else 0
            if before := content[line_start:start].rstrip():
                at = line_start + len(before) - 1
        while end > at and content[end - 1].isspace():
            end -= 1
        return at, max(end, at + 1)

    def span(self, start: int, end: int) -> Span:
        return Span(*self._position(start), *self._position(end))

    def lines(self, start: int, end: int) -> tuple[int, int]:
        return self._position(start)[0], self._position(max(start, end - 1))[0]

    def _position(self, offset: int) -> tuple[int, int]:
        offset = min(offset, len(self._content))
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def _offset(self, line: int, column: int) -> int:
        if line >= len(self._starts):
            return len(self._content)
        line = max(line, 1)
        return min(self._starts[line - 1] + max(column, 1), self._starts[line]) - 1
