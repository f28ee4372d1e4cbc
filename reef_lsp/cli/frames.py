"""Draw one finding: its headline, its code, and any ack that holds it or used to."""

import unicodedata
from collections.abc import Iterator, Sequence

from reef_lsp.cli.ack_lines import review_of
from reef_lsp.cli.session import Session
from reef_lsp.cli.terminal import Paint, plain
from reef_lsp.engine import View, Watch, changed_places
from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Severity, Span, SubjectKind

_COLOURS = {Severity.ERROR: "red", Severity.WARN: "yellow", Severity.INFO: "cyan"}
_WIDTH = 160
_LINES = 4


def finding_lines(
    session: Session, view: View, finding: Finding, paint: Paint, change: Sequence[str] = ()
) -> Iterator[str]:
    report, colour = finding.report, _COLOURS[finding.report.severity]
    headline, *rest = report.message.splitlines() or [""]
    code = paint(plain(report.code), colour, bold=True)
    yield f"{paint(plain(session.place(finding)) + ':', bold=True)} {code} {plain(headline)}"
    yield from (f"  {plain(line)}" for line in rest[:_LINES] if line.strip())
    is_there = report.subject_kind is SubjectKind.FILE and finding.status is not Status.RESOLVED
    if is_there and report.span and (text := view.masks.text(report.path)):
        yield from _frame(text, report.span, paint, colour)
    yield f"  {paint(plain(', '.join(_labels(finding))))}"
    if finding.ack:
        yield f"  {plain(f'Held by {finding.ack.id}, {review_of(finding.ack)}')}"
    if finding.lapse:
        yield f"  {paint(plain(finding.lapse.summary), 'magenta', bold=True)}"
        yield f"  {plain(f'It was made {review_of(finding.lapse.ack)}')}"
        yield from change_lines(change, paint)
        for place in () if change else changed_places(view, finding)[:_LINES]:
            yield f"    {plain(f'{place.place(session.shown)}  {place.code}')}"


def watch_lines(session: Session, watch: Watch) -> Iterator[str]:
    return (f"  {plain(line)}" for line in watch.lines(session.shown))


def change_lines(change: Sequence[str], paint: Paint) -> Iterator[str]:
    if change:
        yield "  Changed since the review:"
    for line in change:
        yield f"    {paint(plain(line), {'+': 'green', '-': 'red'}.get(line[:1]))}"


def _labels(finding: Finding) -> Iterator[str]:
    yield f"{finding.source} (imported)" if finding.source_key.imported else finding.source
    yield finding.report.severity
    if finding.status is not Status.OPEN:
        yield finding.status
    if finding.freshness is Freshness.HISTORICAL:
        yield "historical"
    if finding.report.subject_kind is SubjectKind.EXTERNAL:
        yield "external: its file is not in this workspace"
    yield finding.id


def _frame(text: Text, span: Span, paint: Paint, colour: str) -> Iterator[str]:
    last = span.end_line - (span.end_column == 1 and span.end_line > span.line)
    shown = min(last, span.line + _LINES - 1, len(text.lines))
    gutter = len(str(shown)) + 2
    for number in range(span.line, shown + 1):
        line = text.line(number)
        start = span.column - 1 if number == span.line else len(line) - len(line.lstrip())
        end = span.end_column - 1 if number == span.end_line else len(line)
        left = max(start - _WIDTH // 4, 0) if len(line) > _WIDTH else 0
        window = line[left : left + _WIDTH]
        yield f"{paint(f'{number:>{gutter}} |')} {_drawn(window)}".rstrip()
        if number == span.line:
            marks = "^" * max(_cells(window[start - left : end - left]), 1)
            indent = " " * _cells(window[: start - left])
            yield f"{paint(' ' * gutter + ' |')} {indent}{paint(marks, colour, bold=True)}"
    if shown < last:
        yield paint(" " * gutter + " | ...")


def _drawn(code: str) -> str:
    return plain(code.replace("\t", "    "))


def _cells(code: str) -> int:
    drawn = _drawn(code)
    if drawn.isascii():
        return len(drawn)
    visible = (c for c in drawn if not unicodedata.combining(c))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)
