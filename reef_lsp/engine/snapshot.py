"""The questions that can be asked of a workspace. No answer runs an analyzer."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from reef_lsp.engine import check
from reef_lsp.engine.check import CheckRequest, CheckResult
from reef_lsp.engine.findings import suppressions
from reef_lsp.engine.findings.flow_cache import FlowCache
from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.sources import file_anchors
from reef_lsp.engine.sources.local import LocalResults
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.model.report import Report
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import SourceStatus


class Snapshot(WorkspaceState):
    """Immutable: a question gets the same answer, whatever has happened to the files since."""

    def view(self, paths: Collection[str] | None = None) -> View:
        """The findings and acks in these files and folders; without any, in the workspace."""
        return View(Relocator(self), paths)

    def view_after(self, earlier: View) -> View:
        """As `view`, but quick. `earlier` must have an equal `code_key`, and is used up."""
        return View(earlier.relocator.under(self), earlier.selection, earlier.matcher)

    def check_result(
        self, request: CheckRequest, *, has_run: bool = False, view: View | None = None
    ) -> CheckResult:
        """`has_run` says that the analyzers ran on the request to give this snapshot."""
        self.require_sources(request.sources)
        return check.judge(view or self.view(request.paths), request, has_run=has_run)

    def statuses(self, paths: Collection[str] | None = None) -> list[SourceStatus]:
        return [each.status(paths) for each in self.active]

    def outdated_sources(self, paths: Collection[str] | None = None) -> list[str]:
        """The analyzers for which a run on these saved files would renew some result."""
        local = (each for each in self.saved if isinstance(each, LocalResults))
        return [each.name for each in local if each.may_run and each.overtaken(paths, 0)]

    def input_keys(self, sources: Collection[str] | None = None) -> dict[str, str]:
        """For each analyzer, a digest that changes with its program and its configuration."""
        local = (each for each in self.saved if isinstance(each, LocalResults))
        named = (each for each in local if sources is None or each.name in sources)
        return {each.name: each.key(each.files[0]) for each in named if each.may_run and each.files}

    def why_active(self) -> dict[SourceKey, str | None]:
        """For each analyzer, what in the project points to it."""
        return {each.source_key: each.analyzer.detected() for each in self.local}

    def excluded_findings(self, sources: Collection[SourceKey]) -> int:
        """How many of these sources' findings are in files that the settings leave out."""
        return sum(
            len(findings)
            for each in self.active
            for path, findings in each.stored.findings.items()
            if each.source_key in sources and not each.looks_at(path)
        )

    def paths_with(self, fits: Callable[[Report], bool]) -> set[str]:
        """The files with such a finding. Far quicker than a view of all."""
        return {
            path
            for each in self.sources
            for path, findings in each.stored.findings.items()
            if any(fits(finding.anchored.report) for finding in findings)
        }

    def make_anchors(self, should_stop: Callable[[], bool]) -> bool:
        """Ahead of need, so that no ack waits for them. Returns whether all are made."""
        groups = (own for each in self.saved for own in each.stored.findings.values())
        return file_anchors.prepare_slowly((f.anchored for own in groups for f in own), should_stop)

    def comment_counts(self) -> Counter[str]:
        """How many suppression comments each source has."""
        return suppressions.count(self)

    @cached_property
    def code_key(self) -> Sequence[object]:
        """Equal in two snapshots only if they have the same findings, in place and freshness."""
        tree = self.tree
        inputs = [(each.status(), each.input_digests) for each in self.active]
        flagged = [
            (tree.exists(path), tree.digest(path))
            for each in self.sources
            for path in each.stored.findings
        ]
        runs = [(each.source_key, each.stored.last_run) for each in self.sources]
        return self.settings, tree.listing, inputs, runs, flagged

    @cached_property
    def acks_key(self) -> Sequence[object]:
        """Equal in two snapshots only with the same acks, proposals and flows, on one day."""
        acks = self.ack_set
        files = acks.parsed.digest, acks.signers, len(acks.acks), list(acks.invalid)
        # An ack may watch a file that no analyzer reads, and so that `code_key` knows nothing of.
        flows = self.store.attached(FlowCache).generation(self.tree)
        return files, len(acks.spent), self.proposals, self.today, flows
