"""What a JavaScript or TypeScript file offers to others, as an ES module or through CommonJS."""

import re

from tree_sitter import Node

from reef_lsp.index.extract.javascript.definitions import KINDS, VARIABLES, Definitions, kind_of
from reef_lsp.index.extract.javascript.imports import Imports
from reef_lsp.index.extract.javascript.nodes import (
    arguments,
    bare,
    bound_names,
    dotted,
    entries,
    key_of,
    name_of,
    string_of,
)
from reef_lsp.index.extract.source import Source, first_part, parts
from reef_lsp.index.file_facts import Export

_ASSIGNED = re.compile(rb"exports(?:\.[\w$]+)?\s*=(?!=)")
_DEFINED = re.compile(rb"Object\.defineProperty\((?=(?:module\.)?exports\b)")


class Exports:
    def __init__(self, source: Source, definitions: Definitions, imports: Imports) -> None:
        self._source = source
        self._kinds = dict.fromkeys(imports.modules, "reexport") | {
            symbol.name: symbol.kind for symbol in definitions.symbols if not symbol.container
        }
        self.found: dict[str, Export] = {}
        self.values: dict[str, Node] = {}  # the declaration, expression or local name of each
        for node in source.root.named_children:
            if node.type == "export_statement":
                self._statement(node)
        for node in source.find(_ASSIGNED):
            if node.type == "assignment_expression":
                self._assignment(node)
        for node in source.find(_DEFINED):
            key = arguments(node)[1:2] if node.type == "call_expression" else []
            if key and (name := string_of(source, key[0])):
                self._add(name, key[0], None)

    def _add(self, name: str, place: Node, value: Node | None, kind: str = "") -> None:
        if not name or name == "__esModule":
            return
        if value:
            kind = kind or KINDS.get(value.type) or self._kinds.get(dotted(self._source, value), "")
            self.values[name] = value
        self.found[name] = Export(name, kind or kind_of(value, name), self._source.span(place))

    def _statement(self, node: Node) -> None:
        source, declaration = self._source, node.child_by_field_name("declaration")
        if declaration and declaration.type == "ambient_declaration":
            declaration = first_part(declaration)
        keyword = next((child for child in node.children if child.type in ("default", "=")), None)
        if keyword:
            self._add("default", keyword, declaration or bare(next(reversed(parts(node)), None)))
        elif declaration and declaration.type in VARIABLES:
            for declarator in parts(declaration):
                value = bare(declarator.child_by_field_name("value"))
                for name in bound_names(declarator.child_by_field_name("name")):
                    text = source.text(name)
                    self._add(text, name, value, self._kinds.get(text, ""))
        elif declaration and (own_name := declaration.child_by_field_name("name")):
            self._add(key_of(source, own_name), own_name, declaration)
        else:
            self._clause(node)

    def _clause(self, node: Node) -> None:
        source = self._source
        kind = "reexport" if node.child_by_field_name("source") else ""
        for part in parts(node):
            if part.type == "namespace_export":
                name = part.children[-1]
                self._add(key_of(source, name), name, None, kind)
            for one in parts(part) if part.type == "export_clause" else ():
                local = one.child_by_field_name("name")
                if public := one.child_by_field_name("alias") or local:
                    self._add(key_of(source, public), public, None if kind else local, kind)

    def _assignment(self, node: Node) -> None:
        source, left = self._source, node.child_by_field_name("left")
        target, value = dotted(source, left), bare(node.child_by_field_name("right"))
        if left is None or value is None:
            return
        kind = "reexport" if name_of(source, value) == "require" else ""
        owner, _, name = target.rpartition(".")
        if owner in ("exports", "module.exports"):
            self._add(name, left.child_by_field_name("property") or left, value, kind)
        elif target == "module.exports" and value.type == "object":
            for name, key, inner in entries(source, value):
                self._add(name, key, inner)
        elif target == "module.exports":
            self._add("default", left, value, kind)
