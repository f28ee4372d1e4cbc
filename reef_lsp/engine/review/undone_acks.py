"""The rule for fixes: they change nothing that an ack has reviewed."""

from reef_lsp.engine.findings.view import View
from reef_lsp.model.finding import Finding, Status


def undone_acks(before: View, after: View) -> list[Finding]:
    """The suppressed findings that an edit would open or remove.

    `after` has the same results as `before`, and the edited text as a buffer.
    """
    followed = {finding.id: finding for finding in after.findings}

    def is_kept(finding: Finding) -> bool:
        later = followed.get(finding.id)
        if later is None or later.status is not Status.SUPPRESSED:
            return False
        # An ack outlasts a change of quotes or spacing, but its finding may be about just those.
        return _flagged(later, after) == _flagged(finding, before)

    return [f for f in before.findings if f.status is Status.SUPPRESSED and not is_kept(f)]


def _flagged(finding: Finding, view: View) -> bytes:
    text, span = view.text(finding.report.path), finding.report.span
    if text is None or span is None:
        return b""
    start, end = text.byte_at(span.line, span.column), text.byte_at(span.end_line, span.end_column)
    return text.utf8[start:end]
