"""All that the wrapper knows, and which part of it each message is for."""

import contextlib
import time
from collections.abc import Callable
from itertools import filterfalse
from pathlib import Path

from reef_lsp.files.disk import stamp_of
from reef_lsp.lsp.common import DRAFT_SUFFIX
from reef_lsp.lsp.common.notebooks import Notebook
from reef_lsp.wrap import actions
from reef_lsp.wrap.batch import Batch
from reef_lsp.wrap.bulk_edits import BulkEdits
from reef_lsp.wrap.chore import Chore
from reef_lsp.wrap.claimant import Claimant
from reef_lsp.wrap.commands import Commands
from reef_lsp.wrap.diagnostics import Diagnostics
from reef_lsp.wrap.documents import Buffer, Documents, NotebookBuffer, real_file
from reef_lsp.wrap.ends import WARNING, End
from reef_lsp.wrap.frames import Frame, Json, field
from reef_lsp.wrap.handshake import CODE_ACTION, LIST_ACTIONS, ON_DISK, RESOLVE, Handshake
from reef_lsp.wrap.judge import Judge
from reef_lsp.wrap.sparing import Sparing

_QUIET_SECONDS = 0.5  # after an edit, for the server to report on it
_DISK_SECONDS = 0.5
_CALLED_OFF = (-32800, -32801, -32802)  # the errors after which an editor asks again


