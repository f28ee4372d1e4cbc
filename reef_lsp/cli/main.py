"""The command table, and how errors become exit codes."""

import contextlib
import gc
import importlib
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

import click

from reef_lsp import __version__
from reef_lsp.cli import terminal
from reef_lsp.model.errors import Bug, explain
from reef_lsp.system import os_calls

# Each command's module under `commands`, in the groups and the order of the help text.
GROUPS = {
    "Every day": {
        "check": "check",
        "fix": "fix",
        "ack": "ack",
        "unack": "ack",
        "acks": "acks",
        "review": "review",
        "status": "status",
        "findings": "findings",
    },
    "Setting up": {
        "init": "init",
        "baseline": "baseline",
        "adopt": "adopt",
        "trust": "trust",
        "completion": "completion",
    },
    "Imports and upkeep": {"ingest": "ingest", "forget": "ingest", "gc": "gc"},
    "Editors and the browser": {"lsp": "lsp", "wrap": "wrap", "serve": "serve"},
    "Coding agents": {
        "mcp": "mcp",
        "tool": "tool",
        "index": "index",
        "run": "run",
        "fleet": "fleet",
        "apply": "apply",
        "replay": "replay",
        "say-no-demo": "say_no_demo",
    },
    "Evidence": {
        "verify": "verify",
        "evidence": "evidence",
        "audit-pack": "audit",
        "audit-verify": "audit",
    },
}
COMMANDS = {name: module for group in GROUPS.values() for name, module in group.items()}
_SERVERS = ("lsp", "mcp", "serve")
_INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"reef_lsp.cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        command.short_help = command.get_short_help_str(limit=200)  # wrapped, not cut off
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in GROUPS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str())
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "-C",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Start from this folder.",
)
@click.version_option(__version__, prog_name="reef", message="%(prog)s %(version)s")
@click.pass_context
def reef(context: click.Context, folder: Path | None) -> None:
    """Remember what your analyzers found, what you reviewed, and whether that still holds.

    Exit codes: 0 fine; 1 the answer is no; 2 no answer.
    """
    if context.invoked_subcommand in _SERVERS:
        gc.set_threshold(20_000)  # unlike the other commands, these live long
    if folder:
        if home := os.environ.get("REEF_HOME"):
            os.environ["REEF_HOME"] = os.path.abspath(os.path.expanduser(home))
        os.chdir(folder)


def main() -> NoReturn:
    # A command makes many objects and frees few, so the collector mostly wastes its time.
    gc.set_threshold(200_000)
    for number in os_calls.ENDING_SIGNALS:
        # Unwinding ends the analyzers, which sit in process groups of their own.
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    terminal.use_utf8_on_windows()
    code = _run()
    gc.freeze()  # or Python would search all that is left for cycles on its way out
    sys.exit(code)


def _run() -> int:
    try:
        # On Windows click would take `[id].tsx` for a glob, and expand a `$NAME` in a reason.
        code = reef.main(prog_name="reef", standalone_mode=False, windows_expand_args=False)
        terminal.flush()
        return code if isinstance(code, int) else terminal.FINE
    except click.Abort:
        return _INTERRUPTED
    except click.ClickException as error:
        error.show()
        with contextlib.suppress(OSError):
            terminal.write_owed_error(error.format_message(), "")
    except Exception as error:
        said = explain(error)
        if isinstance(said, Bug) and os.environ.get("REEF_DEBUG"):
            raise
        with contextlib.suppress(OSError):
            terminal.error(said.cause, said.remedy)
            terminal.write_owed_error(said.cause, said.remedy)
    return terminal.NO_ANSWER
