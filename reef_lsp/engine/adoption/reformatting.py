"""A statement that was wrapped for the sake of its comment may fit on one line without it."""

from pathlib import Path

from reef_lsp.analyzers.formatters import Formatter, formatters_for
from reef_lsp.engine.fixing.edits import changed_runs, edited, whole_lines
from reef_lsp.files.line_map import LineMap
from reef_lsp.files.text import Text
from reef_lsp.model.report import Edit, Span

_NEARLY = 0.05  # of the lines: formatters, and versions of one, disagree about a few


class Reformatter:
    """For one file. It does nothing unless some formatter agrees with the file as it was."""

    def __init__(self, root: Path, path: str, original: Text) -> None:
        self._root, self._path, self._original = root, path, original
        self._formatter: Formatter | None = None
        self._disputed: list[range] = []  # where it would have changed the original too
        for formatter in formatters_for(root, path):
            if result := formatter.formatted(root, path, original):
                runs = list(changed_runs(whole_lines(original), whole_lines(result)))
                if sum(max(map(len, run)) for run in runs) <= _NEARLY * len(original.lines):
                    self._formatter, self._disputed = formatter, [gone for gone, _ in runs]
                    break

    def formatted(self, text: Text) -> Text:
        """Only where the changes since the original call for it."""
        result = self._formatter and self._formatter.formatted(self._root, self._path, text)
        if not result:
            return text
        back, lines, edits = LineMap(text.lines, self._original.lines), whole_lines(result), []
        for gone, come in changed_runs(whole_lines(text), lines):
            span = Span(gone.start + 1, 1, gone.stop + 1, 1)
            was = back.nearest_span(span)
            if not any(d.start < was.end_line and was.line <= d.stop + 1 for d in self._disputed):
                edits.append(Edit(span, "".join(lines[come.start : come.stop])))
        return edited(text, edits)
