"""`reef mcp`."""

from pathlib import Path

import click


@click.command()
def mcp() -> None:
    """Serve the tools to a coding agent, over MCP on stdin and stdout."""
    from reef_lsp.mcp.main import serve  # the SDK takes a second to import

    serve(Path.cwd())
