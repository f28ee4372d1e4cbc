"""The options that choose a worker, shared by `reef run` and `reef fleet`."""

import os
from pathlib import Path

import click

from reef_lsp.agents.contract import Contract, read_contract, words_of
from reef_lsp.agents.worker import Worker
from reef_lsp.cli.session import Session
from reef_lsp.files.paths import relative_to, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.system import programs

findings = click.option(
    "--finding", "findings", multiple=True, metavar="ID", help="A finding to resolve. Repeatable."
)
codes = click.option(
    "--code",
    "codes",
    multiple=True,
    metavar="RULE",
    help="Resolve this rule's findings. Repeatable.",
)
worker = click.option("--worker", metavar="NAME", help="`autofix`, or one from the settings.")
worker_command = click.option(
    "--worker-command", metavar="CMD", help="Run this in the copy of the tree, without a shell."
)
timeout = click.option(
    "--timeout",
    type=click.FloatRange(0, 86_400, min_open=True),
    metavar="SECONDS",
    help="For --worker-command. Default: 1800.",
)
contract = click.option(
    "--contract",
    metavar="FILE",
    type=click.Path(path_type=Path),
    callback=lambda _context, _option, file: read_contract(file) if file else Contract(),
    help="Allowed paths, and commands that must pass.",
)
out = click.option(
    "--out", metavar="DIR", type=click.Path(path_type=Path), help="A new folder for the record."
)
attempts = click.option(
    "--attempts",
    type=click.IntRange(1, 100),
    default=1,
    metavar="N",
    help="Hand a rejection back to the worker, for up to N tries in all.",
)
sandbox = click.option("--sandbox", is_flag=True, help="Confine commands with bubblewrap.")
apply = click.option("--apply", is_flag=True, help="Write what is accepted into your tree.")


def chosen_worker(
    session: Session, name: str | None, command: str | None, timeout: float | None = None
) -> Worker | None:
    """None if the options name none."""
    from reef_lsp.agents.workers import catalog  # `reef --help` does without the workers

    if name is not None and command is not None:
        raise ReefError("--worker and --worker-command both name the worker", "Give one of them.")
    if command is None:
        if timeout:
            raise ReefError(
                "--timeout needs --worker-command", "A worker's settings have `timeout`."
            )
        return (
            None
            if name is None
            else catalog.worker_named(name, session.workspace.snapshot().settings)
        )
    program, *arguments = words_of(command, "--worker-command")
    words = [_located(session, program), *(_from_the_root(session, each) for each in arguments)]
    return catalog.command_worker(words, timeout)


def _from_the_root(session: Session, argument: str) -> str:
    """An argument that names a file where the user is, and would name none in the copy's root."""
    root, file = session.workspace.root, Path(os.path.normpath(session.folder / argument))
    if os.path.isabs(argument) or not os.path.isfile(file):
        return argument
    if not file.is_relative_to(root):
        return str(file)
    # A bare word may be a subcommand or a pattern, and only by chance a file's name too.
    is_path = "/" in argument or "." in argument
    is_lost = argument.startswith("..") or not os.path.lexists(root / argument)
    return f"./{file.relative_to(root)}" if is_path and is_lost else argument


def _located(session: Session, program: str) -> str:
    """The command runs in the copy's root, but a path that was typed starts where the user is."""
    root = session.workspace.root
    places = [os.path.join(folder, program) for folder in (session.folder, root)]
    found = next(
        filter(None, map(programs.which, places if os.path.dirname(program) else [program])), None
    )
    if found is None:
        cause = f"the worker's program `{program}` was not found, or is not executable"
        raise ReefError(cause, "Check --worker-command.")
    if os.path.isabs(program) or not os.path.dirname(program):
        return program
    inside = relative_to(root, Path(found))
    return f"./{to_os(inside)}" if inside else os.path.normpath(found)
