"""Python's expressions and annotations as terms."""

import re

from tree_sitter import Node

from reef_lsp.index.extract.names import outwards
from reef_lsp.index.extract.python.nodes import string_of
from reef_lsp.index.extract.source import MAX_DEPTH, Source, first_part, parts
from reef_lsp.index.mentions import ANYTHING, BUILT_IN, CALLED, INSTANCE, SUPER, Term
from reef_lsp.syntax.language import kinds

_LITERALS = kinds("""string concatenated_string integer float true false list dictionary set tuple
    list_comprehension dictionary_comprehension set_comprehension""")
_TRANSPARENT = ("parenthesized_expression", "await", "type")
# `Optional[X]` has the members of `X`.
_WRAPPERS = kinds("Optional Annotated Final ClassVar Mapped Type type Required NotRequired")
_QUOTED = re.compile(r"(?:Optional\[)?([\w.]+)(?:\[.*\]|\])?(?:\s*\|\s*None)?")


def term_of(source: Source, node: Node | None, depth: int = 0) -> Term:
    if node is None or depth > MAX_DEPTH:
        return ANYTHING
    kind, field = node.type, node.child_by_field_name
    if kind == "identifier":
        return Term(source.text(node), node.start_byte)
    if kind in ("attribute", "member_type"):
        return term_of(source, node.child(0), depth + 1).then(source.text(node.children[-1]))
    if kind == "call" and source.field(node, "function") == "super":
        return own_class(source, node).then(SUPER)
    if kind == "call":
        return term_of(source, field("function"), depth + 1).then(CALLED)
    if kind in _TRANSPARENT:
        return term_of(source, first_part(node), depth + 1)
    if kind == "subscript" and _is_wrapper(source, node):
        return type_of(source, node, depth + 1)
    return BUILT_IN if kind in _LITERALS else ANYTHING


def instance_of(source: Source, annotation: Node | None) -> Term:
    return type_of(source, annotation).then(INSTANCE)


def type_of(source: Source, node: Node | None, depth: int = 0) -> Term:
    if node is None or depth > MAX_DEPTH:
        return ANYTHING
    if node.type in _TRANSPARENT:
        return type_of(source, first_part(node), depth + 1)
    if node.type in ("binary_operator", "union_type"):
        options = [part for part in parts(node) if source.text(part) != "None"]
        return type_of(source, options[0], depth + 1) if len(options) == 1 else ANYTHING
    if node.type in ("subscript", "generic_type"):
        outer, inner, *_ = (*parts(node), None, None)
        inner = first_part(inner) if node.type == "generic_type" else inner
        return type_of(source, inner if _is_wrapper(source, node) else outer, depth + 1)
    text = string_of(source, node) or source.text(node)[:200]
    if text.rpartition(".")[2] == "Self":
        return own_class(source, node)
    if node.type == "string":
        quoted = _QUOTED.fullmatch(text)
        return dotted_term(quoted[1], node.start_byte) if quoted else ANYTHING
    return term_of(source, node, depth + 1)


def dotted_term(dotted: str, at: int) -> Term:
    first, *rest = dotted.split(".")
    return Term(first, at, tuple(rest))


def own_class(source: Source, node: Node) -> Term:
    around = next((outer for outer, _ in outwards(node) if outer.type == "class_definition"), None)
    return Term(source.field(around, "name"), around.start_byte) if around else ANYTHING


def _is_wrapper(source: Source, generic: Node) -> bool:
    return source.text(generic.child(0))[-40:].rpartition(".")[2] in _WRAPPERS
