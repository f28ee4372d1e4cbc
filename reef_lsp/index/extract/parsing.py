"""Parses a file for its facts, and says why some may be missing."""

from itertools import islice

from tree_sitter import Node

from reef_lsp.index.extract.source import Source
from reef_lsp.syntax.bounded import OverLimit
from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.repair import parse as parse_repaired
from reef_lsp.syntax.suspects import errors

_MEMORY = 300_000_000  # for the tree; 1 MB of minified code takes half
_LARGE = 100_000
_MAX_ERRORS = 20  # with more, the file is not half typed but in another dialect


def parse(path: str, grammar: Grammar, data: bytes) -> tuple[Source | None, str]:
    """The file, unless it is beyond a limit, and why facts may be missing."""
    try:
        return _parse(path, grammar, data)
    except OverLimit as cause:
        return None, f"not read: {cause}"


def _parse(path: str, grammar: Grammar, data: bytes) -> tuple[Source, str]:
    is_large = len(data) > _LARGE
    # TypeScript's grammar lacks this form, and repair would blank the line.
    legible = data.replace(b"export type * ", b"export      * ")
    root = grammar.parse(legible, _MEMORY).root_node
    source = Source(path, data, data, root)
    if not root.has_error:
        return source, ""
    byte = _first_error(root)
    if not is_large and len(list(islice(errors(root), _MAX_ERRORS))) < _MAX_ERRORS:
        repaired = parse_repaired(grammar, legible)
        source = Source(path, data, repaired.source, repaired.tree.root_node)
        if not repaired.has_errors:
            return source, ""
        byte = repaired.set_aside[0][0] if repaired.set_aside else _first_error(source.root)
    return source, f"syntax error at line {source.line_at(byte)}"


def _first_error(node: Node) -> int:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte
