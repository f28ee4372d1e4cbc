"""Reads the small shapes of Python's syntax: names, calls, strings and decorators."""

import re
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.index.extract.source import Source, first_part, parts

SEQUENCES = ("list", "tuple", "set", "expression_list", "parenthesized_expression")
_DOTTED = re.compile(r"[\w.]{1,200}")


class Call(NamedTuple):
    node: Node
    name: str  # dotted, or empty if the callee is no plain name
    arguments: list[Node]
    keywords: dict[str, Node]

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]

    def argument(self, index: int, keyword: str) -> Node | None:
        return self.arguments[index] if index < len(self.arguments) else self.keywords.get(keyword)


def call_of(source: Source, node: Node | None) -> Call | None:
    if node is None or node.type != "call":
        return None
    arguments, keywords = [], {}
    for part in parts(node.child_by_field_name("arguments")):
        if part.type != "keyword_argument":
            arguments.append(part)
        elif value := part.child_by_field_name("value"):
            keywords[source.field(part, "name")] = value
    return Call(node, dotted(source, node.child_by_field_name("function")), arguments, keywords)


def dotted(source: Source, node: Node | None) -> str:
    if node is None or node.type not in ("identifier", "attribute"):
        return ""
    text = source.text(node)
    return text if _DOTTED.fullmatch(text) else ""


def name_of(source: Source, node: Node | None) -> str:
    """`a.b` for both `a.b` and `a.b(c)`."""
    if node and node.type == "call":
        node = node.child_by_field_name("function")
    return dotted(source, node)


def string_of(source: Source, node: Node | None) -> str | None:
    """What stands between the quotes, as written."""
    if node is None:
        return None
    if node.type == "concatenated_string":
        return "".join(string_of(source, part) or "" for part in parts(node))
    if node.type != "string":
        return None
    children = node.children
    return source.between(children[0].end_byte, children[-1].start_byte)


def elements(node: Node | None) -> list[Node]:
    return parts(node) if node and node.type in SEQUENCES else []


def decorators_of(definition: Node) -> list[Node]:
    """Their expressions, from the outermost inwards."""
    parent = definition.parent
    if parent is None or parent.type != "decorated_definition":
        return []
    found = (first_part(part) for part in parent.named_children if part.type == "decorator")
    return [expression for expression in found if expression]


def members_of(source: Source, node: Node) -> dict[str, Node]:
    found = {}
    for statement in parts(node.child_by_field_name("body")):
        inner = statement.child_by_field_name("definition") or statement
        if inner.type == "function_definition":
            found[source.field(inner, "name")] = inner
        elif (first := inner.child(0)) and (value := first.child_by_field_name("right")):
            found[source.field(first, "left")] = value
    return found
