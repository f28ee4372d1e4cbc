"""Several read-only tools in one call."""

from typing import Annotated, Any

from msgspec import Meta

from reef_lsp.engine.json import Json
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.tools.tool import Arguments, Paged, Tool, explained

_NAME = "tool_batch"


class Op(Arguments, frozen=True, kw_only=True):
    label: str | None = None
    tool: str
    args: dict[str, Any] | None = None


class ToolBatch(Paged, frozen=True, kw_only=True):
    ops: Annotated[list[Op], Meta(max_length=100)]


def _batch(workspace: Workspace, asked: ToolBatch) -> Json:
    return asked.page("results", asked.ops, lambda op: _result(workspace, op))


def _result(workspace: Workspace, op: Op) -> Json:
    from reef_lsp.tools import registry  # which imports this module for its table

    named = {"label": op.tool if op.label is None else op.label, "tool": op.tool}
    try:
        if op.tool == _NAME:
            raise ReefError(f"{_NAME} refuses to call itself", "Put all the ops in one list.")
        if op.tool in registry.TOOLS and not registry.TOOLS[op.tool].read_only:
            raise ReefError(
                f"{_NAME} refuses {op.tool}, which is not read-only", "Call it by itself."
            )
        return named | {"ok": True, "result": registry.call(workspace, op.tool, op.args or {})}
    except Exception as error:
        return named | {"ok": False, "error": explained(error)}


TOOL_BATCH = Tool(
    _NAME,
    "Call several read-only tools at once. Each op gets its own `result` or `error`, in order.",
    ToolBatch,
    _batch,
)
