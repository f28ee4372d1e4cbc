"""An analyzer's own lines, columns and offsets, as spans in one file's text."""

import re
from functools import cached_property

from msgspec import Struct

from reef_lsp.files.text import Text, Unit, width
from reef_lsp.model.report import Span

Position = tuple[int, int]

_UNICODE_LINE_END = re.compile("[\u2028\u2029]")


class Counting(Struct, frozen=True):
    """How an analyzer counts. Its lines start at 1."""

    unit: Unit = Unit.CODE_POINTS
    first_column: int = 1
    counts_bom: bool = False
    unicode_line_ends: bool = False  # U+2028 and U+2029 end a line, as in JavaScript


class PositionConverter:
    def __init__(self, text: Text, counting: Counting) -> None:
        self.text = text
        self._counting = counting
        self._bom = width("\ufeff", counting.unit) if text.has_bom and counting.counts_bom else 0

    def flagged(
        self,
        line: int,
        column: int | None = None,
        end_line: int | None = None,
        end_column: int | None = None,
    ) -> Span | None:
        """The code that a report points at; None, for no line, is the whole file."""
        first = self._counting.first_column
        if line < 1:
            return None
        if column is None or column < first:
            last = self.position(max(end_line or line, line), first)[0]
            return self._not_empty(self.text.line_span(self.position(line, first)[0], last))
        start = self.position(line, column)
        end = start if end_column is None else self.position(end_line or line, end_column)
        return self._not_empty(Span(*start, *max(start, end)))

    def flagged_between(self, start: int, end: int) -> Span:
        return self._not_empty(self.between(start, end))

    def between(self, start: int, end: int) -> Span:
        """Exactly what lies between two offsets into the file, as an edit needs it."""
        first, last = (
            self.text.position_in_file(max(offset - self._bom, 0), self._counting.unit)
            for offset in (start, end)
        )
        return Span(*first, *last)

    def position(self, line: int, column: int) -> Position:
        offset = column - self._counting.first_column - (self._bom if line == 1 else 0)
        if self._splits_lines:
            return self.text.javascript_position(line, offset, self._counting.unit)
        return line, self.text.column(line, offset, self._counting.unit)

    def _not_empty(self, span: Span) -> Span:
        """An empty span at the start would mean the whole file, whose ack never lapses."""
        if (span.line, span.column) == (span.end_line, span.end_column):
            span = self.text.word_span(span.line, span.column)
        return Span(1, 1, 2, 1) if span == Span(1, 1, 1, 1) and self.text.content else span

    @cached_property
    def _splits_lines(self) -> bool:
        """Do the analyzer's lines differ from ours?"""
        ends = self._counting.unicode_line_ends and _UNICODE_LINE_END.search(self.text.content)
        return bool(ends)
