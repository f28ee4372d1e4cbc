"""Hold a language server's diagnostics against a workspace's acks, as a check would."""

import dataclasses
from collections.abc import Mapping, Sequence
from pathlib import Path
from posixpath import splitext

from msgspec import Struct

from reef_lsp.acks.rules import names_of
from reef_lsp.analyzers import definition, servers
from reef_lsp.analyzers.servers import ServerIdentity
from reef_lsp.anchors.document import open_document
from reef_lsp.engine.ack_set import AckSet
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.served.answer_cache import CachingRelocator, FileAnswers
from reef_lsp.engine.served.results import ServedResults, buffer_result
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.snapshot_builder import Overrides, SnapshotBuilder
from reef_lsp.engine.sources.result_cache import BufferResult, StoredResults
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files import disk
from reef_lsp.files.globs import with_braces_expanded
from reef_lsp.files.text import Text, Unit
from reef_lsp.model import clock
from reef_lsp.model.ack import Ack
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Report
from reef_lsp.model.run import SourceKey
from reef_lsp.settings import reading
from reef_lsp.settings.schema import Settings


class ServedFile(Struct, frozen=True):
    """What a server has said of one text. It may be older than the one in the editor."""

    path: str
    text: Text
    diagnostics: Sequence[object]
    unit: Unit


class Judgement(Struct, frozen=True):
    """`reports` and `findings` have an entry for each diagnostic."""

    reports: Sequence[Report | None]  # where the server put it
    findings: Sequence[Finding | None]  # where it is now
    view: View | None = None


def rests_on_others(finding: Finding) -> bool:
    """Can an edit to any other file, or a new file, change what its ack does?"""
    ack = finding.lapse.ack if finding.lapse else finding.ack
    home = finding.report.path, finding.anchor.symbol
    return ack is not None and (bool(ack.flow) or (ack.path, ack.anchor.symbol) != home)


class ServedSource:
    """For one thread. It runs nothing, so the source need not be active, trusted or known."""

    def __init__(self, root: Path, server: ServerIdentity) -> None:
        self.workspace = Workspace(root)
        self._server = server
        self._builder = _BareBuilder(self.workspace.root, self.workspace.store, False, Overrides())
        self._answers: dict[str, FileAnswers] = {}
        self._snapshot: Snapshot | None = None
        self._is_old = False
        self._resting: set[str] = set()  # the paths whose last answer rested on other files
        self._unlisted: set[str] = set()
        self._last: tuple[object, BufferResult] | None = None

    def reread(self) -> None:
        """The settings and the acks. Nothing may be asked until the latest call has succeeded."""
        settings = self._settings = reading.load(self.workspace.root)
        for name in settings.analyzers:
            definition.check(name, settings)
        self.name = servers.source_of(self._server, settings)
        self._definition = definition.definition_of(self.name, settings)
        self._ack_set = self._builder.ack_reader(settings)()
        rules = {ack.code for ack in self._ack_set.acks if ack.source == self.name}
        self._acked = {name for r in rules for name in names_of(self.name, r, settings.acks)}
        self.rescan()

    def rescan(self) -> None:
        """Have the next answer rest on the files as they are then."""
        self._snapshot = None

    def expire(self) -> None:
        """Time has passed. The next answer that rests on other files needs a new look at all."""
        self._is_old = True

    def judge(self, said: ServedFile, buffers: Mapping[str, Text], *, whole: bool) -> Judgement:
        """`buffers` has the file as it is now. Unless `whole`, only acked rules give findings."""
        path, text = said.path, said.text
        reports = servers.reports_of(
            said.diagnostics,
            self._definition,
            path,
            text,
            said.unit,
            lambda: open_document(path, text, being_typed=True).has_errors,
        )
        wanted = {n: r for n, r in enumerate(reports) if r and (whole or r.code in self._acked)}
        if not wanted or disk.excess(text.utf8):
            return Judgement(reports, [None] * len(reports))
        result = self._anchored(list(wanted.values()), text)

        def view_of(snapshot: Snapshot) -> _FileView:
            state = dataclasses.replace(
                snapshot,
                saved=[self._results(snapshot, path)],
                buffers=buffers,
                buffer_results={path: {self.name: result}},
            )
            return _FileView(CachingRelocator(state, path, self._answers), path, self.name)

        if self._is_old and path in self._resting:
            self.rescan()
        view = view_of(self._snapshot_with(path))
        if self._is_old and (any(map(rests_on_others, view.findings)) or view.is_outdated()):
            self.rescan()
            view = view_of(self._snapshot_with(path))
        is_resting = any(map(rests_on_others, view.findings))
        (self._resting.add if is_resting else self._resting.discard)(path)
        by_id = {finding.id: finding for finding in view.findings}
        ids = (view.duplicates.shown([finding.id])[0] for finding in result.findings)
        found = dict(zip(wanted, map(by_id.get, ids), strict=True))
        findings = [found.get(number) for number in range(len(reports))]
        return Judgement(reports, findings, view)

    def _anchored(self, reports: list[Report], text: Text) -> BufferResult:
        """A text is often asked about again: by a pull, for code actions, or after an ack."""
        is_type_checker = self._definition.rules.type_checker
        asked = self.name, is_type_checker, reports, text.content
        if self._last is None or self._last[0] != asked:
            result = buffer_result(self.name, reports, text, self._server.version, is_type_checker)
            self._last = asked, result
        return self._last[1]

    def _snapshot_with(self, path: str) -> Snapshot:
        # A file that is new to the listing may be an old one that has moved.
        if self._snapshot is None or not (path in self._snapshot.disk or path in self._unlisted):
            self._snapshot = self._builder.build_with(self._settings, self._ack_set)
            self._is_old = False
            if path not in self._snapshot.disk:
                self._unlisted.add(path)
        return self._snapshot

    def _results(self, snapshot: Snapshot, path: str) -> ServedResults:
        endings = [splitext(glob)[1] for glob in with_braces_expanded(self._definition.files or ())]
        key, store = SourceKey(self.name), snapshot.store
        return ServedResults(key, StoredResults(), store, snapshot.disk, path, endings)


class _BareBuilder(SnapshotBuilder):
    """Stored findings are not loaded. In a large project they outweigh all else."""

    def build_with(self, settings: Settings, ack_set: AckSet) -> Snapshot:
        saved = self._disk(*self._listing(settings), ())
        return Snapshot(saved, settings, False, clock.today(), self._store, [], lambda: ack_set)


class _FileView(View):
    def __init__(self, relocator: CachingRelocator, path: str, source: str) -> None:
        self._path = path
        self._source = source
        self._homes: set[str] = set()
        super().__init__(relocator, [path])

    def is_outdated(self) -> bool:
        """Has a file changed on disk that some answer rests on?"""
        saved = self.state.disk
        others = {*self._homes, *self.candidates.consulted} - {self._path}
        return any(
            not saved.is_unchanged(path) if saved.digest(path) else saved.file(path).exists()
            for path in others
        )

    def _narrowed(self, acks: Sequence[Ack]) -> Sequence[Ack]:
        """An ack whose home stands elsewhere holds there or nowhere, so it need not be placed."""
        own = (ack for ack in acks if ack.source == self._source)
        return [ack for ack in own if ack.path == self._path or not self._has_home(ack)]

    def _has_home(self, ack: Ack) -> bool:
        self._homes.add(ack.path)
        if not self.tree.exists(ack.path):
            return False
        document = self.relocator.document(ack.path) if ack.anchor.symbol else None
        return document is None or document.has_symbol(ack.anchor.symbol)
