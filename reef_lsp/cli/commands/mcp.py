"""`reef mcp`."""

import gc
from pathlib import Path

import click


@click.command()
def mcp() -> None:
    """Serve the tools to a coding agent, over MCP on stdin and stdout."""
    from reef_lsp.mcp.main import serve  # the SDK takes a second to import

    gc.set_threshold(20_000)  # unlike most commands, this one lives long
    serve(Path.cwd())
