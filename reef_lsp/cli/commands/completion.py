"""`reef completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ShellComplete, ZshComplete

from reef_lsp.cli import terminal

_SHELLS: dict[str, type[ShellComplete]] = {
    "bash": BashComplete,
    "zsh": ZshComplete,
    "fish": FishComplete,
}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes Reef's commands in a shell.

    For bash, add `eval "$(reef completion bash)"` to ~/.bashrc.
    """
    script = _SHELLS[shell](context.find_root().command, {}, "reef", "_REEF_COMPLETE").source()
    terminal.write(script.encode())
