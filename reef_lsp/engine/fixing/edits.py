"""Edits to a text. Whatever they say, its BOM, encoding and line ends stay."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from reef_lsp.files.line_map import LineMap
from reef_lsp.files.text import Text
from reef_lsp.model.decoding import encoding_of
from reef_lsp.model.report import Edit, Span

_LINE_END = re.compile(r"\r\n|\r|\n")


def edited(text: Text, edits: Iterable[Edit]) -> Text:
    """The edits must not overlap. One that is given twice is made once."""
    old = text.original
    ends = _LINE_END.findall(old) or ["\n"]
    starts = [0, *accumulate(len(a) + len(b) for a, b in zip(text.lines, ends, strict=False))]

    def offset(line: int, column: int) -> int:
        if line > len(text.lines):
            return len(old)
        is_past_end = column > len(text.line(line)) + 1 and line < len(text.lines)
        return starts[line] if is_past_end else min(starts[line - 1] + column - 1, len(old))

    pieces, done = ["\ufeff" * text.has_bom], 0
    for edit in sorted(dict.fromkeys(edits), key=lambda edit: edit.span):
        span = edit.span
        line_end = ends[min(span.line, len(ends)) - 1]
        pieces += old[done : offset(span.line, span.column)], _LINE_END.sub(line_end, edit.text)
        done = offset(span.end_line, span.end_column)
    return Text("".join([*pieces, old[done:]]))


def encoded_like(data: bytes, text: Text) -> bytes | None:
    """`text` in the encoding of `data`. None if that would not be read back as the same text."""
    encoding = encoding_of(data)
    try:
        before, after = (
            ("\ufeff" * each.has_bom + each.original).encode(encoding)
            for each in (Text.decode(data), text)
        )
    except UnicodeError:
        return None
    return after if before == data and Text.decode(after).original == text.original else None


def edits_between(old: Text, new: Text) -> Iterator[Edit]:
    """Of whole lines: one for each line that is replaced by one, else one for each run of them."""
    before, after = whole_lines(old), whole_lines(new)
    end = len(old.lines), len(old.lines[-1]) + 1
    for gone, come in changed_runs(before, after):
        pairs = [(gone, come)]
        if len(gone) == len(come):
            pairs = [(gone[n : n + 1], come[n : n + 1]) for n in range(len(gone))]
        for a, b in pairs:
            span = Span(*min((a.start + 1, 1), end), *min((a.stop + 1, 1), end))
            yield Edit(span, "".join(after[b.start : b.stop]))


def changed_runs(before: Sequence[str], after: Sequence[str]) -> Iterator[tuple[range, range]]:
    """The indexes of lines that went, each time with those of the lines that came instead."""
    lines = LineMap(before, after)
    moved = ((n, lines.span(Span(n + 1, 1, n + 1, 1))) for n in range(len(before)))
    kept = [(n, span.line - 1) for n, span in moved if span]
    a = b = 0
    for next_a, next_b in (*kept, (len(before), len(after))):
        if (a, b) != (next_a, next_b):
            yield range(a, next_a), range(b, next_b)
        a, b = next_a + 1, next_b + 1


def whole_lines(text: Text) -> list[str]:
    """With their ends."""
    *lines, last = text.lines
    return [f"{line}\n" for line in lines] + [last] * bool(last)


class TakenSpans:
    """By line, since a file can have thousands of fixes."""

    def __init__(self) -> None:
        self._edits: set[Edit] = set()
        self._by_line: dict[int, list[Span]] = defaultdict(list)

    def take(self, edits: Iterable[Edit]) -> bool:
        """All of them, or none if one touches an earlier edit."""
        own = set(edits) - self._edits  # several fixes add the same import
        if any(_touch(e.span, o) for e in own for n in _lines(e.span) for o in self._by_line[n]):
            return False
        self._edits |= own
        for edit in own:
            for line in _lines(edit.span):
                self._by_line[line].append(edit.span)
        return True


def _lines(span: Span) -> range:
    return range(span.line, span.end_line + 1)


def _touch(one: Span, other: Span) -> bool:
    """Also where they only meet: removing both statements of a block would leave it empty."""
    starts = (one.line, one.column), (other.line, other.column)
    return max(starts) <= min((one.end_line, one.end_column), (other.end_line, other.end_column))
