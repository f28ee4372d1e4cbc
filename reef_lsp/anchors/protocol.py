"""What an opened file can be asked, whether it is read by its syntax or by its lines."""

from collections.abc import Collection
from typing import Protocol

from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Anchor, Site
from reef_lsp.model.report import Span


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
