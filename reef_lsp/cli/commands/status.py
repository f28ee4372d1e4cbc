"""`reef status`."""

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.session import Session
from reef_lsp.engine import json
from reef_lsp.model.source import SourceStatus


@click.command()
@options.text_or_json
def status(format_: str) -> None:
    """Say whether each source's last result is still current. Runs nothing."""
    snapshot = Session().workspace.snapshot()
    statuses = [results.status() for results in snapshot.active]
    if format_ == "json":
        terminal.write_json({"sources": [json.source_json(each) for each in statuses]})
        return
    if not statuses:
        terminal.say("This workspace has no source: no analyzer was detected, listed or imported.")
    width = max((len(_name(each)) for each in statuses), default=0)
    detected = {results.source_key: results.analyzer.detected() for results in snapshot.local}
    for each in statuses:
        terminal.say(f"{_name(each):{width}}  {each.state:10}  {each.detail}")
        why = detected.get(each.source_key) if each.last_run_at else None
        last = each.last_run_at and f"last run {each.last_run_at}"
        notes = "; ".join(filter(None, (why, each.version and f"version {each.version}", last)))
        terminal.say(*(f"{'':{width + 14}}{line}" for line in (notes, each.remedy) if line))


def _name(status: SourceStatus) -> str:
    source_key = status.source_key
    category = f": {source_key.category}" if source_key.category else ""
    return f"{status.name} (imported{category})" if source_key.imported else status.name
