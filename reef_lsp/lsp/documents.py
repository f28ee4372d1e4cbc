"""Open documents, and LSP positions in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from lsprotocol import types

from reef_lsp.files.text import Text, Unit, width
from reef_lsp.lsp.common.notebooks import Cell, Notebook
from reef_lsp.lsp.common.positions import index_of
from reef_lsp.model.report import Span


@dataclass(frozen=True, eq=False)
class OpenDocument:
    """One version of a buffer. Compared by identity, since a reopened file counts from 1 again."""

    uri: str
    version: int
    content: str
    notebook: Notebook | None = None  # whose cells `content` holds, as JSON

    @classmethod
    def of(cls, notebook: Notebook) -> "OpenDocument":
        return cls(notebook.uri, notebook.version, notebook.as_file().original, notebook)

    @cached_property
    def text(self) -> Text:
        return Text(self.content)

    def ruler(self, unit: Unit) -> "RangeConverter":
        return RangeConverter(self.text, unit, self.text.has_bom, self.notebook)

    def edited(
        self, version: int, changes: Iterable[types.TextDocumentContentChangeEvent], unit: Unit
    ) -> "OpenDocument":
        content = self.content
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                ends = change.range.start, change.range.end
                start, end = sorted(index_of(content, at.line, at.character, unit) for at in ends)
                content = content[:start] + change.text + content[end:]
            else:
                content = change.text
        return OpenDocument(self.uri, version, content)


@dataclass(frozen=True)
class RangeConverter:
    """Turns Reef's spans into the client's ranges, for one text."""

    text: Text | None
    unit: Unit
    counts_bom: bool = False  # most clients hide it, but some send it as part of the first line
    notebook: Notebook | None = None  # then each range is within a cell

    def cell(self, span: Span | None) -> Cell | None:
        return self.notebook.place_of(span, self.text)[0] if self.notebook and self.text else None

    def is_in(self, span: Span | None, uri: str) -> bool:
        """Given a URI for its file: false if that is another cell's, or the notebook's own."""
        return (cell := self.cell(span)) is None or cell.uri == uri

    def range(self, span: Span | None) -> types.Range:
        if self.notebook and self.text:
            cell, span = self.notebook.place_of(span, self.text)
            return RangeConverter(cell.text, self.unit).range(span)
        if span is None:
            span = self.text.line_span(1) if self.text else Span(1, 1, 1, 1)
        start = self._position(span.line, span.column)
        return types.Range(start, max(start, self._position(span.end_line, span.end_column)))

    def _position(self, line: int, column: int) -> types.Position:
        if self.text is None:
            return types.Position(max(line - 1, 0), max(column - 1, 0))
        if line > len(self.text.lines):
            line, column = len(self.text.lines), len(self.text.lines[-1]) + 1
        bom = width("\ufeff", self.unit) if self.counts_bom and line == 1 else 0
        return types.Position(max(line - 1, 0), bom + self.text.offset(line, column, self.unit))
