"""`initialize`, `initialized`, `shutdown` and `exit`."""

import asyncio
from pathlib import Path

from lsprotocol import types

from reef_lsp import __version__
from reef_lsp.files.notebook import NOTEBOOK_SUFFIX
from reef_lsp.lsp.requests.code_action import KINDS
from reef_lsp.lsp.requests.execute_command import COMMANDS
from reef_lsp.lsp.state import State
from reef_lsp.lsp.uris import file_of
from reef_lsp.system.os_calls import is_running

_EDITOR_POLL_SECONDS = 2
_NOTEBOOKS = types.NotebookDocumentFilterWithNotebook(
    types.NotebookDocumentFilterPattern(f"**/*{NOTEBOOK_SUFFIX}", scheme="file")
)


def initialize(state: State, params: types.InitializeParams) -> types.InitializeResult:
    state.protocol.is_initialized = True
    state.client.introduce(params.capabilities)
    state.client.process = params.process_id
    state.client.configure(params.initialization_options)
    state.opened_folders = _folders(params)
    # From inside a container the editor cannot be seen at all, and then there is nothing to watch.
    if params.process_id and is_running(params.process_id):
        state.client.spawn(_end_with(params.process_id, state))
    capabilities = types.ServerCapabilities(
        position_encoding=state.client.unit.value,
        text_document_sync=types.TextDocumentSyncOptions(
            open_close=True, change=types.TextDocumentSyncKind.Incremental, save=True
        ),
        notebook_document_sync=types.NotebookDocumentSyncOptions([_NOTEBOOKS], save=True),
        hover_provider=True,
        code_action_provider=types.CodeActionOptions(code_action_kinds=KINDS),
        execute_command_provider=types.ExecuteCommandOptions(list(COMMANDS)),
        workspace=types.WorkspaceOptions(
            types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
        ),
    )
    return types.InitializeResult(capabilities, types.ServerInfo("reef", __version__))


def initialized(state: State, _: object) -> None:
    state.arrange()


def shutdown(state: State, _: object) -> None:
    state.protocol.is_shut_down = True
    state.stop()


def exit_(state: State, _: object) -> None:
    state.ended.set()


def _folders(params: types.InitializeParams) -> list[Path]:
    uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
    named = [folder for uri in uris if (folder := file_of(uri))]
    return named or ([Path(params.root_path).absolute()] if params.root_path else [])


async def _end_with(editor: int, state: State) -> None:
    """Input does not end with the editor if one of its children has inherited the pipe."""
    while is_running(editor):
        await asyncio.sleep(_EDITOR_POLL_SECONDS)
    state.ended.set()
