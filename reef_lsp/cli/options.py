"""Options that several commands take."""

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.formats import FORMATS
from reef_lsp.model.ack import Scope


def _format(_context: click.Context, _option: click.Parameter, name: str) -> str:
    terminal.owed.json = name == "json"
    return name


paths = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path(readable=False))
sources = click.option(
    "--source",
    "sources",
    multiple=True,
    metavar="NAME",
    callback=lambda _context, _option, names: tuple(name.lower() for name in names),
    help="Only this source. Repeatable.",
)
codes = click.option(
    "--code", "codes", multiple=True, metavar="RULE", help="Only this rule. Repeatable."
)
any_format = click.option(
    "--format",
    "format_",
    type=click.Choice(list(FORMATS)),
    callback=_format,
    default="text",
    show_default=True,
)
text_or_json = click.option(
    "--format",
    "format_",
    type=click.Choice(["text", "json"]),
    callback=_format,
    default="text",
    show_default=True,
)
scope = click.option(
    "--scope",
    type=click.Choice([each.value for each in Scope]),
    callback=lambda _context, _option, value: value and Scope(value),
    help="How much code has to stay the same. Default: by rule.",
)
expires = click.option(
    "--expires", metavar="DATE|90d|never", help="The last day on which it holds, in UTC."
)
replace = click.option(
    "--replace", is_flag=True, help="Replace an ack that holds, even if it is someone else's."
)
sign = click.option("--sign", is_flag=True, help="Sign with your SSH key.")
