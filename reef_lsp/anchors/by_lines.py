"""Anchors by normalised lines, for text that has no syntax tree."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Reviewed, Site
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import NO_BLOCK, WHOLE_FILE, clue, digest, is_whole_file, sketch

if TYPE_CHECKING:
    from reef_lsp.anchors.document import Document

# A backslash at the end continues a line, so a Dockerfile's RUN is reviewed as a whole.
# There it also reaches over comments and empty lines.
_LINE = re.compile(
    rb"^([ \t]*+)((?=\S)(?:[^\n]*\\[ \t]*\n(?:[ \t]*(?:#[^\n]*)?\n)*+)*+[^\n]*)", re.MULTILINE
)
_HEREDOC = re.compile(rb"""<<[-~]?["']?([A-Za-z_]\w*)""")
_SPACE = re.compile(rb"(?:\s|\\\n)+")
_QUOTE = re.compile(rb"[\"'`]")
_TOKEN = re.compile(rb"[\w\x80-\xff]+|\\(?!\n)|[^\s\\]")
_QUOTED = re.compile(rb"""("(?:[^"\\]|\\.)*+"|'[^'\\]*+'|`[^`\\]*+`)""", re.DOTALL)


def normalise(line: bytes) -> bytes:
    """Runs of white space become one space, unless they may be quoted."""
    line, pieces, position = line.strip(), [], 0
    while quote := _QUOTE.search(line, position):
        # Dialects differ on escapes, so in doubt the rest of the line is kept as it is.
        quoted = _QUOTED.match(line, quote.start())
        end = quoted.end() if quoted else len(line)
        pieces += [_SPACE.sub(b" ", line[position : quote.start()]), line[quote.start() : end]]
        position = end
    return b"".join([*pieces, _SPACE.sub(b" ", line[position:])])


@dataclass(slots=True)
class _Line:
    start: int
    end: int
    digest: bytes
    depth: int  # how many less indented lines enclose it
    outer: bytes  # their digest
    before: bytes  # the nearest earlier line that differs


class _Tokens(NamedTuple):
    starts: Sequence[int]
    ends: Sequence[int]


