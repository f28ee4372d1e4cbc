"""`reef serve`."""

import os
from pathlib import Path

import click

from reef_lsp.cli import terminal


@click.command()
@click.argument("port", type=click.IntRange(0, 65535), default=4300)
@click.option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Where to listen. Anything but loopback needs REEF_DAEMON_TOKEN.",
)
def serve(port: int, host: str) -> None:
    """Serve the web page and the HTTP API, on port 4300 or PORT (0 picks a free one)."""
    from reef_lsp.web.access import TOKEN_VARIABLE, access_for

    access = access_for(host.removeprefix("[").removesuffix("]"), os.environ)
    os.environ.pop(TOKEN_VARIABLE, None)  # so that no analyzer or worker inherits it

    from reef_lsp.engine import Workspace
    from reef_lsp.web import server

    workspace = Workspace(Path.cwd(), consent=False)
    for notice in workspace.notices:
        terminal.warn(notice)
    if access.token is None:
        terminal.warn(
            "anyone who can reach this address can read the code, ack findings and start runs",
            f"Set {TOKEN_VARIABLE} for anything but a demo.",
        )

    def announce(url: str) -> None:
        terminal.say(f"Reef is serving {workspace.root} at {url}")
        if access.token and not access.is_generated:
            terminal.say(f"The page asks for the token in {TOKEN_VARIABLE}.")

    server.serve(workspace, access, port, announce)
