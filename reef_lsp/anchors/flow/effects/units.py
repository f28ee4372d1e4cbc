"""The effects of a unit of the outline, or of a part of one."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.chains import Chains, field_of, named
from reef_lsp.anchors.flow.effects.dialects import CodeDialect
from reef_lsp.anchors.flow.effects.facts import (
    CALL,
    EXPORTS,
    KEY,
    Access,
    Effect,
    Effects,
    Read,
    Visibility,
    Write,
)
from reef_lsp.anchors.flow.effects.reading import StatementReader
from reef_lsp.anchors.statements import Unit, overlapping

_HEREDOC_NAME = re.compile(rb"[@$]*\w+")


def reader_of(unit: Unit, node: Node, dialect: CodeDialect) -> StatementReader:
    """It leaves out the statements under the unit, and the functions in it."""
    outline, inner = unit.scope.outline, [*unit.children, *unit.decorators]
    holes = [(one.start, one.end) for one in inner]
    holes += [unit.defines.block.byte_range] if unit.defines else []
    functions = {scope.node for scope in overlapping(unit.functions, *node.byte_range)}
    return StatementReader(
        outline.parse.original, outline.language, dialect, sorted(holes), functions
    )


def of_statement(unit: Unit, node: Node, reader: StatementReader) -> Effects:
    tokens = unit.tokens
    keyword = tokens[tokens[0] == b"export" and len(tokens) > 1]
    effects = reader.statement(node, keyword.decode(errors="replace"))
    if node.has_error and not unit.children:  # a macro may have garbled it
        reader.unparsed(*node.byte_range)
    if unit.scope.outline.language.detached:
        effects.reads += _heredoc_reads(unit)
    effects.reads.sort(key=lambda read: read.start)
    return effects


def of_definition(unit: Unit, node: Node, name: str, reader: StatementReader) -> Effects:
    """A header binds its name, and that of a class reads its bases."""
    effects = Effects()
    if node.type in unit.scope.outline.language.classes:
        own = node.child_by_field_name("name")
        effects = reader.expressions([child for child in named(node) if child != own])
    accesses: list[Access] = [(name,)] if name else []
    if unit.tokens[:2] == [b"export", b"default"]:
        accesses.append((EXPORTS, "default"))
    for access in accesses:
        declares = Visibility.FUNCTION if len(access) == 1 else Visibility.NONE
        effects.writes.append(Write(access, Effect.ASSIGN, unit.start, declares, value=node))
    return effects


def _heredoc_reads(unit: Unit) -> Iterator[Read]:
    """The text is not in the statement's node, but the unit has a token for each name in it."""
    source = unit.scope.outline.parse.source
    for token, (start, _) in zip(unit.tokens, unit.spans, strict=False):
        if source.startswith(b"<<", start) and _HEREDOC_NAME.fullmatch(token):
            yield Read((token.decode().lstrip("@"), CALL), start)


def entries_by_key(table: Node, chains: Chains) -> dict[str, Node]:
    """Of an object or a dictionary. Empty if any key is not plain, or is there twice."""
    found, seen = {}, set()
    for entry in named(table):
        key = field_of(entry, "key", "name") or entry
        text = chains.string(key)
        name = chains.text(key) if text is None else text
        if name in seen or (text is None and "property_identifier" not in key.type):
            return {}
        seen.add(name)
        found[name if text is None else KEY + name] = entry
    return found


def less_annotation(node: Node, *, is_parameter: bool) -> list[Node] | None:
    """The pieces of a parameter or of an assignment, but for its type. None for anything else."""
    if node.type == "expression_statement" and node.child_count == 1:
        node = node.children[0]
    is_assignment = node.type in kinds.ANNOTATED and field_of(node, "right", "value")
    if node.type in kinds.RESTS or not (is_assignment or (is_parameter and node.child_count)):
        return None
    annotation = node.child_by_field_name("type")
    return [child for child in named(node) if child != annotation]
