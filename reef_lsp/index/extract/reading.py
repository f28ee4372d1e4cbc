"""Hands a parsed file to its language's reader, and adds what is read alike in all of them."""

from collections.abc import Callable

from msgspec.structs import replace

from reef_lsp.files.text import Text
from reef_lsp.index.extract import javascript, python
from reef_lsp.index.extract.generated import generated_header, is_minified
from reef_lsp.index.extract.javascript.names import ScriptNames
from reef_lsp.index.extract.names import Names
from reef_lsp.index.extract.outlines import reader as outline
from reef_lsp.index.extract.parsing import parse
from reef_lsp.index.extract.python.names import PythonNames
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.strings import sql_uses
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.syntax.grammar import load

_READERS: dict[str, Callable[[Source], FileFacts]] = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), javascript.read),
    "python": python.read,
}


def read(path: str, language: str, text: Text) -> FileFacts:
    if language == "javascript" and is_minified(text.utf8):
        return FileFacts(language, generated="minified", problem="not read: it is minified")
    source, problem = parse(path, load(language), text.utf8)
    if source is None:
        return FileFacts(language, problem=problem)
    facts = _READERS[language](source) if language in _READERS else outline.read(language, source)
    uses = tuple(sorted((*facts.table_uses, *sql_uses(source)), key=lambda use: use.span))
    if source.is_cut_short and not problem:
        problem = "read in part: it is nested too deeply, or has too many definitions or calls"
    facts = replace(facts, computed_tables=tuple(sorted(source.computed_tables)))
    generated = generated_header(source)
    return replace(facts, language=language, table_uses=uses, generated=generated, problem=problem)


def read_names(path: str, language: str, text: Text) -> Names | None:
    """None for a language whose scopes Reef does not know, and for a file beyond a limit."""
    if language not in _READERS or (language == "javascript" and is_minified(text.utf8)):
        return None
    source, _ = parse(path, load(language), text.utf8)
    return (PythonNames if language == "python" else ScriptNames)(source) if source else None
