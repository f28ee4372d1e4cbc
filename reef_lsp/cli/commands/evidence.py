"""`reef evidence`."""

from pathlib import Path

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.session import Session, existing_store
from reef_lsp.engine import export_chain, restart_chain, take_checkpoint
from reef_lsp.evidence.log import secret_from_environment
from reef_lsp.model.errors import ReefError


@click.group()
def evidence() -> None:
    """Work with the workspace's chain."""


@evidence.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option(
    "--log", metavar="NAME", help="Only this log of DIR, with its own links: `work`, say."
)
def export(folder: Path | None, log: str | None) -> int:
    """Print the chain, or the logs of a run or a fleet, in the wire format, for any verifier."""
    if folder is None:
        if log:
            raise ReefError("--log names a log of a run or a fleet", "Give its folder too.")
        for part in export_chain(Session().workspace, secret_from_environment()):
            terminal.write(part)
        return terminal.FINE
    from reef_lsp.agents.recorded import recorded_in  # `reef --help` does without it

    recorded = recorded_in(folder)
    verdict = recorded.verify(existing_store())
    if not (verdict.ok or verdict.unfinished):
        terminal.error(f"{folder} does not verify: {verdict.problem}", "Nothing was exported.")
        return terminal.NO
    if verdict.unfinished:
        terminal.warn(f"the {recorded.kind} is unfinished, so its logs may go on")
    for part in recorded.export(log):
        terminal.write(part)
    return terminal.FINE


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
