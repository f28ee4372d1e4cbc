"""The places in one file where a name stands. Only the names that are asked for are looked at."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from reef_lsp.index.extract.source import Source
from reef_lsp.index.mentions import Binding, Mention, Term

_WORD_BYTES = frozenset(b"_$0123456789" + bytes(range(65, 91)) + bytes(range(97, 123)))
_WORD = re.compile(rb"#?[\w$\x80-\xff]+")


def extent(node: Node) -> range:
    return range(node.start_byte, node.end_byte)


def is_field(node: Node, parent: Node, *fields: str) -> bool:
    return any(parent.child_by_field_name(field) == node for field in fields)


def outwards(node: Node) -> Iterator[tuple[Node, Node]]:
    """Each node around it, with the child through which it was reached."""
    while (parent := node.parent) is not None:
        yield parent, node
        node = parent


class Names:
    functions: ClassVar[frozenset[str]]

    def __init__(self, source: Source) -> None:
        self.source = source
        self.everywhere = range(-1, len(source.data) + 1)
        self._mentions: dict[str, list[Mention]] = {}
        self._bindings: dict[str, list[Binding]] = {}

    def mentions(self, name: str) -> list[Mention]:
        if name not in self._mentions:
            self._mentions[name] = list(self._find(name))
        return self._mentions[name]

    def bindings(self, name: str) -> list[Binding]:
        if name not in self._bindings:
            self._bindings[name] = [one.binding for one in self.mentions(name) if one.binding]
        return self._bindings[name]

    def within(self, part: range) -> Iterator[Mention]:
        for match in _WORD.finditer(self.source.data, part.start, part.stop):
            yield from self._at(match[0].decode(errors="replace"), *match.span())

    def function_around(self, byte: int) -> range | None:
        """The body of the innermost one."""
        node = self.source.root.descendant_for_byte_range(byte, byte + 1)
        for outer, inner in outwards(node) if node else ():
            if outer.type in self.functions and is_field(inner, outer, "body"):
                return extent(inner)
        return None

    def star_imports(self) -> list[Term]:
        """The modules whose names this one offers as its own."""
        raise NotImplementedError

    def _read(self, name: str, at: int, node: Node, parent: Node) -> Mention | None:
        raise NotImplementedError

    def _find(self, name: str) -> Iterator[Mention]:
        data, word = self.source.data, name.encode()
        for match in re.finditer(re.escape(word) + rb"(?![\w$])", data):
            if not match.start() or data[match.start() - 1] not in _WORD_BYTES:
                yield from self._at(name, *match.span())

    def _at(self, name: str, start: int, end: int) -> Iterator[Mention]:
        node = self.source.root.descendant_for_byte_range(start, end)
        if node is None or not (node.byte_range == (start, end) or "string" in node.type):
            return
        if (parent := node.parent) and (mention := self._read(name, start, node, parent)):
            yield mention
