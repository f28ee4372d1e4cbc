"""Python."""

import re

import tree_sitter_python
from tree_sitter import Node

from reef_lsp.syntax.language import Declared, Language, each, kinds
from reef_lsp.syntax.languages.common import operator_of, parent_kind, rewrite_all
from reef_lsp.syntax.languages.python_strings import docstring, write_string
from reef_lsp.syntax.tokens import LONG_LITERAL, Writer

_MAX_INDENTS = 200  # Python itself allows 100 levels; the grammar's scanner crashes at 511
_INDENTATION = re.compile(rb"\n(?:[ \t\f]|\\\n)+")
_FLOAT = re.compile(rb"(\d*)(?:\.(\d*?)0*)?(?:e\+?(-?\d+))?(j?)")
_OPEN_END = re.compile(  # matched backwards, from the end of a line, which is far quicker
    rb"\n[ \t]*+(?:[-=.+*/%&|^<>@~]|(?:dna|ro|ton|ni|si|fi|esle|tropmi|sa)\b)"
)
_DEFINITION = re.compile(rb"(?:async +)?(def|class) +(\w+)")
_BRACKETS = ("(", "[", "{")


def _can_parse(source: bytes) -> bool:
    # Looking at every line costs a sixth of a parse, and few files could have so many.
    if not any(sign in source for sign in (b" " * 100, b"\t", b"\f", b" \\\n", b"\n\\\n")):
        return True
    return len(set(_INDENTATION.findall(source))) <= _MAX_INDENTS


def _unfinished(root: Node, source: bytes) -> list[int]:
    """The grammar reads on after `x =` at the end of a line, and takes the next statement."""
    found = []
    for match in _OPEN_END.finditer(source[::-1]):
        byte, line_end = len(source) - match.end(), len(source) - match.start()
        node = root.descendant_for_byte_range(byte, byte + 1)
        if node is None or node.is_named or node.end_byte > line_end or root.is_error:
            continue
        while (parent := node.parent) and parent.type not in ("block", "module"):
            node = parent
            if node.type in ("string", "ERROR") or _is_open(node, byte):
                break
        else:
            if node.end_byte > line_end:
                found.append(byte)
    return found


def _stand_in(header: bytes) -> bytes | None:
    match = _DEFINITION.match(header)
    return match and b"%s %s%s:" % (match[1], match[2], b"()" if match[1] == b"def" else b"")


def _is_open(node: Node, byte: int) -> bool:
    first = map(node.child, range(min(node.child_count, 5)))  # `from a import (` has it fourth
    return any(child.type in _BRACKETS and child.start_byte < byte for child in first)


def _parentheses(writer: Writer, node: Node) -> int:
    inner = writer.named(node)
    if len(inner) != 1 or node.has_error or _is_misread_without(writer, inner[0]):
        return writer.plain(node)
    return writer.write_all(node, inner)


def _is_misread_without(writer: Writer, inner: Node) -> bool:
    """Where the grammar's precedence is wrong, the shape would not tell two meanings apart."""
    outer = next((n for n in reversed(writer.path) if n.type != "parenthesized_expression"), None)
    if outer is None:
        return False
    if inner.type == "binary_operator" and outer.type == "binary_operator":
        return operator_of(inner) == "^" and operator_of(outer) == "&"
    if inner.type == "binary_operator" and outer.type == "await":
        return True
    return outer.type == "conditional_expression" and inner.type in (outer.type, "named_expression")


def _tuple(writer: Writer, node: Node) -> int:
    """It is the comma that makes a tuple, whether or not there are parentheses."""
    items = writer.named(node)
    if node.has_error or not items:
        return writer.plain(node)
    if not any(child.type == "," for child in node.children):
        return writer.write_all(node, items)
    return _items(writer, node, items)


def _items(writer: Writer, node: Node, items: list[Node]) -> int:
    write = writer.entries if len(items) > LONG_LITERAL else writer.write_all
    return writer.close(write(node, items) + writer.mark(b"tuple"))


def _statement(writer: Writer, node: Node) -> int:
    return (
        writer.write_all(node, (node.child(0),)) if node.child_count == 1 else _tuple(writer, node)
    )


def _subscript(writer: Writer, node: Node) -> int:
    """Also the brackets of a generic type, which is how the grammar reads some annotations."""
    children = node.children
    if node.type == "generic_type":
        children = [*children[:-1], *children[-1].children]
    elif len(children) == 4:
        return writer.plain(node)
    types = [child.type for child in children]
    if node.has_error or "[" not in types:
        return writer.plain(node)
    split = types.index("[") + 1
    items = [child for child in children[split:] if child.is_named and not child.is_extra]
    count = writer.write_all(node, children[:split])
    count += _items(writer, node, items) if "," in types else writer.write_all(node, items)
    return writer.close(count + writer.raw(children[-1]))


