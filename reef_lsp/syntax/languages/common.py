"""Rewrites that several languages share."""

import re

from tree_sitter import Node

from reef_lsp.syntax.language import Kinds, kinds
from reef_lsp.syntax.tokens import Rewrite, Writer

# Only the ranks that all these languages, and their grammars, agree on.
_RANKS = ("||", "&&", "== != === !== < > <= >=", "+ -", "* / %")
_RANK = {operator: rank for rank, group in enumerate(_RANKS) for operator in group.split()}


def rewrite_all(names: str, rewrite: Rewrite) -> dict[str, Rewrite]:
    return dict.fromkeys(names.split(), rewrite)


def operator_of(node: Node) -> str:
    operator = node.child_by_field_name("operator")
    return operator.type if operator else ""


def parent_kind(writer: Writer) -> str:
    return writer.path[-1].type if writer.path else ""


def parentheses(whole: str, operands: str = "", never: str = "") -> Rewrite:
    """Drops parentheses only where they are sure to be redundant, as grammars get precedence wrong.

    `whole` names the parents that take any expression, `operands` what binds tighter than any
    binary operator, and `never` what keeps its parentheses everywhere.
    """
    parents, tight, kept = kinds(whole), kinds(operands), kinds(never)

    def rewrite(writer: Writer, node: Node) -> int:
        inner = writer.named(node)
        if len(inner) != 1 or node.has_error or not writer.path or inner[0].type in kept:
            return writer.plain(node)
        parent = writer.path[-1]
        if inner[0].type == node.type:
            return writer.write(inner[0]) if _is_shallow(inner[0]) else writer.plain(node)
        if (
            parent.type in parents
            or _is_split_string(writer, inner[0])
            or _binds_tighter(inner[0], node, parent, tight)
        ):
            return writer.write_all(node, inner)
        return writer.plain(node)

    return rewrite


def _is_split_string(writer: Writer, node: Node) -> bool:
    return node.type == "binary_expression" and _plain_string(writer, node) is not None


def _is_shallow(node: Node) -> bool:
    kind = node.type
    for _ in range(3):
        if node.type != kind or not node.named_children:
            return True
        node = node.named_children[0]
    return False


def _binds_tighter(inner: Node, node: Node, parent: Node, tight: Kinds) -> bool:
    if not parent.type.startswith("binary") or (outer := _RANK.get(operator_of(parent))) is None:
        return False
    if not inner.type.startswith("binary"):
        return inner.type in tight
    rank = _RANK.get(operator_of(inner), -1)
    is_left = parent.start_byte == node.start_byte
    return rank > outer or (rank == outer and is_left and rank != _RANK["=="])


def lower_case(writer: Writer, node: Node) -> int:
    return writer.token(writer.text(node).lower(), node.byte_range)


def quoted(special: bytes) -> Rewrite:
    """Either quote will do for a string that has none of the `special` characters."""
    plain = re.compile(rb"""(["'])([^\\%s]*)\1""" % re.escape(special))

    def rewrite(writer: Writer, node: Node) -> int:
        if match := plain.fullmatch(writer.source, node.start_byte, node.end_byte):
            return writer.token(b'"' + match[2], node.byte_range)
        return writer.verbatim(node)

    return rewrite


def string_sum(writer: Writer, node: Node) -> int:
    """`"a" + "b"` is `"ab"`: formatters split long strings in Java and C#."""
    steps, first = [], node
    while first.type == node.type and operator_of(first) == "+" and not first.has_error:
        left, operator, right = writer.children(first)
        steps.append((operator, right))
        first = left
    if not steps:
        return writer.plain(node)
    previous = _plain_string(writer, first)
    _operand(writer, node, first, previous)
    for operator, right in reversed(steps):
        text = _plain_string(writer, right)
        if text is not None and previous is not None:
            index = len(writer.parts) - (1 if writer.parts[-1].startswith(b'"') else 2)
            writer.parts[index] += text
            writer.spans[-1] = writer.spans[-1][0], right.end_byte
        else:
            writer.close(1 + writer.raw(operator) + _operand(writer, node, right, text))
        previous = text
    return 1


def _operand(writer: Writer, parent: Node, node: Node, text: bytes | None) -> int:
    if text is None:
        return writer.write_all(parent, (node,))
    return writer.token(b'"' + text, node.byte_range)


def string(writer: Writer, node: Node) -> int:
    text = _plain_string(writer, node)
    return writer.verbatim(node) if text is None else writer.token(b'"' + text, node.byte_range)


# Not with an escape of open length, which could run on into the next string.
_PLAIN_STRING = re.compile(rb'"((?:[^"\\]|\\[^0-9x{])*+)"')


def _plain_string(writer: Writer, node: Node) -> bytes | None:
    """The text of a string, or of a sum of nothing but strings."""
    texts, pending = [], [node]
    while pending:
        part = pending.pop()
        if part.type == "parenthesized_expression" or operator_of(part) == "+":
            pending += writer.named(part)
            continue
        match = _PLAIN_STRING.fullmatch(writer.source, *part.byte_range)
        if match is None or part.type != "string_literal":
            return None
        texts.append(match[1])
    return b"".join(reversed(texts))
