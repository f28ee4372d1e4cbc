"""The results of an imported log."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import splitext

from msgspec.structs import replace

from reef_lsp.analyzers.sarif.revisions import PROSE_OR_LOG
from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine.sources.results import SourceResults, named
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import is_within
from reef_lsp.model.report import Tie
from reef_lsp.model.run import Outcome
from reef_lsp.model.source import SourceState, SourceStatus


@dataclass(frozen=True, eq=False)
class ImportedResults(SourceResults):
    """Results from a log, which Reef cannot bring up to date."""

    exclude: Sequence[str]

    def _find_files(self) -> Sequence[str]:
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
                or (path in self.stored.coverage and not PROSE_OR_LOG.search(path))
            )
            and not self.tree.problem(path)
        ]

    def looks_at(self, path: str) -> bool:
        return not (self.exclude and self._is_excluded(path))

    def key(self, path: str) -> str:
        return ""

    def status(self, selection: Collection[str] | None = None) -> SourceStatus:
        run, name = self.stored.last_run, self.name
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
        if status.state is SourceState.STALE and (why := self._why_outdated(paths)):
            return replace(status, detail=f"{status.detail}: {why}")
        if status.is_current and (misquoted := list(filter(self._is_misquoted, paths))):
            detail = f"the log quotes another version of {named(misquoted)}"
            return replace(status, state=SourceState.STALE, detail=detail, remedy=again)
        return status

    @cached_property
    def _is_excluded(self) -> Callable[[str], bool]:
        return patterns(self.exclude).match_file

    def _why_outdated(self, paths: Sequence[str]) -> str | None:
        results = filter(None, map(self.result, paths))
        return next((each.detail for each in results if each.outcome is Outcome.OUTDATED), None)

    def _is_misquoted(self, path: str) -> bool:
        ties = (finding.anchored.report.tie for finding in self.stored.findings.get(path, ()))
        return any(tie is Tie.OUTDATED or tie is Tie.MISPLACED for tie in ties)
