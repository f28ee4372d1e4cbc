"""`reef say-no-demo`."""

import sys
from pathlib import Path

import click

from reef_lsp.cli import terminal
from reef_lsp.model.errors import ReefError
from reef_lsp.system import command_line


@click.command()
@click.option(
    "--out",
    metavar="DIR",
    required=True,
    type=click.Path(path_type=Path),
    help="A new folder for the record.",
)
def say_no_demo(out: Path) -> None:
    """Watch the gate deny dangerous actions, offline and in a throwaway project."""
    from reef_lsp.agents.run import Request, govern  # `reef --help` does without these
    from reef_lsp.agents.workers import demo

    request = Request(demo.TASK, codes=[demo.CODE], worker=demo.Reckless(), out=out)
    try:
        with demo.demo_project() as workspace:
            outcome = govern(workspace, request, terminal.say)
    except OSError as error:
        raise ReefError(
            f"cannot make the demo's project: {error.strerror}", "Set TMPDIR to a writable folder."
        ) from error
    if outcome.verdict != "accepted":
        raise ReefError(f"the demo did not go as it should: {outcome.reason}", f"See {out}.")
    # Stdout holds only what `reef replay` can print again.
    check = terminal.plain(command_line.join(["reef", "verify", str(out)]))
    sys.stderr.write(f"Each denial is on the run's chain. `{check}` checks that.\n")
