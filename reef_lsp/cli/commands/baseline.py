"""`reef baseline`."""

from collections.abc import Sequence

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.model.errors import counted


@click.command()
@options.sources
@options.codes
@click.option("--prune", is_flag=True, help="Remove unused entries, and add none.")
@options.sign
def baseline(sources: Sequence[str], codes: Sequence[str], prune: bool, sign: bool) -> None:
    """Record what is open now as unreviewed debt, so that only new findings fail."""
    workspace = Session().workspace
    done = workspace.baseline(sources, codes, prune=prune, sign=sign, on_progress=Progress())
    if prune:
        terminal.say(f"Removed {counted(done.removed, 'unused entry')} from the baseline.")
        if done.upgraded:
            terminal.say(f"Upgraded {counted(done.upgraded, 'entry')} of an older Reef.")
        if done.kept:
            terminal.say(f"Kept {counted(done.kept, 'entry')} that no current run can judge.")
        return
    terminal.say(f"Baselined {counted(done.added, 'finding')}. Commit .reef/baseline/ to share it.")
    left_open = {
        "an ack lapsed or expired there": done.lapsed,
        "the policy forbids it": done.forbidden,
        "their code has changed or does not parse": done.unchecked,
    }
    terminal.say(*(f"Left {count:,} open, as {why}." for why, count in left_open.items() if count))
