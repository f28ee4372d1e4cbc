"""Notifications that keep the server in step with the editor."""

from typing import Any

from lsprotocol import types

from reef_lsp.lsp.common.notebooks import Notebook
from reef_lsp.lsp.documents import OpenDocument
from reef_lsp.lsp.state import State
from reef_lsp.lsp.uris import file_of


def did_open(state: State, params: types.DidOpenTextDocumentParams) -> None:
    item = params.text_document
    state.documents[item.uri] = OpenDocument(item.uri, item.version, item.text)
    state.arrange()


def did_change(state: State, params: types.DidChangeTextDocumentParams) -> None:
    if document := state.documents.get(params.text_document.uri):
        version = params.text_document.version
        state.change(document.edited(version, params.content_changes, state.client.unit))


def did_save(state: State, params: types.DidSaveTextDocumentParams) -> None:
    if place := state.locate(params.text_document.uri):
        place[0].disk_changed()


def did_close(state: State, params: types.DidCloseTextDocumentParams) -> None:
    if state.documents.pop(params.text_document.uri, None):
        state.arrange()


def did_open_notebook(state: State, params: dict[str, Any]) -> None:
    notebook = Notebook.opened(params)
    state.notebooks[notebook.uri] = notebook
    state.arrange()


def did_change_notebook(state: State, params: dict[str, Any]) -> None:
    if known := state.notebooks.get(params["notebookDocument"]["uri"]):
        notebook = known.changed(params, state.client.unit)
        if notebook.cells != known.cells:  # else a cell has only been run
            state.change_notebook(notebook)


def did_save_notebook(state: State, params: dict[str, Any]) -> None:
    if place := state.locate(params["notebookDocument"]["uri"]):
        place[0].disk_changed()


def did_close_notebook(state: State, params: dict[str, Any]) -> None:
    if state.notebooks.pop(params["notebookDocument"]["uri"], None):
        state.arrange()


def did_change_configuration(state: State, params: types.DidChangeConfigurationParams) -> None:
    state.client.configure(params.settings)
    for folder in state.folders.values():
        folder.redraw()


def did_change_folders(state: State, params: types.DidChangeWorkspaceFoldersParams) -> None:
    removed = [file_of(folder.uri) for folder in params.event.removed]
    kept = [folder for folder in state.opened_folders if folder not in removed]
    added = [path for folder in params.event.added if (path := file_of(folder.uri))]
    state.opened_folders = [*kept, *added]
    state.arrange()


def cancel_progress(state: State, params: types.WorkDoneProgressCancelParams) -> None:
    for folder in state.folders.values():
        if folder.progress and folder.progress.token == params.token:
            folder.progress.cancellation.cancel()
