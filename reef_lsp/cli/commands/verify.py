"""`reef verify`."""

import os
from pathlib import Path

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.evidence import Verdict, verify_export
from reef_lsp.model.errors import ReefError, counted

_LIMITS = "It is not anchored or signed, so a cut tail or a wholly rewritten chain would not show."


@click.command()
@click.argument("file", required=False, type=click.Path(path_type=Path))
def verify(file: Path | None) -> int:
    """Check the workspace's chain and ack files, or an exported chain."""
    if file:
        return _verify_export(file)
    workspace = Session().workspace
    result = workspace.verify()
    is_intact = not workspace.store.notices and _say_chain(result.chain)
    if workspace.store.notices:
        terminal.say("The chain could not be read, as the store was damaged.")
    terminal.say(*(f"{invalid.file} is invalid: {invalid.problem}" for invalid in result.invalid))
    entries = f" and {counted(result.baselined, 'baseline entry')}" if result.baselined else ""
    terminal.say(f"Verified {counted(result.acks, 'ack file')}{entries}.")
    return terminal.FINE if is_intact and result.ok else terminal.NO


def _verify_export(file: Path) -> int:
    if file.is_dir():
        raise ReefError(f"{file} is a folder", "Give the file that `reef evidence export` printed.")
    try:
        data = file.read_bytes()
    except OSError as error:
        raise ReefError(f"cannot read {file}: {error.strerror}") from error
    verdict = verify_export(data, os.environ.get("REEF_EVIDENCE_SECRET") or None)
    if verdict.needs_secret:
        raise ReefError(f"{file} is keyed with a secret", "Give it in REEF_EVIDENCE_SECRET.")
    return terminal.FINE if _say_chain(verdict) else terminal.NO


def _say_chain(verdict: Verdict) -> bool:
    if not verdict.consistent:
        terminal.say(f"The chain is broken: {verdict.problem}")
    elif verdict.head is None:
        terminal.say("The chain is empty: nothing has been recorded.")
    else:
        records = counted(verdict.length, "record")
        terminal.say(f"The chain is consistent: {records}, head {verdict.head}.", _LIMITS)
    return verdict.consistent
