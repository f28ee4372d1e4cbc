"""`reef ingest` and `reef forget`."""

import os
from collections.abc import Sequence

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.engine import read_sarif
from reef_lsp.files.paths import from_os
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.source import SourceState


@click.command()
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(allow_dash=True)
)
@click.option(
    "--path",
    "paths",
    multiple=True,
    type=click.Path(),
    help="Replace earlier findings only under this path. Repeatable.",
)
@click.option(
    "--strip-prefix",
    "prefixes",
    multiple=True,
    metavar="PREFIX[=FOLDER]",
    help="Where the workspace, or FOLDER in it, was when the log was made. Repeatable.",
)
def ingest(files: Sequence[str], paths: Sequence[str], prefixes: Sequence[str]) -> int:
    """Import SARIF logs (`-` is stdin), in place of the same tool's earlier ones."""
    session = Session()
    workspace = session.workspace
    selection = session.paths(paths, must_exist=False)
    for path in paths:
        if not os.path.lexists(path):
            terminal.warn(f"there is no {from_os(path)} here", "Check the spelling of --path.")
    try:
        done = workspace.ingest([read_sarif(file) for file in files], selection, prefixes)
    except MemoryError:
        cause = f"there is not enough memory to import {', '.join(map(from_os, files))}"
        raise ReefError(cause, "Split the analysis into smaller logs, each with --path.") from None
    for source_key, count in done.findings.items():
        category = f" ({source_key.category})" if source_key.category else ""
        terminal.say(f"Imported {counted(count, 'finding')} from {source_key.source}{category}.")
    if done.external:
        terminal.warn(
            f"no file here was found for {counted(done.external, 'finding')}, kept as external",
            "If the log was made under another root, name that with --strip-prefix.",
        )
    for failure in done.failures:
        terminal.error(failure, "It resolves nothing: the earlier findings stand.")
    if done.failures:
        return terminal.NO_ANSWER
    snapshot = workspace.snapshot()
    if left_out := snapshot.excluded_findings(done.findings):
        terminal.warn(f"`exclude` in the settings leaves out {counted(left_out, 'finding')}")
    for status in (each.status() for each in snapshot.active if each.source_key in done.findings):
        if status.state is not SourceState.UNVERIFIED:
            terminal.warn(status.detail, status.remedy)
    return terminal.FINE


@click.command()
@click.argument("source")
def forget(source: str) -> None:
    """Drop an imported source, or an analyzer that is out of use. Its acks are kept."""
    dropped = Session().workspace.forget(source)
    terminal.say(f"Forgot {source} and its {counted(dropped, 'finding')}.")
