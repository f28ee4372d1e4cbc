"""`reef baseline`."""

from collections.abc import Sequence

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import json
from reef_lsp.engine.review import baselining
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.source import SourceState


@click.command()
@options.sources
@options.codes
@click.option("--prune", is_flag=True, help="Remove unused entries, and add none.")
@options.sign
def baseline(sources: Sequence[str], codes: Sequence[str], prune: bool, sign: bool) -> None:
    """Record what is open now as unreviewed debt, so that only new findings fail."""
    workspace = Session().workspace
    workspace.refresh(sources=sources, on_progress=Progress())
    view = workspace.view(rescan=False)
    if not view.sources:
        raise ReefError("this workspace has no source", "`reef check` says how to add one.")
    for status in view.sources:
        if status.state is SourceState.FAILED and (not sources or status.name in sources):
            raise ReefError(status.detail, f"The baseline was not changed. {status.remedy}")
    if prune:
        removed = baselining.prune(view, sources, codes).removed
        terminal.say(f"Removed {counted(removed, 'unused entry')} from the baseline.")
        return
    done = baselining.record(view, json.selected(view, (), sources, codes), sign)
    terminal.say(f"Baselined {counted(done.added, 'finding')}. Commit .reef/baseline/ to share it.")
    left_open = {
        "an ack lapsed or expired there": done.lapsed,
        "the policy forbids it": done.forbidden,
        "their code has changed or does not parse": done.unchecked,
    }
    terminal.say(*(f"Left {count:,} open, as {why}." for why, count in left_open.items() if count))
