"""`reef check`."""

from collections.abc import Sequence

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.formats.output import Output
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine.findings import suppressions
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import unstaged_acks
from reef_lsp.files import git
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding, Status
from reef_lsp.model.report import Severity, Tag
from reef_lsp.model.source import SourceState, SourceStatus

_INVALID_NAMED = 20


@click.command()
@options.paths
@options.sources
@click.option("--since", metavar="REF", help="Only what is new since the merge base with REF.")
@click.option(
    "--require",
    "required",
    multiple=True,
    metavar="NAME",
    help="Exit 2 if this source is absent or stale. Repeatable.",
)
@click.option(
    "--fail-on",
    type=click.Choice([severity.value for severity in Severity]),
    default="info",
    show_default=True,
    help="The lowest severity that gives exit 1.",
)
@click.option(
    "--staged-acks", is_flag=True, help="Exit 1 if it relies on an ack that is not staged in git."
)
@options.any_format
def check(
    paths: Sequence[str],
    sources: Sequence[str],
    since: str | None,
    required: Sequence[str],
    fail_on: str,
    staged_acks: bool,
    format_: str,
) -> int:
    """Run what is stale, then print open and stale findings."""
    session = Session()
    selection = session.paths(paths)
    view, old = _analyze(session, selection, sources, since)
    statuses = [s for s in view.sources if not sources or s.name in sources]
    chosen = [finding for finding in view.findings if not sources or finding.source in sources]
    findings = [finding for finding in chosen if finding.is_unresolved and finding.id not in old]
    suppressed = [finding for finding in chosen if finding.status is Status.SUPPRESSED]
    gaps = [*_unmet(required, view.sources, paths), *_nothing_checked(statuses, findings, paths)]
    listing = Output(session, view, findings, statuses, suppressed, True, len(old), gaps)
    if view.snapshot.settings.policy.forbid_new_comments:
        listing.new_comments = suppressions.new_since(view.snapshot, since, selection)
    if staged_acks:
        listing.unstaged = unstaged_acks.unstaged_acks(view)
    listing.write(format_)

    for invalid in view.invalid[:_INVALID_NAMED]:
        terminal.warn(f"{invalid.file} holds nothing: {invalid.problem}")
    if len(view.invalid) > _INVALID_NAMED:
        terminal.warn(f"{len(view.invalid):,} are invalid in all", "`reef acks` lists them.")
    for path in () if gaps else selection or ():
        if not any(results.has_checked(path) for results in view.snapshot.active):
            terminal.warn(f"no source checks {session.shown(path)}")
    problems = [*filter(None, (_trouble(status, findings) for status in statuses)), *gaps]
    for problem in problems:
        terminal.error(problem.cause, problem.remedy)
    if problems:
        return terminal.NO_ANSWER
    failing = any(finding.report.severity.at_least(Severity(fail_on)) for finding in findings)
    return terminal.NO if failing or listing.new_comments or listing.unstaged else terminal.FINE


def _analyze(
    session: Session, selection: Sequence[str] | None, sources: Sequence[str], ref: str | None
) -> tuple[View, set[str]]:
    """The view, and the ids of the findings that were open at the base too."""
    workspace = session.workspace
    if ref is None:
        return workspace.check(selection, sources, Progress()), set()
    from reef_lsp.engine import since

    base = git.merge_base(workspace.root, ref)
    workspace.builder.authority = since.authority_of(workspace.root, ref)
    view = workspace.check(selection, sources, Progress())
    return view, since.already_open(workspace, view, base, sources)


def _trouble(status: SourceStatus, findings: Sequence[Finding]) -> ReefError | None:
    """Why a source leaves the question unanswered. What merely needs saying is a warning."""
    if status.is_current or status.is_idle:
        return None
    own = [finding for finding in findings if finding.source_key == status.source_key]
    kept = sum(finding.status is Status.STALE for finding in own)
    remedy = f"{counted(kept, 'earlier finding')} kept as stale. " * bool(kept) + status.remedy
    if status.state is not SourceState.STALE:
        return ReefError(status.detail, remedy)
    if status.source_key.imported:
        terminal.warn(f"the imported {status.name} results are stale: {status.detail}", remedy)
    elif status.only_unparsed and any(Tag.UNCHECKED in finding.report.tags for finding in own):
        terminal.warn(f"{status.name} {status.detail}", remedy)
    else:
        return ReefError(f"{status.name} has {status.detail}", f"Files kept changing. {remedy}")
    return None


def _unmet(
    required: Sequence[str], statuses: Sequence[SourceStatus], paths: Sequence[str]
) -> list[ReefError]:
    problems = []
    for name in required:
        source_keys = [status for status in statuses if status.name == name.lower()]
        ran = [status for status in source_keys if status.state is not SourceState.NEVER_RUN]
        if not ran:
            remedy = "Ingest its log first, or list it under [analyzers] in .reef/config.toml."
            problems.append(ReefError(f"the required source {name} has no results", remedy))
        problems += [
            ReefError(f"the required source {name} is {s.state}: {s.detail}", s.remedy)
            for s in ran
            if not s.is_current
        ]
        if ran and not paths and all(s.is_idle and not s.source_key.imported for s in ran):
            remedy = "Check `exclude`, and the analyzer's own configuration."
            problems.append(ReefError(f"the required source {name} checks no file", remedy))
        if ran and all(status.leaves_out for status in ran):
            cause = f"no log of the required source {name} covers {ran[0].leaves_out}"
            problems.append(ReefError(cause, "Ingest the missing part, or check only its PATH."))
    return problems


def _nothing_checked(
    statuses: Sequence[SourceStatus], findings: Sequence[Finding], paths: Sequence[str]
) -> list[ReefError]:
    if not statuses:
        remedy = (
            "List an analyzer under [analyzers] in .reef/config.toml, "
            "or import a SARIF log with `reef ingest`."
        )
        return [ReefError("nothing was checked, as this workspace has no source", remedy)]
    if paths and not findings and all(status.is_idle for status in statuses):
        remedy = "It is ignored, excluded, or not a kind of file that any source reads."
        return [ReefError(f"no source checks {', '.join(paths)}", remedy)]
    if all(status.is_idle and not status.last_run_at for status in statuses):
        names = ", ".join(status.name for status in statuses)
        return [ReefError(f"nothing was checked, as there is no file for {names} here")]
    return []
