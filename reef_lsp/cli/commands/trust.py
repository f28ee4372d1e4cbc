"""`reef trust`."""

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.settings import reading
from reef_lsp.settings.trust import commands_in
from reef_lsp.system import command_line


@click.command()
@click.option("--revoke", is_flag=True, help="Take the trust back.")
def trust(revoke: bool) -> None:
    """Let Reef's servers run this project's own analyzers, commands and workers."""
    workspace = Session().workspace
    workspace.trust(revoke=revoke)
    if revoke:
        terminal.say(f"{workspace.root} is no longer trusted.")
        return
    terminal.say(f"Trusted {workspace.root}: Reef's servers may now run its code by themselves.")
    if commands := commands_in(reading.load(workspace.root)):
        terminal.say("A change to any of these needs `reef trust` again:")
        terminal.say(*(f"  {name}: {command_line.join(words)}" for name, words in commands.items()))
