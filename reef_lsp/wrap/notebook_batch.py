"""A server reports on a notebook cell by cell. Twins are told apart only with all cells in view."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from reef_lsp.files.notebook import SavedCell
from reef_lsp.files.text import Text, Unit
from reef_lsp.lsp.common.notebooks import Notebook
from reef_lsp.wrap.batch import Batch, is_same
from reef_lsp.wrap.frames import Json
from reef_lsp.wrap.ranges import range_of, span_of


@dataclass
class CellReport:
    diagnostics: Sequence[Any]
    said_of: Text | None  # the cell's text that the server saw; None if that is not known
    pushed: Json | None = None
    sent: Sequence[Any] | None = None  # what the editor has been told

    def is_like(self, other: "CellReport") -> bool:
        return self.diagnostics == other.diagnostics and is_same(self.said_of, other.said_of)


@dataclass(eq=False)
class NotebookBatch(Batch):
    """Its diagnostics are stand-ins, with ranges in the notebook's JSON."""

    reports: dict[str, CellReport] = field(default_factory=dict)  # by the cells' URIs

    def lay_out(self, notebook: Notebook, unit: Unit) -> None:
        """In the notebook as it is now, but for each reported cell as the server saw it."""
        self.reports = {uri: each for uri, each in self.reports.items() if notebook.cell(uri)}
        seen = {uri: each.said_of.original for uri, each in self.reports.items() if each.said_of}
        file = notebook.with_contents(seen).as_file()
        pairs = zip(notebook.cells, notebook.counterparts(file), strict=True)
        self.said_of = self.text = file
        self.diagnostics = [d for c, saved in pairs for d in self._placed(c.uri, saved, file, unit)]

    def as_said(self, diagnostic: Any) -> Any:
        uri, number = diagnostic["origin"]
        said = self.reports[uri].diagnostics[number]
        return said | {"message": diagnostic["message"]} if "message" in diagnostic else said

    def news(self) -> Iterator[tuple[str, CellReport, Sequence[Any]]]:
        """The cells whose `sent` this brings up to date, each with what that was."""
        shown: dict[str, list[Any]] = {uri: [] for uri in self.reports}
        for diagnostic in self.shown:
            shown[diagnostic["origin"][0]].append(self.as_said(diagnostic))
        for uri, report in self.reports.items():
            if report.sent != shown[uri]:
                before, report.sent = report.sent or (), shown[uri]
                yield uri, report, before

    def _placed(self, uri: str, cell: SavedCell, file: Text, unit: Unit) -> Iterator[Json]:
        report = self.reports.get(uri) or CellReport((), None)
        for number, said in enumerate(report.diagnostics):
            stand_in: Json = {"origin": (uri, number)}  # with no range it is no finding, and passes
            with contextlib.suppress(LookupError, TypeError):
                span = span_of(said["range"], cell.text, unit)
                if report.said_of and span.line <= len(cell.text.lines):
                    stand_in = said | stand_in | {"range": range_of(cell.to_file(span), file, unit)}
            yield stand_in
