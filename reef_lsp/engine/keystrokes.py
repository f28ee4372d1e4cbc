"""Use the wait for an analyzer: after a keystroke it mostly reports what it did before."""

from reef_lsp.anchors.document import has_grammar, open_document
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.line_map import LineMap
from reef_lsp.system.process import raise_if_cancelled


def anchor_ahead(state: WorkspaceState, path: str) -> None:
    """Parse a buffer, and read the code around its last findings. It only fills caches."""
    text = state.buffers.get(path)
    for result in state.buffer_results.get(path, {}).values():
        if text and result.findings and has_grammar(path):
            document = open_document(path, text, being_typed=True)
            spans = [span for each in result.findings if (span := each.anchored.report.span)]
            before = result.texts[result.coverage.digest].lines
            if len(before) != len(text.lines):
                spans = list(map(LineMap(before, text.lines).nearest_span, spans))
            for span in spans:
                raise_if_cancelled()
                document.site(span)
