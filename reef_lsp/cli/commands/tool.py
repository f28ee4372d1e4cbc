"""`reef tool`."""

import os
from typing import Any

import click
import msgspec

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.files.paths import relative_to, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.tools import registry

_PATHS = frozenset({"filePath", "files", "focusFiles"})


@click.command(epilog=f"Tools: {', '.join(registry.TOOLS)}.")
@click.argument("name")
@click.argument("arguments", metavar="[JSON]", default="{}")
def tool(name: str, arguments: str) -> None:
    """Call a tool, and print its JSON result."""
    try:
        parsed = msgspec.json.decode(arguments, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ReefError(f"the arguments are not a JSON object: {error}") from error
    session = Session()
    batch = parsed.get("ops")
    for op in batch if isinstance(batch, list) else ():
        if isinstance(op, dict) and "args" in op:
            op["args"] = _rebased(session, op["args"])
    terminal.write_json(registry.call(session.workspace, name, _rebased(session, parsed)))


def _rebased(session: Session, arguments: object) -> Any:
    """A typed path means the file in the current folder, if that has one of the name."""

    def path(typed: object) -> object:
        if not (isinstance(typed, str) and os.path.lexists(to_os(typed))):
            return typed
        return relative_to(session.workspace.root, session.folder / to_os(typed)) or typed

    if not isinstance(arguments, dict):
        return arguments
    rebased = dict(arguments)
    for name in arguments.keys() & _PATHS:
        value = arguments[name]
        rebased[name] = list(map(path, value)) if isinstance(value, list) else path(value)
    return rebased
