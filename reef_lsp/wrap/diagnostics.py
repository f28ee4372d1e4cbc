"""Filter pushed and pulled diagnostics, and bring the editor's up to date when the acks change."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from reef_lsp.files.text import Text
from reef_lsp.wrap.batch import Batch, is_same
from reef_lsp.wrap.cells import Cells
from reef_lsp.wrap.documents import Documents, saved_text
from reef_lsp.wrap.ends import End
from reef_lsp.wrap.frames import Frame, Json, RequestId, field
from reef_lsp.wrap.handshake import Handshake
from reef_lsp.wrap.judge import Judge
from reef_lsp.wrap.notebook_batch import CellReport, NotebookBatch
from reef_lsp.wrap.pushes import Pushes

_PUSHED = "pushed"  # a file has one batch under this name, and one for each identifier of a pull
_IN_CELLS = " in cells"
_RESULTS_KEPT = 8
_GUESS_SECONDS = 1.0  # a server that has no later word by then has meant the latest text


class Diagnostics:
    def __init__(
        self, editor: End, handshake: Handshake, documents: Documents, judge: Judge
    ) -> None:
        self.batches: dict[Path, dict[str, Batch]] = {}
        self.news: set[Path] = set()  # the files that have been judged since this was last emptied
        self._editor = editor
        self._can_refresh = bool(handshake.of_editor("workspace", "diagnostics", "refreshSupport"))
        self._documents = documents
        self._judge = judge
        self._pushes = Pushes(editor)
        self._cells = Cells(
            self._pushes, documents, judge.unit, self.batches, self._take, self._repull
        )
        self._should_pull = False
        self._texts_when_asked: dict[RequestId | None, Mapping[object, Text | None]] = {}
        self._results: dict[tuple[object, str], dict[object, list[Any]]] = {}  # by `resultId`
        self._guesses: dict[Batch, tuple[float, Text | None]] = {}  # until when, and the other text
        self._ever_altered: set[Path] = set()
        self._pulls_workspace = False

    def all(self) -> list[Batch]:
        """Those of open files first."""
        files = sorted(self.batches, key=lambda file: file not in self._documents.open)
        return [batch for file in files for batch in self.batches[file].values()]

    def of(self, file: Path | None) -> list[Batch]:
        return list(self.batches[file].values()) if file in self.batches else []

    def behind(self, files: Iterable[Path]) -> list[Batch]:
        """The batches of these files that Reef has altered for a text which is gone."""
        altered = (batch for file in files for batch in self.of(file) if batch.is_altered)
        return [b for b in altered if not is_same(b.shown_for, self._documents.text(b.file))]

    def pushed(self, frame: Frame) -> Frame | None:
        """None if it is sent later."""
        params = frame.params
        uri, said, version = (
            str(params.get("uri")),
            params.get("diagnostics"),
            params.get("version"),
        )
        if (file := self._documents.file_of(uri)) is None or not isinstance(said, list):
            return frame
        if buffer := self._documents.notebook_with(uri):
            report = CellReport(said, buffer.cell_at(uri, version), params)
            shown = self._cells.take(file, _PUSHED + _IN_CELLS, uri, report)
            if shown is None:
                return None
            return frame.with_field("params", self._pushes.completed(params, shown))
        batch = Batch(file, said, self._documents.text(file, version) if said else None, params)
        last = self.batches.get(file, {}).get(_PUSHED)
        if version is None and last and last.text and _gist(last) == _gist(batch):
            # Nothing says which text it is about. If the code has moved, likely the earlier one.
            latest, batch.said_of, batch.text = batch.text, last.said_of, last.text
            self._judge.catch_up(batch)
            if not is_same(batch.text, latest):
                self._guesses[batch] = time.monotonic() + _GUESS_SECONDS, latest
        shown = self._take(batch, _PUSHED).shown
        return frame.with_field("params", self._pushes.completed(params, shown))

    def asked(self, request: Frame) -> None:
        if request.method == "workspace/diagnostic":
            self._pulls_workspace = True
        else:
            texts: dict[object, Text | None] = {f: b.text for f, b in self._documents.open.items()}
            if buffer := self._documents.notebook_with(request.params["textDocument"]["uri"]):
                texts |= {cell.uri: cell.text for cell in buffer.notebook.cells}
            self._texts_when_asked[request.id] = texts

    def pulled(self, frame: Frame, request: Frame) -> Frame:
        """The answer to a pull, or a part of it that comes as progress."""
        if frame.method:
            value = self._answer(frame.params.get("value"), request)
            return frame.with_field("params", frame.params | {"value": value})
        try:
            return frame.with_field("result", self._answer(frame.message.get("result"), request))
        finally:
            self._texts_when_asked.pop(request.id, None)

    def closed(self, file: Path) -> None:
        """An editor drops what it has pulled for a document along with the document."""
        self.news.add(file)
        for channel, batch in list(self.batches.get(file, {}).items()):
            if isinstance(batch, NotebookBatch) or not (batch.pushed or self._pulls_workspace):
                self._take(Batch(file, [], None), channel)
                for uri in batch.reports if isinstance(batch, NotebookBatch) else [batch.pulled_as]:
                    self._pushes.withdraw(uri, channel)

    def tick(self) -> None:
        """Judge what has waited, or was taken to be about an earlier text."""
        self._cells.flush()
        due: list[Batch] = []
        for batch, (until, latest) in list(self._guesses.items()):
            if time.monotonic() > until:
                del self._guesses[batch]
                if latest is not None:
                    batch.said_of = batch.text = latest
                due += [batch] if batch in self.of(batch.file) else []
        self.refresh(due)

    def refresh(self, batches: Iterable[Batch]) -> None:
        """Judge them again, and have the editor show any difference."""
        for batch in batches:
            before = batch.shown
            if batch.is_altered:
                self._judge.catch_up(batch)
            if self._filter(batch):
                if isinstance(batch, NotebookBatch):
                    self._cells.update(batch)
                elif batch.pushed:
                    self._push_again(batch, batch.pushed)
                else:
                    self._repull(batch.pulled_as, batch.channel, batch.shown, before)
        if self._should_pull:
            self._should_pull = False
            self._editor.request("workspace/diagnostic/refresh", None)

    def _repull(self, uri: str, channel: str, shown: Sequence[Any], before: Sequence[Any]) -> None:
        if self._can_refresh:
            self._should_pull = True
        else:
            self._pushes.until_pulled(uri, channel, shown, before)

    def _push_again(self, batch: Batch, params: Json) -> None:
        self._judge.catch_up(batch)
        buffer = self._documents.open.get(batch.file)
        if buffer and params.get("version") is not None and is_same(batch.text, buffer.text):
            params = params | {"version": buffer.version}  # or the editor may drop it as outdated
        self._pushes.send(params, batch.shown)

    def _answer(self, result: Any, request: Frame) -> Any:
        if not isinstance(result, dict):
            return result
        if request.method == "workspace/diagnostic":
            items = [self._of_workspace(item, request) for item in result.get("items") or ()]
            return result | {"items": items} if items else result
        texts = self._texts_when_asked.get(request.id, {})

        def report(uri: str, said: Json) -> Json:
            return self._report(
                uri,
                said,
                request,
                lambda file: texts.get(uri) or texts.get(file) or saved_text(file),
            )

        if related := result.get("relatedDocuments"):
            related = {uri: report(uri, said) for uri, said in related.items()}
            result = result | {"relatedDocuments": related}
        return report(field(request.params, "textDocument", "uri"), result)

    def _of_workspace(self, item: Json, request: Frame) -> Json:
        version = item.get("version")
        buffer = self._documents.notebook_with(uri := item["uri"])

        def text_of(file: Path) -> Text | None:
            return buffer.cell_at(uri, version) if buffer else self._documents.text(file, version)

        return self._report(uri, item, request, text_of)

    def _report(
        self, uri: str, report: Json, request: Frame, text_of: Callable[[Path], Text | None]
    ) -> Json:
        file, buffer = self._documents.file_of(uri), self._documents.notebook_with(uri)
        channel = f"pulled {request.params.get('identifier') or ''}"
        known = self._results.setdefault((uri if buffer else file, channel), {})
        said = self._items(report, request, known)
        if file is None or not isinstance(said, list):
            return report
        text = text_of(file) if said else None
        if buffer:
            channel += _IN_CELLS
            shown = self._cells.take(file, channel, uri, CellReport(said, text))
        else:
            shown = self._take(Batch(file, said, text, pulled_as=uri), channel).shown
        self._pushes.withdraw(uri, channel)
        if report.get("kind") == "unchanged" and not (said and file in self._ever_altered):
            return report
        # The server's list may be unchanged, while what the acks leave of it is not.
        return report | {"kind": "full", "items": shown}

    def _items(self, report: Json, request: Frame, known: dict[object, list[Any]]) -> object:
        result_id, items = report.get("resultId"), report.get("items")
        if report.get("kind") == "unchanged":
            latest = next(reversed(known), None)
            earlier = request.params.get("previousResultId", latest)
            items = known.get(result_id, known.get(earlier))
        if result_id is not None and isinstance(items, list):
            known.pop(result_id, None)
            known[result_id] = items
            if len(known) > _RESULTS_KEPT:
                del known[next(iter(known))]
        return items

    def _take(self, batch: Batch, channel: str) -> Batch:
        own = self.batches.setdefault(batch.file, {})
        own[channel], batch.channel = batch, channel
        self._filter(batch)
        if not batch.diagnostics:
            del own[channel]
        if not own:
            del self.batches[batch.file]
        return batch

    def _filter(self, batch: Batch) -> bool:
        self.news.add(batch.file)
        if is_changed := self._judge.filter(batch):
            self._ever_altered.add(batch.file)
        return is_changed


def _gist(batch: Batch) -> list[object]:
    return [field(each, name) for each in batch.diagnostics for name in ("range", "message")]
