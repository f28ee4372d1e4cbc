"""Find the workspace of a batch, and have the engine hold it against the acks there."""

import re
from collections.abc import Callable
from pathlib import Path

from reef_lsp.engine import Judgement, ServedFile, ServerIdentity, rests_on_others
from reef_lsp.files.paths import REEF_FOLDER, find_root, relative_to
from reef_lsp.files.text import Text, Unit
from reef_lsp.lsp.common.claims import mark_of
from reef_lsp.lsp.common.lapses import with_lapse
from reef_lsp.lsp.uris import file_of
from reef_lsp.model.finding import Status
from reef_lsp.wrap.batch import Batch, is_same
from reef_lsp.wrap.documents import Documents, NotebookBuffer
from reef_lsp.wrap.frames import field
from reef_lsp.wrap.handshake import Handshake
from reef_lsp.wrap.notebook_batch import NotebookBatch
from reef_lsp.wrap.project import WrappedProject

Place = tuple[WrappedProject, str]  # a workspace, and a path in it

_VERSION = re.compile(r"(?:^v?|version )(\d+(?:\.\d+)+)")


class Judge:
    def __init__(
        self, handshake: Handshake, documents: Documents, warn: Callable[[str], None]
    ) -> None:
        encoding = handshake.of_server("positionEncoding") or handshake.result.get("offsetEncoding")
        self.unit = Unit(encoding) if encoding in list(Unit) else Unit.UTF16
        self.projects: dict[Path, WrappedProject] = {}
        self._documents = documents
        self._warn = warn
        self._server = _identity(handshake)
        self._folders = _folders(handshake)
        self._places: dict[Path, Place | None] = {}

    def change_folders(self, added: list[str], removed: list[str]) -> None:
        gone = list(map(file_of, removed))
        self._folders = [f for f in (*self._folders, *map(file_of, added)) if f and f not in gone]
        self.forget_places()

    def forget_places(self) -> None:
        self._places.clear()

    def place_of(self, file: Path) -> Place | None:
        """As in `reef lsp`: None for a file outside the editor's folders, unless it has acks."""
        if file not in self._places:
            own = find_root(file.parent)
            is_served = not self._folders or (own / REEF_FOLDER).is_dir()
            roots = [own] if is_served else list(map(find_root, self._folders))
            roots.sort(key=lambda root: len(root.parts), reverse=True)
            paths = ((root, relative_to(root, file)) for root in roots)
            self._places[file] = next(((self._project(r), p) for r, p in paths if p), None)
        return self._places[file]

    def expire(self) -> None:
        for project in self.projects.values():
            project.expire()

    def judge(
        self, batch: Batch, *, whole: bool = True, edited: Text | None = None
    ) -> Judgement | None:
        """For the file as it is now, or as `edited`. None if Reef has nothing to say, or fails."""
        place = self.place_of(batch.file) if batch.diagnostics else None
        now = place and (edited or self._documents.text(batch.file))
        if not (place and now and batch.text):
            return None
        project, path = place
        others = ((self.place_of(file), each.text) for file, each in self._documents.open.items())
        buffers = {at[1]: text for at, text in others if at and at[0] is project} | {path: now}
        said = ServedFile(path, batch.text, batch.diagnostics, self.unit)
        try:
            return project.source().judge(said, buffers, whole=whole)
        except Exception as error:
            project.failed(error)
            return None

    def catch_up(self, batch: Batch) -> None:
        """Take a batch for the server's word on the latest text, if no finding has moved since.

        A server that would say the same again often says nothing.
        """
        now, buffer = self._documents.text(batch.file), self._documents.open.get(batch.file)
        if isinstance(batch, NotebookBatch) and isinstance(buffer, NotebookBuffer):
            batch.lay_out(buffer.notebook, self.unit)
        if batch.text is None or now is None or is_same(now, batch.text):
            return
        if (judged := self.judge(batch)) and all(
            finding.code_changed or finding.report.span == report.span
            for report, finding in zip(judged.reports, judged.findings, strict=True)
            if report and finding
        ):
            batch.text = now

    def filter(self, batch: Batch) -> bool:
        """Work out what the editor is to show of a batch. Returns whether that has changed."""
        judged, before = self.judge(batch, whole=False), batch.shown
        batch.shown_for = self._documents.text(batch.file) if batch.diagnostics else None
        if judged is None or batch.text is None:
            batch.shown, batch.marks, batch.rests_on_others = batch.diagnostics, frozenset(), False
            return batch.shown != before
        rows = zip(batch.diagnostics, judged.reports, judged.findings, strict=True)
        kept = [row for row in rows if not (row[2] and row[2].status is Status.SUPPRESSED)]
        batch.shown = [
            said | {"message": with_lapse(said["message"], f.lapse)} if f and f.lapse else said
            for said, _, f in kept
        ]
        batch.rules = frozenset(report.code for report in judged.reports if report)
        batch.marks = frozenset(mark_of(report, batch.text) for _, report, _ in kept if report)
        batch.rests_on_others = any(map(rests_on_others, filter(None, judged.findings)))
        return batch.shown != before

    def _project(self, root: Path) -> WrappedProject:
        if root not in self.projects:
            self.projects[root] = WrappedProject(root, self._server, self._warn)
        return self.projects[root]


def _identity(handshake: Handshake) -> ServerIdentity:
    name, version = (field(handshake.result, "serverInfo", key) for key in ("name", "version"))
    number = _VERSION.search(str(version or ""))
    return ServerIdentity(
        handshake.command, handshake.source, str(name or ""), number[1] if number else ""
    )


def _folders(handshake: Handshake) -> list[Path]:
    params = handshake.params
    uris = [field(folder, "uri") for folder in params.get("workspaceFolders") or ()]
    named = [folder for uri in uris or [params.get("rootUri")] if (folder := file_of(str(uri)))]
    return named or ([Path(params["rootPath"]).absolute()] if params.get("rootPath") else [])
