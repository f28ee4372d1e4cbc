"""`reef ingest` and `reef forget`."""

import os
import sys
from collections.abc import Sequence

import click

from reef_lsp.analyzers.sarif.reader import MAX_LOG_BYTES
from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.engine.sources.importing import SarifFile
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
        done = workspace.ingest([_read(file) for file in files], selection, prefixes)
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
    for results in workspace.snapshot().active:
        flagged = results.stored.findings if results.source_key in done.findings else {}
        if left_out := sum(len(flagged[path]) for path in flagged if not results.looks_at(path)):
            terminal.warn(f"`exclude` in the settings leaves out {counted(left_out, 'finding')}")
        status = results.status() if results.source_key in done.findings else None
        if status and status.state is not SourceState.UNVERIFIED:
            terminal.warn(status.detail, status.remedy)
    return terminal.FINE


@click.command()
@click.argument("source")
def forget(source: str) -> None:
    """Drop an imported source and its findings. Its acks are kept."""
    dropped = Session().workspace.forget(source)
    terminal.say(f"Forgot {source} and its {counted(dropped, 'finding')}.")


def _read(file: str) -> SarifFile:
    name = "standard input" if file == "-" else from_os(file)
    too_large = ReefError(f"{name} is larger than the limit of 1 GB", "Split it into several logs.")
    try:
        with open(sys.stdin.fileno() if file == "-" else file, "rb", closefd=file != "-") as opened:
            if os.fstat(opened.fileno()).st_size > MAX_LOG_BYTES:
                raise too_large
            data = bytearray()
            while len(data) <= MAX_LOG_BYTES and (part := opened.read(1 << 24)):
                data += part
    except OSError as error:
        raise ReefError(f"cannot read {name}: {error.strerror}") from error
    if len(data) > MAX_LOG_BYTES:
        raise too_large
    return SarifFile(name, bytes(data))
