"""The analyzers' own fixes, as edits that are tied to the version they were computed for."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from lsprotocol import types

from reef_lsp.lsp.client import Client
from reef_lsp.lsp.file_state import FileState
from reef_lsp.model.finding import Finding, Status
from reef_lsp.model.report import Edit, Fix, Span

_LINE_END = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Editor:
    client: Client
    uri: str
    look: FileState

    def actions(self, finding: Finding) -> Iterator[types.CodeAction]:
        for fix in finding.report.fixes if finding.is_unresolved else ():
            yield types.CodeAction(
                f"Fix {finding.report.code}: {fix.title}" + ("" if fix.safe else " (unsafe)"),
                types.CodeActionKind.QuickFix.value,
                is_preferred=fix.safe,
                edit=self._edit(fix.edits),
            )

    def fix_all(self, findings: Sequence[Finding]) -> types.WorkspaceEdit | None:
        """Every safe fix that touches neither another fix nor acked code."""
        # One fix can serve two findings, as with two unused names in one import.
        acked = [f.report for f in self.look.findings if f.status is Status.SUPPRESSED]
        taken = _Taken()
        taken.add(report.span for report in acked if report.span)
        taken.add(edit.span for report in acked for fix in report.fixes for edit in fix.edits)
        edits: list[Edit] = []
        for fix in filter(None, map(_safe_fix, findings)):
            if not any(taken.touches(edit.span) for edit in fix.edits):
                taken.add(edit.span for edit in fix.edits)
                edits += fix.edits
        return self._edit(edits) if edits else None

    def _edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        ruler = self.look.ruler
        own_end = _LINE_END.search(ruler.text.original if ruler.text else "")
        line_end = own_end[0] if own_end else "\n"
        changes = [
            types.TextEdit(ruler.range(edit.span), _LINE_END.sub(line_end, edit.text))
            for edit in edits
        ]
        if not self.client.capability("workspace.workspace_edit.document_changes"):
            return types.WorkspaceEdit(changes={self.uri: changes})
        target = types.OptionalVersionedTextDocumentIdentifier(self.uri, self.look.version)
        return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(target, changes)])


class _Taken:
    """Spans by line, since a file can have thousands of fixes."""

    def __init__(self) -> None:
        self._by_line: dict[int, list[Span]] = defaultdict(list)

    def add(self, spans: Iterable[Span]) -> None:
        for span in spans:
            for line in range(span.line, span.end_line + 1):
                self._by_line[line].append(span)

    def touches(self, span: Span) -> bool:
        lines = range(span.line, span.end_line + 1)
        return any(_touch(span, other) for line in lines for other in self._by_line[line])


def _safe_fix(finding: Finding) -> Fix | None:
    return next((fix for fix in finding.report.fixes if fix.safe and finding.is_unresolved), None)


def _touch(one: Span, other: Span) -> bool:
    """Also where they only meet: removing both statements of a block would leave it empty."""
    starts = (one.line, one.column), (other.line, other.column)
    return max(starts) <= min((one.end_line, one.end_column), (other.end_line, other.end_column))
