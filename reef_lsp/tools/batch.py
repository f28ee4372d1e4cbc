"""Several read-only tools in one call, all answered from one snapshot."""

import contextlib
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any

from msgspec import Meta

from reef_lsp.engine import Json, Snapshot, Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.tools.tool import (
    AnyTool,
    Arguments,
    Reading,
    SnapshotTool,
    Tool,
    explained,
    snapshot_for,
    tool_named,
    workspace_paths,
)

_NAME = "tool_batch"


class Op(Arguments, frozen=True, kw_only=True):
    label: str | None = None
    tool: str
    args: dict[str, Any] | None = None


class ToolBatch(Reading, frozen=True, kw_only=True):
    ops: Annotated[list[Op], Meta(max_length=100)]


def batch_of(tools: Mapping[str, AnyTool]) -> AnyTool:
    return Tool(
        _NAME,
        "Call several read-only tools on one snapshot. Each op gets its own `result` or `error`.",
        ToolBatch,
        partial(_batch, tools),
        read_only=True,
    )


def _batch(tools: Mapping[str, AnyTool], workspace: Workspace, asked: ToolBatch) -> Json:
    before, readings = None, []
    for op in asked.ops:
        with contextlib.suppress(ReefError):  # its result will say so, and it stops no other
            _, reading = _parsed(tools, asked, op)
            if reading.requires_fresh and (selection := reading.reads_findings()):
                before = before or workspace.snapshot()
                before.require_sources(selection.sources)
                workspace_paths(before, selection.files)
            readings.append(reading)
    snapshot = snapshot_for(workspace, readings)
    return asked.page("results", asked.ops, partial(_result, tools, snapshot, asked))


def _parsed(
    tools: Mapping[str, AnyTool], batch: ToolBatch, op: Op
) -> tuple[SnapshotTool[Any], Reading]:
    if op.tool == _NAME:
        raise ReefError(f"{_NAME} refuses to call itself", "Put all the ops in one list.")
    tool, args = tool_named(op.tool, tools), op.args or {}
    if not isinstance(tool, SnapshotTool):
        raise ReefError(f"{_NAME} refuses {op.tool}, which is not read-only", "Call it by itself.")
    policy = args.get("freshnessPolicy") or batch.freshness_policy
    return tool, tool.parse(args | {"freshnessPolicy": policy})


def _result(tools: Mapping[str, AnyTool], snapshot: Snapshot, batch: ToolBatch, op: Op) -> Json:
    named = {"label": op.tool if op.label is None else op.label, "tool": op.tool}
    try:
        tool, reading = _parsed(tools, batch, op)
        return named | {"ok": True, "result": tool.answer(snapshot, reading)}
    except Exception as error:
        return named | {"ok": False, "error": explained(error)}
