"""The operators that write: `i++`, `&x`, `out x`, `delete a.b`, `list << x` and `cin >> x`."""

from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.chains import Chains, unwrapped
from reef_lsp.anchors.flow.effects.dialects import CodeDialect
from reef_lsp.anchors.flow.effects.facts import ANY, Effect, Write

_MAY_WRITE = kinds.OPERATIONS | kinds.POINTERS | kinds.UPDATES | {"argument"}
_EFFECTS = {
    **dict.fromkeys(("&", "out", "ref"), Effect.ADDRESS),
    **dict.fromkeys(("++", "--", "delete", "unset"), Effect.UPDATE),
}


def operator_of(node: Node) -> str:
    return next((child.type for child in node.children if not child.is_named), "")


def written_by(
    node: Node, operands: list[Node], chains: Chains, dialect: CodeDialect
) -> Iterator[Write]:
    if not operands or node.type not in _MAY_WRITE:
        return
    operator = operator_of(node)
    effect, operand, tail = _EFFECTS.get(operator), operands[-1], []
    if node.type in kinds.OPERATIONS:
        effect = Effect.UPDATE if operator in ("<<", ">>") and dialect.shifts_change else None
        operand, tail = operands[0 if operator == "<<" else -1], [ANY]
    elif node.type == "reference_expression" and operands[0].type != "mutable_specifier":
        return
    if effect and chains.is_chain((operand := unwrapped(operand)).type):
        parts = (link.part for link in chains.read(operand).links)
        yield Write((*parts, *tail), effect, operand.start_byte)
