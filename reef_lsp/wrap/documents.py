"""The editor's buffers, with their recent versions, which a slow server may still report on."""

import os
from collections import deque
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from reef_lsp.files import disk
from reef_lsp.files.text import Text, Unit
from reef_lsp.lsp.common.notebooks import Notebook
from reef_lsp.lsp.common.positions import with_changes
from reef_lsp.lsp.uris import file_of
from reef_lsp.wrap.frames import Json

_VERSIONS_KEPT = 100
_CHARACTERS_KEPT = 2_000_000  # in the older versions of one buffer


class Buffer:
    def __init__(self, version: int, content: str) -> None:
        self._versions: dict[int, str] = {}
        self._set(version, content)

    def edit(self, version: int, changes: Iterable[Json], unit: Unit) -> None:
        self._set(version, with_changes(self.content, changes, unit))

    def text_at(self, version: int | None) -> Text | None:
        """Without a version, the latest. None for one that is not known."""
        if version is None or version == self.version:
            return self.text
        return Text(self._versions[version]) if version in self._versions else None

    def _set(self, version: int, content: str) -> None:
        self.version, self.content, self.text = version, content, Text(content)
        self._versions[version] = content
        kept = min(_VERSIONS_KEPT, 2 + _CHARACTERS_KEPT // (len(content) + 1))
        while len(self._versions) > kept:
            del self._versions[next(iter(self._versions))]


class NotebookBuffer(Buffer):
    """Its text is the notebook's JSON."""

    def __init__(self, notebook: Notebook) -> None:
        self._history = deque[Notebook](maxlen=_VERSIONS_KEPT)
        self._versions = {}
        self.replace(notebook)

    def replace(self, notebook: Notebook) -> None:
        self._history.appendleft(notebook)
        self.notebook, self.version, self.text = notebook, notebook.version, notebook.as_file()
        self.content = self.text.original

    def cell_at(self, uri: str, version: int | None) -> Text | None:
        """Some servers give the cell's version, and others the notebook's."""
        for notebook in self._history:
            if (cell := notebook.cell(uri)) and version in (None, cell.version, notebook.version):
                return cell.text
        return None


class Documents:
    def __init__(self) -> None:
        self.open: dict[Path, Buffer] = {}

    def notebook_with(self, uri: str) -> NotebookBuffer | None:
        """The one that has this cell."""
        notebooks = (each for each in self.open.values() if isinstance(each, NotebookBuffer))
        return next((each for each in notebooks if each.notebook.cell(uri)), None)

    def file_of(self, uri: str) -> Path | None:
        """For a cell, that of its notebook."""
        buffer = self.notebook_with(uri)
        return real_file(buffer.notebook.uri if buffer else uri)

    def text(self, file: Path, version: int | None = None) -> Text | None:
        """As the server sees it: the buffer, or else the disk."""
        return self.open[file].text_at(version) if file in self.open else saved_text(file)


def saved_text(file: Path) -> Text | None:
    try:
        return Text(Text.decode(disk.read(file)).original)  # no editor shows a BOM
    except OSError:
        return None


@lru_cache(maxsize=1024)
def real_file(uri: str) -> Path | None:
    """Editor and server may spell one file differently, as through a link to its folder."""
    file = file_of(uri)
    return file and Path(os.path.realpath(file.parent), file.name)
