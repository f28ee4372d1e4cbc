"""The analyzers' own fixes, as edits that are tied to the version they were computed for."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from lsprotocol import types

from reef_lsp.engine import AckGuard, edited, edits_between, fix_buffer
from reef_lsp.files.text import Text
from reef_lsp.lsp.client import Client
from reef_lsp.lsp.documents import RangeConverter
from reef_lsp.lsp.file_state import FileState
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Edit

_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Editor:
    """Its methods block."""

    client: Client
    uri: str
    file: FileState

    def actions(self, finding: Finding) -> Iterator[types.CodeAction]:
        for whole in finding.report.fixes if finding.is_unresolved else ():
            if fix := self._guard.allowed_part(finding, whole):
                yield types.CodeAction(
                    f"Fix {finding.report.code}: {fix.title}" + ("" if fix.safe else " (unsafe)"),
                    types.CodeActionKind.QuickFix.value,
                    is_preferred=fix.safe,
                    edit=self._edit(fix.edits),
                )

    def fix_all(self, path: str, *, every_cell: bool = False) -> types.WorkspaceEdit | None:
        """On saving, an editor may ask for each cell at once, and apply all the answers."""
        notebook = None if every_cell else self.file.ruler.notebook

        def is_wanted(finding: Finding, text: Text) -> bool:
            is_here = (
                not notebook or notebook.place_of(finding.report.span, text)[0].uri == self.uri
            )
            return is_here and finding.source not in self.client.options.mute

        edits = fix_buffer(self.file.snapshot, path, is_wanted)
        return self._edit(edits) if edits else None

    @cached_property
    def _guard(self) -> AckGuard:
        return AckGuard(self.file.snapshot)

    def _edit(self, edits: Sequence[Edit]) -> types.WorkspaceEdit:
        ruler = self.file.ruler
        changes = {(self.uri, self.file.version): _in_client(edits, ruler)}
        if ruler.notebook and ruler.text:
            after = ruler.notebook.counterparts(edited(ruler.text, edits))
            changes = {
                (cell.uri, cell.version): _in_client(own, RangeConverter(cell.text, ruler.unit))
                for cell, new in zip(ruler.notebook.cells, after, strict=False)
                if (own := list(edits_between(cell.text, new.text)))
            }
        if not self.client.capability("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={uri: own for (uri, _), own in changes.items()})
        return types.WorkspaceEdit(
            document_changes=[
                types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(*target), own)
                for target, own in changes.items()
            ]
        )


def _in_client(edits: Iterable[Edit], ruler: RangeConverter) -> list[types.TextEdit]:
    own_end = _LINE_END.search(ruler.text.original if ruler.text else "")
    line_end = own_end[0] if own_end else "\n"
    return [types.TextEdit(ruler.range(e.span), _LINE_END.sub(line_end, e.text)) for e in edits]
