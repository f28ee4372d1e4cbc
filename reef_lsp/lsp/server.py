"""Build a server: one table from LSP's methods to their handlers."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lsprotocol import types

from reef_lsp.lsp.protocol import Connection
from reef_lsp.lsp.requests import (
    code_action,
    execute_command,
    hover,
    lifecycle,
    preview,
    review,
    sync,
    tool,
)
from reef_lsp.lsp.state import State

HANDLERS: dict[str, Callable[[State, Any], Any]] = {
    types.INITIALIZE: lifecycle.initialize,
    types.INITIALIZED: lifecycle.initialized,
    types.SHUTDOWN: lifecycle.shutdown,
    types.EXIT: lifecycle.exit_,
    types.TEXT_DOCUMENT_DID_OPEN: sync.did_open,
    types.TEXT_DOCUMENT_DID_CHANGE: sync.did_change,
    types.TEXT_DOCUMENT_DID_SAVE: sync.did_save,
    types.TEXT_DOCUMENT_DID_CLOSE: sync.did_close,
    types.NOTEBOOK_DOCUMENT_DID_OPEN: sync.did_open_notebook,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE: sync.did_change_notebook,
    types.NOTEBOOK_DOCUMENT_DID_SAVE: sync.did_save_notebook,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE: sync.did_close_notebook,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: sync.did_change_configuration,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: sync.did_change_folders,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: sync.cancel_progress,
    types.TEXT_DOCUMENT_CODE_ACTION: code_action.handle,
    types.TEXT_DOCUMENT_HOVER: hover.handle,
    types.WORKSPACE_EXECUTE_COMMAND: execute_command.handle,
    "reef/preview": preview.handle,
    "reef/checkTerms": preview.check_terms,
    "reef/review": review.handle,
    "reef/tool": tool.handle,
}


class Server(Connection):
    def __init__(self) -> None:
        super().__init__()
        self.state = State(self.protocol)


def create_server() -> Server:
    server = Server()
    for method, handler in HANDLERS.items():
        server.feature(method)(partial(handler, server.state))
    return server
