"""The way in: the flow of any finding in one tree."""

import threading
from typing import TYPE_CHECKING

from reef_lsp.files.tree import FileTree
from reef_lsp.model.flow import Flow
from reef_lsp.model.report import Span

if TYPE_CHECKING:
    from reef_lsp.anchors.flow.analysis import Analysis


class Flows:
    """A pure function of the tree, and safe to share between threads. Ask file by file."""

    _lock = threading.Lock()  # one for all, as they share the files that have been read

    def __init__(self, tree: FileTree) -> None:
        self._tree = tree
        self._analysis: Analysis | None = None

    @property
    def consulted(self) -> frozenset[str]:
        """Every path whose content or existence an answer so far has rested on."""
        with self._lock:
            return frozenset(self._analysis.modules.consulted if self._analysis else ())

    @property
    def consulted_listing(self) -> bool:
        """Whether an answer also rests on which other files there are, as when an import is sought
        in every folder that has a `package.json` or a `pyproject.toml`."""
        return bool(self._analysis and self._analysis.modules.paths.were_listed)

    @property
    def sought(self) -> dict[str, tuple[str, ...]]:
        """The part of `writers_in` that an answer so far has rested on."""
        with self._lock:
            return dict(self._analysis.modules.sought if self._analysis else ())

    def of(self, path: str, span: Span | None) -> Flow:
        with self._lock:
            if self._analysis is None:
                # Imported late: a command that finds everything in the store needs no parser.
                from reef_lsp.anchors.flow.analysis import Analysis

                self._analysis = Analysis(self._tree)
            return self._analysis.flow(path, span)
