"""`--format markdown`: a summary for a job's page, or for a comment on a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence

from reef_lsp.cli import terminal
from reef_lsp.cli.ack_lines import place_of
from reef_lsp.cli.formats import decisions, notices
from reef_lsp.cli.formats.coverage import coverage_lines
from reef_lsp.cli.formats.output import Output
from reef_lsp.cli.formats.text import summary_of
from reef_lsp.engine import BranchDecision, Verdict
from reef_lsp.model.ack import AckKind
from reef_lsp.model.finding import Finding

_HEADINGS = {Verdict.PASS: "pass", Verdict.FAIL: "fail", Verdict.UNKNOWN: "unknown (no answer)"}
_ROOM = 25_000  # characters for each table; GitHub takes 65,536 in a comment
_NOTICES = 20
# All that could start markup, a link or a new cell. An underscore inside a word cannot.
_SPECIAL = re.compile(
    r"[\\`*\[\]<>&|~$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", re.IGNORECASE
)
_CALLS = re.compile(r"(?:@|(?<!&)#)(?=\w)")  # a mention, an address, or an issue's number
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
_JOINER = "&#8288;"  # takes no room


def write(listing: Output) -> None:
    terminal.write(render(listing).encode())


def render(listing: Output) -> str:
    return "\n\n".join(_blocks(listing)) + "\n"


def _blocks(listing: Output) -> Iterator[str]:
    check, prefix = listing.check, notices.repository_prefix(listing)
    yield f"## Reef: {_HEADINGS[check.verdict]}" if check else "## Reef"
    yield _text(summary_of(listing))
    for notice in notices.notices_of(listing)[:_NOTICES]:
        where = f"{prefix}{notice.path}:{notice.line}: " if notice.path else ""
        yield f"**Error:** {_text((where + notice.text)[:500])}"
    if listing.findings:
        rows = (_finding_row(listing, finding, prefix) for finding in listing.findings)
        yield _table(("Place", "Rule", "Finding"), rows, len(listing.findings), "reef check")
    if check and (ref := check.request.since):
        yield "### Acks and baseline"
        yield _text(decisions.tally_of(check.decisions, ref))
        if check.decisions:
            headings = "Action", "Place", "Rule", "Code", "Reason", "By", "Expires"
            rows = (_decision_row(decision, prefix) for decision in check.decisions)
            yield _table(headings, rows, len(check.decisions), f"reef acks --since {ref}")
    yield from map(_text, coverage_lines(check) if check else ())


def _finding_row(listing: Output, finding: Finding, prefix: str) -> Sequence[str]:
    report = finding.report
    notes = "\n".join(notices.notes_on(listing, finding)).split("\n")
    said = "<br>".join(map(_text, filter(None, [report.message[:1000], *notes])))
    return _code(prefix + finding.place), _text(f"{finding.source} {report.code}"), said


def _decision_row(decision: BranchDecision, prefix: str) -> Sequence[str]:
    ack, place = decision.ack, decision.place
    scope = f" (scope {ack.scope})" if ack.kind is AckKind.REVIEW else ""
    return (
        decision.deed,
        _code(prefix + place_of(place)),
        _text(f"{ack.source} {ack.code}{scope}"),
        _code(place.snippet),
        "<br>".join(map(_text, [ack.reason, *decisions.notes_on(decision)])),
        _text(ack.by),
        str(ack.expires or "never"),
    )


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]], total: int, rest: str) -> str:
    lines, room = [f"| {' | '.join(headings)} |", "|---" * len(headings) + "|"], _ROOM
    for row in rows:
        line = f"| {' | '.join(row)} |"
        if (room := room - len(line)) < 0:
            left = total - len(lines) + 2
            lines.append(f"\n**{left:,} more do not fit here.** {_code(rest)} lists them all.")
            break
        lines.append(line)
    return "\n".join(lines)


def _code(text: str) -> str:
    return f"<code>{_text(text)}</code>" if text else ""


def _text(text: str) -> str:
    """On one line, and as it was typed: never markup, a link or a mention."""
    text = _SPECIAL.sub(lambda c: _ENTITIES.get(c[0]) or f"&#{ord(c[0])};", terminal.plain(text))
    return _CALLS.sub(rf"\g<0>{_JOINER}", text)
