"""`--format json`."""

from reef_lsp.cli import terminal
from reef_lsp.cli.formats.output import Output
from reef_lsp.engine import (
    finding_json,
    source_json,
    verdict_json,
)


def write(listing: Output) -> None:
    rows = []
    for finding in listing.findings:
        rows.append(row := finding_json(finding))
        if finding.lapse:
            row["lapsedAck"]["change"] = "\n".join(listing.changes.get(finding.id, ())) or None
        if command := listing.ack_command(finding):
            row["ackCommand"] = command
    sources = [source_json(status) for status in listing.sources]
    verdict = verdict_json(listing.check) if listing.check else {}
    terminal.write_json({"findings": rows, "sources": sources, **verdict})
