"""Run the analyzers on what is staged. The user's files, index and findings stay as they are."""

import contextlib
import dataclasses
import stat
import weakref
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.acks.baseline import BASELINE_FOLDER, SIGNATURES_FOLDER
from reef_lsp.acks.folder import ACKS_FOLDER
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.engine import coverage
from reef_lsp.engine.check import CheckRequest, CheckResult
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.snapshot_builder import Overrides, SnapshotBuilder
from reef_lsp.engine.sources import running
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.engine.staged import index
from reef_lsp.engine.staged.affected import affected_files, narrowed
from reef_lsp.engine.tree_copy import TreeCopy
from reef_lsp.files import git
from reef_lsp.files.listing import Listing, without
from reef_lsp.files.paths import is_within, to_os
from reef_lsp.files.tree import FileTree
from reef_lsp.model.ack import AckKind
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import SubjectKind
from reef_lsp.settings import reading
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store
from reef_lsp.system.scratch import scratch_folder


class StagedTree(FileTree):
    """The staged files, as if they lay in the workspace, where git can be asked about them."""

    def __init__(self, root: Path, listing: Listing, staged: FileTree) -> None:
        super().__init__(staged.root, listing)
        self.root = root
        self._staged = staged

    def file(self, path: str) -> Path:
        return self._staged.file(path)


def _for_the_copy(analyzer: Analyzer) -> Analyzer:
    """Without a cache of its own, a type checker would start from nothing at each commit."""
    return type(analyzer)(replace(analyzer.setup, series="-staged", imports_from_copy=True))


def _within(log: SourceResults, tree: FileTree) -> SourceResults:
    findings = {
        path: [f for f in own if path in tree or f.anchored.report.subject_kind != SubjectKind.FILE]
        for path, own in log.stored.findings.items()
    }
    return dataclasses.replace(log, tree=tree, stored=replace(log.stored, findings=findings))


class StagedCommit:
    def __init__(self, root: Path, store: Store, consent: bool, overrides: Overrides) -> None:
        self._files = index.StagedFiles(root)
        settings = overrides.settings or self._settings(root)
        overrides = replace(overrides, settings=settings, tools_root=overrides.tools_root or root)
        self._today = SnapshotBuilder(root, store, consent, overrides).build()
        self._stack = contextlib.ExitStack()
        weakref.finalize(self, self._stack.close)
        folder = self._stack.enter_context(scratch_folder())
        own_store = self._stack.enter_context(contextlib.closing(Store(folder / "state")))
        self._lacking: Collection[str] = ()
        where, paths = self._laid_out(folder / "tree")
        overrides = replace(overrides, paths=paths, adapt=None if where == root else _for_the_copy)
        self._builder = SnapshotBuilder(where, own_store, self._today.trusted, overrides)
        self._affected = affected_files(self._builder.build(), self._files.changes, self._today)

    def run(self, request: CheckRequest, on_progress: running.Progress | None) -> Snapshot:
        today = self._today
        stored = {each.source_key: each.stored for each in today.saved}
        earlier = running.Earlier({key: each.findings for key, each in stored.items()}, stored)
        paths, sources = request.paths, request.sources
        state = running.run_everything(self._scan, paths, sources, earlier, on_progress)
        checked = {path for own in self._affected.values() for path in own}
        if checked and (others := state.view(checked).files_in_doubt()):
            self._affected = {name: own | others for name, own in self._affected.items()}
            state = running.run_everything(self._scan, paths, sources, earlier, on_progress)
        listing = replace(today.disk.listing, paths=state.disk.paths, closed=())
        tree = StagedTree(today.root, listing, state.disk)
        # The result quotes the staged text, so that has to last for as long as the result does.
        weakref.finalize(tree, self._stack.pop_all().close)
        return dataclasses.replace(state, disk=tree)

    def explained(self, state: Snapshot, result: CheckResult) -> CheckResult:
        """With what only a commit's check knows."""
        paths = result.request.paths
        # An analyzer for which no file is staged has nothing to do, and that is no fault.
        busy = [s for s in result.sources if not (s.is_idle and s.name in self._affected)]
        found = [*result.findings, *result.suppressed]
        usual = {gap.cause for gap in coverage.gaps(state, result.sources, found, paths)}
        own = list(coverage.gaps(state, busy, found, paths)) if busy or not result.sources else []
        gaps = [*(gap for gap in result.gaps if gap.cause not in usual), *own, *self._unseen()]
        return dataclasses.replace(result, gaps=gaps, unstaged=self._unstaged(state, result))

    def _settings(self, root: Path) -> Settings:
        files, path = self._files, reading.SETTINGS_FILE
        if (entry := files.entries.get(path)) and stat.S_ISREG(entry.mode):
            return reading.parse(files.content(path), f"the staged {path}")
        # It may be a link, lie in a submodule, or be ignored.
        is_elsewhere = is_within(path, files.entries) or path in files.ignored_settings
        return reading.load(root) if is_elsewhere else Settings()

    def _laid_out(self, folder: Path) -> tuple[Path, Sequence[str]]:
        """Where the staged files are, and their paths."""
        today, staged = self._today, self._files
        if staged.equal(today.disk, set(without(staged.entries, today.settings.exclude))):
            return today.root, list(staged.entries)
        copy = TreeCopy(today, folder)
        files = copy.stored(index.NAME, staged.entries.values())
        for path in staged.ignored_settings:
            if not is_within(path, (ACKS_FOLDER, BASELINE_FOLDER)):
                files[path] = 0o644, today.disk.data(path) or b""
        copy.lay_out(files)
        self._lacking = copy.lacking
        return copy.root, list(files)

    def _scan(self) -> Snapshot:
        """Imported logs count as they do in any check, for the files that the commit has."""
        state = narrowed(self._builder.build(), self._affected)
        logs = (each for each in self._today.saved if each.source_key.imported)
        imported = [_within(each, state.disk) for each in logs]
        return dataclasses.replace(state, saved=[*state.saved, *imported])

    def _unseen(self) -> list[ReefError]:
        return [
            ReefError(
                f"the submodule {path} lacks the commit that is staged for it",
                f"Fetch it there, or run `git submodule update {to_os(path)}`.",
            )
            for path in self._lacking
            if path in self._today.disk.listing.submodules
        ]

    def _unstaged(self, state: Snapshot, result: CheckResult) -> list[str]:
        """The ack and baseline files of the working tree that would cover what is open."""
        if not result.findings:
            return []
        today, open_ = self._today, {finding.id for finding in result.findings}
        view = dataclasses.replace(state, read_acks=today.read_acks).view(
            {finding.report.path for finding in result.findings}
        )
        acks = [f.ack for f in view.findings if f.id in open_ and f.ack]
        staged = state.ack_set
        files = {
            today.ack_set.files_of[ack.id][0]
            for ack in acks
            if ack.kind is not AckKind.INLINE and ack.id not in staged.files_of
        }
        if acks and state.settings.policy.require_signatures:
            others = git.ask(today.root, "ls-files", "-z", "--others", "--", SIGNATURES_FOLDER)
            files |= set(git.paths_in(others))
        return sorted(files)
