"""Parses a file within limits, and hands it to its language's reader."""

from collections.abc import Callable

from msgspec.structs import replace
from tree_sitter import Node

from reef_lsp.model.code import FileFacts
from reef_lsp.syntax.extraction import javascript, python
from reef_lsp.syntax.extraction.generated import generated_header
from reef_lsp.syntax.extraction.outlines import OUTLINES
from reef_lsp.syntax.extraction.source import Source
from reef_lsp.syntax.extraction.tables.strings import sql_uses
from reef_lsp.syntax.grammar import Grammar, load
from reef_lsp.syntax.repair import parse
from reef_lsp.tree.text import Text

MAX_BYTES = 1_000_000
_MINIFIED_LINE = 1000  # the mean length of a line
_MINIFIED_BYTES = 20_000

_READERS: dict[str, Callable[[Source], FileFacts]] = {
    **{language: outline.read for language, outline in OUTLINES.items()},
    "python": python.read,
    "javascript": javascript.read,
    "typescript": javascript.read,
    "tsx": javascript.read,
}


def read(path: str, language: str, text: Text) -> FileFacts:
    grammar, data = load(language), text.utf8
    if language == "javascript" and _is_minified(data):
        return FileFacts(language, generated="minified", problem="not read: it is minified")
    if len(data) > MAX_BYTES:
        return FileFacts(language, problem="not read: it is larger than 1 MB")
    can_parse = grammar.language.can_parse
    if can_parse and _may_be_deep(data) and not can_parse(data):
        return FileFacts(language, problem="not read: it is nested too deeply")
    source, problem = _parse(path, grammar, data)
    facts = _READERS[language](source)
    uses = sorted((*facts.table_uses, *sql_uses(source)), key=lambda use: use.span)
    if source.is_cut_short and not problem:
        problem = "read in part: it is nested too deeply, or has too many definitions or calls"
    return replace(
        facts,
        language=language,
        table_uses=tuple(uses),
        generated=generated_header(source),
        problem=problem,
    )


def _is_minified(data: bytes) -> bool:
    return len(data) > max(_MINIFIED_BYTES, _MINIFIED_LINE * (data.count(b"\n") + 1))


def _may_be_deep(data: bytes) -> bool:
    """The grammar's own check of the indentation costs a sixth of a parse."""
    return any(sign in data for sign in (b" " * 100, b"\t", b"\f", b" \\\n", b"\n\\\n"))


def _parse(path: str, grammar: Grammar, data: bytes) -> tuple[Source, str]:
    root = grammar.parse(data).root_node
    if not root.has_error:
        return Source(path, data, data, root), ""
    repaired = parse(grammar, data)
    source = Source(path, data, repaired.source, repaired.tree.root_node)
    if not repaired.has_errors:
        return source, ""
    byte = repaired.set_aside[0][0] if repaired.set_aside else _first_error(source.root)
    return source, f"syntax error at line {source.line_at(byte)}"


def _first_error(node: Node) -> int:
    while inner := next((child for child in node.children if child.has_error), None):
        node = inner
    return node.start_byte