def _union(writer: Writer, node: Node) -> int:
    """In an annotation the grammar may group `|` from the right. Python groups it from the left."""
    count, pending = 0, [node]
    while pending:
        part = pending.pop()
        if part.type in ("union_type", "type") or operator_of(part) == "|":
            pending += reversed(part.children)
        elif (count := count + writer.write_all(node, (part,))) == 3:
            count = writer.close(count)
    return writer.close(count)


def _arguments(writer: Writer, node: Node) -> int:
    if parent_kind(writer) == "class_definition" and not writer.named(node):
        return 0
    return writer.plain(node)


def _generator(writer: Writer, node: Node) -> int:
    """As a call's only argument it may share the call's parentheses."""
    if node.has_error:
        return writer.plain(node)
    parent = writer.path[-1] if writer.path else None
    shares = parent and parent.type == "call" and parent.child_by_field_name("arguments") == node
    count = writer.raw(node.children[0]) if shares else 0
    count += writer.close(writer.write_all(node, writer.named(node)))
    return writer.close(count + (writer.raw(node.children[-1]) if shares else 0))


def _import(writer: Writer, node: Node) -> int:
    names = node.children_by_field_name("name")
    if node.has_error or not names:
        return writer.plain(node)
    head = [child for child in writer.children(node) if child.end_byte <= names[0].start_byte]
    return writer.close(writer.write_all(node, head) + writer.entries(node, names))


def _number(writer: Writer, node: Node) -> int:
    text = writer.text(node).lower()
    if node.type == "float" and (match := _FLOAT.fullmatch(text)):
        whole, fraction, exponent, imaginary = match.groups(b"")
        text = b"%s.%se%s%s" % (whole or b"0", fraction, exponent, imaginary)
    return writer.token(text, node.byte_range)


_IMPORTS = "import_statement import_from_statement future_import_statement"
_COMPOUNDS = "if_statement for_statement while_statement try_statement with_statement"
_CLAUSES = "elif_clause else_clause except_clause finally_clause case_clause"

LANGUAGE = Language(
    grammar=tree_sitter_python.language,
    blocks=kinds("block"),
    functions=kinds("function_definition"),
    classes=kinds("class_definition"),
    compounds=kinds(f"{_COMPOUNDS} match_statement"),
    clauses=kinds(_CLAUSES),
    wrappers=kinds("decorated_definition"),
    decorators=kinds("decorator"),
    docstring=docstring,
    comment_start=re.compile(b"#"),
    ignored=kinds("line_continuation"),
    optional={
        **each("argument_list parameters lambda_parameters type_parameter", ","),
        **each("list set dictionary list_pattern dict_pattern class_pattern", ","),
        **each(f"with_clause {_IMPORTS}", "( , )"),
    },
    rewrites={
        **rewrite_all("string concatenated_string", write_string),
        **rewrite_all("tuple expression_list pattern_list tuple_pattern", _tuple),
        **rewrite_all("subscript generic_type", _subscript),
        **rewrite_all("integer float", _number),
        **rewrite_all(_IMPORTS, _import),
        "parenthesized_expression": _parentheses,
        "expression_statement": _statement,
        "union_type": _union,
        "argument_list": _arguments,
        "generator_expression": _generator,
    },
    literals=kinds("list set dictionary"),
    bindings={
        **each("assignment augmented_assignment for_statement type_alias_statement", "left"),
        **each(f"named_expression {_IMPORTS}", "name"),
        "as_pattern": "alias",
    },
    declarers=dict.fromkeys(
        ("delete_statement", "case_pattern"), lambda node: map(Declared, node.named_children)
    ),
    global_writes=re.compile(rb"global[ \t]((?:[\w\x80-\xff, \t]|\\\n)+)"),
    global_markers=frozenset({b"global"}),
    sealed_functions=True,
    header=re.compile(rb"(?:async|def|class|if|elif|else|for|while|with|try|except)\b[^(\[{\\]*"),
    filler=b"#",
    open_header=re.compile(rb"\n[ \t]*+(?:async|def|class)\b[^#\n]*+(?<![:(\[,\s])"),
    stand_in=_stand_in,
    unfinished=_unfinished,
    can_parse=_can_parse,
)
