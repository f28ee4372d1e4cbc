"""`reef findings`."""

from collections.abc import Sequence

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.formats.output import Output
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    STATUSES,
)


@click.command()
@options.paths
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(STATUSES),
    help="Default: open and stale. Repeatable.",
)
@options.sources
@options.codes
@options.any_format
def findings(
    paths: Sequence[str],
    statuses: Sequence[str],
    sources: Sequence[str],
    codes: Sequence[str],
    format_: str,
) -> None:
    """Print what is remembered. Runs nothing."""
    session = Session()
    view = session.workspace.snapshot().view(session.paths(paths, must_exist=False))
    # A file that is gone can still have a history; one that never was is a slip.
    if paths and not (view.findings or view.history):
        session.paths(paths)
    for name in set(sources) - {status.name for status in view.sources}:
        terminal.warn(f"there is no source called `{name}` here")
    shown = [status for status in view.sources if not sources or status.name in sources]
    chosen = view.select(statuses, sources, codes)
    held = [] if statuses else view.select(["suppressed"], sources, codes)
    Output(session, view, chosen, shown, held).write(format_)
