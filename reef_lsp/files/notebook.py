"""A Jupyter notebook's cells, and where each character of their sources lies in its JSON.

Findings are kept by their place in the file. Analyzers and editors count within a cell.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from operator import attrgetter
from typing import Any, NamedTuple

from reef_lsp.files.text import Text, Unit
from reef_lsp.model.report import Edit, Span

NOTEBOOK_SUFFIX = ".ipynb"

_GAP = re.compile(r"[\s,:]*+")
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_IN_STRING = re.compile(r'[^"\\]++|\\r\\n|\\ud[89ab]..\\ud[c-f]..|\\u....|\\.', re.IGNORECASE)
_DECODER = json.JSONDecoder()

Position = tuple[int, int]


class JsonMember(NamedTuple):
    value: Any
    start: int
    end: int
    key_start: int


class _Stretch(NamedTuple):
    """A stretch of a cell's source that is spelled evenly: plain characters, or one escape."""

    offset: int  # in the cell
    size: int
    start: Position
    end: Position

    def at(self, index: int) -> Position:
        line, column = self.start
        return (
            self.end if index >= self.offset + self.size else (line, column + index - self.offset)
        )


class SavedCell:
    def __init__(self, file: Text, kind: str, source: JsonMember) -> None:
        self.is_code = kind == "code"
        self.text = Text("".join(source.value))
        self._file = file
        self._source = source

    def to_file(self, span: Span) -> Span:
        start, end = self._indexes(span)
        if end <= start:
            return Span(*self._before(start), *self._before(start))
        last = self._runs[bisect_left(self._runs, end, key=attrgetter("offset")) - 1]
        return Span(*self._before(start), *last.at(end))

    def edit_in_file(self, edit: Edit) -> Edit:
        start, end = map(self._before, self._indexes(edit.span))
        return Edit(Span(*start, *end), json.dumps(edit.text, ensure_ascii=False)[1:-1])

    def from_file(self, span: Span) -> Span | None:
        """None unless it meets the cell's source."""
        start, end = (span.line, span.column), (span.end_line, span.end_column)
        if end < self._bounds[0] or start > self._bounds[1]:
            return None
        return Span(*self._in_cell(start), *self._in_cell(end))

    def strings_around(self, span: Span) -> Span:
        """A span in the file, widened to whole JSON strings."""
        strings = _STRING.finditer(self._file.original, self._source.start, self._source.end)
        ends = [(self._position(each.start()), self._position(each.end())) for each in strings]
        first = max((low for low, _ in ends if low <= (span.line, span.column)), default=None)
        last = next((high for _, high in ends if high > (span.end_line, span.end_column)), None)
        return Span(*first, *last) if first and last else span

    def _indexes(self, span: Span) -> tuple[int, int]:
        lines = self.text.lines

        def index(line: int, column: int) -> int:
            if line > len(lines):
                return len(self.text.content)
            above = sum(len(each) + 1 for each in lines[: max(line - 1, 0)])
            return above + min(max(column - 1, 0), len(self.text.line(line)))

        return index(span.line, span.column), index(span.end_line, span.end_column)

    def _before(self, index: int) -> Position:
        if not self._runs:
            return self._bounds[0]
        return self._runs[bisect_right(self._runs, index, key=attrgetter("offset")) - 1].at(index)

    def _in_cell(self, at: Position) -> Position:
        index = 0
        if count := bisect_right(self._runs, at, key=attrgetter("start")):
            run = self._runs[count - 1]
            index = run.offset + min(at[1] - run.start[1] if at < run.end else run.size, run.size)
        above = self.text.content[:index]
        return above.count("\n") + 1, len(above) - above.rfind("\n")

    def _position(self, offset: int) -> Position:
        return self._file.position_in_file(offset, Unit.CODE_POINTS)

    @cached_property
    def _bounds(self) -> tuple[Position, Position]:
        return self._position(self._source.start), self._position(self._source.end)

    @cached_property
    def _runs(self) -> list[_Stretch]:
        runs, index = [], -self.text.has_bom
        for text, start, end in source_runs(self._file.original, self._source):
            if text:
                runs.append(_Stretch(index, len(text), self._position(start), self._position(end)))
                index += len(text)
        return runs


@lru_cache(maxsize=4)  # a file's findings are placed one after another
def cells_of(text: Text) -> Sequence[SavedCell]:
    """None at all if it is no notebook."""
    source, cells = text.original, []
    try:
        position = members_at(source, skip_gap(source, 0))["cells"].start + 1
        while source[position := skip_gap(source, position)] != "]":
            cell = members_at(source, position)
            cells.append(SavedCell(text, cell["cell_type"].value, cell["source"]))
            position = skip_gap(source, max(member.end for member in cell.values())) + 1
    except (ValueError, LookupError, TypeError, RecursionError):
        return ()
    return cells


def whole_file(text: Text) -> Span:
    """For a finding whose place is in doubt, so that its ack lapses with any change."""
    return Span(1, 1, len(text.lines), len(text.lines[-1]) + 1)


def source_runs(file: str, source: JsonMember) -> Iterator[tuple[str, int, int]]:
    """Evenly spelled stretches, with their offsets. Each opening quote gives an empty one."""
    for string in _STRING.finditer(file, source.start, source.end):
        yield "", string.start(), string.start() + 1
        for run in _IN_STRING.finditer(file, string.start() + 1, string.end() - 1):
            text = json.loads(f'"{run[0]}"') if run[0][0] == "\\" else run[0]
            yield "\n" if text in ("\r", "\r\n") else text, run.start(), run.end()


def members_at(source: str, start: int) -> dict[str, JsonMember]:
    """Those of the object at `start`, with their places."""
    if source[start] != "{":
        raise ValueError
    found, position = {}, start + 1
    while source[key_start := skip_gap(source, position)] != "}":
        key, position = _DECODER.raw_decode(source, key_start)
        value, position = _DECODER.raw_decode(source, value_start := skip_gap(source, position))
        found[key] = JsonMember(value, value_start, position, key_start)
    return found


def skip_gap(source: str, position: int) -> int:
    gap = _GAP.match(source, position)
    return gap.end() if gap else position
