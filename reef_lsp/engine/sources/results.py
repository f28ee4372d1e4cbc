"""How a channel's stored results stand against the files on disk."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cached_property
from posixpath import splitext

from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine.sources.result_cache import StoredResults, with_moved_files
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import is_within
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import AnchoredReport
from reef_lsp.model.report import Tag, Tie
from reef_lsp.model.run import FileOutcome, Outcome, SourceKey
from reef_lsp.model.source import SourceState, SourceStatus
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store

_PROSE_OR_LOG = re.compile(r"(?:^|/)(?!package|requirements)[^/]*\.(?:md|rst|txt|log|sarif|json)$")
_NAMED = 5  # files in one message


class SourceResults(ABC):
    def __init__(
        self, source_key: SourceKey, stored: StoredResults, store: Store, tree: FileTree
    ) -> None:
        self.source_key = source_key
        self.stored = stored
        self.store = store
        self.tree = tree
        self._results: dict[str, FileOutcome | None] = {}

    @property
    @abstractmethod
    def files(self) -> Sequence[str]:
        """Those that a complete result has to speak of."""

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
        if path not in self._results:
            known = self.stored.coverage.get(path)
            digest = known and self.tree.digest(path)
            is_current = known and known.digest == digest and known.key == self.key(path)
            self._results[path] = known.result if known and is_current else None
        return self._results[path]

    def has_analyzed(self, path: str) -> bool:
        result = self.result(path)
        return result is not None and result.outcome is Outcome.ANALYZED

    def has_checked(self, path: str) -> bool:
        """Did it at least try this file, or some file in this folder?"""
        inside = [path] if path in self.tree else (p for p in self.files if is_within(p, [path]))
        results = (self.result(each) for each in inside)
        is_tried = any(result and result.outcome is not Outcome.EXCLUDED for result in results)
        return is_tried or path in self.stored.findings

    def is_current(self, anchored: AnchoredReport) -> bool:
        path = anchored.report.path
        if anchored.digest != self.tree.digest(path):
            return False
        known = self.stored.coverage.get(path)
        return anchored.key == (known.key if known and self.result(path) else self.key(path))

    @cached_property
    def uncovered(self) -> list[str]:
        """Files that may hold findings which nobody has reported yet."""
        settled = (Outcome.ANALYZED, Outcome.EXCLUDED)
        results = ((path, self.result(path)) for path in self.files)
        return [path for path, result in results if not result or result.outcome not in settled]

    def _status(
        self, state: SourceState, detail: str, remedy: str = "", checked: int = 0
    ) -> SourceStatus:
        run = self.stored.last_run
        version, at = (run.version, run.at) if run else ("", None)
        return SourceStatus(self.source_key, state, detail, remedy, version, at, checked)

    def _status_of_files(
        self,
        paths: Sequence[str],
        fine: SourceState,
        again: str,
        closed: Iterable[tuple[str, str]] = (),
    ) -> SourceStatus:
        results = {path: self.result(path) for path in paths}
        checked = sum(1 for r in results.values() if r and r.outcome is Outcome.ANALYZED)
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
        if skipped:
            detail = f"{self.source_key.source} did not check {_listed(skipped)}"
            remedy = f"Fix that, or add the file to `exclude` in .reef/config.toml. {again}"
            return self._status(SourceState.FAILED, detail, remedy, checked)
        if changed:
            detail = f"no current result for {_listed(dict.fromkeys(changed, ''))}"
            return self._status(SourceState.STALE, detail, again, checked)
        if unparsed:
            detail = f"could not parse {_listed(unparsed)}"
            status = self._status(SourceState.STALE, detail, "Fix the syntax first.", checked)
            return replace(status, only_unparsed=True)
        verb = "imported for" if self.source_key.imported else "checked"
        return self._status(fine, f"{verb} {counted(checked, 'file')}", "", checked)

    def _names_its_error(self, path: str) -> bool:
        findings = self.stored.findings.get(path, ())
        return any(Tag.UNCHECKED in finding.anchored.report.tags for finding in findings)


class LocalResults(SourceResults):
    """An analyzer that Reef runs."""

    def __init__(self, analyzer: Analyzer, stored: StoredResults, store: Store) -> None:
        super().__init__(SourceKey(analyzer.name), stored, store, analyzer.tree)
        self.analyzer = analyzer
        self.may_run = analyzer.setup.trusted or not analyzer.runs_project_code

    @cached_property
    def files(self) -> Sequence[str]:
        return list(filter(self.analyzer.claims, self.tree.paths))

    def looks_at(self, path: str) -> bool:
        if path not in self.tree and self.tree.exists(path):
            return self.tree.is_out_of_reach(path) and self.analyzer.claims(path)
        # The file's own content has no bearing on whether the configuration leaves it out.
        known = self.stored.coverage.get(path)
        if known and known.result.outcome is Outcome.EXCLUDED and known.key == self.key(path):
            return False
        return self.analyzer.claims(path)

    def key(self, path: str) -> str:
        return self.analyzer.key(path)

    def due(self, selection: Collection[str] | None, force: bool) -> list[str]:
        """The files to run on. A failure is always tried again, as its cause may have passed."""
        run = self.stored.last_run
        paths = [p for p in self.files if is_within(p, selection) and self.tree.digest(p)]
        stale = [p for p in paths if not (r := self.result(p)) or r.outcome is Outcome.FAILED]
        return paths if force or (run and run.failure and not stale) else stale

    def overtaken(self, selection: Collection[str] | None) -> list[str]:
        """Right after a run that did not fail: the files whose inputs changed while it ran."""
        run = self.stored.last_run
        if run and run.failure:
            return []
        return [path for path in self.due(selection, force=False) if not self.result(path)]

    def status(self, selection: Collection[str] | None = None) -> SourceStatus:
        status = self._own_status(selection)
        if not self.analyzer.is_stand_in:
            return status
        note = "with Reef's own copy, as the project's is not trusted"
        remedy = f"{status.remedy} Run `reef trust` to use the project's.".strip()
        return replace(status, detail=f"{status.detail} ({note})", remedy=remedy, stand_in=True)

    def _files_in(self, selection: Collection[str] | None) -> Sequence[str]:
        if selection is not None and all(path in self.tree for path in selection):
            return list(filter(self.analyzer.claims, sorted(selection)))
        return [path for path in self.files if is_within(path, selection)]

    def _own_status(self, selection: Collection[str] | None) -> SourceStatus:
        run, name = self.stored.last_run, self.source_key.source
        if not self.may_run:
            detail = f"{name} runs code from this project, which is not trusted"
            return self._status(SourceState.UNTRUSTED, detail, "Run `reef trust` to allow it.")
        if run and run.failure and self.files:  # without any, no later run could clear it
            detail = f"{name} did not check this project: {run.failure}"
            return self._status(SourceState.FAILED, detail, run.remedy)
        paths = self._files_in(selection)
        closed = [each for each in self.tree.listing.closed if is_within(each[0], selection)]
        if run is None and not closed and not any(map(self.tree.problem, paths)):
            why = self.analyzer.detected() or "listed in the settings"
            if not paths:
                return self._status(SourceState.NEVER_RUN, f"has no files to check ({why})")
            return self._status(
                SourceState.NEVER_RUN, f"has not run yet ({why})", "Run `reef check`."
            )
        return self._status_of_files(paths, SourceState.FRESH, "Run `reef check`.", closed)


class ImportedResults(SourceResults):
    """Results from a log, which Reef cannot bring up to date."""

    def __init__(
        self,
        source_key: SourceKey,
        stored: StoredResults,
        store: Store,
        tree: FileTree,
        settings: Settings,
    ) -> None:
        super().__init__(source_key, with_moved_files(source_key.source, stored, tree), store, tree)
        self._exclude = patterns(settings.exclude) if settings.exclude else None

    @cached_property
    def files(self) -> Sequence[str]:
        """A log does not say what its tool reads: take code, and files like flagged ones.

        Any other file that was there at the import counts too, unless it is prose or a log.
        """
        troubled = (
            p for p, c in self.stored.coverage.items() if c.result.outcome is not Outcome.ANALYZED
        )
        endings = {splitext(path)[1] or path for path in (*self.stored.findings, *troubled)}
        return [
            path
            for path in self.tree.paths
            if (
                has_grammar(path)
                or (splitext(path)[1] or path) in endings
                or (path in self.stored.coverage and not _PROSE_OR_LOG.search(path))
            )
            and not self.tree.problem(path)
        ]

    def looks_at(self, path: str) -> bool:
        return not (self._exclude and self._exclude.match_file(path))

    def key(self, path: str) -> str:
        return ""

    def status(self, selection: Collection[str] | None = None) -> SourceStatus:
        run, name = self.stored.last_run, self.source_key.source
        again = f"Ingest a new log, or drop this one with `reef forget {name}`."
        if run and run.failure:
            detail = f"the imported {name} log is incomplete: {run.failure}"
            return self._status(SourceState.FAILED, detail, again)
        reach = run.reach if run else ()
        paths = [p for p in self.files if is_within(p, selection) and is_within(p, reach)]
        endings = {splitext(path)[1] for path in self.files if is_within(path, reach)}
        beyond = (p for p in self.files if not is_within(p, reach) and is_within(p, selection))
        left_out = next((path for path in beyond if splitext(path)[1] in endings), None)
        status = self._status_of_files(paths, SourceState.UNVERIFIED, again)
        status = replace(status, leaves_out=left_out)
        if status.is_current and (misquoted := list(filter(self._is_misquoted, paths))):
            detail = f"the log quotes another version of {_listed(dict.fromkeys(misquoted, ''))}"
            return replace(status, state=SourceState.STALE, detail=detail, remedy=again)
        return status

    def _is_misquoted(self, path: str) -> bool:
        ties = (finding.anchored.report.tie for finding in self.stored.findings.get(path, ()))
        return any(tie is Tie.OUTDATED or tie is Tie.MISPLACED for tie in ties)


class RetiredResults(SourceResults):
    """An analyzer that has run here, and that the settings no longer use."""

    files = ()

    def looks_at(self, path: str) -> bool:
        return False

    def key(self, path: str) -> str:
        return "retired"

    def status(self, selection: Collection[str] | None = None) -> SourceStatus:
        return self._status(SourceState.STALE, "is no longer in use")


def _listed(causes: Mapping[str, str]) -> str:
    named = [f"{p} ({cause})" if cause else p for p, cause in list(causes.items())[:_NAMED]]
    more = len(causes) - len(named)
    return ", ".join(named) + (f" and {counted(more, 'other file')}" if more else "")
