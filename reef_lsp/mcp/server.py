"""The registry's tools, as MCP lists and calls them."""

from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from reef_lsp import __version__
from reef_lsp.mcp.calls import Calls
from reef_lsp.mcp.schema import input_schema
from reef_lsp.mcp.text import as_text
from reef_lsp.tools import registry
from reef_lsp.tools.tool import AnyTool, explained

_INSTRUCTIONS = """\
Reef remembers this project's analyzer findings, code facts and reviewed warnings (acks), and \
whether each still describes the files. Begin a task with context_packet or reef_scout, and pick \
up earlier work with project_open_loops. project_findings lists what is open, and \
find_references who uses a symbol.
Paths are relative to the workspace. Lists are paged: pass `nextCursor` as `cursor`. \
`freshnessPolicy`: prefer_fresh runs nothing and labels stale rows, require_fresh refreshes \
first, allow_stale adds contradicted rows. Only a person can approve a proposed ack, or trust \
the workspace.
As the last step after editing, call check_changes: only the verdict `pass` means clean."""


def create_server(calls: Calls) -> Server[Any]:
    async def list_tools(
        _: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_described, registry.TOOLS.values())))

    async def call_tool(
        _: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            result = await calls.call(params.name, params.arguments or {})
            text = as_text(params.name, params.arguments or {}, result)
        except Exception as error:
            return types.CallToolResult(content=_as_content(explained(error)), is_error=True)
        return types.CallToolResult(content=_as_content(text), structured_content=result)

    return Server(
        "reef",
        version=__version__,
        instructions=_INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _described(tool: AnyTool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=input_schema(tool.arguments),
        output_schema={"type": "object"},
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
        ),
    )


def _as_content(text: str) -> list[types.ContentBlock]:
    return [types.TextContent(type="text", text=text)]
