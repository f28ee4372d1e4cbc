"""A producer's lines, columns and offsets, as spans in one file's text."""

import re

from reef_lsp.analyzers.sarif.producers import Producer
from reef_lsp.analyzers.sarif.schema import Region
from reef_lsp.files.text import Text, Unit, width
from reef_lsp.model.report import Span

_UNICODE_LINE_END = re.compile("[\u2028\u2029]")
_START_OF_FILE = Span(1, 1, 1, 1)


def known(number: int | None) -> int | None:
    """A line or a column, unless it is the 0 or -1 that producers write for none."""
    return number if number and number > 0 else None


def as_written(region: Region | None) -> Span | None:
    """The log's own numbers, for where there is no text to measure them against."""
    line = known(region.start_line) if region else None
    if region is None or line is None:
        return None
    start = line, known(region.start_column) or 1
    end = known(region.end_line) or line, known(region.end_column) or start[1] + 1
    return Span(*start, *max(start, end))


class RegionConverter:
    """Measures one text the way one producer did."""

    def __init__(self, text: Text, producer: Producer) -> None:
        self.text = text
        self._unit = producer.unit
        self._bom = width("\ufeff", producer.unit) if text.has_bom and producer.counts_bom else 0
        self._splits_lines = producer.unicode_line_ends and _UNICODE_LINE_END.search(text.content)

    def flagged(self, region: Region | None) -> Span | None:
        """The code that a region points at; None if it is the whole file."""
        if region is None:
            return None
        line = known(region.start_line)
        if line is None:
            span = self._from_offsets(region)
            has_length = region.char_length is not None or region.byte_length is not None
            if span is None or has_length:
                return span
            return self._off_the_start(self.text.word_span(span.line, span.column))
        span = self._from_lines(region, line)
        if known(region.start_column) is None and known(region.end_column) is None:
            return self._off_the_start(self.text.line_span(span.line, span.end_line))
        return span if known(region.end_column) else self._off_the_start(span)

    def exact(self, region: Region) -> Span | None:
        """A region with the standard's own defaults, as an edit needs it."""
        line = known(region.start_line)
        return self._from_offsets(region) if line is None else self._from_lines(region, line)

    def is_past_the_end(self, region: Region) -> bool:
        if line := known(region.start_line):
            count = len(self.text.javascript_lines) if self._splits_lines else len(self.text.lines)
            # A region that takes in the last line's end may close on the line after it.
            return line > count or (region.end_line or 0) > count + 1
        offset, _, unit = self._offsets(region)
        return offset > self.text.size(unit)

    def _from_lines(self, region: Region, line: int) -> Span:
        start = self._position(line, known(region.start_column) or 1)
        end_line = max(region.end_line or line, line)
        end = self._position(end_line, known(region.end_column))
        if end < start:
            end = self._position(end_line, None)
        return Span(*start, *end)

    def _position(self, line: int, column: int | None) -> tuple[int, int]:
        """No column means the end of the line."""
        skipped = self._bom if line == 1 else 0
        offset = None if column is None else column - 1 - skipped
        if self._splits_lines:
            return self.text.javascript_position(line, offset, self._unit)
        if offset is None:
            return line, len(self.text.line(line)) + 1
        return line, self.text.column(line, offset, self._unit)

    def _offsets(self, region: Region) -> tuple[int, int, Unit]:
        """The start, or -1, and the end; neither counts the BOM."""
        if region.char_offset is not None and region.char_offset >= 0:
            offset, length, unit = region.char_offset, region.char_length, self._unit
            skipped = self._bom
        elif region.byte_offset is not None and region.byte_offset >= 0:
            offset, length, unit = region.byte_offset, region.byte_length, Unit.BYTES
            skipped = width("\ufeff", unit) if self.text.has_bom else 0
        else:
            return -1, -1, self._unit
        return max(offset - skipped, 0), max(offset + max(length or 0, 0) - skipped, 0), unit

    def _from_offsets(self, region: Region) -> Span | None:
        start, end, unit = self._offsets(region)
        if start < 0:
            return None
        return Span(
            *self.text.position_in_file(start, unit), *self.text.position_in_file(end, unit)
        )

    def _off_the_start(self, span: Span) -> Span:
        """An empty span at the start means the whole file, which a blank first line does not."""
        return Span(1, 1, 2, 1) if span == _START_OF_FILE and self.text.content else span
