"""All that one server knows: its client, workspaces, open documents and drafts."""

import asyncio
import os
from pathlib import Path
from typing import Any

from reef_lsp.files.paths import REEF_FOLDER, find_root, relative_to
from reef_lsp.lsp import drafts, status
from reef_lsp.lsp.client import Client
from reef_lsp.lsp.common import DRAFT_SUFFIX
from reef_lsp.lsp.common.decisions import KeptAnswers
from reef_lsp.lsp.common.double_clicks import LastCommand
from reef_lsp.lsp.common.notebooks import Notebook
from reef_lsp.lsp.documents import OpenDocument
from reef_lsp.lsp.folder import Folder
from reef_lsp.lsp.offered import Offered
from reef_lsp.lsp.protocol import Protocol
from reef_lsp.lsp.uris import as_spelled, file_of
from reef_lsp.model.errors import ReefError


class State:
    def __init__(self, protocol: Protocol) -> None:
        self.protocol = protocol
        self.client = Client(protocol)
        self.folders: dict[Path, Folder] = {}
        self.documents: dict[str, OpenDocument] = {}
        self.notebooks: dict[str, Notebook] = {}
        self.drafts: dict[Path, drafts.Draft] = {}
        self.opened_folders: list[Path] = []  # the editor's, which may share a workspace
        self.offered = Offered()
        self.kept_answers = KeptAnswers()
        self.last_command = LastCommand()
        self.deciding: dict[str, asyncio.Future[Any]] = {}  # by command and arguments
        self.ended = asyncio.Event()
        self._places: dict[str, tuple[Folder, str]] = {}
        self._status: dict[str, Any] = {}

    def arrange(self) -> None:
        """Serve the workspaces of the editor's folders and documents, and no others."""
        wanted = {find_root(folder): folder for folder in reversed(self.opened_folders)}
        whole = set(wanted)
        for uri in (*self.documents, *self.notebooks):
            if (file := file_of(uri)) and (root := self._own_root(file, whole)):
                wanted.setdefault(root, file.parent)
        for root, folder in list(self.folders.items()):
            if root not in wanted or folder.is_whole != (root in whole or _is_project(root)):
                self.folders.pop(root).stop()
        for root, inside in wanted.items():
            if root not in self.folders:
                is_whole = root in whole or _is_project(root)
                spelled = as_spelled(root, inside)
                self.folders[root] = Folder(self.client, root, spelled, is_whole, self.send_status)
        for root, folder in self.folders.items():
            inner = (relative_to(root, other) for other in self.folders if other != root)
            folder.leave_out(frozenset(filter(None, inner)))
        before, self._places = self._places, {}
        uris = (*self.documents, *self.notebooks)
        self._places = {uri: place for uri in uris if (place := self.locate(uri))}
        self._hand_out_documents(before)
        self.send_status()

    def change(self, document: OpenDocument) -> None:
        self.documents[document.uri] = document
        self._hand_out_documents(self._places)

    def change_notebook(self, notebook: Notebook) -> None:
        self.notebooks[notebook.uri] = notebook
        self._hand_out_documents(self._places)

    def locate(self, uri: str) -> tuple[Folder, str] | None:
        """The innermost workspace that holds a file, and the file's path in it."""
        uri = next((each.uri for each in self.notebooks.values() if each.cell(uri)), uri)
        if place := self._places.get(uri):
            return place
        file = file_of(uri)
        if file is None or file.suffix == DRAFT_SUFFIX:
            return None
        for root in sorted(self.folders, key=lambda root: len(root.parts), reverse=True):
            if path := relative_to(root, file):
                return self.folders[root], path
        return None

    def require(self, uri: str) -> tuple[Folder, str]:
        if place := self.locate(uri):
            return place
        raise ReefError(f"{uri} is in no workspace that is open here", "Open its folder first.")

    def all_folders(self) -> list[Folder]:
        if not self.folders:
            raise ReefError("no workspace is open", "Open a folder or a file first.")
        return list(self.folders.values())

    def name_of(self, folder: Folder) -> str:
        """Empty while it is the only workspace."""
        return status.name_of(folder.status, [each.status for each in self.folders.values()])

    def about(self, folder: Folder, message: str) -> str:
        return f"{name}: {message}" if (name := self.name_of(folder)) else message

    def draft_at(self, uri: str) -> drafts.Draft | None:
        file = file_of(uri)
        return self.drafts.get(Path(os.path.realpath(file))) if file else None

    def send_status(self) -> None:
        statuses = [folder.status for folder in self.folders.values()]
        summary = status.summary(statuses, self.client.options.mute)
        if summary != self._status:
            self._status = summary
            self.client.notify(status.NOTIFICATION, summary)

    def stop(self) -> None:
        for folder in self.folders.values():
            folder.stop(clear=False)
        self.folders.clear()

    def _own_root(self, file: Path, served: set[Path]) -> Path | None:
        """The workspace that opening a file adds. A look into a library's source adds none."""
        if file.suffix == DRAFT_SUFFIX:
            return None
        root = find_root(file.parent)
        return root if not served or os.path.isdir(root / REEF_FOLDER) else None

    def _hand_out_documents(self, before: dict[str, tuple[Folder, str]]) -> None:
        """A notebook's cells go before its JSON, if the editor shows both."""
        given: list[OpenDocument | Notebook] = [*self.documents.values()]
        given += [notebook for notebook in self.notebooks.values() if notebook.cells]
        held = {self._places[each.uri]: each for each in given if each.uri in self._places}
        for folder, path in set(before.values()) - held.keys():
            if path in folder.documents:
                folder.drop_document(path)
        for (folder, path), each in held.items():
            known = folder.documents.get(path)
            if known is None or (known.notebook or known) is not each:
                folder.set_document(
                    path, OpenDocument.of(each) if isinstance(each, Notebook) else each
                )


def _is_project(root: Path) -> bool:
    """If not, it may be a home folder with one stray script, and only open files are checked."""
    return os.path.isdir(root / REEF_FOLDER) or os.path.exists(root / ".git")
