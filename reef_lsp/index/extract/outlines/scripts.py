"""Bash, Ruby and PHP."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.outlines.walk import Outline, body_of, children_of, unquoted
from reef_lsp.index.extract.source import Source, first_part
from reef_lsp.index.extract.symbols import Symbols, variable_kind
from reef_lsp.index.file_facts import Import
from reef_lsp.syntax.language import kinds

_QUOTED = re.compile(r"""(["'])(.+?)\1""")
_PHP_LOADS = kinds(
    "require_expression require_once_expression include_expression include_once_expression"
)


def _bash_variable(source: Source, node: Node, symbols: Symbols) -> None:
    name = node.child_by_field_name("name")
    if name and name.type == "variable_name":
        symbols.add(node, name, variable_kind(source.text(name)), body_of(node))


def _bash_imports(source: Source, node: Node) -> Iterator[Import]:
    if node.type == "command" and source.field(node, "name") in ("source", "."):
        path = unquoted(source, node.child_by_field_name("argument"))
        yield Import(path, source.span(node), ("*",))


BASH = Outline(
    definitions={"function_definition": "function", "variable_assignment": _bash_variable},
    containers=kinds(
        """declaration_command variable_assignments if_statement elif_clause else_clause list
        redirected_statement compound_statement"""
    ),
    import_word=re.compile(rb"(?:source|\.)[ \t]+\S"),
    imports=_bash_imports,
)


def _ruby_scope(source: Source, node: Node, symbols: Symbols) -> None:
    name, owner = node.child_by_field_name("name"), ""
    if name and name.type == "scope_resolution":
        owner = source.field(name, "scope")
        name = name.child_by_field_name("name")
    symbols.add(node, name, node.type, None, owner.replace("::", "."))


def _ruby_method(source: Source, node: Node, symbols: Symbols) -> None:
    outer = node.parent
    is_free = node.type == "method" and outer is not None and outer.type != "body_statement"
    symbols.add(node, node.child_by_field_name("name"), "function" if is_free else "method")


def _ruby_constant(source: Source, node: Node, symbols: Symbols) -> None:
    name = node.child_by_field_name("left")
    if name and name.type in ("constant", "global_variable"):
        symbols.add(
            node, name, "constant" if name.type == "constant" else "variable", body_of(node)
        )


def _ruby_imports(source: Source, node: Node) -> Iterator[Import]:
    call = node.parent if node.type == "identifier" else None
    if call and source.text(node) in ("require", "require_relative", "load", "autoload"):
        is_own = call.child_by_field_name("receiver") is None
        for path in children_of(call.child_by_field_name("arguments"), "string")[:is_own]:
            yield Import(unquoted(source, path), source.span(call), ("*",))


RUBY = Outline(
    definitions={
        "class": _ruby_scope,
        "module": _ruby_scope,
        "method": _ruby_method,
        "singleton_method": _ruby_method,
        "assignment": _ruby_constant,
    },
    containers=kinds(
        """class module singleton_class body_statement call argument_list do_block if unless then
        else elsif begin"""
    ),
    import_word=re.compile(rb"require|load\b"),
    imports=_ruby_imports,
)


def _php_constant(source: Source, node: Node, symbols: Symbols) -> None:
    if name := first_part(node):
        symbols.add(node, name, "constant", name.next_sibling)


def _php_variable(source: Source, node: Node, symbols: Symbols) -> None:
    left = node.child_by_field_name("left")
    if left and left.type == "variable_name":
        symbols.add(node, first_part(left), "variable", body_of(node))


def _php_imports(source: Source, node: Node) -> Iterator[Import]:
    if node.type in _PHP_LOADS:
        for _, path in _QUOTED.findall(source.text(node)[:500])[-1:]:
            yield Import(path, source.span(node), ("*",))
    elif node.type == "namespace_use_declaration":
        prefix = [source.text(name) for name in children_of(node, "namespace_name")]
        for clause in children_of(body_of(node) or node, "namespace_use_clause"):
            module = "\\".join([*prefix, source.text(first_part(clause))])
            yield Import(module, source.span(clause), (module.rpartition("\\")[2],))


_PHP_CLASSES = {
    "class_declaration": "class",
    "interface_declaration": "interface",
    "trait_declaration": "trait",
    "enum_declaration": "enum",
    "namespace_definition": "module",
}

PHP = Outline(
    definitions={
        **_PHP_CLASSES,
        "function_definition": "function",
        "method_declaration": "method",
        "const_element": _php_constant,
        "assignment_expression": _php_variable,
    },
    containers=kinds(
        """declaration_list enum_declaration_list compound_statement const_declaration
        expression_statement if_statement else_clause colon_block"""
    )
    | {*_PHP_CLASSES},
    import_word=re.compile(rb"use\b|require|include"),
    imports=_php_imports,
)
