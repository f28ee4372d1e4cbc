"""A file's text, and the one place that converts between bytes, code points and UTF-16."""

import codecs
import re
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from enum import StrEnum
from functools import cached_property
from io import BytesIO
from itertools import accumulate

from reef_lsp.model.decoding import decode
from reef_lsp.model.report import Span

_WORD = re.compile(r"\w+|.")
_STRIDE = 2048  # a longer line is measured once, in pieces, and not again for each finding on it


class Unit(StrEnum):
    """What a column counts. The values are the names of LSP's position encodings."""

    BYTES = "utf-8"
    UTF16 = "utf-16"
    CODE_POINTS = "utf-32"


def width(text: str, unit: Unit) -> int:
    if unit is Unit.CODE_POINTS or text.isascii():
        return len(text)
    if unit is Unit.BYTES:
        return len(text.encode("utf-8", "surrogatepass"))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def code_points(line: str, offset: int, unit: Unit) -> int:
    """How many whole code points fit in the first `offset` units of `line`."""
    offset = max(offset, 0)
    if unit is Unit.CODE_POINTS or line.isascii():
        return min(offset, len(line))
    codec, size = ("utf-8", 1) if unit is Unit.BYTES else ("utf-16-le", 2)
    head = line[:offset].encode(codec, "surrogatepass")[: offset * size]
    count = len(codecs.getincrementaldecoder(codec)("surrogatepass").decode(head))
    # The decoder holds back a lone high surrogate, which is a whole code point all the same.
    return count + (count < len(line) and width(line[: count + 1], unit) <= offset)


class Text:
    """Text without its BOM, in which every line ends in `\\n` whatever the file used.

    Only `\\n`, `\\r\\n` and `\\r` end a line. Lines and columns start at 1, offsets at 0, and a
    position outside the text is moved to the nearest one inside it.
    """

    def __init__(self, content: str) -> None:
        self.has_bom = content.startswith("\ufeff")
        self.original = content.removeprefix("\ufeff")
        self.content = self.original.replace("\r\n", "\n").replace("\r", "\n")

    @classmethod
    def decode(cls, data: bytes) -> "Text":
        return cls(decode(data, keep_bom=True))

    @cached_property
    def lines(self) -> list[str]:
        return self.content.split("\n")

    @cached_property
    def utf8(self) -> bytes:
        return self.content.encode("utf-8", "surrogatepass")

    @cached_property
    def javascript_lines(self) -> list[tuple[int, int, str]]:
        """The lines if U+2028 and U+2029 end one too: our line, how far into it, and the text."""
        lines = []
        for number, line in enumerate(self.lines, 1):
            before = 0
            for part in re.split("[\u2028\u2029]", line):
                lines.append((number, before, part))
                before += len(part) + 1
        return lines

    def size(self, unit: Unit) -> int:
        """With its own line ends, less the BOM."""
        last = len(self.lines)
        return self._starts_in_file(unit)[-1] + self.offset(last, len(self.lines[-1]) + 1, unit)

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 1 <= number <= len(self.lines) else ""

    def column(self, line: int, offset: int, unit: Unit) -> int:
        """The column that lies `offset` units into a line."""
        text = self.line(line)
        if 0 <= offset <= len(text) and text.isascii():
            return offset + 1
        if len(text) <= _STRIDE:
            return code_points(text, offset, unit) + 1
        marks = self._marks_of(line, unit)
        piece = max(bisect_right(marks, offset) - 1, 0)
        start = piece * _STRIDE
        return start + code_points(text[start : start + _STRIDE], offset - marks[piece], unit) + 1

    def javascript_position(self, line: int, offset: int | None, unit: Unit) -> tuple[int, int]:
        """Our line and column for an offset into one of `javascript_lines`; None is its end."""
        lines = self.javascript_lines
        line, before, part = lines[min(max(line, 1), len(lines)) - 1]
        end = before + len(part) + 1
        if offset is None:
            return line, end
        offset = self.offset(line, before + 1, unit) + max(offset, 0)
        return line, min(self.column(line, offset, unit), end)

    def offset(self, line: int, column: int, unit: Unit) -> int:
        """How many units lie before a column on its line."""
        text, end = self.line(line), max(column - 1, 0)
        if len(text) <= _STRIDE:
            return width(text[:end], unit)
        piece = min(end, len(text) - 1) // _STRIDE
        return self._marks_of(line, unit)[piece] + width(text[piece * _STRIDE : end], unit)

    def byte_at(self, line: int, column: int) -> int:
        """The index into `utf8` of a position."""
        if line > len(self.lines):
            return len(self.utf8)
        return self._line_starts[max(line, 1) - 1] + self.offset(line, column, Unit.BYTES)

    def position_at(self, byte: int) -> tuple[int, int]:
        """The line and column of an index into `utf8`."""
        line = min(bisect_right(self._line_starts, byte), len(self.lines))
        return line, self.column(line, byte - self._line_starts[line - 1], Unit.BYTES)

    def position_in_file(self, offset: int, unit: Unit) -> tuple[int, int]:
        """The line and column of an offset into the text with its own line ends, less the BOM."""
        starts = self._starts_in_file(unit)
        line = max(bisect_right(starts, offset), 1)
        return line, self.column(line, offset - starts[line - 1], unit)

    def line_span(self, line: int, end_line: int | None = None) -> Span:
        """Whole lines less their indentation, for a report that gives no column."""
        first, end_line = self.line(line), end_line or line
        column = len(first) - len(first.lstrip()) + 1 if first.strip() else 1
        return Span(line, column, end_line, len(self.line(end_line)) + 1)

    def word_span(self, line: int, column: int) -> Span:
        """The word at a position, for a report that gives no end."""
        word = _WORD.match(self.line(line), column - 1)
        return Span(line, column, line, word.end() + 1 if word else column)

    def _starts_in_file(self, unit: Unit) -> list[int]:
        if unit not in self._original_starts:
            parts = re.split(r"(?<=\n)|(?<=\r)(?!\n)", self.original)[:-1]
            self._original_starts[unit] = [0, *accumulate(width(part, unit) for part in parts)]
        return self._original_starts[unit]

    def _marks_of(self, line: int, unit: Unit) -> list[int]:
        """How many units lie before each piece of a long line."""
        if (line, unit) not in self._marks:
            text = self.line(line)
            ends = range(_STRIDE, len(text), _STRIDE)
            widths = (width(text[end - _STRIDE : end], unit) for end in ends)
            self._marks[line, unit] = [0, *accumulate(widths)]
        return self._marks[line, unit]

    @cached_property
    def _marks(self) -> dict[tuple[int, Unit], list[int]]:
        return {}

    @cached_property
    def _line_starts(self) -> Sequence[int]:
        # An array, filled a line at a time: a list for a million lines takes 100 MB on the way.
        return array("Q", accumulate(map(len, BytesIO(self.utf8 + b"\n")), initial=0))

    @cached_property
    def _original_starts(self) -> dict[Unit, list[int]]:
        return {}
