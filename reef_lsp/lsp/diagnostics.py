"""Findings as diagnostics."""

from collections.abc import Callable, Iterable

from lsprotocol import types

from reef_lsp.lsp.client import Options
from reef_lsp.lsp.common.lapses import with_lapse
from reef_lsp.lsp.documents import RangeConverter
from reef_lsp.model.ack import InvalidAck
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Severity, Span, SubjectKind, Tag

_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARN: types.DiagnosticSeverity.Warning,
    Severity.INFO: types.DiagnosticSeverity.Information,
}
_TAGS = {
    Tag.UNNECESSARY: types.DiagnosticTag.Unnecessary,
    Tag.DEPRECATED: types.DiagnosticTag.Deprecated,
}
_CHANGES = 10

Locate = Callable[[str, Span | None], types.Location]


def distinct(findings: Iterable[Finding]) -> list[Finding]:
    """What stands now, less the imported copy of anything that a local run reports as well."""
    status = [f for f in findings if f.is_unresolved or f.status is Status.SUPPRESSED]
    if not any(f.source_key.imported for f in status):
        return status
    first_seen_in = {}
    for finding in sorted(status, key=lambda f: f.source_key, reverse=True):
        first_seen_in[_place(finding)] = finding.source_key
    return [f for f in status if first_seen_in[_place(f)] == f.source_key]


def _place(finding: Finding) -> object:
    # With the status, so that a suppressed copy never stands for an unresolved one.
    report = finding.report
    return finding.source, report.code, report.path, finding.match_id, finding.is_unresolved


def is_shown(finding: Finding, options: Options) -> bool:
    return finding.source not in options.mute and (finding.is_unresolved or options.show_acks)


def for_finding(
    finding: Finding, ruler: RangeConverter, locate: Locate | None = None
) -> types.Diagnostic:
    report = finding.report
    related = [
        types.DiagnosticRelatedInformation(locate(other.path, other.span), other.message)
        for other in report.related
        if locate
    ]
    related += [
        types.DiagnosticRelatedInformation(locate(place.path, Span(line, 1, line, 1)), str(change))
        for change in (finding.lapse.changes[:_CHANGES] if finding.lapse else ())
        if locate and (place := change.place) and (line := place.lines[0])
    ]
    is_acked = finding.status is Status.SUPPRESSED
    return types.Diagnostic(
        range=ruler.range(report.span if report.subject_kind is SubjectKind.FILE else None),
        message=_message(finding),
        severity=types.DiagnosticSeverity.Hint if is_acked else _SEVERITIES[report.severity],
        code=report.code,
        code_description=types.CodeDescription(report.url) if report.url else None,
        source=f"reef/{finding.source}",
        tags=[_TAGS[tag] for tag in report.tags if tag in _TAGS and not is_acked] or None,
        related_information=related or None,
        data={
            "findingId": finding.id,
            "status": finding.status.value,
            "freshness": finding.freshness.value,
        },
    )


def for_invalid_ack(invalid: InvalidAck, ruler: RangeConverter) -> types.Diagnostic:
    return types.Diagnostic(
        range=ruler.range(None),
        message=f"This ack holds nothing: {invalid.problem}",
        severity=types.DiagnosticSeverity.Warning,
        code="invalid-ack",
        source="reef/acks",
    )


def for_problem(problem: str, ruler: RangeConverter) -> types.Diagnostic:
    return types.Diagnostic(
        range=ruler.range(None),
        message=f"Reef cannot check this file: {problem}",
        severity=types.DiagnosticSeverity.Error,
        code="unchecked",
        source="reef/server",
    )


def _message(finding: Finding) -> str:
    message = finding.report.message or finding.report.code
    if finding.report.subject_kind is SubjectKind.EXTERNAL:
        message = f"{finding.place} (not in this workspace): {message}"
    if finding.status is Status.SUPPRESSED:
        message = f"[acknowledged] {message}" + (f": {finding.ack.reason}" if finding.ack else "")
    elif finding.status is Status.STALE or finding.freshness is Freshness.STALE:
        message = f"[stale] {message}"
    return with_lapse(message, finding.lapse) if finding.lapse else message
