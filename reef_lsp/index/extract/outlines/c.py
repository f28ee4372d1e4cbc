"""C and C++."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.outlines.walk import Outline, body_of, unquoted
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.symbols import Symbols, variable_kind
from reef_lsp.index.file_facts import Import
from reef_lsp.syntax.language import kinds

_TYPES = {
    "class_specifier": "class",
    "struct_specifier": "struct",
    "union_specifier": "struct",
    "enum_specifier": "enum",
}


def _declared(source: Source, node: Node | None) -> tuple[Node | None, str, bool]:
    """The name inside a declarator, what qualifies it, and whether it is a function's."""
    is_function, owners = False, []
    while node and (node.type.endswith("_declarator") or node.type == "qualified_identifier"):
        if node.type == "qualified_identifier":
            owners.append(source.field(node, "scope").partition("<")[0])
            node = node.child_by_field_name("name")
            continue
        if node.type in ("function_declarator", "pointer_declarator"):  # the innermost decides
            is_function = node.type == "function_declarator"
        node = node.child_by_field_name("declarator") or node.named_child(0)
    return node, ".".join(filter(None, owners)), is_function


def _declaration(source: Source, node: Node, symbols: Symbols) -> None:
    for declarator in node.children_by_field_name("declarator"):
        name, owner, is_function = _declared(source, declarator)
        if node.type == "type_definition":
            symbols.add(name or node, name, "type")
        elif is_function or node.type == "function_definition":
            symbols.add(node, name, "function", body_of(node), owner)
        elif node.type != "field_declaration":
            symbols.add(node, name, variable_kind(source.text(name)), body_of(declarator), owner)


def _type(source: Source, node: Node, symbols: Symbols) -> None:
    if body := body_of(node):  # without one, it only mentions the type
        name, owner, _ = _declared(source, node.child_by_field_name("name"))
        symbols.add(node, name, _TYPES[node.type], body, owner)


def _include(source: Source, node: Node) -> Iterator[Import]:
    if node.type == "preproc_include" and (path := node.child_by_field_name("path")):
        yield Import(unquoted(source, path), source.span(node.children[0], path), ("*",))


OUTLINE = Outline(
    definitions={
        **dict.fromkeys(_TYPES, _type),
        **dict.fromkeys(
            kinds("function_definition declaration field_declaration type_definition"), _declaration
        ),
        "namespace_definition": "module",
        "alias_declaration": "type",
        "concept_definition": "type",
        "preproc_def": "macro",
        "preproc_function_def": "macro",
    },
    containers=kinds(
        """namespace_definition declaration_list linkage_specification template_declaration
        class_specifier struct_specifier union_specifier field_declaration_list declaration
        field_declaration type_definition preproc_if preproc_ifdef preproc_else preproc_elif
        preproc_elifdef"""
    ),
    import_word=re.compile(rb"include\b"),
    imports=_include,
)
