"""Every tool by name. A new one is a module beside this file and a line in the table."""

from collections.abc import Mapping
from typing import Any

import msgspec

from reef_lsp.engine.json import Json
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import nearest
from reef_lsp.tools import acks, context, conventions, facts, findings, overview, search, sources
from reef_lsp.tools.tool import Tool

_ALL: list[Tool[Any]] = [
    findings.FILE_FINDINGS,
    findings.PROJECT_FINDINGS,
    acks.FINDING_ACK,
    acks.FINDING_ACK_BATCH,
    acks.FINDING_ACKS_REPORT,
    sources.DIAGNOSTIC_REFRESH,
    sources.VERIFICATION_STATE,
    *facts.TOOLS,
    *search.TOOLS,
    *context.TOOLS,
    *conventions.TOOLS,
    *overview.TOOLS,
]
TOOLS = {tool.name: tool for tool in _ALL}


def call(workspace: Workspace, name: str, arguments: Mapping[str, object]) -> Json:
    tool = TOOLS.get(name)
    if tool is None:
        raise ReefError(f"there is no tool called `{name}`", nearest(name, TOOLS))
    known = [field.encode_name for field in msgspec.structs.fields(tool.arguments)]
    given = {
        key: value for key, value in arguments.items() if value is not None or key not in known
    }
    try:
        parsed = msgspec.convert(given, tool.arguments)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise ReefError(
            f"bad arguments for {name}: {error}", f"It takes {', '.join(known)}."
        ) from error
    result: Json = msgspec.to_builtins(tool.handler(workspace, parsed))
    return result
