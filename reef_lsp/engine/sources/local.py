"""The results of an analyzer that Reef runs, or used to run."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files.paths import is_within, within
from reef_lsp.model.run import FileOutcome, Outcome
from reef_lsp.model.source import SourceState, SourceStatus


@dataclass(frozen=True, eq=False)
class LocalResults(SourceResults):
    """An analyzer that Reef runs."""

    analyzer: Analyzer

    @property
    def may_run(self) -> bool:
        return self.analyzer.setup.trusted or not self.analyzer.runs_project_code

    def _find_files(self) -> Sequence[str]:
        return list(filter(self.analyzer.claims, self.tree.paths))

    def _inputs(self) -> object:
        return self.analyzer.state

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

    def readable(self, selection: Collection[str] | None) -> list[str]:
        return [path for path in self._files_in(selection) if self.tree.digest(path)]

    def changed(self, selection: Collection[str] | None) -> list[str]:
        """Files with no result for their content. A failure counts: its cause may pass."""
        run, coverage = self.stored.last_run, self.stored.coverage
        return [
            path
            for path in self.readable(selection)
            if (run and run.failure)
            or not (known := coverage.get(path))
            or known.digest != self.tree.digest(path)
            or known.result.outcome is Outcome.FAILED
        ]

    def overtaken(self, selection: Collection[str] | None, start: int) -> list[str]:
        """After runs since link `start` of the chain: the files whose inputs changed meanwhile."""
        run, coverage = self.stored.last_run, self.stored.coverage
        if run and run.failure:
            return []
        readable = self.readable(selection)
        return [path for path in readable if not self.result(path) or coverage[path].run < start]

    def status(self, selection: Collection[str] | None = None) -> SourceStatus:
        status = self._own_status(selection)
        if not self.analyzer.is_stand_in:
            return status
        note = "with Reef's own copy, as the project's is not trusted"
        remedy = f"{status.remedy} Run `reef trust` to use the project's.".strip()
        return replace(status, detail=f"{status.detail} ({note})", remedy=remedy, stand_in=True)

    def _counts(self, path: str, result: FileOutcome) -> bool:
        is_checked = result.outcome is Outcome.ANALYZED
        analyzer = self.analyzer
        return analyzer.is_source(path) or (is_checked and not analyzer.is_configuration(path))

    def _files_in(self, selection: Collection[str] | None) -> Sequence[str]:
        if selection is not None and all(path in self.tree for path in selection):
            return list(filter(self.analyzer.claims, sorted(selection)))
        return within(self.files, selection)

    def _own_status(self, selection: Collection[str] | None) -> SourceStatus:
        run, name = self.stored.last_run, self.name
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
        of_files = partial(
            self._status_of_files, paths, SourceState.FRESH, "Run `reef check`.", closed
        )
        status = self._kept("status", of_files, of_runs=True) if selection is None else of_files()
        outside = len(within(self._outside_packages, selection))
        return replace(status, excluded_files=status.excluded_files + outside)

    @cached_property
    def _outside_packages(self) -> Sequence[str]:
        """Files of its kind that no configuration is for, as when a package has lost its own."""
        if isinstance(self.below, LocalResults):
            return self.below._outside_packages

        def find() -> list[str]:
            claimed = set(self.files)
            return [p for p in self.tree.paths if p not in claimed and self.analyzer.is_source(p)]

        return self._kept("outside", find)


class RetiredResults(SourceResults):
    """An analyzer that has run here, and that the settings no longer use."""

    def _find_files(self) -> Sequence[str]:
        return ()

    def looks_at(self, path: str) -> bool:
        return False

    def key(self, path: str) -> str:
        return "retired"

    def status(self, selection: Collection[str] | None = None) -> SourceStatus:
        return self._status(SourceState.STALE, "is no longer in use")
