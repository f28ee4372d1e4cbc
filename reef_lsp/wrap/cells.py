"""Take in a server's reports on single cells, and keep the editor's other cells up to date."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from reef_lsp.files.text import Unit
from reef_lsp.wrap.batch import Batch, is_same
from reef_lsp.wrap.documents import Documents, NotebookBuffer
from reef_lsp.wrap.notebook_batch import CellReport, NotebookBatch
from reef_lsp.wrap.pushes import Pushes

_FEW_CELLS = 20  # with findings. Each report has them all judged, so more are pushed in bulk


class Cells:
    """`batches` are by file and channel, and `take` judges one and puts it among them."""

    def __init__(
        self,
        pushes: Pushes,
        documents: Documents,
        unit: Unit,
        batches: dict[Path, dict[str, Batch]],
        take: Callable[[Batch, str], object],
        repull: Callable[[str, str, Sequence[Any], Sequence[Any]], None],
    ) -> None:
        self._pushes = pushes
        self._documents = documents
        self._unit = unit
        self._batches = batches
        self._take = take
        self._repull = repull  # for a cell that the editor has not asked about
        self._waiting: dict[tuple[Path, str], dict[str, CellReport]] = {}

    def take(self, file: Path, channel: str, uri: str, report: CellReport) -> Sequence[Any] | None:
        """What to show in that cell. None if it is pushed with the next `flush`."""
        place = file, channel
        last, reports = self._last(*place)
        known = reports.get(uri)
        if uri not in self._waiting.get(place, ()):
            if not (report.diagnostics or (known and known.diagnostics)):
                return []
            # At each keystroke a server repeats itself on all the other cells.
            is_current = last and is_same(last.shown_for, self._documents.text(file))
            if known and known.is_like(report) and is_current:
                known.pushed = report.pushed
                return known.sent or []
        if report.pushed and (len(reports) > _FEW_CELLS or place in self._waiting):
            self._waiting.setdefault(place, {})[uri] = report
            return None
        self._judge(*place, {uri: report}, but=uri)
        return report.sent or []

    def flush(self) -> None:
        while self._waiting:
            place, reports = self._waiting.popitem()
            self._judge(*place, reports)

    def update(self, batch: NotebookBatch, but: str | None = None) -> None:
        for uri, report, before in (each for each in batch.news() if each[0] != but):
            if report.pushed:
                self._pushes.send(report.pushed, report.sent or ())
            else:
                self._repull(uri, batch.channel, report.sent or (), before)

    def _judge(
        self, file: Path, channel: str, new: dict[str, CellReport], but: str | None = None
    ) -> None:
        if isinstance(buffer := self._documents.open.get(file), NotebookBuffer):
            batch = NotebookBatch(file, [], None, reports=self._last(file, channel)[1] | new)
            batch.lay_out(buffer.notebook, self._unit)
            self._take(batch, channel)
            self.update(batch, but)

    def _last(self, file: Path, channel: str) -> tuple[Batch | None, dict[str, CellReport]]:
        last = self._batches.get(file, {}).get(channel)
        return last, last.reports if isinstance(last, NotebookBatch) else {}
