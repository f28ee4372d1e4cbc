"""JavaScript, with JSX."""

import re
from collections.abc import Iterator

import tree_sitter_javascript
from tree_sitter import Node

from reef_lsp.syntax.language import Language, each, kinds
from reef_lsp.syntax.languages.common import operator_of, parent_kind, rewrite_all
from reef_lsp.syntax.tokens import Writer

_ESCAPE = re.compile(rb"\\(.)", re.DOTALL)
_BARE_KEY = re.compile(rb"[A-Za-z_$][\w$]*|0|[1-9]\d{0,14}")
_DECIMAL = re.compile(rb"([\d_]*)(?:\.([\d_]*?)0*)?(?:e\+?(-?)0*(\d*))?")
_JSX_PIECE = re.compile(rb"[ \t\n]+|[^ \t\n]+")
_CHAIN = kinds("member_expression subscript_expression call_expression non_null_expression")
_PREFIXED = kinds("unary_expression await_expression type_assertion")


def _parentheses(writer: Writer, node: Node) -> int:
    inner = writer.named(node)
    if len(inner) != 1 or node.has_error:
        return writer.plain(node)
    outer = next((other for other in reversed(writer.path) if other.type != node.type), node)
    if outer.type in _CHAIN and outer.start_byte == _outermost(writer, node).start_byte:
        # They end an optional chain; and the grammar reads `!f<T>()` as `(!f)<T>()`.
        matter = _is_optional_chain(inner[0]) or inner[0].type in _PREFIXED
    else:
        matter = outer.type == "expression_statement" and inner[0].type == "string"  # no directive
    return writer.plain(node) if matter else writer.write_all(node, inner)


def _outermost(writer: Writer, node: Node) -> Node:
    for other in reversed(writer.path):
        if other.type != node.type:
            break
        node = other
    return node


def _is_optional_chain(node: Node) -> bool:
    while node.type in _CHAIN:
        if any(child.type in ("optional_chain", "?.") for child in node.children):
            return True
        node = node.children[0]
    return False


def _logical(writer: Writer, node: Node) -> int:
    """`a && (b && c)` is `a && b && c`, and prettier writes it so."""
    operator = operator_of(node)
    if operator not in ("&&", "||", "??") or node.has_error:
        return writer.plain(node)
    count, pending = 0, [node]
    while pending:
        part = inner = pending.pop()
        while inner.type == "parenthesized_expression" and len(writer.named(inner)) == 1:
            inner = writer.named(inner)[0]
        if inner.type == node.type and operator_of(inner) == operator:
            pending += reversed(inner.children)
        else:
            count += writer.write_all(node, (part,))
    return writer.close(count)


def _string(writer: Writer, node: Node) -> int:
    if node.has_error:
        return writer.error(node)
    text = writer.text(node)[1:-1]
    if parent_kind(writer) == "jsx_attribute":
        text = text.replace(b"&quot;", b'"').replace(b"&apos;", b"'")
    elif b"\\" in text:
        text = _ESCAPE.sub(lambda match: match[1] if match[1] in b"'\"" else match[0], text)
    is_name = _is_key(writer, node) and _BARE_KEY.fullmatch(text)
    return writer.token(text if is_name else b'"' + text, node.byte_range)


def _is_key(writer: Writer, node: Node) -> bool:
    kind = parent_kind(writer)
    if kind == "enum_body":
        return True
    if not kind.startswith(("pair", "method_", "property_", "enum_")) and "field_" not in kind:
        return False
    return node in map(writer.path[-1].child_by_field_name, ("key", "name", "property"))


def _number(writer: Writer, node: Node) -> int:
    text = writer.text(node).lower()
    if match := _DECIMAL.fullmatch(text):
        whole, fraction, sign, exponent = match.groups(b"")
        text = (whole or b"0") + (fraction and b"." + fraction)
        text += exponent and b"e" + sign + exponent
    return writer.token(text, node.byte_range)


def _flags(writer: Writer, node: Node) -> int:
    return writer.token(bytes(sorted(writer.text(node))), node.byte_range)


