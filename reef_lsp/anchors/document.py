"""The way in: a file's text, opened so that places in it can be anchored."""

from reef_lsp.anchors.by_lines import LineDocument
from reef_lsp.anchors.protocol import Document as Document
from reef_lsp.files.text import Text
from reef_lsp.syntax.languages import language_name


def has_grammar(path: str) -> bool:
    """Judged by name alone, so a script that only its first line marks does not count."""
    return language_name(path) is not None


def open_document(path: str, text: Text, *, being_typed: bool = False) -> Document:
    name = language_name(path, text.content)
    if name is None:
        return LineDocument(text)
    # Imported late: a command that finds everything in the store never pays for tree-sitter.
    from reef_lsp.anchors.by_syntax import open_parsed

    return open_parsed(name, text, being_typed)
