"""`reef evidence`."""

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.evidence import write_export


@click.group()
def evidence() -> None:
    """Work with the workspace's chain."""


@evidence.command()
def export() -> None:
    """Print the chain in the wire format, for any verifier."""
    store = Session().workspace.store
    with store.reading():
        records = (record for record, _ in store.chain.entries())
        links = (link for _, link in store.chain.entries())
        for part in write_export(records, links):
            terminal.write(part)
