"""A parsed file, and quick ways to find things in it.

Walking a whole tree from Python costs more than parsing it. So readers search the bytes for a
keyword, and ask the tree only what stands there.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate

from tree_sitter import Node

from reef_lsp.model.report import Span

MAX_MATCHES = 10_000  # of one keyword in one file
MAX_DEPTH = 40  # how far a reader follows wrappers, chains and enclosing nodes
_CONTINUATION = re.compile(rb"[\x80-\xbf]")


class Source:
    def __init__(self, path: str, original: bytes, data: bytes, root: Node) -> None:
        """`data` is what was parsed: `original`, with any lines that broke the parse blanked."""
        self.path = path
        self.data = data
        self.root = root
        self.is_cut_short = False
        self.computed_tables: set[int] = set()  # the lines of table names that were not read
        self._line_starts = [0, *accumulate(map(len, (original + b" ").splitlines(keepends=True)))]
        wide = () if original.isascii() else _CONTINUATION.finditer(original)
        self._continuations = [match.start() for match in wide]

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def between(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def span(self, node: Node, last: Node | None = None) -> Span:
        return Span(*self.position(node.start_byte), *self.position((last or node).end_byte))

    def line_at(self, byte: int) -> int:
        return bisect_right(self._line_starts, byte)

    def find(self, pattern: re.Pattern[bytes], within: Node | None = None) -> Iterator[Node]:
        """The smallest named node around each match: for a keyword, the node that it opens."""
        top = within or self.root
        matches = pattern.finditer(self.data, top.start_byte, top.end_byte)
        for count, match in enumerate(matches):
            if count == MAX_MATCHES:
                self.is_cut_short = True
                return
            if node := top.named_descendant_for_byte_range(*match.span()):
                yield node

    def position(self, byte: int) -> tuple[int, int]:
        """Counted by search, since a bundle has all its definitions on one long line."""
        line = bisect_right(self._line_starts, byte)
        start = self._line_starts[line - 1]
        if extra := self._continuations:
            start += bisect_left(extra, byte) - bisect_left(extra, start)
        return line, byte - start + 1


def parts(node: Node | None) -> list[Node]:
    """The named children, less comments."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def first_part(node: Node | None) -> Node | None:
    return next(iter(parts(node)), None)


def ancestors(node: Node) -> Iterator[Node]:
    for _ in range(MAX_DEPTH):
        parent = node.parent
        if parent is None:
            return
        yield (node := parent)


def holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte
