"""`--format text`: each finding with its code, then a summary of what is held and covered."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator

from reef_lsp.cli import frames, terminal
from reef_lsp.cli.formats.coverage import coverage_lines
from reef_lsp.cli.formats.decisions import decision_lines
from reef_lsp.cli.formats.output import Output
from reef_lsp.engine import CheckResult
from reef_lsp.model.ack import AckKind
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Status


def write(listing: Output) -> None:
    terminal.write_lines(_lines(listing))


def _lines(listing: Output) -> Iterator[str]:
    paint = terminal.Paint(sys.stdout)
    for finding in listing.findings:
        change = listing.changes.get(finding.id, ()) if finding.lapse else ()
        yield from frames.finding_lines(listing.session, listing.view, finding, paint, change)
        if note := listing.baseline_note(finding):
            yield f"  {terminal.plain(note)}"
        if command := listing.ack_command(finding):
            yield f"  {paint('To ack it anywhere: ' + command)}"
        yield ""
    if (check := listing.check) and check.decisions:
        ref = check.request.since or ""
        yield from decision_lines(check.decisions, ref, listing.session.shown, paint)
    yield paint(terminal.plain(summary_of(listing)), bold=True)
    if check := listing.check:
        kinds = Counter(finding.ack.kind for finding in listing.suppressed if finding.ack)
        inline = kinds[AckKind.INLINE]
        imported = f", {inline:,} suppressed in imported logs" if inline else ""
        yield f"{kinds[AckKind.REVIEW]:,} acked, {kinds[AckKind.BASELINE]:,} baselined{imported}."
        yield from map(terminal.plain, _objections(check, listing.session.shown))
        yield from map(terminal.plain, coverage_lines(check))


def _objections(check: CheckResult, shown: Callable[[str], str]) -> Iterator[str]:
    if new := check.new_comments:
        yield f"{counted(len(new), 'new suppression comment')}, which the policy forbids:"
        yield from (f"  {shown(each.path)}:{each.line}: {each.text}" for each in new)
        yield "Remove each, then fix or ack its finding."
    if check.unstaged:
        yield "This check relied on acks that are not staged:"
        yield from (f"  {shown(file)}" for file in check.unstaged)
        yield "Stage them with `git add`, or the commit will fail the same check elsewhere."


def summary_of(listing: Output) -> str:
    statuses = Counter(finding.status for finding in listing.findings)
    parts = ", ".join(f"{statuses[status]:,} {status}" for status in Status if statuses[status])
    summary = f"{counted(len(listing.findings), 'finding')}: {parts}." if parts else ""
    old = listing.check.already_open if listing.check else 0
    behind = [s for s in listing.sources if not (s.is_current or s.is_idle)]
    if behind:
        states = ", ".join(f"{s.name} ({s.state.replace('_', ' ')})" for s in behind)
        summary = f"{summary} Not everything has been checked: {states}.".strip()
    elif all(source.is_idle for source in listing.sources):
        summary = summary or "No file has been checked."
    elif not summary:
        names = ", ".join(dict.fromkeys(s.name for s in listing.sources if not s.is_idle))
        kind = "new" if old else "open" if listing.check else "matching"
        summary = f"No {kind} findings from {names}."
    if old:
        summary += f" {old:,} more, already open at the base, not shown."
    return summary
