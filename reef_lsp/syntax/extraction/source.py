"""A parsed file, and quick ways to find things in it.

Walking a whole tree from Python costs more than parsing it. So readers search the bytes for a
keyword, and ask the tree only what stands there.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.model.report import Span

MAX_MATCHES = 10_000  # of one keyword in one file
MAX_DEPTH = 40  # how far a reader follows wrappers, chains and enclosing nodes
_CONTINUATION = re.compile(rb"[\x80-\xbf]")


class Source:
    def __init__(self, path: str, data: bytes, root: Node) -> None:
        self.path = path
        self.data = data
        self.root = root
        self.is_cut_short = False
        self._is_ascii = data.isascii()
        self._continuations: list[int] | None = None

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def between(self, start: int, end: int) -> str:
        return self.data[start:end].decode("utf-8", "replace")

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def span(self, node: Node, last: Node | None = None) -> Span:
        last = last or node
        (row, column), (end_row, end_column) = node.start_point, last.end_point
        if not self._is_ascii:
            column = self._code_points(node.start_byte, column)
            end_column = self._code_points(last.end_byte, end_column)
        return Span(row + 1, column + 1, end_row + 1, end_column + 1)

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

    def _code_points(self, end: int, size: int) -> int:
        """Counted by search, since a bundle has all its definitions on one long line."""
        if self._continuations is None:
            self._continuations = [match.start() for match in _CONTINUATION.finditer(self.data)]
        extra = self._continuations
        return size - (bisect_left(extra, end) - bisect_left(extra, end - size))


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
