"""`--format json`."""

from reef_lsp.cli import terminal
from reef_lsp.cli.formats.listing import Listing
from reef_lsp.engine import wire


def write(listing: Listing) -> None:
    rows = []
    for finding in listing.findings:
        rows.append(row := wire.finding_json(finding))
        if finding.lapse:
            row["lapsedAck"]["change"] = "\n".join(listing.changes.get(finding.id, ())) or None
        if command := listing.ack_command(finding):
            row["ackCommand"] = command
    sources = [wire.source_json(status) for status in listing.sources]
    document: wire.Json = {"findings": rows, "sources": sources}
    if listing.new_comments:
        document["newComments"] = [
            {"path": new.path, "line": new.line, "text": new.text, "sourceTool": new.source}
            for new in listing.new_comments
        ]
    if listing.unstaged:
        document["unstagedAcks"] = listing.unstaged
    terminal.write_json(document)
