"""The code inside a page, a component or a notebook, as one text that maps back to the file."""

from bisect import bisect_left, bisect_right
from operator import attrgetter
from typing import NamedTuple

from reef_lsp.anchors.structured.positions import Positions
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span


class ScriptPiece(NamedTuple):
    """A stretch of the file, and the stretch of the script that it became."""

    file_start: int
    file_end: int
    start: int
    end: int


class ScriptBuilder:
    def __init__(self) -> None:
        self.language: str | None = None
        # A span at the very start of a text would mean all of it.
        self.parts = ["\n"]
        self.pieces: list[ScriptPiece] = []
        self._size = 1

    def add(self, code: str, file_start: int, file_end: int) -> None:
        """In the order of the file."""
        self.pieces.append(ScriptPiece(file_start, file_end, self._size, self._size + len(code)))
        self.separate(code)

    def separate(self, code: str) -> None:
        """Adds code that has no place in the file."""
        self.parts.append(code)
        self._size += len(code)


class Script:
    def __init__(self, built: ScriptBuilder, file: Positions) -> None:
        self.language = built.language  # None if there is no grammar for it
        self.text = Text("".join(built.parts))
        self._pieces = built.pieces
        self._file = file
        self._own = Positions(self.text)

    def to_script(self, span: Span) -> Span | None:
        """None unless the span starts in the script."""
        start, end = self._file.visible(span)
        index = bisect_right(self._pieces, start, key=attrgetter("file_start")) - 1
        if index < 0 or start >= self._pieces[index].file_end:
            return None
        first = self._pieces[index]
        last = self._pieces[bisect_left(self._pieces, end, key=attrgetter("file_start")) - 1]
        low = min(first.start + start - first.file_start, max(first.start, first.end - 1))
        high = last.end if end >= last.file_end else last.start + end - last.file_start
        code = self.text.content[low : min(high, last.end)]
        return self._own.span(low, low + len(code.rstrip()))

    def to_file(self, span: Span) -> Span:
        if not self._pieces:
            return self._file.span(0, 0)
        start, end = self._own.offsets(span)
        first = self._pieces[max(bisect_right(self._pieces, start, key=attrgetter("start")) - 1, 0)]
        last = self._pieces[max(bisect_left(self._pieces, end, key=attrgetter("start")) - 1, 0)]
        low = min(first.file_start + max(start - first.start, 0), first.file_end)
        high = last.file_end if end >= last.end else last.file_start + end - last.start
        return self._file.span(low, max(low, min(high, last.file_end)))

    def lines_in_file(self, lines: tuple[int, int]) -> tuple[int, int]:
        span = self.to_file(self.text.line_span(*lines))
        return span.line, span.end_line
