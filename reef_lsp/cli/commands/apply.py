"""`reef apply`."""

from pathlib import Path

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.model.errors import counted
from reef_lsp.settings.home import reef_home
from reef_lsp.system import command_line


@click.command()
@click.argument("run")
def apply(run: str) -> int:
    """Write the accepted patch of a run or a fleet into your tree. RUN is its id or its folder."""
    from reef_lsp.agents.applying import folder_named  # `reef --help` does without it

    session = Session()
    return terminal.FINE if applied(session, folder_named(session.workspace, run)) else terminal.NO


def how_to_apply(id_: str, folder: Path) -> str:
    is_at_home = folder.name == id_ and folder.is_relative_to(reef_home())
    return command_line.join(["reef", "apply", id_ if is_at_home else str(folder)])


def applied(session: Session, folder: Path) -> bool:
    from reef_lsp.agents.applying import NotApplied, apply_recorded

    try:
        paths = apply_recorded(session.workspace, folder)
    except NotApplied as error:
        terminal.error(error.cause, error.remedy)
        return False
    terminal.aside(f"Applied the patch to {counted(len(paths), 'file')}.")
    return True
