"""`reef wrap`."""

import gc
import re

import click

from reef_lsp.wrap.main import serve


def _checked(_context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    if name is not None and not re.fullmatch(r"\w[\w.+-]{0,63}", name):
        raise click.BadParameter("use letters, digits, dots and hyphens, as in `my-linter`")
    return name and name.lower()


@click.command(context_settings={"allow_interspersed_args": False})
@click.option(
    "--source",
    metavar="NAME",
    callback=_checked,
    help="The source that its acks belong to. By default Reef goes by the server's name.",
)
@click.option(
    "--actions-on-request",
    is_flag=True,
    help="Add nothing to the server's code actions. The editor asks for Reef's with a command.",
)
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def wrap(source: str | None, actions_on_request: bool, command: tuple[str, ...]) -> int:
    """Run another language server, and leave out the diagnostics that are acked.

    In your editor's settings, put `reef wrap --` before the server's command.
    """
    gc.set_threshold(5_000)  # unlike the other commands, this one lives long
    return serve(command, source, actions_on_request)
