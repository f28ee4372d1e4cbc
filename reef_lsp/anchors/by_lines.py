"""Anchors by normalised lines, for text that has no syntax tree."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from reef_lsp.anchors.line_table import LineTable
from reef_lsp.anchors.protocol import Document
from reef_lsp.anchors.structured.positions import Positions
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Reviewed, Site
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import NO_BLOCK, WHOLE_FILE, clue, digest, is_whole_file, sketch

_HEREDOC = re.compile(rb"""<<[-~]?["']?([A-Za-z_]\w*)""")
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\\(?!\n)|[^\s\\]")


class _Tokens(NamedTuple):
    starts: Sequence[int]
    ends: Sequence[int]


class LineDocument:
    def __init__(self, text: Text, *, unparsed: bool = False, lexer: str = "") -> None:
        """`lexer` is a regular expression for comments, in its group `comment`, and for strings."""
        self.text = text
        self.has_errors = False
        self._unparsed = unparsed
        self._lexer = lexer
        # A minified line has thousands of findings, and is read only once for all of them.
        self._token_cache: dict[int, _Tokens] = {}
        self._code_cache: dict[range, tuple[bytes, int]] = {}
        self._earlier: LineDocument | None = None

    def site(self, span: Span | None) -> Site:
        if span is None or is_whole_file(span):
            whole = 1, len(self.text.lines)
            return Site(self._anchor(Reviewed.FILE, WHOLE_FILE, 0, WHOLE_FILE), whole, whole)
        start, end = self._bytes(span)
        covered = self._covered(start, end)
        if not covered:
            blank = digest(b"line", ()).decode()
            return Site(self._anchor(Reviewed.LINES, blank, 0, blank), (1, 1), (1, 1))
        table, first = self._lines, covered[0]
        code, last = self._code_of(covered)
        token = bisect_right(self._tokens(first).ends, start)
        statement = table.digest(first).decode()
        anchor = self._anchor(Reviewed.LINES, code.decode(), token, statement, first)
        position_at = self.text.position_at
        lines = position_at(table.starts[first])[0], position_at(table.ends[last])[0]
        return Site(anchor, lines, lines)

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        # A file that is too large or too deep to parse may hold any definition.
        return not symbol or self._unparsed

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        found = [self.site(None).anchor] if WHOLE_FILE in statements else []
        groups = [(self._lines.having(each.encode()), each) for each in set(statements)]
        for twins, statement in sorted(filter(itemgetter(0), groups), key=lambda pair: pair[0][0]):
            found += [
                self._anchor(Reviewed.LINES, statement, 0, statement, line, (rank, len(twins)))
                for rank, line in enumerate(twins)
            ]
        return found

    def relocate(self, earlier: Document, span: Span) -> list[Span]:
        if is_whole_file(span):
            return [span]
        old = earlier if isinstance(earlier, LineDocument) else self._earlier
        if old is None or old.text is not earlier.text:
            old = self._earlier = LineDocument(earlier.text)
        start, end = old._bytes(span)
        covered = old._covered(start, end)
        if not covered:
            return []
        found = []
        for line in self._lines.having(old._lines.digest(covered[0])):
            last = min(line + len(covered), len(self._lines)) - 1
            new_start = self._carry(old, covered[0], line, start, is_end=False)
            new_end = self._carry(old, covered[-1], last, end, is_end=True)
            new_end = max(new_start, new_end) if end > start else new_start
            found.append(Span(*self.text.position_at(new_start), *self.text.position_at(new_end)))
        return found

    def comments(self) -> list[Span]:
        if not self._lexer:
            return []
        pieces, positions = re.finditer(self._lexer, self.text.content), Positions(self.text)
        return [positions.span(*piece.span()) for piece in pieces if piece["comment"]]

    def _carry(self, old: "LineDocument", was: int, now: int, byte: int, *, is_end: bool) -> int:
        """The place in the line `now` that matches `byte` in the line `was`."""
        before, after = old._tokens(was), self._tokens(now)
        count = len(before.starts)
        is_same = old._lines.digest(was) == self._lines.digest(now)
        if not is_same or count != len(after.starts) or not count:
            return (self._lines.ends if is_end else self._lines.starts)[now]
        if is_end:
            index = max(bisect_left(before.starts, byte) - 1, 0)
        else:
            index = min(bisect_right(before.ends, byte), count - 1)
        return min(after.starts[index] + max(byte - before.starts[index], 0), after.ends[index])

    def _bytes(self, span: Span) -> tuple[int, int]:
        start = self.text.byte_at(span.line, span.column)
        return start, max(start, self.text.byte_at(span.end_line, span.end_column))

    def _covered(self, start: int, end: int) -> range:
        """The lines in a range. A blank line counts as the next one, or at the end the last."""
        lines = self._lines
        first = min(bisect_left(lines.ends, start), len(lines) - 1)
        return range(first, max(first + 1, bisect_left(lines.starts, end))) if lines else range(0)

    def _code_of(self, covered: range) -> tuple[bytes, int]:
        """The digest of these lines and of those that they open, and the last of them."""
        if covered not in self._code_cache:
            table, first = self._lines, covered[0]
            lines = range(first, self._end_of_value(covered))
            code = table.digest(first)
            if len(lines) > 1:
                code = table.nested_digest(lines, table.depths[first])
            self._code_cache[covered] = code, lines[-1]
        return self._code_cache[covered]

    def _end_of_value(self, covered: range) -> int:
        """Past the lines that these open: an indented block, a YAML list or a heredoc."""
        source, lines = self.text.utf8, self._lines
        first, stop = covered.start, covered.stop
        text, depth = source[lines.starts[first] : lines.ends[first]], lines.depths[first]
        for heredoc in _HEREDOC.finditer(text):
            endings = lines.having(digest(b"line", (heredoc[1],)))
            if (index := bisect_left(endings, stop)) < len(endings):
                stop = endings[index] + 1
        is_key = text.partition(b" #")[0].rstrip().endswith(b":") and not text.startswith(b"-")
        level = (b"- ", b"-\n") if is_key else ()  # a list need not be indented under its key
        while stop < len(lines) and (
            lines.depths[stop] > depth
            or (lines.depths[stop] == depth and source.startswith(level, lines.starts[stop]))
        ):
            stop += 1
        return stop

    def _tokens(self, line: int) -> _Tokens:
        if line not in self._token_cache:
            lines = self._lines
            matches = _TOKEN.finditer(self.text.utf8, lines.starts[line], lines.ends[line])
            bounds = memoryview(array("I", chain.from_iterable(map(re.Match.span, matches))))
            self._token_cache[line] = _Tokens(bounds[::2], bounds[1::2])
        return self._token_cache[line]

    def _anchor(
        self,
        reviewed: Reviewed,
        code: str,
        token: int,
        statement: str,
        line: int | None = None,
        rank: tuple[int, int] = (0, 1),
    ) -> Anchor:
        whole, siblings = self._clues
        block = NO_BLOCK if line is None else clue(self._lines.block(line))
        content = reviewed, code, token, statement, whole.decode()
        return Anchor(*content, "", "", clue(whole), siblings, block, rank=rank)

    @cached_property
    def _clues(self) -> tuple[bytes, str]:
        table, every = self._lines, range(len(self._lines))
        return table.nested_digest(every, 0), sketch(table.smallest_digests())

    @cached_property
    def _lines(self) -> LineTable:
        return LineTable(self.text.utf8)
