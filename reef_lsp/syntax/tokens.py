"""The normal form of a piece of syntax tree.

It is the tree in postfix order: the tokens, and after each node of several items a mark that says
how many. So the shape counts, while the grammar's names for its nodes do not.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node, TreeCursor

from reef_lsp.syntax.digests import MARK

MAX_DEPTH = 160  # deeper syntax is digested as raw text; this bounds every recursion over a tree
LONG_LITERAL = 8

# Tokens that stand for what is left out. Like marks they cannot occur in source text.
ELIDED = b"\xfdbody"
NAME = b"\xfdname"

_ARITY = [MARK + b"%d" % count for count in range(32)]
_NOTHING: frozenset[int] = frozenset()


# Writes a node in its normal form, and returns how many items that made: as a rule, one.
Rewrite = Callable[["Writer", Node], int]


class TokenRules(NamedTuple):
    comments: frozenset[str]
    rewrites: Mapping[int, Rewrite]
    optional: Mapping[int, frozenset[int]]
    block_of: Callable[[Node], Node | None]  # a function's body, unless that is an expression


@dataclass(slots=True)
class Element:
    """An element: where it lies among the tokens and among the parts."""

    first: int
    stop: int
    parts: slice
    listings: list["ElementList"]


@dataclass(slots=True)
class ElementList:
    """The entries of one literal, import or parameter list."""

    entries: list[Element] = field(default_factory=list)
    start: int = 0  # among the parts
    stop: int = 0
    introduction: bytes = b""  # its digest, once known


class Writer:
    """Collects the normal form of one statement or header."""

    def __init__(self, source: bytes, rules: TokenRules, depth: int) -> None:
        self.source = source
        self.rules = rules
        self.depth = depth  # of the statement in its file
        self.path: list[Node] = []  # the nodes being written, outermost first
        self.parts: list[bytes] = []  # tokens and marks
        self.spans: list[tuple[int, int]] = []  # in bytes, one for each token
        self.listings: list[ElementList] = []
        self.functions: list[tuple[Node, Node, int]] = []  # each elided one, its body, its depth
        self.has_error = False

    def text(self, node: Node) -> bytes:
        return self.source[node.start_byte : node.end_byte]

    def token(self, text: bytes, span: tuple[int, int]) -> int:
        self.parts.append(text)
        self.spans.append(span)
        return 1

    def mark(self, name: bytes) -> int:
        """Something that counts but has no place, since the source may or may not spell it."""
        self.parts.append(MARK + name)
        return 1

    def close(self, count: int) -> int:
        """Makes one item of the last `count`."""
        if count > 1:
            self.parts.append(_ARITY[count] if count < len(_ARITY) else MARK + b"%d" % count)
        return 1 if count else 0

    def write(self, node: Node) -> int:
        rewrite = self.rules.rewrites.get(node.kind_id)
        if rewrite and len(self.path) + self.depth <= MAX_DEPTH:
            return rewrite(self, node)
        if node.child_count:
            return self._descend(node, node.walk())
        start, end = span = node.byte_range
        if start == end:
            return 0
        self.parts.append(self.source[start:end])
        self.spans.append(span)
        return 1

    def write_all(self, parent: Node, children: Iterable[Node]) -> int:
        self.path.append(parent)
        count = 0
        for child in children:
            count += self.write(child)
        self.path.pop()
        return count

    def plain(self, node: Node) -> int:
        """A node as the grammar gives it."""
        return self._descend(node, node.walk()) if node.child_count else self.raw(node)

    def _descend(self, node: Node, cursor: TreeCursor) -> int:
        # Most of a run's time goes here. A cursor, because a node keeps its `children` alive.
        path, source = self.path, self.source
        if len(path) + self.depth > MAX_DEPTH:
            return self.raw(node)
        _, rewrites, optional, _ = self.rules
        position, stop = node.byte_range
        count = 0
        path.append(node)
        more = cursor.goto_first_child()
        while more:
            child: Node = cursor.node  # type: ignore[assignment]
            start, end = span = child.byte_range
            if start > position and not source[position:start].isspace():
                count += self._gap(position, start)
            position = end
            kind = child.kind_id
            if kind in rewrites:
                count += rewrites[kind](self, child)
            elif child.child_count:
                count += self._descend(child, cursor)
            elif start < end and (child.is_named or kind not in optional.get(node.kind_id, ())):
                self.parts.append(source[start:end])
                self.spans.append(span)
                count += 1
            more = cursor.goto_next_sibling()
        cursor.goto_parent()
        path.pop()
        if stop > position:
            count += self._gap(position, stop)
        if count > 1:
            self.parts.append(_ARITY[count] if count < 32 else MARK + b"%d" % count)
        return 1 if count else 0

    def children(self, node: Node) -> Iterator[Node]:
        """The children that count. Text that lies between them is written on the way."""
        comments, _, optional, _ = self.rules
        dropped = optional.get(node.kind_id, _NOTHING)
        position, stop = node.byte_range
        for child in node.children:
            start, end = child.byte_range
            if start > position and not self.source[position:start].isspace():
                self._gap(position, start)
            position = end
            if child.kind_id not in dropped and child.type not in comments:
                yield child
        if stop > position:
            self._gap(position, stop)

    def named(self, node: Node) -> list[Node]:
        comments = self.rules.comments
        return [child for child in node.named_children if child.type not in comments]

    def skip(self, _node: Node) -> int:
        return 0

    def raw(self, node: Node) -> int:
        start, end = span = node.byte_range
        return self.token(self.source[start:end], span) if start < end else 0

    def error(self, node: Node) -> int:
        self.has_error = True
        return self.raw(node)

    def verbatim(self, node: Node) -> int:
        """A string that may have code in it: all between its children counts."""
        position, stop = node.byte_range
        count = 0
        for child in node.children:
            start, end = child.byte_range
            if start > position:
                count += self.token(self.source[position:start], (position, start))
            position = end
            is_text = not child.child_count
            count += self.raw(child) if is_text else self.write_all(node, (child,))
        if stop > position:
            count += self.token(self.source[position:stop], (position, stop))
        return self.close(count)

    def function(self, node: Node) -> int:
        """A function within a statement. A body that is one expression stays in it."""
        body = self.rules.block_of(node)
        if body is None:
            return self.plain(node)
        count = 0
        for child in self.children(node):
            if child == body:
                self.functions.append((node, body, self.depth + len(self.path) + 2))
                count += self.token(ELIDED, body.byte_range)
            else:
                count += self.write_all(node, (child,))
        return self.close(count)

    def literal(self, node: Node) -> int:
        if node.named_child_count > LONG_LITERAL and len(self.named(node)) > LONG_LITERAL:
            return self.listing(node)
        return self.plain(node)

    def listing(self, node: Node, introduction: bytes = b"") -> int:
        """A node whose named children are elements."""
        named = self.named(node)
        if not named:
            return self.plain(node)
        children = list(self.children(node))
        first, stop = children.index(named[0]), children.index(named[-1]) + 1
        count = self.write_all(node, children[:first])
        count += self.entries(node, children[first:stop], introduction)
        return self.close(count + self.write_all(node, children[stop:]))

    def entries(self, parent: Node, nodes: Iterable[Node], introduction: bytes = b"") -> int:
        """Elements, as one item, so that what surrounds them does not show their number."""
        listing, outer = (
            ElementList(start=len(self.parts), introduction=introduction),
            self.listings,
        )
        count = 0
        self.path.append(parent)
        for node in nodes:
            first, start, self.listings = len(self.spans), len(self.parts), []
            count += self.write(node)
            if node.is_named and len(self.spans) > first:
                parts = slice(start, len(self.parts))
                listing.entries.append(Element(first, len(self.spans), parts, self.listings))
        self.path.pop()
        self.mark(b"entries %d" % count)
        listing.stop, self.listings = len(self.parts), outer
        if listing.entries:
            outer.append(listing)
        return 1

    def _gap(self, start: int, end: int) -> int:
        """Grammars hide some tokens, which then show only as text between nodes."""
        text = self.source[start:end].replace(b"\\\n", b"").strip()
        return self.token(text, (start, end)) if text else 0
