"""Rust."""

from collections.abc import Iterator
from itertools import pairwise

import tree_sitter_rust
from tree_sitter import Node

from reef_lsp.syntax.language import Declared, Definition, Language, by_fields, each, kinds, named
from reef_lsp.syntax.languages.common import parent_kind, parentheses, rewrite_all
from reef_lsp.syntax.tokens import Writer

_JUMPS = kinds("return_expression break_expression continue_expression")
_BLOCKS = kinds("block declaration_list match_block field_declaration_list enum_variant_list")


def _definition(node: Node) -> Definition:
    found = by_fields(node)
    if node.type == "impl_item":
        owner, trait = node.child_by_field_name("type"), node.child_by_field_name("trait")
        if owner and owner.type == "generic_type":
            owner = owner.child_by_field_name("type")
        return found._replace(path=tuple(filter(None, (owner, trait))))
    if node.type == "struct_item" and found.body and found.body.type not in _BLOCKS:
        return found._replace(body=None)
    return found


def _sole_expression(writer: Writer, node: Node | None) -> Node | None:
    """rustfmt adds and removes the braces around it as the line's width demands."""
    inner = writer.named(node) if node and node.type == "block" else []
    if len(inner) != 1:
        return None
    return inner[0] if inner[0].children[-1:] == [] or not _is_ended(inner[0]) else None


def _is_ended(node: Node) -> bool:
    return node.children[-1].type == ";" and node.children[0].type not in _JUMPS


def _closure(writer: Writer, node: Node) -> int:
    is_short = _sole_expression(writer, node.child_by_field_name("body"))
    return writer.plain(node) if is_short else writer.function(node)


def _block(writer: Writer, node: Node) -> int:
    is_optional = parent_kind(writer) in ("closure_expression", "match_arm")
    inner = _sole_expression(writer, node) if is_optional else None
    return writer.write_all(node, (inner,)) if inner else writer.plain(node)


def _statement(writer: Writer, node: Node) -> int:
    """A semicolon discards a value, so it counts, except after a jump, which has none."""
    if node.children[0].type in _JUMPS and not node.has_error:
        return writer.write_all(node, node.children[:1])
    return writer.plain(node)


def _tuple(writer: Writer, node: Node) -> int:
    has_comma = any(child.type == "," for child in node.children)
    return writer.close(writer.plain(node) + (writer.mark(b"tuple") if has_comma else 0))


def _token_tree(writer: Writer, node: Node) -> int:
    """A macro's tokens, less a trailing comma unless that may make a tuple."""
    children = list(writer.children(node))
    if len(children) > 3 and children[-2].type == ",":
        commas = sum(child.type == "," for child in children)
        before = node.prev_sibling if commas == 1 and children[0].type == "(" else node
        if before and (before == node or before.type in ("identifier", "!")):
            del children[-2]
    return writer.close(writer.write_all(node, children))


def _statics(node: Node) -> Iterator[Declared]:
    """Those of `lazy_static!` and `thread_local!`."""
    for before, token in pairwise(node.children[-1].children):
        if token.type == "identifier" and before.text in (b"static", b"ref", b"mut", b"const"):
            yield Declared(token)


_NAMED = kinds("macro_definition type_item enum_variant field_declaration")
_SEPARATED = """arguments parameters closure_parameters type_arguments type_parameters use_list
    field_initializer_list field_declaration_list ordered_field_declaration_list enum_variant_list
    array_expression tuple_expression tuple_type tuple_pattern tuple_struct_pattern struct_pattern
    slice_pattern where_clause match_arm"""

LANGUAGE = Language(
    grammar=tree_sitter_rust.language,
    blocks=_BLOCKS,
    functions=kinds("function_item closure_expression"),
    classes=kinds("impl_item trait_item mod_item struct_item enum_item union_item"),
    compounds=kinds(
        """if_expression match_expression match_arm for_expression while_expression loop_expression
        unsafe_block foreign_mod_item"""
    ),
    clauses=kinds("else_clause"),
    openers={"match_arm": "=>", "else_clause": "else"},
    wrappers=kinds("expression_statement"),
    decorators=kinds("attribute_item"),
    punctuation=kinds("{ } ; ,"),
    definition=_definition,
    comments=kinds("line_comment block_comment"),
    optional=each(_SEPARATED, ","),
    rewrites={
        **rewrite_all("tuple_expression tuple_type tuple_pattern", _tuple),
        **rewrite_all("string_literal raw_string_literal", Writer.raw),
        "closure_expression": _closure,
        "block": _block,
        "expression_statement": _statement,
        "token_tree": _token_tree,
        "parenthesized_expression": parentheses(
            "arguments let_declaration return_expression if_expression while_expression",
            operands="identifier integer_literal call_expression field_expression",
        ),
    },
    literals=kinds("array_expression field_initializer_list"),
    imports=kinds("use_list"),
    bindings={
        **each("const_item static_item", "name"),
        "let_declaration": "pattern",
        **each("assignment_expression compound_assignment_expr", "left"),
        **each("use_declaration extern_crate_declaration", ""),
    },
    declarers={**dict.fromkeys(_NAMED, named), "macro_invocation": _statics},
    calls={"call_expression": "function"},
    strings=kinds("string_literal raw_string_literal"),
)