def _array(writer: Writer, node: Node) -> int:
    previous = ""
    for child in node.children:
        if child.type == "," and previous in ("[", ","):  # a hole, so the commas count
            return writer.close(writer.write_all(node, node.children))
        previous = previous if child.type == "comment" else child.type
    return writer.literal(node)


def _parameters(writer: Writer, node: Node) -> int:
    named = writer.named(node)
    if parent_kind(writer) == "arrow_function" and len(named) == 1 and not node.has_error:
        return writer.write_all(node, named)
    return writer.plain(node)


def _new(writer: Writer, node: Node) -> int:
    arguments = node.child_by_field_name("arguments")
    is_empty = arguments is not None and not writer.named(arguments) and not node.has_error
    children = [child for child in node.children if not (is_empty and child == arguments)]
    return writer.close(writer.write_all(node, children))


def _jsx_element(writer: Writer, node: Node) -> int:
    """White space counts as React renders it: not at all next to a tag on another line."""
    count, spaced = 0, False
    for piece in _jsx_pieces(writer, node):
        if piece is None:
            spaced = True
            continue
        count += writer.mark(b"space") if spaced else 0
        spaced = False
        if isinstance(piece, Node):
            count += writer.write_all(node, (piece,))
        else:
            count += writer.token(b">" + piece[0], piece.span())
    return writer.close(count)


def _jsx_pieces(writer: Writer, node: Node) -> Iterator[Node | re.Match[bytes] | None]:
    """Tags and expressions, words, and None for a space."""
    position = node.start_byte
    for child in node.children:
        if child.type in ("jsx_text", "html_character_reference"):
            continue
        for match in _JSX_PIECE.finditer(writer.source, position, child.start_byte):
            at_edge = match.start() == position or match.end() == child.start_byte
            if not match[0].isspace():
                yield match
            elif not (at_edge and b"\n" in match[0]):
                yield None
        position = child.end_byte
        is_space = position - child.start_byte == 5 and writer.text(child) in (b'{" "}', b"{' '}")
        yield None if is_space else child


_TERMINATED = """expression_statement variable_declaration lexical_declaration return_statement
    throw_statement break_statement continue_statement debugger_statement do_statement
    import_statement export_statement class_body using_declaration"""
_SEPARATED = """arguments formal_parameters array array_pattern object object_pattern named_imports
    export_clause"""

LANGUAGE = Language(
    grammar=tree_sitter_javascript.language,
    blocks=kinds("statement_block class_body switch_body"),
    functions=kinds(
        """function_declaration generator_function_declaration method_definition arrow_function
        function_expression generator_function class_static_block"""
    ),
    classes=kinds("class_declaration class"),
    compounds=kinds(
        """if_statement for_statement for_in_statement while_statement do_statement try_statement
        with_statement switch_statement switch_case switch_default"""
    ),
    clauses=kinds("else_clause catch_clause finally_clause"),
    openers={**each("switch_case switch_default", ":"), "else_clause": "else"},
    wrappers=kinds("export_statement labeled_statement"),
    decorators=kinds("decorator"),
    comments=kinds("comment html_comment hash_bang_line"),
    comment_start=re.compile(rb"/[/*]|<!--|#!"),
    optional=each(_TERMINATED, ";") | each(_SEPARATED, ","),
    verbatim=kinds("template_string"),
    rewrites={
        **rewrite_all("array array_pattern", _array),
        "parenthesized_expression": _parentheses,
        "binary_expression": _logical,
        "string": _string,
        "number": _number,
        "regex_flags": _flags,
        "formal_parameters": _parameters,
        "new_expression": _new,
        "jsx_element": _jsx_element,
    },
    literals=kinds("object"),
    imports=kinds("named_imports"),
    bindings={
        **each("assignment_expression augmented_assignment_expression for_in_statement", "left"),
        "variable_declarator": "name",
        "field_definition": "property",
        "import_clause": "",
    },
    calls={"call_expression": "function", "new_expression": "constructor"},
    strings=kinds("string template_string"),
)
