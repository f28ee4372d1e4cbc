"""One source's stored results, and how current they are for the files as they stand."""

import dataclasses
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, TypeVar

from msgspec.structs import replace

from reef_lsp.engine.sources.result_cache import BufferResult, StoredResults
from reef_lsp.files.paths import is_within
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import AnchoredReport
from reef_lsp.model.report import Tag
from reef_lsp.model.run import FileOutcome, Outcome, SourceKey
from reef_lsp.model.source import SourceState, SourceStatus
from reef_lsp.store.store import Store

T = TypeVar("T")

_SETTLED = (Outcome.ANALYZED, Outcome.EXCLUDED)
_NAMED = 5  # files in one message


@dataclass(frozen=True, eq=False)
class SourceResults(ABC):
    source_key: SourceKey
    stored: StoredResults
    store: Store
    tree: FileTree
    # With buffers laid over: the same without them, which answers for all other files.
    below: "SourceResults | None" = field(default=None, kw_only=True)

    @property
    def name(self) -> str:
        return self.source_key.source

    @cached_property
    def files(self) -> Sequence[str]:
        """Those that a complete result has to speak of."""
        if self.below and self.below.tree.paths is self.tree.paths:
            return self.below.files
        return self._kept("files", self._find_files)

    def with_buffers(
        self, tree: FileTree, results: Mapping[str, Mapping[str, BufferResult]]
    ) -> Self:
        """For `tree`, which has buffers over this one's. `results` are by path and source."""
        live = {}
        for path, by_source in {} if self.source_key.imported else results.items():
            if found := by_source.get(self.name):
                found = found.under(tree, path)
                # It also bridges the moment between a save and the run that follows it.
                is_current = found.coverage.digest == tree.digest(path) and not self.result(path)
                if tree.is_buffer(path) or (is_current and found.coverage.key == self.key(path)):
                    live[path] = found
        return dataclasses.replace(self, tree=tree, stored=self.stored.with_live(live), below=self)

    @abstractmethod
    def _find_files(self) -> Sequence[str]: ...

    def _inputs(self) -> object:
        """All that its answers rest on, beside the tree and what is stored."""
        return object()

    @abstractmethod
    def looks_at(self, path: str) -> bool:
        """False for a file that nothing will check again, whose findings are only history."""

    @abstractmethod
    def key(self, path: str) -> str:
        """The digest that a file's other inputs have now."""

    @abstractmethod
    def status(self, selection: Collection[str] | None = None) -> SourceStatus: ...

    def result(self, path: str) -> FileOutcome | None:
        """What the last run made of a file, if every input is still as it was."""
        if self.below and path not in self.stored.live and not self.tree.is_buffer(path):
            return self.below.result(path)
        if path not in self._results:
            known = self.stored.coverage.get(path)
            digest = known and self.tree.digest(path)
            is_current = known and known.digest == digest and known.key == self.key(path)
            self._results[path] = known.result if known and is_current else None
        return self._results[path]

    def has_analyzed(self, path: str) -> bool:
        result = self.result(path)
        return result is not None and result.outcome is Outcome.ANALYZED

    def has_tried(self, path: str) -> bool:
        """Did it at least try this file, or some file in this folder?"""
        inside = [path] if path in self.tree else (p for p in self.files if is_within(p, [path]))
        results = (self.result(each) for each in inside)
        is_tried = any(result and result.outcome is not Outcome.EXCLUDED for result in results)
        return is_tried or path in self.stored.findings

    def is_current(self, anchored: AnchoredReport) -> bool:
        path = anchored.report.path
        return anchored.digest == self.tree.digest(path) and anchored.key == self.key(path)

    def text_of(self, path: str, digest: str) -> Text | None:
        """A version of a file that some of its findings were made in."""
        if (live := self.stored.live.get(path)) and digest in live.texts:
            return live.texts[digest]
        data = self.store.flagged.text(digest)
        return None if data is None else Text(data.decode(errors="replace"))

    @cached_property
    def uncovered(self) -> list[str]:
        """Files that may hold findings which nobody has reported yet."""

        def find() -> list[str]:
            results = ((path, self.result(path)) for path in self.files)
            return [path for path, it in results if not it or it.outcome not in _SETTLED]

        return self._kept("uncovered", find, of_runs=True)

    @property
    def input_digests(self) -> list[tuple[str | None, str]]:
        """Of each of its files: the content, and the other inputs."""
        return self._kept(
            "inputs", lambda: [(self.tree.digest(p), self.key(p)) for p in self.files]
        )

    @cached_property
    def _results(self) -> dict[str, FileOutcome | None]:
        return self._kept("results", dict, of_runs=True)

    def _kept(self, name: object, work_out: Callable[[], T], *, of_runs: bool = False) -> T:
        """Worked out once for all snapshots that share the tree. `of_runs`: from what is stored."""
        inputs = self._inputs(), of_runs and self.stored
        return self.tree.remembered((self.source_key, name), inputs, work_out)

    def _status(self, state: SourceState, detail: str, remedy: str = "") -> SourceStatus:
        run = self.stored.last_run
        version, at = (run.version, run.at) if run else ("", None)
        return SourceStatus(self.source_key, state, detail, remedy, version, at)

    def _status_of_files(
        self,
        paths: Sequence[str],
        fine: SourceState,
        again: str,
        closed: Iterable[tuple[str, str]] = (),
    ) -> SourceStatus:
        results = {path: self.result(path) for path in paths}
        counts = Counter(
            result.outcome
            for path, result in results.items()
            if result and self._counts(path, result)
        )
        skipped, unparsed, changed = dict(closed), {}, []
        for path, result in results.items():
            if problem := self.tree.problem(path) if result is None else None:
                skipped[path] = problem
            elif result is None or result.outcome is Outcome.OUTDATED:
                changed.append(path)
            elif result.outcome is Outcome.UNPARSED and self._names_its_error(path):
                unparsed[path] = result.detail
            elif result.outcome in (Outcome.FAILED, Outcome.UNPARSED):
                skipped[path] = result.detail
        checked = counts[Outcome.ANALYZED]
        if skipped:
            remedy = f"Fix that, or add the file to `exclude` in .reef/config.toml. {again}"
            said = SourceState.FAILED, f"{self.name} did not check {listed(skipped)}", remedy
        elif changed and all(map(self.tree.is_buffer, changed)):
            said = SourceState.STALE, f"has not checked the unsaved changes in {named(changed)}", ""
        elif changed:
            said = SourceState.STALE, f"no current result for {named(changed)}", again
        elif unparsed:
            said = SourceState.STALE, f"could not parse {listed(unparsed)}", "Fix the syntax first."
        else:
            verb = "imported for" if self.source_key.imported else "checked"
            said = fine, f"{verb} {counted(checked, 'file')}", ""
        return replace(
            self._status(*said),
            checked_files=checked,
            excluded_files=counts[Outcome.EXCLUDED],
            only_unparsed=bool(unparsed) and not (skipped or changed),
            only_other_inputs=bool(changed) and not skipped and all(map(self._just_read, changed)),
        )

    def _counts(self, path: str, result: FileOutcome) -> bool:
        """Is the file among those that a check reports as checked, or as left out?"""
        return True

    def _just_read(self, path: str) -> bool:
        known, run = self.stored.coverage.get(path), self.stored.last_run
        if not (known and run) or known.result.outcome not in _SETTLED:
            return False
        return known.run == run.number and known.digest == self.tree.digest(path)

    def _names_its_error(self, path: str) -> bool:
        findings = self.stored.findings.get(path, ())
        return any(Tag.UNCHECKED in finding.anchored.report.tags for finding in findings)


def named(paths: Iterable[str]) -> str:
    return listed(dict.fromkeys(paths, ""))


def listed(causes: Mapping[str, str]) -> str:
    first = [f"{p} ({cause})" if cause else p for p, cause in list(causes.items())[:_NAMED]]
    more = len(causes) - len(first)
    return ", ".join(first) + (f" and {counted(more, 'other file')}" if more else "")
