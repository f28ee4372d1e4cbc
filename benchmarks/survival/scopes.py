"""What scopes `flow` and `function` make of a finding, asked of Reef as a library."""

import re
from pathlib import Path

from tools import Files, Finding

from reef_lsp.anchors.document import Document, open_document
from reef_lsp.anchors.flow import Flows
from reef_lsp.files.listing import Listing
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree, Overlay
from reef_lsp.model.flow import Flow
from reef_lsp.model.report import Span

# Security rules, less those about a literal, an import or a handler.
_ABOUT_A_VALUE = re.compile(r"S(?!101|10[4-8]|11[02]|4\d\d|607)\d+")


def is_about_a_value(finding: Finding) -> bool:
    return bool(_ABOUT_A_VALUE.fullmatch(finding.rule))


class Scopes:
    def __init__(self, files: Files) -> None:
        empty = FileTree(Path(__file__).with_name("no such folder"), Listing(()))
        self._texts = {path: Text(content) for path, content in files.items()}
        self._flows = Flows(Overlay(empty, self._texts))
        self._documents: dict[str, Document] = {}

    def flow(self, finding: Finding) -> Flow:
        return self._flows.of(finding.path, Span(*finding[1:5]))

    def function(self, finding: Finding) -> str:
        """The digest of what scope `function` reviewed before there was `flow`."""
        path = finding.path
        if path not in self._documents:
            self._documents[path] = open_document(path, self._texts[path])
        return self._documents[path].site(Span(*finding[1:5])).anchor.context
