"""What a Python module defines, imports and exports."""

import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace
from tree_sitter import Node

from reef_lsp.index.extract.python.nodes import SEQUENCES, call_of, dotted, string_of
from reef_lsp.index.extract.source import Source, parts
from reef_lsp.index.extract.symbols import Symbols, variable_kind
from reef_lsp.index.file_facts import Export, Import, ImportedName, Symbol
from reef_lsp.syntax.language import kinds

_DEFINITIONS = (
    (re.compile(rb"def(?=[ \t\\])"), "function_definition", "function"),
    (re.compile(rb"class(?=[ \t\\])"), "class_definition", "class"),
)
_IMPORT = re.compile(rb"import(?=[ \t\\(*])")
_DYNAMIC_IMPORT = re.compile(rb"import_module\(")
_TYPE_CHECKING = re.compile(rb"if (?:\w+\.)?TYPE_CHECKING:")
_ALL = re.compile(rb"__all__(?:\.(?:extend|append)\(|\s*(?::[^=\n]*)?\+?=)")
_BLOCKS = kinds(
    """block if_statement elif_clause else_clause try_statement except_clause finally_clause
    with_statement ERROR"""
)
_PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern")


class Module:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.definitions: list[Node] = []  # at any depth
        self.values: dict[str, Node] = {}  # what the top level last assigns to each name
        self.symbols = self._symbols()
        listed = self._listed()
        self.imports = self._imports(listed)
        self.exports = self._exports(listed)

    def borrowed(self, name: str) -> ImportedName | None:
        """Where a dotted name comes from, if it is imported."""
        pieces = name.split(".")
        for count in range(len(pieces), 0, -1):
            if found := self._bound.get(".".join(pieces[:count])):
                inner = ".".join(filter(None, (found.name, *pieces[count:])))
                return ImportedName(found.module, inner)
        return None

    @cached_property
    def _bound(self) -> dict[str, ImportedName]:
        source, bound = self.source, {}
        for node in source.find(_IMPORT):
            module = source.field(node, "module_name").replace(" ", "")
            for one in node.children_by_field_name("name") if "import" in node.type else ():
                name = source.field(one, "name") or source.text(one)
                origin = ImportedName(module, name) if module else ImportedName(name, "")
                bound[source.field(one, "alias") or name] = origin
        return bound

    def _symbols(self) -> tuple[Symbol, ...]:
        source, symbols = self.source, Symbols(self.source)
        for keyword, node_type, kind in _DEFINITIONS:
            for node in source.find(keyword):
                if node.type == node_type:
                    self.definitions.append(node)
                    name = node.child_by_field_name("name")
                    symbols.add(node, name, kind, _colon(node))
        for statement in _top_level(source.root):
            if statement.type == "type_alias_statement":
                name = statement.child_by_field_name("left")
                while name and name.type != "identifier":
                    name = name.child(0)
                symbols.add(statement, name, "type")
            else:
                self._assignment(statement.child(0), symbols)
        return symbols.finish()

    def _assignment(self, node: Node | None, symbols: Symbols) -> None:
        while node and node.type == "assignment":
            left, right = node.child_by_field_name("left"), node.child_by_field_name("right")
            for target in parts(left) if left and left.type in _PATTERNS else [left]:
                if target is None or target.type != "identifier":
                    continue
                name = self.source.text(target)
                if name not in self.values and name != "__all__":
                    is_chained = right is not None and right.type == "assignment"
                    symbols.add(target if is_chained else node, target, variable_kind(name), right)
                self.values[name] = right or target
            node = right

    def _imports(self, listed: dict[str, Node] | None) -> tuple[Import, ...]:
        source, found = self.source, []
        unchecked = [
            block.byte_range
            for node in source.find(_TYPE_CHECKING)
            if (block := node.child_by_field_name("consequence"))
        ]
        is_package = source.path.rpartition("/")[2].startswith("__init__.")
        for node in source.find(_IMPORT):
            for one in _imported(source, node):
                type_only = any(start <= node.start_byte < end for start, end in unchecked)
                if listed is None:
                    reexport = (
                        is_package and one.span.column == 1 and node.type != "import_statement"
                    )
                else:
                    reexport = any(name in listed for name in one.names)
                is_plain = not (type_only or reexport)
                found.append(
                    one if is_plain else replace(one, type_only=type_only, reexport=reexport)
                )
        for node in source.find(_DYNAMIC_IMPORT):
            call = call_of(source, node)
            name = string_of(source, call.argument(0, "name")) if call else None
            if name and all(part.isidentifier() for part in name.split(".")):
                found.append(Import(name, source.span(node), ("*",)))
        return tuple(sorted(found, key=lambda one: one.span))

    def _listed(self) -> dict[str, Node] | None:
        """The names in `__all__`. None without one, or if it is computed."""
        source, listed, is_set = self.source, {}, False
        for node in source.find(_ALL):
            if node.type == "call":
                pending = parts(node.child_by_field_name("arguments"))
            elif value := node.child_by_field_name("right"):
                pending = [value]
            else:
                continue
            while pending:
                value = pending.pop()
                if (name := string_of(source, value)) is not None:
                    listed[name] = value
                elif value.type in SEQUENCES or value.type == "binary_operator":
                    is_set = True
                    pending += reversed(parts(value))
                elif value.type != "list_splat" and not dotted(source, value):
                    return None
        return listed if is_set else None

    def _exports(self, listed: dict[str, Node] | None) -> tuple[Export, ...]:
        top = {symbol.name: symbol for symbol in self.symbols if not symbol.container}
        if listed is None:
            return tuple(Export(s.name, s.kind, s.span) for s in top.values() if s.name[0] != "_")
        return tuple(
            Export(name, top[name].kind, top[name].span)
            if name in top
            else Export(name, "reexport", self.source.span(node))
            for name, node in listed.items()
        )


def _colon(definition: Node) -> Node | None:
    """Where the header ends: a comment may stand between it and the body."""
    for child in reversed(definition.children):
        if child.type == ":":
            return child
    return None


def _top_level(root: Node) -> Iterator[Node]:
    pending = root.named_children[::-1]
    while pending:
        node = pending.pop()
        kind = node.type
        if kind in ("expression_statement", "type_alias_statement"):
            yield node
        elif kind in _BLOCKS:
            pending += reversed(node.named_children)


def _imported(source: Source, node: Node) -> list[Import]:
    kind = node.type
    if kind not in ("import_statement", "import_from_statement", "future_import_statement"):
        return []
    names = [
        source.text(name.child(0) if name.type == "aliased_import" else name)
        for name in node.children_by_field_name("name")
    ]
    span = source.span(node)
    if kind == "import_statement":
        return [Import(name, span, ("*",)) for name in names]
    module = source.field(node, "module_name").replace(" ", "") or "__future__"
    return [Import(module, span, tuple(names) or ("*",))]
