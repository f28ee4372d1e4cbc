"""The way in: the flow of any finding in one tree."""

from reef_lsp.anchors.document import open_document
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.flow import Flow, Watched
from reef_lsp.model.report import Span


class Flows:
    def __init__(self, tree: FileTree) -> None:
        self._tree = tree
        self._known: dict[str, Flow] = {}

    @property
    def consulted(self) -> frozenset[str]:
        """Every path whose content or existence an answer so far has rested on."""
        return frozenset(self._known)

    def of(self, path: str, span: Span | None) -> Flow:
        if path not in self._known:
            text = self._tree.text(path) or Text("")
            digest = open_document(path, text).site(None).anchor.context
            whole = Watched("the file", path, (1, len(text.lines)), digest[:16])
            self._known[path] = Flow(digest, (whole,))
        return self._known[path]
