"""`reef replay`."""

from pathlib import Path

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import existing_store


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
def replay(folder: Path) -> int:
    """Print exactly the lines that a run or a fleet printed, if its folder verifies."""
    from reef_lsp.agents.recorded import recorded_in  # `reef --help` does without it

    recorded = recorded_in(folder)
    if problem := recorded.verify(existing_store()).problem:
        cause = f"the {recorded.kind} in {folder} does not verify: {problem}"
        terminal.error(cause, "Only what verifies is replayed.")
        return terminal.NO
    terminal.say(*recorded.timeline())
    return terminal.FINE
