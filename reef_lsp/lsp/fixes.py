"""The analyzers' own fixes, as edits that are tied to the version they were computed for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from lsprotocol import types

from reef_lsp.engine import AckGuard, fix_buffer
from reef_lsp.lsp.client import Client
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

    def fix_all(self, path: str) -> types.WorkspaceEdit | None:
        edits = fix_buffer(self.file.snapshot, path, self.client.options.mute)
        return self._edit(edits) if edits else None

    @cached_property
    def _guard(self) -> AckGuard:
        return AckGuard(self.file.snapshot)

    def _edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        ruler = self.file.ruler
        own_end = _LINE_END.search(ruler.text.original if ruler.text else "")
        line_end = own_end[0] if own_end else "\n"
        changes = [
            types.TextEdit(ruler.range(edit.span), _LINE_END.sub(line_end, edit.text))
            for edit in edits
        ]
        if not self.client.capability("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={self.uri: changes})
        target = types.OptionalVersionedTextDocumentIdentifier(self.uri, self.file.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, changes)])
