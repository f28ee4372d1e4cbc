"""`reef status`."""

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    CheckRequest,
    source_json,
    verdict_json,
)
from reef_lsp.model.source import SourceStatus


@click.command()
@options.text_or_json
def status(format_: str) -> None:
    """Say whether each source's last result is still current. Runs nothing."""
    snapshot = Session().workspace.snapshot()
    result = snapshot.check_result(CheckRequest())
    statuses = result.sources
    if format_ == "json":
        terminal.write_json(
            {"sources": [source_json(each) for each in statuses], **verdict_json(result)}
        )
        return
    if not statuses:
        terminal.say("This workspace has no source: no analyzer was detected, listed or imported.")
    width = max((len(_name(each)) for each in statuses), default=0)
    detected = snapshot.why_active()
    for each in statuses:
        terminal.say(f"{_name(each):{width}}  {each.state:10}  {each.detail}")
        why = detected.get(each.source_key) if each.last_run_at else None
        last = each.last_run_at and f"last run {each.last_run_at}"
        notes = "; ".join(filter(None, (why, each.version and f"version {each.version}", last)))
        terminal.say(*(f"{'':{width + 14}}{line}" for line in (notes, each.remedy) if line))
    terminal.say(f"Verdict: {result.verdict}.", *(f"  {reason}" for reason in result.reasons))


def _name(status: SourceStatus) -> str:
    source_key = status.source_key
    category = f": {source_key.category}" if source_key.category else ""
    return f"{status.name} (imported{category})" if source_key.imported else status.name
