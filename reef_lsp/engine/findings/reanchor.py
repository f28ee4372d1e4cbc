"""Anchors of algorithm 1, made on demand and only where the two differ."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.analyzers.definition import shipped
from reef_lsp.anchors.document import open_document
from reef_lsp.files.notebook import NOTEBOOK_SUFFIX, cells_of
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.anchor import Anchor
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Report, SubjectKind


def as_algorithm_1(findings: list[Finding], tree: FileTree) -> list[Finding]:
    """One path's findings, where they are now, as the acks of algorithm 1 know them."""
    if not anchoring.may_differ([finding.report for finding in findings]):
        return findings
    groups = defaultdict(list)
    for finding in findings:
        if finding.algorithm > 1 and not finding.code_changed:
            groups[finding.source_key, finding.report.subject_kind].append(finding)
    changed: dict[str, Finding] = {}
    for group in groups.values():
        reports, anchors = [f.report for f in group], [f.anchor for f in group]
        is_in_file = reports[0].subject_kind is SubjectKind.FILE
        text = tree.text(reports[0].path) if is_in_file else None
        again = _made_again(group[0].source, reports, anchors, text)
        changed |= {f.id: f.with_anchor(a) for f, a in zip(group, again, strict=True)}
    return [changed.get(finding.id, finding) for finding in findings]


def _made_again(
    source: str, reports: Sequence[Report], anchors: list[Anchor], text: Text | None
) -> list[Anchor]:
    if reports[0].subject_kind is not SubjectKind.FILE:
        return anchoring.anchors_for(source, reports, None, algorithm=1)
    if text is None:
        return list(map(anchoring.adrift, anchors))
    if not anchoring.may_differ(reports, text):
        return anchors
    if reports[0].path.endswith(NOTEBOOK_SUFFIX) and _reads_cells(source):
        reports = [_on_whole_strings(report, text) for report in reports]
    document = open_document(reports[0].path, text, algorithm=1)
    return anchoring.anchors_for(source, reports, document, algorithm=1)


def _reads_cells(source: str) -> bool:
    return source in shipped() and f"*{NOTEBOOK_SUFFIX}" in (shipped()[source].files or ())


def _on_whole_strings(report: Report, text: Text) -> Report:
    """Where a finding in a cell stood when algorithm 1 made acks."""
    for cell in cells_of(text):
        if report.span and cell.from_file(report.span):
            return replace(report, span=cell.strings_around(report.span))
    return report
