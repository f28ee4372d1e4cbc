"""What the analyzers say of one tree, run from nothing."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.agents.copies.settings_files import configuration_of
from reef_lsp.analyzers import executables
from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine import Snapshot, Workspace
from reef_lsp.engine.sources.local import LocalResults
from reef_lsp.model.finding import Finding
from reef_lsp.model.run import FileOutcome, Outcome
from reef_lsp.model.source import SourceState, SourceStatus

_NO_RESULT = FileOutcome(Outcome.FAILED, "no result")


class SourceRun(Struct, frozen=True):
    status: SourceStatus
    has_run: bool  # false if it is not trusted, or failed as a whole
    files: Mapping[str, FileOutcome]
    is_installed: bool = True

    def has_analyzed(self, path: str) -> bool:
        return self.has_run and self.files.get(path, _NO_RESULT).outcome is Outcome.ANALYZED

    @property
    def analyzed(self) -> set[str]:
        return set(filter(self.has_analyzed, self.files))

    def why_not(self, path: str) -> str:
        result = self.files.get(path)
        if not self.has_run:
            return self.status.detail
        cause = (result.detail or result.outcome.value) if result else "not its kind of file"
        return f"{self.status.name} did not check {path} ({cause})"


class Analysis(Struct, frozen=True):
    findings: Sequence[Finding]  # acked or not
    sources: Mapping[str, SourceRun]
    outside: Mapping[Path, object]  # the analyzers' executables and settings beyond the copy
    snapshot: Snapshot

    def without(self, causes: Mapping[str, str]) -> "Analysis":
        """As if those sources had not run, each for its cause."""
        sources = dict(self.sources)
        for name in causes.keys() & sources.keys():
            sources[name] = SourceRun(replace(sources[name].status, detail=causes[name]), False, {})
        kept = [finding for finding in self.findings if finding.source not in causes]
        return replace(self, findings=kept, sources=sources)


def analyze(copy: Workspace, scratch: Path, earlier: Analysis | None = None) -> Analysis:
    """`scratch` is the folder that holds the copy. `earlier` only saves anchoring anew."""
    snapshot = copy.run(anchored_in=earlier.snapshot if earlier else None)
    view = snapshot.view()
    statuses = {status.name: status for status in view.sources}
    sources = {}
    outside: dict[Path, object] = {}
    for results in snapshot.local:
        status, run = statuses[results.source_key.source], results.stored.last_run
        has_run = status.state is not SourceState.UNTRUSTED and not (run and run.failure)
        files = {path: results.result(path) or _NO_RESULT for path in results.files}
        sources[status.name] = SourceRun(status, has_run, files, _is_installed(results))
        outside |= {f: it for f, it in _inputs(results).items() if not f.is_relative_to(scratch)}
    return Analysis(view.findings, sources, outside, snapshot)


def _is_installed(results: LocalResults) -> bool:
    analyzer = results.analyzer
    if not isinstance(analyzer, Runner):
        return True
    return any(map(analyzer.packages.executable, analyzer.packages.folders or [""]))


def _inputs(results: LocalResults) -> dict[Path, object]:
    analyzer = results.analyzer
    inputs: dict[Path, object] = dict(configuration_of(analyzer))
    if isinstance(analyzer, Runner):
        programs = filter(None, map(analyzer.packages.executable, analyzer.packages.folders))
        inputs |= {Path(program): executables.identity(program) for program in programs}
    return inputs
