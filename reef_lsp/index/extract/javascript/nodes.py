"""Reads the small shapes of JavaScript's syntax: names, calls, strings and objects."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.source import MAX_DEPTH, Source, first_part, parts
from reef_lsp.syntax.language import kinds

FUNCTIONS = kinds("""arrow_function function_expression generator_function function_declaration
    generator_function_declaration method_definition""")
TRANSPARENT = kinds(
    """parenthesized_expression as_expression satisfies_expression non_null_expression
    await_expression"""
)
_DOTTED = re.compile(r"[\w$#.]{1,200}")


def bare(node: Node | None) -> Node | None:
    """Less the parentheses, casts and `await` around it."""
    while node and node.type in TRANSPARENT:
        node = first_part(node)
    return node


def holder(node: Node) -> Node | None:
    """What the value goes to, past parentheses, casts and `await`."""
    parent = node.parent
    for _ in range(MAX_DEPTH):
        if parent is None or parent.type not in TRANSPARENT:
            break
        parent = parent.parent
    return parent


def dotted(source: Source, node: Node | None) -> str:
    node = bare(node)
    if node is None or node.end_byte - node.start_byte > 200:
        return ""
    if node.type == "member_expression":
        text = "".join(source.text(node).split()).replace("?.", ".").replace("!.", ".")
        return text if _DOTTED.fullmatch(text) else ""
    return source.text(node) if node.type.endswith("identifier") or node.type == "this" else ""


def callee(node: Node) -> Node | None:
    name = "constructor" if node.type == "new_expression" else "function"
    return bare(node.child_by_field_name(name))


def name_of(source: Source, node: Node | None) -> str:
    """`a.b` for `a.b`, `a.b(c)` and `new a.b(c)`."""
    node = bare(node)
    while node and node.type in ("call_expression", "new_expression"):
        node = callee(node)
    return dotted(source, node)


def arguments(call: Node) -> list[Node]:
    found = call.child_by_field_name("arguments")
    if found and found.type == "template_string":
        return [found]
    return [bare(part) or part for part in parts(found)]


def string_of(source: Source, node: Node | None) -> str | None:
    """What stands between the quotes, as written."""
    if node is None or node.type not in ("string", "template_string"):
        return None
    return source.between(node.start_byte + 1, node.end_byte - 1)


def key_of(source: Source, node: Node | None) -> str:
    text = string_of(source, node)
    return source.text(node) if text is None else text


def entries(source: Source, node: Node | None) -> Iterator[tuple[str, Node, Node]]:
    """An object's names, each with its key and value. A spread or computed key has no name."""
    for part in parts(node) if node and node.type == "object" else ():
        key = part.child_by_field_name("key") or part.child_by_field_name("name") or part
        is_hidden = key.type in ("spread_element", "computed_property_name")
        value = bare(part.child_by_field_name("value")) or part
        yield "" if is_hidden else key_of(source, key), key, value


def bound_names(pattern: Node | None) -> Iterator[Node]:
    pending = [pattern] if pattern else []
    while pending:
        node = pending.pop()
        if node.type in ("identifier", "shorthand_property_identifier_pattern"):
            yield node
        elif inner := node.child_by_field_name("value") or node.child_by_field_name("left"):
            pending.append(inner)
        else:
            pending += reversed(node.named_children)
