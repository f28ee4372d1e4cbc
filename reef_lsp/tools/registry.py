"""Every tool by name. A new one is a module beside this file and a line in the table."""

from collections.abc import Mapping

import msgspec

from reef_lsp.engine import Json, Workspace
from reef_lsp.tools import acks, context, conventions, facts, findings, search, sources
from reef_lsp.tools.batch import batch_of
from reef_lsp.tools.changes import CHECK_CHANGES
from reef_lsp.tools.instructions import REEF_INSTRUCTIONS
from reef_lsp.tools.open_loops import PROJECT_OPEN_LOOPS
from reef_lsp.tools.text_search import LIVE_TEXT_SEARCH
from reef_lsp.tools.tool import AnyTool, tool_named

_ALL: list[AnyTool] = [
    findings.FILE_FINDINGS,
    findings.PROJECT_FINDINGS,
    acks.FINDING_ACK,
    acks.FINDING_ACK_BATCH,
    acks.FINDING_ACKS_REPORT,
    CHECK_CHANGES,
    sources.DIAGNOSTIC_REFRESH,
    sources.VERIFICATION_STATE,
    *facts.TOOLS,
    *search.TOOLS,
    *context.TOOLS,
    *conventions.TOOLS,
    PROJECT_OPEN_LOOPS,
    REEF_INSTRUCTIONS,
    LIVE_TEXT_SEARCH,
]
TOOLS = {tool.name: tool for tool in _ALL}
TOOLS["tool_batch"] = batch_of(TOOLS)


def call(workspace: Workspace, name: str, arguments: Mapping[str, object]) -> Json:
    tool = tool_named(name, TOOLS)
    result: Json = msgspec.to_builtins(tool.call(workspace, tool.parse(arguments)))
    return result
