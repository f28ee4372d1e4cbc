"""The way in: a file's text, opened so that places in it can be anchored."""

from collections.abc import Collection
from typing import Protocol

from reef_lsp.anchors.by_lines import LineDocument
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Site
from reef_lsp.model.report import Span
from reef_lsp.syntax.languages import language_name


class Document(Protocol):
    """One version of one file. Safe to share between threads."""

    @property
    def text(self) -> Text: ...

    @property
    def has_errors(self) -> bool:
        """Whether the file does not parse as it stands."""

    def site(self, span: Span | None) -> Site:
        """The anchor of a finding, less `rank`, `names` and `measure`. Any span will do."""

    def has_symbol(self, symbol: str, signature: str = "") -> bool:
        """Whether a scope has this name, and this header if given. True in doubt, and for ""."""

    def look_alikes(self, statements: Collection[str]) -> list[Anchor]:
        """An anchor for each unit whose `statement` digest is one of these, flagged or not."""

    def relocate(self, earlier: "Document", span: Span) -> list[Span]:
        """Where the code at `span` in an earlier version could be now, in source order."""

    def comments(self) -> list[Span]:
        """Every comment, which text in a string is not. Without a grammar, none is known."""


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
