"""The name that a model gives its table."""

import re
from collections.abc import Mapping

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import entries
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.chains import literal


def declared_name(source: Source, node: Node, values: Mapping[str, Node]) -> str | None:
    """A string, or a constant of this file such as `TABLES.users`. Any other is noted as unread."""
    constant, _, key = source.text(node).partition(".")
    value: Node | None = node
    if constant in values and _is_set_once(source, constant):
        members = {name: inner for name, _, inner in entries(source, values[constant])}
        value = members.get(key) if key else values[constant]
    name = literal(source, value)
    if name is None:
        source.computed_tables.add(source.line_at(node.start_byte))
    return name


def _is_set_once(source: Source, name: str) -> bool:
    setting = rb"(?<![\w$.])%s *(?::[^=\n]*)?\+?=(?![=>])" % re.escape(name.encode())
    return len(re.findall(setting, source.data)) == 1
