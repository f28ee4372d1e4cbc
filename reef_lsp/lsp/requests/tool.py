"""`reef/tool`: call a registry tool, with the unsaved buffers laid over the disk."""

from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from reef_lsp.lsp.client import explain
from reef_lsp.lsp.state import State
from reef_lsp.tools import registry


class _Params(msgspec.Struct, frozen=True):
    name: str
    arguments: dict[str, Any] | None = None
    uri: str | None = None  # picks the workspace, where there are several


async def handle(state: State, raw: object) -> Any:
    try:
        params = msgspec.convert(raw, _Params)
    except msgspec.ValidationError as error:
        raise JsonRpcInvalidParams(f"reef/tool takes a name and arguments: {error}") from error
    try:
        folder = state.require(params.uri)[0] if params.uri else state.all_folders()[0]
        return await folder.call(lambda w: registry.call(w, params.name, params.arguments or {}))
    except Exception as error:
        raise JsonRpcException(explain(error), types.LSPErrorCodes.RequestFailed) from error
