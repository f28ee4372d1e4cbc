"""`--format github`: workflow commands, which GitHub Actions shows as annotations."""

from collections.abc import Iterator, Mapping

from reef_lsp.cli import terminal
from reef_lsp.cli.ack_lines import place_of
from reef_lsp.cli.formats import decisions, notices
from reef_lsp.cli.formats.output import Output
from reef_lsp.engine import BranchDecision
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Severity, SubjectKind

_LEVELS = {Severity.ERROR: "error", Severity.WARN: "warning", Severity.INFO: "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def write(listing: Output) -> None:
    terminal.write("".join(_commands(listing)).encode())


def _commands(listing: Output) -> Iterator[str]:
    prefix = notices.repository_prefix(listing)
    # These come first, as GitHub shows only a step's first few annotations.
    for notice in notices.notices_of(listing):
        place = {"file": prefix + notice.path, "line": notice.line} if notice.path else {}
        where = f"{prefix}{notice.path}:{notice.line}: " if notice.path else ""
        yield _command("error", {**place, "title": "reef"}, where + notice.text)
    for finding in listing.findings:
        report = finding.report
        yield _command(
            _LEVELS[report.severity] if finding.is_unresolved else "notice",
            {**_place(finding, prefix), "title": f"{finding.source} ({report.code})"},
            "\n".join([_headline(finding, prefix), *notices.notes_on(listing, finding)]),
        )
    for decision in listing.check.decisions if listing.check else ():
        yield _decision(decision, prefix)


def _decision(decision: BranchDecision, prefix: str) -> str:
    ack, place = decision.ack, decision.place
    where: dict[str, object] = {"file": prefix + place.path} if place.path != "." else {}
    where |= {"line": place.line} if place.line else {}
    lines = [
        f"{prefix}{place_of(place)}: {ack.code} {decisions.sentence_of(decision)}",
        *decisions.notes_on(decision),
        place.snippet,
    ]
    title = f"reef: {decision.deed} {ack.source} ({ack.code})"
    return _command("notice", {**where, "title": title}, "\n".join(filter(None, lines)))


def _headline(finding: Finding, prefix: str) -> str:
    """The job's log shows only the message, and only ten annotations of a level are kept."""
    report = finding.report
    place = prefix * (report.subject_kind is SubjectKind.FILE) + finding.place
    column = f":{finding.column}" if report.span else ""
    return f"{place}{column}: {report.code} {report.message}"


def _place(finding: Finding, prefix: str) -> dict[str, object]:
    report, span = finding.report, finding.report.span
    if report.subject_kind is not SubjectKind.FILE:
        return {}
    place: dict[str, object] = {"file": prefix + report.path, "line": finding.line}
    if span:
        place["endLine"] = span.end_line
        if span.line == span.end_line:  # GitHub refuses columns on a range of several lines
            place |= {"col": span.column, "endColumn": span.end_column}
    return place


def _command(level: str, properties: Mapping[str, object], message: str) -> str:
    listed = ",".join(
        f"{name}={notices.as_text(str(value)).translate(_IN_PROPERTY)}"
        for name, value in properties.items()
    )
    return f"::{level} {listed}::{notices.as_text(message).translate(_IN_MESSAGE)}\n"
