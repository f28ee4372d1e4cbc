"""JavaScript's expressions and TypeScript's types as terms."""

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import (
    FUNCTIONS,
    TRANSPARENT,
    arguments,
    dotted,
    string_of,
)
from reef_lsp.index.extract.names import outwards
from reef_lsp.index.extract.source import MAX_DEPTH, Source, first_part, parts
from reef_lsp.index.mentions import ANYTHING, BUILT_IN, CALLED, INSTANCE, SUPER, Term
from reef_lsp.syntax.language import kinds

CLASSES = kinds("class class_declaration abstract_class_declaration")
MEMBERS = kinds("member_expression nested_identifier nested_type_identifier")
_NAMES = kinds("identifier type_identifier shorthand_property_identifier")
_LITERALS = kinds("string template_string number regex array true false")
_BUILT_IN_TYPES = kinds("string number boolean")
# `Readonly<X>` has the members of `X`, and so has a promise of it once it is awaited.
_WRAPPERS = kinds("Promise Readonly Partial Required NonNullable Awaited Omit Pick")


def term_of(source: Source, node: Node | None, depth: int = 0) -> Term:
    if node is None or depth > MAX_DEPTH:
        return ANYTHING
    kind, field = node.type, node.child_by_field_name
    if kind in _NAMES:
        return Term(source.text(node), node.start_byte)
    if kind in MEMBERS:
        return term_of(source, node.child(0), depth + 1).then(source.text(node.children[-1]))
    if kind in ("this", "super"):
        return this_at(source, node).then(SUPER if kind == "super" else INSTANCE)
    if kind == "new_expression":
        return term_of(source, field("constructor"), depth + 1).then(INSTANCE)
    if kind == "call_expression":
        if source.field(node, "function") in ("require", "import"):
            return Term(module=string_of(source, next(iter(arguments(node)), None)) or "")
        return term_of(source, field("function"), depth + 1).then(CALLED)
    if kind == "as_expression" and len(parts(node)) == 2:
        return instance_of(source, parts(node)[1])
    if kind in TRANSPARENT:
        return term_of(source, first_part(node), depth + 1)
    return BUILT_IN if kind in _LITERALS else ANYTHING


def instance_of(source: Source, annotation: Node | None) -> Term:
    return type_of(source, annotation).then(INSTANCE)


def type_of(source: Source, node: Node | None, depth: int = 0) -> Term:
    if node is None or depth > MAX_DEPTH:
        return ANYTHING
    kind = node.type
    if kind in ("type_annotation", "parenthesized_type", "type_query"):
        return type_of(source, first_part(node), depth + 1)
    if kind == "union_type":
        options = [one for one in parts(node) if source.text(one) not in ("null", "undefined")]
        return type_of(source, options[0], depth + 1) if len(options) == 1 else ANYTHING
    if kind == "generic_type":
        inner = node.child_by_field_name("name")
        if source.text(inner) in _WRAPPERS:
            inner = first_part(node.child_by_field_name("type_arguments"))
        return type_of(source, inner, depth + 1)
    if kind == "this_type":
        return this_at(source, node)
    if kind == "array_type" or (kind == "predefined_type" and source.text(node) in _BUILT_IN_TYPES):
        return BUILT_IN
    return term_of(source, node, depth + 1)


def this_at(source: Source, node: Node) -> Term:
    """The class, object or constructor whose method this is in."""
    for outer, _ in outwards(node):
        holder = outer.parent
        if holder and outer.type in ("class_body", "interface_body"):
            return named(source, holder)
        if holder is None or outer.type not in FUNCTIONS or outer.type == "arrow_function":
            continue
        if holder.type == "assignment_expression":
            owner = dotted(source, holder.child_by_field_name("left")).split(".")[:-1]
            return (
                Term(owner[0], holder.start_byte)
                if owner[1:] in ([], ["prototype"]) and owner
                else ANYTHING
            )
        if holder.type in ("object", "pair"):
            return named(source, holder if holder.type == "object" else holder.parent or holder)
        if holder.type != "class_body":
            return named(source, outer) if source.field(outer, "name")[:1].isupper() else ANYTHING
    return ANYTHING


def named(source: Source, node: Node) -> Term:
    """By its own name, or by that of the variable which holds it."""
    name, parent = node.child_by_field_name("name"), node.parent
    if name is None and parent and parent.type == "variable_declarator":
        name = parent.child_by_field_name("name")
    return term_of(source, name)
