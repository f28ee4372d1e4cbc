"""`reef evidence`."""

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.session import Session
from reef_lsp.engine import export_chain, restart_chain, take_checkpoint
from reef_lsp.evidence.log import secret_from_environment


@click.group()
def evidence() -> None:
    """Work with the workspace's chain."""


@evidence.command()
def export() -> None:
    """Print the chain in the wire format, for any verifier."""
    for part in export_chain(Session().workspace, secret_from_environment()):
        terminal.write(part)


@evidence.command()
@options.sign
def checkpoint(sign: bool) -> None:
    """Print the chain's length and head, to keep where its writer cannot change them."""
    terminal.write(take_checkpoint(Session().workspace, sign=sign).to_bytes())


@evidence.command()
@click.option("--reason", required=True, help="What happened to the old chain.")
def restart(reason: str) -> None:
    """Accept that the chain no longer extends its checkpoint, and put that on record."""
    lost = restart_chain(Session().workspace, reason)
    terminal.say(f"The chain now records that {lost.problem}. It is anchored again from here.")