class LineDocument:
    def __init__(self, text: Text, *, unparsed: bool = False) -> None:
        self.text = text
        self.has_errors = False
        self._unparsed = unparsed
        # A minified line has thousands of findings, and is read only once for all of them.
        self._token_cache: dict[int, _Tokens] = {}
        self._code_cache: dict[tuple[int, int], tuple[bytes, _Line]] = {}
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
        first = covered[0]
        code, last = self._code_of(covered)
        token = bisect_right(self._tokens(first).ends, start)
        anchor = self._anchor(Reviewed.LINES, code.decode(), token, first.digest.decode(), first)
        lines = self.text.position_at(first.start)[0], self.text.position_at(last.end)[0]
        return Site(anchor, lines, lines)

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        # A file that is too large or too deep to parse may hold any definition.
        return not symbol or self._unparsed

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        found = [self.site(None).anchor] if WHOLE_FILE in statements else []
        for statement, twins in self._by_digest.items():
            if statement in statements:
                found += [
                    self._anchor(Reviewed.LINES, statement, 0, statement, line, (rank, len(twins)))
                    for rank, line in enumerate(twins)
                ]
        return found

    def relocate(self, earlier: "Document", span: Span) -> list[Span]:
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
        for line in self._by_digest.get(covered[0].digest.decode(), ()):
            index = bisect_left(self._lines, line.start, key=lambda other: other.start)
            last = self._lines[min(index + len(covered), len(self._lines)) - 1]
            new_start = self._carry(old, covered[0], line, start, is_end=False)
            new_end = self._carry(old, covered[-1], last, end, is_end=True)
            new_end = max(new_start, new_end) if end > start else new_start
            found.append(Span(*self.text.position_at(new_start), *self.text.position_at(new_end)))
        return found

    def comments(self) -> list[Span]:
        return []

    def _carry(
        self, old: "LineDocument", was: _Line, now: _Line, byte: int, *, is_end: bool
    ) -> int:
        """The place in the line `now` that matches `byte` in the line `was`."""
        before, after = old._tokens(was), self._tokens(now)
        count = len(before.starts)
        if was.digest != now.digest or count != len(after.starts) or not count:
            return now.end if is_end else now.start
        if is_end:
            index = max(bisect_left(before.starts, byte) - 1, 0)
        else:
            index = min(bisect_right(before.ends, byte), count - 1)
        return min(after.starts[index] + max(byte - before.starts[index], 0), after.ends[index])

    def _bytes(self, span: Span) -> tuple[int, int]:
        start = self.text.byte_at(span.line, span.column)
        return start, max(start, self.text.byte_at(span.end_line, span.end_column))

    def _covered(self, start: int, end: int) -> list[_Line]:
        """The lines in a range. A blank line counts as the next one, or at the end the last."""
        lines = self._lines
        first = min(bisect_left(lines, start, key=lambda line: line.end), len(lines) - 1)
        return lines[first : max(first + 1, bisect_left(lines, end, key=lambda line: line.start))]

    def _code_of(self, covered: list[_Line]) -> tuple[bytes, _Line]:
        """The digest of these lines and of those that they open, and the last of them."""
        first, key = covered[0], (covered[0].start, covered[-1].start)
        if key not in self._code_cache:
            lines = covered + self._value_of(covered)
            nested = (b"%d %s" % (line.depth - first.depth, line.digest) for line in lines)
            code = digest(b"lines", nested) if len(lines) > 1 else first.digest
            self._code_cache[key] = code, lines[-1]
        return self._code_cache[key]

    def _value_of(self, covered: list[_Line]) -> list[_Line]:
        """The lines after these that they open: an indented block, a YAML list or a heredoc."""
        source, lines = self.text.utf8, self._lines
        text, depth = source[covered[0].start : covered[0].end], covered[0].depth
        start = stop = bisect_left(lines, covered[-1].end, key=lambda line: line.start)
        for word in _HEREDOC.findall(text):
            endings = self._by_digest.get(digest(b"line", (word,)).decode(), [])
            index = bisect_left(endings, lines[stop - 1].end, key=lambda line: line.start)
            if index < len(endings):
                stop = bisect_left(lines, endings[index].end, key=lambda line: line.start)
        is_key = text.partition(b" #")[0].rstrip().endswith(b":") and not text.startswith(b"-")
        level = (b"- ", b"-\n") if is_key else ()  # a list need not be indented under its key
        while stop < len(lines) and (
            lines[stop].depth > depth
            or (lines[stop].depth == depth and source.startswith(level, lines[stop].start))
        ):
            stop += 1
        return lines[start:stop]

    def _tokens(self, line: _Line) -> _Tokens:
        if line.start not in self._token_cache:
            matches = _TOKEN.finditer(self.text.utf8, line.start, line.end)
            bounds = array("L", chain.from_iterable(map(re.Match.span, matches)))
            self._token_cache[line.start] = _Tokens(bounds[::2], bounds[1::2])
        return self._token_cache[line.start]

    def _anchor(
        self,
        reviewed: Reviewed,
        code: str,
        token: int,
        statement: str,
        line: _Line | None = None,
        rank: tuple[int, int] = (0, 1),
    ) -> Anchor:
        whole, siblings = self._clues
        block = clue(digest(b"block", (line.outer, line.before))) if line else NO_BLOCK
        context = whole.decode()
        return Anchor(
            reviewed,
            code,
            token,
            statement,
            context,
            "",
            "",
            clue(whole),
            siblings,
            block,
            rank=rank,
        )

    @cached_property
    def _clues(self) -> tuple[bytes, str]:
        whole = digest(b"lines", (b"%d %s" % (line.depth, line.digest) for line in self._lines))
        return whole, sketch(line.digest for line in self._lines)

    @cached_property
    def _by_digest(self) -> dict[str, list[_Line]]:
        groups = defaultdict(list)
        for line in self._lines:
            groups[line.digest.decode()].append(line)
        return groups

    @cached_property
    def _lines(self) -> list[_Line]:
        return list(_read(self.text.utf8))


def _read(source: bytes) -> Iterator[_Line]:
    enclosing: list[tuple[int, bytes, bytes]] = []  # indentation, line, the lines around it
    previous = before = b""
    for match in _LINE.finditer(source.replace(b"\f", b" ").replace(b"\v", b" ")):
        indent = len(match[1].expandtabs())
        while enclosing and enclosing[-1][0] >= indent:
            enclosing.pop()
        outer = digest(b"outer", enclosing[-1][1:]) if enclosing else b""
        own = digest(b"line", (normalise(source[match.start(2) : match.end()]),))
        if own != previous:
            previous, before = own, previous
        yield _Line(match.start(2), match.end(), own, len(enclosing), outer, before)
        enclosing.append((indent, own, outer))
