"""Take out of a bulk edit whatever would undo an ack.

An edit cannot be cut up at will: one line's change may need another's, such as a new import. So
the parts are the server's own quick fixes, each of which is whole.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import starmap
from pathlib import Path
from typing import Any

from reef_lsp.engine import View, undone_acks
from reef_lsp.files.text import Text, Unit
from reef_lsp.model.finding import Status
from reef_lsp.wrap import edits as lsp_edits
from reef_lsp.wrap.batch import Batch, is_same
from reef_lsp.wrap.diagnostics import Diagnostics
from reef_lsp.wrap.documents import Documents, NotebookBuffer, real_file
from reef_lsp.wrap.edits import Hunk, lines_of
from reef_lsp.wrap.ends import End
from reef_lsp.wrap.frames import Json, field
from reef_lsp.wrap.handshake import CODE_ACTION, Handshake
from reef_lsp.wrap.judge import Judge

Edits = list[Json]

_PATIENCE_SECONDS = 2.0  # a server that is waiting for its edit to be applied may not answer


class Sparing:
    def __init__(
        self,
        server: End,
        handshake: Handshake,
        documents: Documents,
        diagnostics: Diagnostics,
        judge: Judge,
    ) -> None:
        self._server = server
        self._handshake = handshake
        self._documents = documents
        self._diagnostics = diagnostics
        self._judge = judge

    def spared(self, uri: str, edits: Edits, *, in_parts: bool) -> Edits:
        """`edits` itself if it undoes no ack. Unless `in_parts`, it is all or nothing."""
        file = real_file(uri)
        text = self._documents.text(file) if file and edits else None
        if file is None or text is None:
            return edits
        batches = self._batches(uri, file, text)
        views = {b: j.view for b in batches if (j := self._judge.judge(b, whole=False)) and j.view}
        if not any(f.ack for view in views.values() for f in view.findings):
            return edits

        def is_harmless(chosen: Edits) -> bool:
            edited = lsp_edits.applied(text, chosen, self._judge.unit)
            return all(self._keeps(batch, view, edited) for batch, view in views.items())

        if not in_parts:
            return edits if is_harmless(edits) else []
        hunks = list(
            lsp_edits.hunks_between(text, lsp_edits.applied(text, edits, self._judge.unit))
        )
        # A diagnostic may carry its fix, and that fits only the text that it was made for.
        current = [batch for batch in batches if is_same(batch.said_of, text)]
        shown, hidden = self._split(current)
        undoing = self._quick_fixes(uri, file, text, hidden, hunks)
        if not undoing and is_harmless(edits):
            return edits
        fixes = self._quick_fixes(uri, file, text, shown, hunks)
        if not (fixes or undoing):
            fixes = _local_changes(hunks, shown, hidden, text, self._judge.unit)
        return _harmless_among(_apart(fixes, undoing), is_harmless, [])

    def in_cells(self, edit: Json) -> Json:
        """Its edits to cells are made all or none, as one cell's may need another's."""
        contents: dict[NotebookBuffer, dict[str, str]] = defaultdict(dict)

        def note(uri: str, edits: Edits) -> Edits:
            if (buffer := self._documents.notebook_with(uri)) and (
                text := buffer.cell_at(uri, None)
            ):
                contents[buffer][uri] = lsp_edits.applied(text, edits, self._judge.unit).original
                return []
            return edits

        without = lsp_edits.with_edits(edit, note)
        return edit if all(starmap(self._keeps_cells, contents.items())) else without

    def _keeps_cells(self, buffer: NotebookBuffer, contents: dict[str, str]) -> bool:
        edited = buffer.notebook.with_contents(contents).as_file()
        for batch in self._diagnostics.of(real_file(buffer.notebook.uri)):
            view = (judged := self._judge.judge(batch, whole=False)) and judged.view
            if view and not self._keeps(batch, view, edited):
                return False
        return True

    def _batches(self, uri: str, file: Path, text: Text) -> list[Batch]:
        """An editor that pulls may ask for fixes before it has pulled for the latest text."""
        batches = self._diagnostics.of(file)
        pulled = [batch for batch in batches if not batch.pushed]
        can_pull = pulled or self._handshake.of_server("diagnosticProvider") is not None
        if can_pull and not any(is_same(batch.said_of, text) for batch in batches):
            params = {"textDocument": {"uri": uri}}
            report = self._server.ask("textDocument/diagnostic", params, _PATIENCE_SECONDS)
            if items := field(report, "items"):
                return [Batch(file, items, text), *(b for b in batches if b.pushed)]
        return batches

    def _split(self, batches: Sequence[Batch]) -> tuple[list[Any], list[Any]]:
        """The diagnostics that are shown, and those that are hidden."""
        shown, hidden = list[Any](), list[Any]()
        for batch in batches:
            if judged := self._judge.judge(batch, whole=False):
                for said, finding in zip(batch.diagnostics, judged.findings, strict=True):
                    is_hidden = finding and finding.status is Status.SUPPRESSED
                    (hidden if is_hidden else shown).append(said)
        return shown, hidden

    def _keeps(self, batch: Batch, before: View, edited: Text) -> bool:
        after = self._judge.judge(batch, whole=False, edited=edited)
        return bool(after and after.view and not undone_acks(before, after.view))

    def _quick_fixes(
        self, uri: str, file: Path, text: Text, diagnostics: list[Any], hunks: Sequence[Hunk]
    ) -> list[Edits]:
        """The server's preferred fixes for these, where its bulk edit changes something too."""
        if not (diagnostics and self._handshake.server_answers(CODE_ACTION)):
            return []
        whole = lsp_edits.edit_for(Hunk(0, len(text.lines), ()), text, self._judge.unit)["range"]
        context = {"diagnostics": diagnostics, "only": ["quickfix"]}
        params = {"textDocument": {"uri": uri}, "range": whole, "context": context}
        asked = [field(each, "range") for each in diagnostics]
        fixes = []
        for action in self._server.ask(CODE_ACTION, params, _PATIENCE_SECONDS) or ():
            changed = list(lsp_edits.edits_by_file(action.get("edit")))
            about = [field(each, "range") for each in action.get("diagnostics") or ()]
            is_asked_for = any(where in asked for where in about)
            if action.get("isPreferred") and is_asked_for and [f for f, _ in changed] == [file]:
                fixes.append(changed[0][1])
        return [f for f in fixes if any(h.meets(*lines_of(edit)) for edit in f for h in hunks)]


