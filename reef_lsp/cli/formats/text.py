"""`--format text`: each finding with its code, then a summary that never hides the ledger."""

import sys
from collections import Counter
from collections.abc import Iterator

from reef_lsp.cli import frames, terminal
from reef_lsp.cli.formats.output import Output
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
        if command := listing.ack_command(finding):
            yield f"  {paint('To ack it anywhere: ' + command)}"
        yield ""
    yield paint(terminal.plain(_verdict(listing)), bold=True)
    if listing.is_check:
        kinds = Counter(finding.ack.kind for finding in listing.suppressed if finding.ack)
        inline = kinds[AckKind.INLINE]
        imported = f", {inline:,} suppressed in imported logs" if inline else ""
        yield f"{kinds[AckKind.REVIEW]:,} acked, {kinds[AckKind.BASELINE]:,} baselined{imported}."
    yield from map(terminal.plain, _objections(listing))


def _objections(listing: Output) -> Iterator[str]:
    shown = listing.session.shown
    if new := listing.new_comments:
        yield f"{counted(len(new), 'new suppression comment')}, which the policy forbids:"
        yield from (f"  {shown(each.path)}:{each.line}: {each.text}" for each in new)
        yield "Remove each, then fix or ack its finding."
    if listing.unstaged:
        yield "This check relied on acks that are not staged:"
        yield from (f"  {shown(file)}" for file in listing.unstaged)
        yield "Stage them with `git add`, or the commit will fail the same check elsewhere."


def _verdict(listing: Output) -> str:
    statuses = Counter(finding.status for finding in listing.findings)
    parts = ", ".join(f"{statuses[status]:,} {status}" for status in Status if statuses[status])
    verdict = f"{counted(len(listing.findings), 'finding')}: {parts}." if parts else ""
    behind = [s for s in listing.sources if not (s.is_current or s.is_idle)]
    if behind:
        states = ", ".join(f"{s.name} ({s.state.replace('_', ' ')})" for s in behind)
        verdict = f"{verdict} Not everything has been checked: {states}.".strip()
    elif all(source.is_idle for source in listing.sources):
        verdict = verdict or "No file has been checked."
    elif not verdict:
        names = ", ".join(dict.fromkeys(s.name for s in listing.sources if not s.is_idle))
        kind = "new" if listing.already_open else "open" if listing.is_check else "matching"
        verdict = f"No {kind} findings from {names}."
    if listing.already_open:
        verdict += f" {listing.already_open:,} more, already open at the base, not shown."
    return verdict