class WrapSession:
    def __init__(
        self,
        editor: End,
        server: End,
        handshake: Handshake,
        cleanup: contextlib.ExitStack,
        later: Callable[[Callable[[], object]], None],
    ) -> None:
        sync = handshake.of_server("textDocumentSync")
        self._follows_edits = bool(field(sync, "change") if isinstance(sync, dict) else sync)
        # A server that is told of no edits reads the disk. It may still register for them later.
        self._unedited: dict[Path, Buffer] = {}
        self._adds_actions = not handshake.actions_on_request
        documents = self._documents = Documents()
        judge = self._judge = Judge(handshake, documents, lambda line: editor.tell(line, WARNING))
        diagnostics = self._diagnostics = Diagnostics(editor, handshake, documents, judge)
        self._commands = Commands(editor, documents, diagnostics, judge, later)
        self._bulk = BulkEdits(Sparing(server, handshake, documents, diagnostics, judge))
        self._claimant = Claimant(handshake.editor_process, documents, judge, cleanup)
        self._edited: dict[Path, float] = {}
        self._touched: set[Path | None] = set()  # since the last tick. None: some file on disk
        self._stamps: dict[Path, object] = {}
        self._is_shut_down = False
        self._claiming = Chore(self._claimant.write)
        self._looking = Chore(self._look_at_disk, _DISK_SECONDS)

    def note(self, frame: Frame) -> None:
        """A message from the editor."""
        params = frame.params
        if frame.method == "shutdown":
            self._is_shut_down = True
        elif frame.method == "workspace/executeCommand":
            self._bulk.note_command(params["command"])
        elif frame.method == "workspace/didChangeWorkspaceFolders":
            uris = ([each["uri"] for each in params["event"][key]] for key in ("added", "removed"))
            self._judge.change_folders(*uris)
        elif frame.method in ON_DISK:
            self._touched.add(None)
        elif frame.id is not None:
            self._diagnostics.asked(frame)
        elif notebook := params.get("notebookDocument"):
            if file := real_file(notebook["uri"]):
                self._sync_notebook(frame.method, file, params)
        elif file := real_file(params["textDocument"]["uri"]):
            self._sync(frame.method, file, params)

    def answer(self, request: Frame) -> Frame | None:
        """A request from the editor that the server does not get. None if it is answered later."""
        result: object = None
        if request.method == "workspace/executeCommand":
            if request.params["command"] != LIST_ACTIONS:
                return self._commands.execute(request)
            result = self._own_actions(*request.params["arguments"])
        elif request.method == CODE_ACTION:
            result = self._added_actions(request.params)
        elif request.method == RESOLVE:
            result = request.params
        elif request.method == "textDocument/diagnostic":
            result = {"kind": "full", "items": []}
        return Frame.of({"id": request.id, "result": result})

    def edit(self, frame: Frame, request: Frame | None) -> Frame | None:
        """A message from the server, and the editor's request that it answers, if any."""
        if frame.method == "workspace/applyEdit":
            return self._bulk.apply_edit(frame)
        if request is None:
            return self._diagnostics.pushed(frame)
        if request.method not in (CODE_ACTION, RESOLVE):
            return self._diagnostics.pulled(frame, request)
        result = frame.message.get("result")
        if request.method == RESOLVE:
            return frame.with_field("result", self._bulk.resolved(result))
        if field(frame.message, "error", "code") in _CALLED_OFF:
            return frame
        harmless = filterfalse(self._bulk.undoes_an_ack, result or ())
        offered = [*map(self._bulk.action, harmless), *self._added_actions(request.params)]
        return frame if offered == (result or []) else Frame.of({"id": frame.id, "result": offered})

    def after_sending(self) -> None:
        self._judge.expire()
        self._claim()

    def tick(self) -> None:
        if self._is_shut_down:
            return
        for project in list(self._judge.projects.values()):
            project.poll()
            if project.is_news:
                project.is_news = False
                self._judge.forget_places()
                self._diagnostics.refresh(self._diagnostics.all())
        if quiet := {f for f, at in self._edited.items() if time.monotonic() > at + _QUIET_SECONDS}:
            self._edited = {file: at for file, at in self._edited.items() if file not in quiet}
            self._diagnostics.refresh(self._diagnostics.behind(quiet))
        if touched := self._touched:
            self._touched = set()
            self._diagnostics.refresh(b for b in self._resting() if touched - {b.file})
        self._diagnostics.tick()
        self._looking.do_if_due()
        self._judge.expire()
        self._claim()

    def _sync(self, method: str | None, file: Path, params: Json) -> None:
        item, buffers = params["textDocument"], self._documents.open
        if method == "textDocument/didOpen":
            self._judge.forget_places()
            held = buffers if self._follows_edits or file.suffix == DRAFT_SUFFIX else self._unedited
            held[file] = Buffer(item["version"], item["text"])
        elif method == "textDocument/didChange":
            if buffer := self._unedited.pop(file, None) or buffers.get(file):
                buffers[file] = buffer
                buffer.edit(item["version"], params["contentChanges"], self._judge.unit)
        elif method == "textDocument/didClose":
            self._close(file)
        self._edited[file] = time.monotonic()
        self._touched.add(file)

    def _sync_notebook(self, method: str | None, file: Path, params: Json) -> None:
        buffer = self._documents.open.get(file)
        if method == "notebookDocument/didOpen":
            self._judge.forget_places()
            self._documents.open[file] = NotebookBuffer(Notebook.opened(params))
        elif method == "notebookDocument/didClose":
            self._close(file)
        elif isinstance(buffer, NotebookBuffer):
            known = buffer.notebook
            buffer.replace(known.changed(params, self._judge.unit) if "change" in params else known)
        self._edited[file] = time.monotonic()

    def _close(self, file: Path) -> None:
        self._documents.open.pop(file, None)
        self._unedited.pop(file, None)
        self._diagnostics.closed(file)

    def _added_actions(self, params: Json) -> list[Json]:
        return self._own_actions(params) if self._adds_actions else []

    def _own_actions(self, params: Json) -> list[Json]:
        file = self._documents.file_of(uri := params["textDocument"]["uri"])
        if file is None or not actions.are_wanted(params):
            return []
        open_drafts = self._commands.drafts_about(file)
        if file.suffix == DRAFT_SUFFIX:
            return list(map(actions.submitting, open_drafts))
        buffer = self._documents.notebook_with(uri)
        notebook = buffer.notebook if buffer else None
        return [
            action
            for batch in self._diagnostics.of(file)
            for action in actions.on_findings(params, batch, self._judge, open_drafts, notebook)
        ]

    def _look_at_disk(self) -> None:
        """The server need not report again if a closed file changes, or one that an ack needs."""
        altered = [batch for batch in self._diagnostics.all() if batch.is_altered]
        stamps = {b.file: stamp_of(b.file) for b in altered if b.file not in self._documents.open}
        changed = {file for file, stamp in stamps.items() if stamp != self._stamps.get(file)}
        self._stamps = dict(stamps)
        self._diagnostics.refresh([*self._diagnostics.behind(changed), *self._resting()])

    def _resting(self) -> list[Batch]:
        return [batch for batch in self._diagnostics.all() if batch.rests_on_others]

    def _claim(self) -> None:
        while self._diagnostics.news:
            file = self._diagnostics.news.pop()
            self._claimant.update(file, self._diagnostics.of(file))
        self._claiming.do_if_due()
