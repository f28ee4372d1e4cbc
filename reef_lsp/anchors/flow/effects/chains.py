"""Reads a chain such as `a.b(x)[i].c` as one access, in any of the grammars."""

import re
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.dialects import CodeDialect
from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    CALL,
    EXPORTS,
    KEY,
    REQUIRE,
    SELF,
    SUPER,
    UNNAMED,
    Access,
)

_PLAIN_STRING = re.compile(rb"""(["'`])([^"'`\\${}\n]{1,200})\1""")
_LOADERS = {("require",), ("import",), ("importlib", "import_module"), ("import_module",)}
_CALLEE_FIELDS = ("function", "constructor", "macro", "type")
_RECEIVER_FIELDS = ("object", "receiver", "scope")
_SELECTING = kinds.MEMBERS | kinds.SUBSCRIPTS
_ROOTS = kinds.SELVES | kinds.TYPE_NAMES | {"word", "import"}
_STARTS = _SELECTING | kinds.CALLS | kinds.SELVES


class Link(NamedTuple):
    part: str
    operands: list[Node]  # arguments or subscripts


class AccessChain(NamedTuple):
    root: Node | None  # if it is an expression and no name
    links: list[Link]  # the root's name first


def named(node: Node) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra]


def field_of(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def unwrapped(node: Node) -> Node:
    """Less the parentheses, casts and `await`s around it."""
    while node.type in kinds.TRANSPARENT or node.type == "expression_list":
        inner = named(node)
        if not inner or (len(inner) > 1 and node.type.startswith(("parenth", "expression_"))):
            break
        node = node.child_by_field_name("value") or inner[0]
    return node


class Chains:
    def __init__(self, source: bytes, dialect: CodeDialect) -> None:
        self._source = source
        self._dialect = dialect

    def text(self, node: Node) -> str:
        start, end = node.byte_range
        return self._source[start : min(end, start + 200)].decode(errors="replace")

    def name(self, node: Node) -> str:
        return self.text(node).lstrip(self._dialect.sigil)

    def string(self, node: Node) -> str | None:
        node = unwrapped(node)
        match = node.type in kinds.STRINGS and _PLAIN_STRING.fullmatch(
            self._source, *node.byte_range
        )
        return match[2].decode(errors="replace") if match else None

    def is_chain(self, kind: str) -> bool:
        return kind in self._dialect.names or kind in _STARTS

    def read(self, node: Node) -> AccessChain:
        links: list[Link] = []
        inner: Node | None = node
        while inner:
            node = unwrapped(inner)
            kind = node.type
            if kind in kinds.CALLS:
                inner = self._call(node, links)
            elif kind in _SELECTING and (children := named(node)):
                inner = self._selection(node, children, links)
            elif kind in self._dialect.names or kind in _ROOTS:
                links += [Link(part, []) for part in reversed(self._root(node))]
                inner = None
            else:
                return AccessChain(node, [Link(UNNAMED, []), *reversed(links)])
        return AccessChain(None, self._simplified(links[::-1]))

    def _selection(self, node: Node, children: list[Node], links: list[Link]) -> Node | None:
        first, *rest = children
        if node.type in kinds.SUBSCRIPTS:
            key = self.string(rest[0]) if len(rest) == 1 else None
            links.append(Link(ANY if key is None else KEY + key, rest))
            return first
        if node.type == "dotted_name":
            links += [Link(self.name(child), []) for child in reversed(rest)]
            return first
        if not rest:  # C#'s `this.a`, or C++'s `::a`
            links += [Link(self.name(first), []), Link(SELF, [])]
            return None
        links.append(self._member(rest[-1]))
        return first

    def _member(self, node: Node) -> Link:
        while node.type == "qualified_identifier" and (inner := node.child_by_field_name("name")):
            node = inner
        node = unwrapped(node)
        return Link(ANY, [node]) if node.child_count else Link(self.name(node), [])

    def _call(self, node: Node, links: list[Link]) -> Node | None:
        children = named(node)
        callee = field_of(node, *_CALLEE_FIELDS)
        name = None if callee else field_of(node, "name", "method")
        receiver = None if callee else field_of(node, *_RECEIVER_FIELDS)
        if not (callee or name or receiver) and children:
            callee = children[0]
        operands = []
        for child in children:
            if child not in (callee, name, receiver):
                operands += named(child) if child.type in kinds.ARGUMENT_LISTS else [child]
        links.append(Link(CALL, operands))
        if receiver:
            links.append(self._member(name) if name else Link(ANY, []))
        elif not (callee or name):
            links.append(Link(UNNAMED, []))
        return receiver or callee or name

    def _root(self, node: Node) -> Access:
        name = self.name(node)
        if name in self._dialect.selves:
            return (SELF,)
        if name in self._dialect.supers:
            return (SUPER,)
        if name.startswith("@") and len(name) > 1:
            return (SELF, name.lstrip("@"))
        return (EXPORTS if name == "exports" and self._dialect.hoists else name,)

    def _simplified(self, links: list[Link]) -> list[Link]:
        """Other ways to spell a name or a member."""
        head = tuple(link.part for link in links[:3])
        if head[:2] == ("module", "exports"):
            return [Link(EXPORTS, []), *links[2:]]
        if head[:2] == ("os", "getenv"):
            return [links[0], Link("environ", []), Link("get", []), *links[2:]]
        if head[:2] == (SUPER, CALL) and len(links) > 2:
            return [links[0], *links[2:]]
        if head[0] == "GLOBALS" and head[1:2] not in ((), (ANY,)):
            return [Link(SELF, []), Link(head[1].removeprefix(KEY), []), *links[2:]]
        if CALL in head and self._dialect.has_modules:
            index = head.index(CALL)
            operands = links[index].operands
            module = self.string(operands[0]) if operands and head[:index] in _LOADERS else None
            if module:
                return [Link(REQUIRE + module, []), *links[index + 1 :]]
        return links
