"""Anchor a run's reports in the text that was analyzed."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from reef_lsp.engine.sources.file_anchors import FileAnchors, LazyFingerprint
from reef_lsp.files.text import Text
from reef_lsp.model.finding import AnchoredReport
from reef_lsp.model.report import Report, Span, SubjectKind

_SNIPPET = 240


def by_subject(reports: Iterable[Report]) -> tuple[dict[str, list[Report]], list[Report]]:
    """Reports by the workspace file that they are about, and those about none."""
    in_files, elsewhere = defaultdict(list), []
    for report in reports:
        if report.subject_kind is SubjectKind.FILE:
            in_files[report.path].append(report)
        else:
            elsewhere.append(report)
    return dict(in_files), elsewhere


def anchor_reports(
    source: str,
    reports: Sequence[Report],
    text: Text | None,
    digest: str,
    key: str,
    version: str,
    being_typed: bool = False,
    is_type_checker: bool = False,
) -> list[AnchoredReport]:
    """For the reports of one file, or with no text, for those about no file. Parses nothing yet."""
    # A run's files are all held until it is stored, and a text with its lines is large.
    kept = zlib.compress(text.utf8, 1) if text and not being_typed else text
    file = FileAnchors(
        source, reports, kept, digest, is_type_checker=is_type_checker, being_typed=being_typed
    )
    return [
        AnchoredReport(
            report,
            LazyFingerprint(file, index),
            snippet(text, report.span) if text else "",
            digest,
            key,
            version,
        )
        for index, report in enumerate(reports)
    ]


def snippet(text: Text, span: Span | None) -> str:
    if span is None:
        return ""
    line = text.line(span.line)
    start = max(span.column - _SNIPPET // 4, 0) if len(line) > _SNIPPET else 0
    return line[start : start + _SNIPPET].strip()
