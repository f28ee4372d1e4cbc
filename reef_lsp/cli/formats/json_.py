"""`--format json`."""

from reef_lsp.cli import terminal
from reef_lsp.cli.formats.output import Output
from reef_lsp.engine import json


def write(listing: Output) -> None:
    rows = []
    for finding in listing.findings:
        rows.append(row := json.finding_json(finding))
        if finding.lapse:
            row["lapsedAck"]["change"] = "\n".join(listing.changes.get(finding.id, ())) or None
        if command := listing.ack_command(finding):
            row["ackCommand"] = command
    sources = [json.source_json(status) for status in listing.sources]
    document: json.Json = {"findings": rows, "sources": sources}
    if listing.new_comments:
        document["newComments"] = [
            {"path": new.path, "line": new.line, "text": new.text, "sourceTool": new.source}
            for new in listing.new_comments
        ]
    if listing.unstaged:
        document["unstagedAcks"] = listing.unstaged
    terminal.write_json(document)
