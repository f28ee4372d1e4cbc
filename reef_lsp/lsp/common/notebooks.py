"""A notebook as an editor syncs it, cell by cell, and the JSON that stands for it in the engine."""

import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from reef_lsp.files import disk
from reef_lsp.files.notebook import SavedCell, cells_of
from reef_lsp.files.text import Text, Unit
from reef_lsp.lsp.common.positions import with_changes
from reef_lsp.lsp.uris import file_of
from reef_lsp.model.report import Span

_Json = dict[str, Any]
_CODE = 2  # LSP's kind of cell


@dataclass(frozen=True)
class Cell:
    uri: str
    is_code: bool
    language: str = ""
    version: int = 0
    content: str = ""

    @cached_property
    def text(self) -> Text:
        return Text(self.content)


class _SavedFile:
    """What the disk has, or last had."""

    def __init__(self, uri: str) -> None:
        self._file = file_of(uri)
        self._stamp: object = None
        self._text = Text("")

    def text(self) -> Text:
        if self._file and (stamp := disk.stamp_of(self._file)) != self._stamp:
            with contextlib.suppress(OSError):
                self._stamp, self._text = stamp, Text.decode(disk.read(self._file))
        return self._text


@dataclass(frozen=True, eq=False)
class Notebook:
    uri: str
    version: int
    cells: tuple[Cell, ...]
    _saved: _SavedFile

    @classmethod
    def opened(cls, params: _Json) -> "Notebook":
        own = params["notebookDocument"]
        cells = _new_cells(own["cells"], params["cellTextDocuments"], ())
        return cls(own["uri"], own["version"], tuple(cells), _SavedFile(own["uri"]))

    def changed(self, params: _Json, unit: Unit) -> "Notebook":
        cells, change = list(self.cells), params["change"].get("cells") or {}
        if structure := change.get("structure"):
            array, opened = structure["array"], structure.get("didOpen") or ()
            gone = slice(array["start"], array["start"] + array["deleteCount"])
            cells[gone] = _new_cells(array.get("cells") or (), opened, self.cells)
        by_uri = {cell.uri: cell for cell in cells}
        for each in change.get("data") or ():
            if cell := by_uri.get(each["document"]):
                by_uri[cell.uri] = replace(cell, is_code=_is_code(each, cell.language))
        for each in change.get("textContent") or ():
            if cell := by_uri.get(each["document"]["uri"]):
                content = with_changes(cell.content, each["changes"], unit)
                by_uri[cell.uri] = replace(
                    cell, version=each["document"]["version"], content=content
                )
        version = params["notebookDocument"]["version"]
        return replace(self, version=version, cells=tuple(by_uri.values()))

    def cell(self, uri: str) -> Cell | None:
        return next((cell for cell in self.cells if cell.uri == uri), None)

    def with_contents(self, contents: dict[str, str]) -> "Notebook":
        """By the cells' URIs."""
        cells = (replace(c, content=contents.get(c.uri, c.content)) for c in self.cells)
        return replace(self, cells=tuple(cells))

    def as_file(self) -> Text:
        """The saved file while it has these very cells. Else one without outputs or metadata."""
        saved = self._saved.text()
        own = self.cells
        sources = [(cell.is_code, cell.text.content) for cell in self.counterparts(saved)]
        if sources and sources == [(cell.is_code, cell.text.content) for cell in own]:
            return saved
        languages = [cell.language for cell in own if cell.is_code]
        language = "python" if "python" in languages else next(iter(languages), "")
        notebook = {
            "cells": [_as_json(cell, language) for cell in own],
            "metadata": {"language_info": {"name": language or "python"}},
            "nbformat": 4,
            "nbformat_minor": 4,
        }
        return Text(json.dumps(notebook, indent=1, ensure_ascii=False))

    def counterparts(self, file: Text) -> Sequence[SavedCell]:
        """Those of its cells in a file. A client may sync only the code."""
        cells = cells_of(file)
        return cells if len(cells) == len(self.cells) else [c for c in cells if c.is_code]

    def place_of(self, span: Span | None, file: Text) -> tuple[Cell, Span | None]:
        """What is in no cell's source, such as an output, stands at the top of the first."""
        for saved, cell in zip(self.counterparts(file), self.cells, strict=False):
            if inside := span and saved.from_file(span):
                return cell, inside
        return self.cells[0], None


def _new_cells(listed: Sequence[_Json], texts: Sequence[_Json], old: Sequence[Cell]) -> list[Cell]:
    """A cell that was only moved is not opened again."""
    known = {cell.uri: cell for cell in old}
    known |= {
        t["uri"]: Cell(t["uri"], True, t["languageId"], t["version"], t["text"]) for t in texts
    }
    cells = [known.get(each["document"]) or Cell(each["document"], True) for each in listed]
    return [replace(c, is_code=_is_code(e, c.language)) for c, e in zip(cells, listed, strict=True)]


def _is_code(listed: _Json, language: str) -> bool:
    return listed["kind"] == _CODE and language != "raw"  # LSP has no kind for a raw cell


def _as_json(cell: Cell, language: str) -> _Json:
    *lines, last = cell.text.lines
    source = [f"{line}\n" for line in lines] + [last] * bool(last)
    if not cell.is_code:
        return {"cell_type": "markdown", "metadata": {}, "source": source}
    metadata = {} if cell.language == language else {"vscode": {"languageId": cell.language}}
    code: _Json = {
        "cell_type": "code",
        "execution_count": None,
        "metadata": metadata,
        "outputs": [],
    }
    return code | {"source": source}
