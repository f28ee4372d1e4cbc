"""Open documents, and LSP positions in them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from lsprotocol import types

from reef_lsp.files.text import Text, Unit, width
from reef_lsp.lsp.common.positions import index_of
from reef_lsp.model.report import Span


@dataclass(frozen=True, eq=False)
class OpenDocument:
    """One version of a buffer. Compared by identity, since a reopened file counts from 1 again."""

    uri: str
    version: int
    content: str

    @cached_property
    def text(self) -> Text:
        return Text(self.content)

    def ruler(self, unit: Unit) -> "RangeConverter":
        return RangeConverter(self.text, unit, counts_bom=self.text.has_bom)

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

    def range(self, span: Span | None) -> types.Range:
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
