"""The one verdict. Every surface renders a `CheckResult`, and none decides what passes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.engine import coverage
from reef_lsp.engine.coverage import CheckCoverage
from reef_lsp.engine.findings import suppressions
from reef_lsp.engine.findings.suppressions import Comment
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.branch import BranchDecision, decisions_after
from reef_lsp.engine.setup import drift
from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding, Status
from reef_lsp.model.report import Severity, Tag
from reef_lsp.model.source import SourceState, SourceStatus

_INVALID_NAMED = 20


class Verdict(StrEnum):
    """From best to worst, as exit codes 0, 1 and 2."""

    PASS = "pass"
    FAIL = "fail"
    UNKNOWN = "unknown"


class CheckRequest(Struct, frozen=True):
    paths: Collection[str] | None = None
    sources: Collection[str] = ()
    required: Sequence[str] = ()  # sources that have to be there, and current
    fail_on: Severity = Severity.INFO
    since: str | None = None  # a git ref: only what is new since its merge base counts
    staged_acks: bool = False


class Base(Struct, frozen=True):
    """What `since` knows of the merge base."""

    old: Collection[str]  # the ids of today's findings that were open or baselined there too
    acks: Mapping[str, Ack]  # by id, baseline entries among them


@dataclass(frozen=True)
class CheckResult:
    request: CheckRequest
    view: View
    sources: Sequence[SourceStatus]
    findings: Sequence[Finding]  # open and stale ones
    suppressed: Sequence[Finding]
    already_open: int  # left out by `since`
    new_comments: Sequence[Comment]  # that the policy forbids
    unstaged: Sequence[str]  # ack files that it relied on
    source_errors: Sequence[ReefError]  # of `sources` that did not do their job
    gaps: Sequence[ReefError]  # what else leaves the question unanswered
    warnings: Sequence[ReefError]
    unchecked_paths: Sequence[str]  # those of the request that no source has a current result for
    decisions: Sequence[BranchDecision] = ()  # what the branch did to acks, under `since`
    not_baselined: Collection[str] = ()  # the ids of new findings that the baseline lists in vain

    @property
    def errors(self) -> list[ReefError]:
        return [*self.source_errors, *self.gaps]

    @cached_property
    def failures(self) -> list[str]:
        failing = sum(f.report.severity.at_least(self.request.fail_on) for f in self.findings)
        return [
            *([counted(failing, "open or stale finding")] if failing else []),
            *(
                f"the policy forbids the new suppression comment at {c.path}:{c.line}: {c.text}"
                for c in self.new_comments
            ),
            *(f"the check relied on {file}, which is not staged" for file in self.unstaged),
        ]

    @property
    def verdict(self) -> Verdict:
        return Verdict.UNKNOWN if self.errors else Verdict.FAIL if self.failures else Verdict.PASS

    @property
    def reasons(self) -> list[str]:
        """Why the verdict is not `pass`."""
        return [*(error.cause for error in self.errors), *self.failures]

    @cached_property
    def coverage(self) -> CheckCoverage:
        return coverage.measure(self.view.state, self.sources, self.request.paths)


def judge(
    view: View, request: CheckRequest, *, has_run: bool, base: Base | None = None
) -> CheckResult:
    sources = [s for s in view.sources if not request.sources or s.name in request.sources]
    chosen = [f for f in view.findings if not request.sources or f.source in request.sources]
    not_baselined = {f.id for f in chosen if base and _is_new_debt(f, base)}
    chosen = [
        replace(f, status=Status.OPEN, ack=None) if f.id in not_baselined else f for f in chosen
    ]
    unresolved = [finding for finding in chosen if finding.is_unresolved]
    findings = [finding for finding in unresolved if not base or finding.id not in base.old]
    decisions = decisions_after(view, base.acks) if base else []
    troubles = list(filter(None, (_trouble(status, findings, has_run) for status in sources)))
    gaps = [
        *coverage.unmet(request.required, view.sources, request.paths),
        *coverage.gaps(view.state, sources, chosen, request.paths),
    ]
    comments: Sequence[Comment] = ()
    if view.state.settings.policy.forbid_new_comments:
        try:
            comments = suppressions.new_since(view.state, request.since, request.paths)
        except ReefError as error:
            gaps.append(error)
    unchecked = coverage.unchecked(view.state, sources, request.paths or ())
    warnings = [*_invalid_acks(view), *(error for error, is_fatal in troubles if not is_fatal)]
    warnings += drift.other_pins(view.state, sources) if has_run else ()
    source_errors = [error for error, is_fatal in troubles if is_fatal]
    if not (gaps or source_errors):
        warnings += [
            ReefError(f"no source checks {path}")
            for path in unchecked
            if not any(each.has_tried(path) for each in view.state.active)
        ]
    return CheckResult(
        request,
        view,
        sources,
        findings,
        [finding for finding in chosen if finding.status is Status.SUPPRESSED],
        len(unresolved) - len(findings),
        comments,
        (),
        source_errors,
        gaps,
        warnings,
        unchecked,
        [each for each in decisions if not request.sources or each.ack.source in request.sources],
        not_baselined,
    )


def _is_new_debt(finding: Finding, base: Base) -> bool:
    """Or a change could put its own findings in the baseline, and pass with no review."""
    if not finding.ack or finding.ack.kind is not AckKind.BASELINE:
        return False
    if finding.source_key.imported or finding.ack.private:  # nothing can be run on the base
        return not (finding.ack.id in base.acks or finding.ack.private)
    return finding.id not in base.old


def _trouble(
    status: SourceStatus, findings: Sequence[Finding], has_run: bool
) -> tuple[ReefError, bool] | None:
    """What is wrong with a source's results, and whether that leaves the question unanswered."""
    name, detail = status.name, status.detail
    if status.stand_in and status.is_current:
        return ReefError(f"{name} {detail}", status.remedy), True
    if status.is_current or status.is_idle:
        return None
    own = [finding for finding in findings if finding.source_key == status.source_key]
    kept = sum(finding.status is Status.STALE for finding in own)
    remedy = f"{counted(kept, 'earlier finding')} kept as stale. " * bool(kept) + status.remedy
    if status.state is SourceState.NEVER_RUN:
        return ReefError(f"{name} {detail}", remedy), True
    if status.state is not SourceState.STALE:
        return ReefError(detail, remedy), True
    if status.source_key.imported:
        # No run can renew a log, so a check only warns of it. `required` makes it an error.
        return ReefError(f"the imported {name} results are stale: {detail}", remedy), not has_run
    if status.only_unparsed and any(Tag.UNCHECKED in finding.report.tags for finding in own):
        return ReefError(f"{name} {detail}", remedy), False  # that finding fails the check
    if has_run and status.only_other_inputs:  # such as a log that some other program is writing
        return ReefError(f"{name} has checked these files, and others have changed since"), False
    cause = "Files kept changing. " * has_run
    return ReefError(f"the {name} results are stale: {detail}", cause + remedy), True


def _invalid_acks(view: View) -> Iterator[ReefError]:
    for invalid in view.invalid[:_INVALID_NAMED]:
        yield ReefError(f"{invalid.file} holds nothing: {invalid.problem}")
    if len(view.invalid) > _INVALID_NAMED:
        yield ReefError(f"{len(view.invalid):,} are invalid in all", "`reef acks` lists them.")
