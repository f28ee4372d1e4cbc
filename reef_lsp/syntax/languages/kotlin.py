"""Kotlin. Its grammar names few fields, so most parts are found by their kind."""

import re

import tree_sitter_kotlin
from tree_sitter import Node

from reef_lsp.syntax.language import Declared, Definition, Language, each, kinds, named
from reef_lsp.syntax.languages.common import lower_case, parentheses, rewrite_all
from reef_lsp.syntax.tokens import Writer

_BLOCKS = kinds("block class_body enum_class_body lambda_literal")
_STRINGS = "string_literal multiline_string_literal"
_LISTS = """value_arguments function_value_parameters class_parameters collection_literal
    type_arguments type_parameters lambda_parameters multi_variable_declaration when_entry"""
_NAME_IN_STRING = re.compile(rb"\$([A-Za-z_]\w*)")
_ONE_LINE_CLASS = re.compile(
    rb"^((?=[^\n{]*?\b(?:class|object|interface)\b)[^\n{]*+\{.*[^\s{;]) (?=\}[ \t]*$)", re.MULTILINE
)


def _child(node: Node | None, *wanted: str) -> Node | None:
    return next((one for one in node.children if one.type in wanted), None) if node else None


def _definition(node: Node) -> Definition:
    body = _child(node, *_BLOCKS)
    if wrapped := _child(node, "function_body"):
        body = next((one for one in wrapped.named_children if not one.is_extra), None)
    name = node.child_by_field_name("name")
    if node.type == "annotated_lambda":
        return Definition(body, None, None, _call_path(node))
    # An extension function takes the type that it extends.
    dot = _child(node, ".")
    own = name or _child(node, "constructor", "companion", "init")
    path = tuple(filter(None, (dot and dot.prev_sibling, own)))
    return Definition(body, name, _child(node, "function_value_parameters"), path)


def _call_path(trailing: Node) -> tuple[Node, ...]:
    """A trailing lambda takes its callee and first string, as in `get("/users") { … }`."""
    callee, string = trailing.parent and trailing.parent.child(0), None
    if callee and callee.type == "call_expression":
        string = _child(
            _child(_child(callee, "value_arguments"), "value_argument"), "string_literal"
        )
        callee = callee.child(0)
    if callee and callee.type == "navigation_expression":
        callee = callee.children[-1]
    return tuple(filter(None, (callee, string))) if callee and callee.type == "identifier" else ()


def _variables(node: Node) -> list[Declared]:
    holder = _child(node, "multi_variable_declaration") or node
    declarations = (one for one in holder.children if one.type == "variable_declaration")
    return [Declared(name) for one in declarations if (name := _child(one, "identifier"))]


def _first_name(node: Node) -> list[Declared]:
    return [Declared(name)] if (name := _child(node, "identifier")) else []


def _string(writer: Writer, node: Node) -> int:
    """The grammar takes `$name` for text, but it is a use of the name."""
    if node.has_error:
        return writer.error(node)
    count, position = 0, node.start_byte
    for inner in [*(one for one in node.children if one.type == "interpolation"), None]:
        stop = inner.start_byte if inner else node.end_byte
        for name in _NAME_IN_STRING.finditer(writer.source, position, stop):
            count += _text(writer, position, name.start(1)) + writer.token(name[1], name.span(1))
            position = name.end()
        count += _text(writer, position, stop)
        if inner:
            count += writer.write_all(node, (inner,))
            position = inner.end_byte
    return writer.close(count)


def _text(writer: Writer, start: int, end: int) -> int:
    return writer.token(b'"' + writer.source[start:end], (start, end)) if start < end else 0


LANGUAGE = Language(
    grammar=tree_sitter_kotlin.language,
    blocks=_BLOCKS,
    functions=kinds(
        "function_declaration secondary_constructor anonymous_initializer annotated_lambda"
    ),
    classes=kinds("class_declaration object_declaration companion_object"),
    compounds=kinds(
        """if_expression for_statement while_statement do_while_statement try_expression
        when_expression"""
    ),
    clauses=kinds("catch_block finally_block when_entry"),
    openers={**each("if_expression for_statement while_statement", ")"), "when_entry": "->"},
    decorators=kinds("annotation"),
    punctuation=kinds("{ } ; ,"),
    definition=_definition,
    comments=kinds("line_comment block_comment shebang"),
    optional=each(_LISTS, ",") | each("package_header import property_declaration", ";"),
    verbatim=kinds("character_literal"),
    rewrites={
        **rewrite_all("number_literal float_literal", lower_case),
        **rewrite_all(_STRINGS, _string),
        "parenthesized_expression": parentheses(
            "value_argument property_declaration assignment return_expression",
            operands="identifier number_literal call_expression",
        ),
    },
    literals=kinds("collection_literal"),
    bindings={"assignment": "left", "import": ""},
    declarers={
        "property_declaration": _variables,
        "enum_entry": _first_name,
        "type_alias": named,
    },
    strings=kinds(_STRINGS),
    # The grammar wants a line end or a semicolon after a class's last member.
    mend=lambda source: _ONE_LINE_CLASS.sub(rb"\1;", source),
    # Its scanner never stops if it looks for the end of an annotation at the end of the text.
    can_parse=lambda source: b"@" not in source.rpartition(b"\n")[2],
)
