"""The event loop's way to a `Workspace`, whose every method but two may block."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from reef_lsp.engine import Workspace
from reef_lsp.lsp.documents import OpenDocument
from reef_lsp.lsp.jobs import in_thread
from reef_lsp.system.process import Cancellation

T = TypeVar("T")


class Engine:
    """Opens the workspace at the first call, and again at each one for as long as that fails."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._workspace: Workspace | None = None
        self.documents: dict[str, OpenDocument] = {}

    def set_buffer(self, path: str, document: OpenDocument) -> None:
        self.documents[path] = document
        if self._workspace:
            self._workspace.set_buffer(path, document.content)

    def drop_buffer(self, path: str) -> None:
        self.documents.pop(path, None)
        if self._workspace:
            self._workspace.drop_buffer(path)

    async def call(self, work: Callable[[Workspace], T], scope: Cancellation | None = None) -> T:
        if self._workspace is None:
            opened = await in_thread(lambda: Workspace(self._root, consent=False))
            if self._workspace is None:
                self._workspace = opened
                for path, document in self.documents.items():
                    opened.set_buffer(path, document.content)
        workspace = self._workspace
        return await in_thread(lambda: work(workspace), scope)
