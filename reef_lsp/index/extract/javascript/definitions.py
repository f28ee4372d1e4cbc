"""What a JavaScript or TypeScript file defines."""

import re

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import (
    FUNCTIONS,
    bare,
    bound_names,
    dotted,
    entries,
    name_of,
)
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.symbols import Symbols, variable_kind

KINDS = {
    "function_declaration": "function",
    "generator_function_declaration": "function",
    "function_signature": "function",
    "class_declaration": "class",
    "abstract_class_declaration": "class",
    "interface_declaration": "interface",
    "type_alias_declaration": "type",
    "enum_declaration": "enum",
    "internal_module": "module",
    "module": "module",
}
VARIABLES = ("lexical_declaration", "variable_declaration")
_METHODS = ("method_definition", "method_signature", "abstract_method_signature")
_WRAPPERS = frozenset(
    ("export_statement", "ambient_declaration", "expression_statement", "statement_block", "ERROR")
)
_NESTED = (re.compile(rb"function(?=[\s*]+[\w$])"), re.compile(rb"class(?=\s+[\w$])"))
_COMPONENT_WRAPPERS = ("memo", "forwardRef", "React.memo", "React.forwardRef")


def kind_of(value: Node | None, name: str) -> str:
    if value and value.type in FUNCTIONS:
        return "function"
    return "class" if value and value.type == "class" else variable_kind(name)


class Definitions:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._symbols = Symbols(source)
        self._seen: set[int] = set()
        self.values: dict[str, Node] = {}  # the function or value of each name at the top level
        self._pending = source.root.named_children[::-1]
        while self._pending:
            self._statement(self._pending.pop())
        for keyword in _NESTED:
            for node in source.find(keyword):
                if node.type in KINDS and node.id not in self._seen:
                    self._declaration(node)
        self.symbols = self._symbols.finish()

    def _statement(self, node: Node) -> None:
        kind = node.type
        if kind in KINDS:
            self.values[self._source.field(node, "name")] = node
            self._declaration(node)
        elif kind in VARIABLES:
            for declarator in node.named_children:
                self._variable(declarator)
        elif kind == "assignment_expression":
            self._assignment(node)
        elif kind in _WRAPPERS:
            self._pending += reversed(node.named_children)
        elif kind in ("object", "class"):  # a default export
            self._members(node)

    def _declaration(self, node: Node) -> None:
        self._seen.add(node.id)
        kind, name = KINDS[node.type], node.child_by_field_name("name")
        body = node.child_by_field_name("body")
        if name and name.type == "string":
            name = name.named_child(0)
        self._symbols.add(node, name, kind, body)
        if kind == "module" and body:
            self._pending.append(body)
        elif kind in ("class", "interface"):
            self._members(node)

    def _variable(self, declarator: Node) -> None:
        source, pattern = self._source, declarator.child_by_field_name("name")
        written = declarator.child_by_field_name("value")
        value = bare(written)
        called = name_of(source, value)
        if called == "require" or source.text(value)[:8] == "require(":
            return
        if pattern is None or pattern.type != "identifier":
            for name in bound_names(pattern):
                self._symbols.add(name, name, variable_kind(source.text(name)))
            return
        text = source.text(pattern)
        kind = "function" if called in _COMPONENT_WRAPPERS else kind_of(value, text)
        self._symbols.add(declarator, pattern, kind, _body(value) or written)
        if value:
            self.values[text] = value
            self._members(value)

    def _assignment(self, node: Node) -> None:
        """`exports.f = function`, `Shop.prototype.total = function`, `module.exports = {…}`."""
        left, value = node.child_by_field_name("left"), bare(node.child_by_field_name("right"))
        target = dotted(self._source, left)
        if left is None or value is None or "." not in target:
            return
        if value.type == "assignment_expression":
            self._pending.append(value)
        elif target == "module.exports":
            self._symbols.add(
                value, value.child_by_field_name("name"), kind_of(value, ""), _body(value)
            )
            self._members(value)
        elif value.type in FUNCTIONS or value.type == "class":
            owner = target.rpartition(".")[0].removesuffix(".prototype")
            owner = "" if owner in ("exports", "module.exports", "window", "globalThis") else owner
            name = left.child_by_field_name("property")
            self._symbols.add(node, name, kind_of(value, ""), _body(value), owner)
            self._members(value)

    def _members(self, node: Node) -> None:
        if node.type == "object":
            for text, key, inner in entries(self._source, node):
                if text and inner.type in FUNCTIONS and key.type != "string":
                    self._symbols.add(key.parent or key, key, "method", _body(inner))
            return
        body = None if node.type in FUNCTIONS else node.child_by_field_name("body")
        for member in body.named_children if body else ():
            name = member.child_by_field_name("name") or member.child_by_field_name("property")
            if member.type in _METHODS:
                self._symbols.add(member, name, "method", _body(member))
            elif (value := bare(member.child_by_field_name("value"))) and value.type in FUNCTIONS:
                self._symbols.add(member, name, "method", _body(value))


def _body(node: Node | None) -> Node | None:
    return node.child_by_field_name("body") if node else None
