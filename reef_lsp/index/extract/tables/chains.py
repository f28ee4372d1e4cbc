"""A query builder's chain of calls, in JavaScript or Python, and the columns that it names."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import FUNCTIONS, TRANSPARENT, bare
from reef_lsp.index.extract.source import MAX_DEPTH, Source, ancestors, parts
from reef_lsp.syntax.language import kinds

_CALLS = ("call_expression", "call")
_MEMBERS = ("member_expression", "attribute")
_STRINGS = ("string", "template_string")
_COLLECTIONS = ("array", "list")
_OBJECTS = ("object", "dictionary")
_ENDS = kinds(
    """execute executeTakeFirst executeTakeFirstOrThrow then single maybeSingle maybe_single all
    get run stream data"""
)


class ChainCall(NamedTuple):
    name: str
    arguments: list[Node]


class Chain(NamedTuple):
    receiver: str  # what the first link is called on
    links: list[ChainCall]
    node: Node

    def has(self, *names: str) -> bool:
        return any(link.name in names for link in self.links)

    @property
    def is_open(self) -> bool:
        """A builder that is stored or returned before it is run may be given more filters."""
        if self.has(*_ENDS):
            return False
        for outer in ancestors(self.node):
            if outer.type in ("await_expression", "await", "expression_statement", "array"):
                return False
            if outer.type in ("return_statement", "arrow_function"):
                return not self._is_in_async_function()  # which awaits what it returns
            if outer.type not in TRANSPARENT:
                break
        return True

    def _is_in_async_function(self) -> bool:
        function = next((outer for outer in ancestors(self.node) if outer.type in FUNCTIONS), None)
        return function is not None and any(part.type == "async" for part in function.children)


def chain_around(source: Source, call: Node) -> Chain:
    top = call
    for _ in range(MAX_DEPTH):
        member = top.parent
        outer = member.parent if member and member.type in _MEMBERS else None
        if outer is None or outer.type not in _CALLS:
            break
        top = outer
    links, node = list[ChainCall](), bare(top)
    while node and node.type in _CALLS and (function := bare(node.child_by_field_name("function"))):
        is_member = function.type in _MEMBERS
        name = source.text(function.children[-1]) if is_member else source.text(function)[:80]
        given = [bare(one) or one for one in parts(node.child_by_field_name("arguments"))]
        links.append(ChainCall(name, given))
        node = bare(function.child_by_field_name("object")) if is_member else None
    return Chain(source.text(node)[-200:], links[::-1], top)


def literal(source: Source, node: Node | None) -> str | None:
    """The text of a string that has nothing put into it."""
    if node is None or node.type not in _STRINGS:
        return None
    children = node.children
    if any(child.type in ("template_substitution", "interpolation") for child in children):
        return None
    return source.between(children[0].end_byte, children[-1].start_byte)


class Columns:
    """Gathers names, and remembers if there was a place where it could not tell them."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.names: list[str] = []
        self.values: list[tuple[str, Node | None]] = []  # of those that are an object's keys
        self.is_partial = False

    def named(self, node: Node | None) -> None:
        """`"id"`, `{id: 1}`, or a callback that names columns in calls of its own."""
        if (name := literal(self._source, node)) is not None:
            self.names.append(name)
        elif node and node.type in FUNCTIONS:
            self.names += re.findall(r"""\(\s*["']([\w.]+)["']""", self._source.text(node))
            self.is_partial = True
        else:
            self.keys(node)

    def keys(self, node: Node | None, groups: Iterable[str] = ()) -> None:
        """Of an object, or of a list of them. The value of a key in `groups` holds more."""
        pending = [node]
        while pending:
            one = bare(pending.pop())
            if one and one.type in _COLLECTIONS:
                pending += reversed(parts(one))
            elif one and one.type in _OBJECTS:
                for entry in parts(one):
                    name = self._key(entry)
                    if name in groups:
                        pending.append(entry.child_by_field_name("value"))
                    elif name:
                        self.names.append(name)
                        self.values.append((name, entry.child_by_field_name("value")))
            else:
                self.is_partial = True

    def _key(self, entry: Node) -> str:
        key = entry.child_by_field_name("key") or entry
        name = literal(self._source, key)
        if name is None and "property_identifier" in key.type:
            name = self._source.text(key)
        self.is_partial |= name is None
        return name or ""

    def of(self, table: str, alias: str = "") -> tuple[str, ...]:
        """Those that are qualified by this table, or by none."""
        split = (name.rpartition(".") for name in self.names)
        return tuple(dict.fromkeys(name for owner, _, name in split if owner in ("", table, alias)))
