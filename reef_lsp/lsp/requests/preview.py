"""`reef/preview` and `reef/checkTerms`: what a client needs to ask for a reason by itself."""

from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from reef_lsp.engine import Workspace, all_as_seen, read_expiry, read_scope
from reef_lsp.lsp.client import explain
from reef_lsp.lsp.commands.acks import open_findings
from reef_lsp.lsp.commands.targets import Named, full_target, resolve
from reef_lsp.lsp.common.decisions import AckOptions, watches_by_scope
from reef_lsp.lsp.state import State
from reef_lsp.model.errors import ReefError


class _PreviewParams(msgspec.Struct, frozen=True):
    target: Named


async def handle(state: State, raw: object) -> dict[str, Any]:
    try:
        named = msgspec.convert(raw, _PreviewParams).target
    except msgspec.ValidationError as error:
        raise JsonRpcInvalidParams(f"reef/preview takes a target: {error}") from error

    def preview(workspace: Workspace) -> dict[str, Any]:
        view = workspace.snapshot().view()
        findings = open_findings(view, ids)
        return {
            "target": full_target(folder, ids, all_as_seen(view, findings)),
            "reason": state.kept_answers.of(folder.root, ids).reason,
            "watches": watches_by_scope(view, findings),
        }

    try:
        folder, ids, _ = await resolve(state, named)
        return await folder.call(preview)
    except Exception as error:
        raise JsonRpcException(explain(error), types.LSPErrorCodes.RequestFailed) from error


def check_terms(_: State, raw: object) -> dict[str, str | None]:
    try:
        options = msgspec.convert(raw, AckOptions)
        read_scope(options.scope)
        read_expiry(options.expires)
    except msgspec.ValidationError as error:
        raise JsonRpcInvalidParams(f"reef/checkTerms takes a scope or expiry: {error}") from error
    except ReefError as error:
        return {"problem": explain(error)}
    return {"problem": None}