def _local_changes(
    hunks: Sequence[Hunk], shown: list[Any], hidden: list[Any], text: Text, unit: Unit
) -> list[Edits]:
    """For a server with no quick fixes: one part for each run of flagged lines.

    None at all if the edit also changes a line that is not flagged, as any part may need that.
    """
    runs: list[tuple[int, int]] = []
    for first, last in sorted(map(lines_of, [*shown, *hidden])):
        if runs and first <= runs[-1][1]:
            runs[-1] = runs[-1][0], max(last, runs[-1][1])
        else:
            runs.append((first, last))
    parts = [[hunk for hunk in hunks if hunk.meets(*run)] for run in runs]
    if {hunk[:2] for part in parts for hunk in part} != {hunk[:2] for hunk in hunks}:
        return []
    kept = (p for p in parts if not any(h.meets(*lines_of(d)) for h in p for d in hidden))
    return [[lsp_edits.edit_for(hunk, text, unit) for hunk in part] for part in kept if part]


def _apart(fixes: Sequence[Edits], undoing: Sequence[Edits]) -> list[Edits]:
    """Those that overlap neither an earlier one, nor the fix of an acked finding."""
    taken, kept = [edit for fix in undoing for edit in fix], []
    for fix in fixes:
        if not any(lsp_edits.overlap(edit, other) for edit in fix for other in taken):
            taken += fix
            kept.append(fix)
    return kept


def _harmless_among(
    fixes: Sequence[Edits], is_harmless: Callable[[Edits], bool], taken: Edits
) -> Edits:
    """`taken`, with as many of `fixes` as do no harm. Each trial is a parse, so it halves."""
    together = [*taken, *(edit for fix in fixes for edit in fix)]
    if not fixes or is_harmless(together):
        return together
    if len(fixes) == 1:
        return taken
    middle = len(fixes) // 2
    taken = _harmless_among(fixes[:middle], is_harmless, taken)
    return _harmless_among(fixes[middle:], is_harmless, taken)
