"""PHP."""

import re
from collections.abc import Iterator

import tree_sitter_php
from tree_sitter import Node

from reef_lsp.syntax.language import Declared, Language, each, kinds, named
from reef_lsp.syntax.languages.common import lower_case, parentheses, quoted, rewrite_all
from reef_lsp.syntax.tokens import LONG_LITERAL, Writer


def _array(writer: Writer, node: Node) -> int:
    """`array(1)` is `[1]`."""
    entries = writer.named(node)
    if node.has_error or not entries:
        return writer.plain(node) if node.has_error else writer.token(b"[]", node.byte_range)
    count = writer.token(b"[", (node.start_byte, entries[0].start_byte))
    write = writer.entries if len(entries) > LONG_LITERAL else writer.write_all
    return writer.close(count + write(node, entries))


def _defined(node: Node) -> Iterator[Declared]:
    callee, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
    if callee and arguments and (callee.text or b"").lstrip(b"\\").lower() == b"define":
        yield from map(Declared, arguments.named_children[:1])


def _key(node: Node) -> Iterator[Declared]:
    """The key of `$GLOBALS["name"] = 1`."""
    left = node.child_by_field_name("left")
    if left and left.type == "subscript_expression" and left.children[0].text == b"$GLOBALS":
        yield from map(Declared, left.named_children[1:2])


_SEPARATED = "arguments formal_parameters namespace_use_group match_block"
_CALLS = "member_call_expression nullsafe_member_call_expression scoped_call_expression"

LANGUAGE = Language(
    grammar=tree_sitter_php.language_php,
    blocks=kinds(
        "compound_statement colon_block declaration_list enum_declaration_list switch_block"
    ),
    functions=kinds("function_definition method_declaration anonymous_function"),
    classes=kinds(
        """class_declaration interface_declaration trait_declaration enum_declaration
        namespace_definition"""
    ),
    compounds=kinds(
        """if_statement for_statement foreach_statement while_statement do_statement try_statement
        switch_statement case_statement default_statement"""
    ),
    clauses=kinds("else_if_clause else_clause catch_clause finally_clause"),
    openers=each("case_statement default_statement", ":"),
    decorators=kinds("attribute_list"),
    punctuation=kinds("{ } ; : endswitch"),
    comment_start=re.compile(rb"/[/*]|#"),
    optional=each(f"{_SEPARATED} anonymous_function_use_clause", ","),
    verbatim=kinds(
        "heredoc heredoc_body nowdoc nowdoc_body shell_command_expression text_interpolation"
    ),
    rewrites={
        **rewrite_all("string encapsed_string", quoted(b"$")),
        **rewrite_all("integer float boolean null", lower_case),
        "array_creation_expression": _array,
        "parenthesized_expression": parentheses(
            "assignment_expression return_statement echo_statement",
            operands="variable_name integer function_call_expression",
        ),
    },
    imports=kinds("namespace_use_group"),
    bindings={
        **each("assignment_expression augmented_assignment_expression", "left"),
        "property_element": "name",
        "reference_assignment_expression": "left",
        "namespace_use_declaration": "",
    },
    declarers={
        **dict.fromkeys(("enum_case", "static_variable_declaration"), named),
        "const_element": lambda node: map(Declared, node.named_children[:1]),
        "function_call_expression": _defined,
        "assignment_expression": _key,
    },
    global_writes=re.compile(rb"""global\s+([$\w\s,]+)|(?:define\s*\(|GLOBALS\[)\s*['"](\w+)"""),
    global_markers=frozenset({b"global", b"define", b"GLOBALS"}),
    calls={**each(_CALLS, "name"), "function_call_expression": "function"},
    strings=kinds("string encapsed_string"),
    member=b"->",
)
