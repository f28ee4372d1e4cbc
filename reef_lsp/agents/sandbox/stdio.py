"""Start an MCP server on stdio, confined like any other command."""

import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Sequence
from typing import Any

from mcp.client.stdio import StdioServerParameters, stdio_client

from reef_lsp.agents.sandbox.executor import Executor


@contextlib.asynccontextmanager
async def transport(executor: Executor, command: Sequence[str]) -> AsyncIterator[Any]:
    """The SDK ends the server's whole process group on the way out."""
    with (
        tempfile.TemporaryDirectory(prefix="reef-home-", ignore_cleanup_errors=True) as home,
        open(os.devnull, "w") as unheard,  # it may print its key
    ):
        words, variables = executor.prepared(command, home)
        server = StdioServerParameters(
            command=words[0], args=words[1:], env=variables, cwd=executor.copy
        )
        async with stdio_client(server, unheard) as streams:
            yield streams
