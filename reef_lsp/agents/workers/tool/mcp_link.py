"""MCP, over streamable HTTP or stdio. Each request has a connection of its own."""

import contextlib
import json
import logging
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any

from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from reef_lsp.agents.workers.tool.link import MAX_REPLY_BYTES, RemoteTool, Reply
from reef_lsp.agents.workers.tool.web_client import client_for

_MAX_PAGES = 100

# Otherwise Python prints the SDK's log, with tracebacks and whatever a server has echoed.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@contextlib.asynccontextmanager
async def over_http(url: str, key: str) -> AsyncIterator[Any]:
    """The SDK follows a redirect only within the same origin."""
    async with (
        client_for(url, key) as client,
        streamable_http_client(
            url, http_client=client, max_sse_event_size=MAX_REPLY_BYTES
        ) as streams,
    ):
        yield streams


class McpLink:
    def __init__(self, transport: Callable[[], AbstractAsyncContextManager[Any]]) -> None:
        self._transport = transport

    async def tools(self) -> list[RemoteTool]:
        tools, cursor = [], None
        async with Client(self._transport()) as client:
            for _ in range(_MAX_PAGES):
                page = await client.list_tools(cursor=cursor)
                tools += [
                    RemoteTool(tool.name, tool.description or tool.name, tool.input_schema)
                    for tool in page.tools
                ]
                if not (cursor := page.next_cursor):
                    break
        return tools

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Reply:
        async with Client(self._transport(), validate_tool_results=False) as client:
            result = await client.call_tool(tool, dict(arguments))
        text = "\n".join(block.text for block in result.content if block.type == "text")
        structured = result.structured_content
        has_files = isinstance(structured, dict) and "files" in structured
        if has_files or (structured is not None and not text):
            text = json.dumps(structured, ensure_ascii=False)
        return Reply(text, bool(result.is_error))
