"""`reef tool`."""

import click
import msgspec

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.model.errors import ReefError
from reef_lsp.tools import registry


@click.command(epilog=f"Tools: {', '.join(registry.TOOLS)}.")
@click.argument("name")
@click.argument("arguments", metavar="[JSON]", default="{}")
def tool(name: str, arguments: str) -> None:
    """Call a tool, and print its JSON result."""
    try:
        parsed = msgspec.json.decode(arguments, type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ReefError(f"the arguments are not a JSON object: {error}") from error
    terminal.write_json(registry.call(Session().workspace, name, parsed))
