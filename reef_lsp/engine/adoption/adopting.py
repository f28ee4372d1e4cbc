"""The whole of `reef adopt`, step by step."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import policy
from reef_lsp.analyzers.definition import definition_of
from reef_lsp.analyzers.runner import Runner
from reef_lsp.analyzers.suppressions import Directive
from reef_lsp.engine.adoption import attribution, doubts, fixers, removal
from reef_lsp.engine.adoption.attribution import Case, ForeignBaseline
from reef_lsp.engine.adoption.passes import Passes
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import baselining
from reef_lsp.engine.review.ack_writer import MAX_REASON, AckWriter, Terms
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.sources.running import Progress
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceState, SourceStatus


class Adoption(Struct, frozen=True):
    cases: list[Case]
    baselines: list[ForeignBaseline]
    acks: list[Ack]
    entries: list[Ack]
    already: int  # hidden findings that had an ack or a baseline entry before
    unexplained: list[Finding]  # hidden, and by no comment that Reef knows
    failed: list[SourceStatus]


def adopt(
    workspace: Workspace,
    *,
    dry_run: bool,
    remove_comments: bool,
    even_fixable: bool = False,
    sign: bool = False,
    on_progress: Progress | None = None,
) -> Adoption:
    state = workspace.run(on_progress=on_progress)
    plain = state.view()
    if not plain.sources:
        raise ReefError("this workspace has no source", "`reef check` says how to add one.")
    cases, baselines = list(attribution.cases_in(plain)), list(attribution.baselines_in(plain))
    passes = Passes(state, on_progress)
    readers = {name for case in cases for name in case.directive.readers}
    able = {s.name for s in state.local if isinstance(s.analyzer, Runner)}
    sources = able & (readers | {each.source for each in baselines})
    directives: dict[str, list[Directive]] = defaultdict(list)
    for case in cases:
        directives[case.path] += filter(None, (case.directive, case.end))
    with passes.unhidden(sources, directives) as past:
        hidden = attribution.beyond(past.findings, plain.findings)
        hidden = [finding for finding in hidden if _counts(finding, plain, past)]
        hidden = _less_the_baselined(hidden, baselines, passes, has_comments=readers)
        unexplained = attribution.attribute(cases, hidden, past)
        doubts.of_coverage(cases, state, past)
        doubts.of_other_readers(cases, state)
        acks, entries = _drafts(cases, baselines, past)
        if not even_fixable:
            fixers.keep_from_fixers(cases, past)
        statuses = {s.source_key: s for s in (*past.sources, *plain.sources) if _has_failed(s)}
    for baseline in baselines:
        if any(status.name == baseline.source for status in statuses.values()):
            baseline.obstacle = f"{baseline.source} did not check every file"
    _confirm_unused(cases, plain, passes)
    if not dry_run:
        writer = AckWriter(plain, sign=sign)
        acks = writer.write(acks) if acks else []
        baselining.change(plain, writer, entries, [])
        if remove_comments:
            before = workspace.snapshot().view()
            _keep_changed_files([*cases, *baselines], plain)
            removal.remove(workspace, before, cases, baselines, on_progress)
    already = sum(bool(finding.ack) for finding in _hidden_by([*cases, *baselines]))
    return Adoption(cases, baselines, acks, entries, already, unexplained, list(statuses.values()))


def _less_the_baselined(
    hidden: list[Finding],
    baselines: Sequence[ForeignBaseline],
    passes: Passes,
    has_comments: Collection[str],
) -> list[Finding]:
    """Gives each baseline its findings, and returns those that comments hide."""
    sources = {baseline.source for baseline in baselines}
    by_comment = [finding for finding in hidden if finding.source not in sources]
    if both := sources & set(has_comments):
        with passes.unhidden(both, None) as bare:
            own = [finding for finding in hidden if finding.source in both]
            by_comment += attribution.beyond(own, bare.findings)
    others = {finding.id for finding in by_comment}
    for baseline in baselines:
        baseline.hidden = [f for f in hidden if f.source == baseline.source and f.id not in others]
    return by_comment


def _confirm_unused(cases: Sequence[Case], plain: View, passes: Passes) -> None:
    """An analyzer that has called such a comment unused in the plain run needs no other."""
    said = {(f.source, f.report.code, f.report.path) for f in plain.findings}
    known, unknown = dict[Case, str](), dict[Case, str]()
    for case, source in doubts.to_confirm(cases, plain).items():
        key = source, case.directive.syntax.unused_rule, case.path
        (known if key in said else unknown)[case] = source
    doubts.unless_confirmed(known, plain)
    if unknown:
        sources, paths = set(unknown.values()), {case.path for case in unknown}
        with passes.naming_unused(sources, paths) as probe:
            doubts.unless_confirmed(unknown, probe)


def _counts(finding: Finding, plain: View, past: View) -> bool:
    """Only if both runs read the same file does a difference come from its comments."""
    path, source = finding.report.path, finding.source
    is_same = plain.state.disk.digest(path) == past.state.disk.digest(path)
    # A complaint about a comment goes with that comment, so there is nothing to adopt.
    unused_rule = definition_of(source, plain.state.settings).comments.unused_rule
    is_about_comment = finding.report.code == unused_rule
    own = (results for results in plain.state.local if results.source_key == finding.source_key)
    return is_same and not is_about_comment and any(s.has_analyzed(path) for s in own)


def _drafts(
    cases: Sequence[Case], baselines: Sequence[ForeignBaseline], past: View
) -> tuple[list[Ack], list[Ack]]:
    """Acks and baseline entries. They are drafted where twins behind comments can be seen."""
    writer = AckWriter(past, _hidden_by([*cases, *baselines]))
    acks: dict[str, Ack] = {}
    debt = []
    for case in cases:
        directive = case.directive
        if directive.syntax.unused_rule in directive.codes:
            case.doubt("it says itself that it is needed only in some set-ups", case.unused_rules)
            case.obstacle = "it says itself that it is needed only in some set-ups"
        for finding in case.hidden:
            if finding.ack:
                continue
            draft, why_not = _draft(writer, past, finding, case.reason[:MAX_REASON].strip())
            if draft is None:
                case.doubt(why_not, [case.rule_for(finding) or ""])
            elif draft.kind is AckKind.REVIEW:
                acks[writer.candidate_of(finding).id] = replace(draft, adopted=True)
            else:
                debt.append(finding)
    for each in baselines:
        for finding in (finding for finding in each.hidden if not finding.ack):
            draft, why_not = _draft(writer, past, finding, "")
            each.obstacle = each.obstacle or why_not or None
            debt += [finding] if draft else []
    already = [f for f in past.findings if f.ack and f.ack.kind is AckKind.BASELINE]
    entries = baselining.drafts_for(writer, debt, already)
    return list(acks.values()), [replace(entry, adopted=True) for entry in entries]


def _draft(writer: AckWriter, past: View, finding: Finding, reason: str) -> tuple[Ack | None, str]:
    if refusal(finding):
        return None, "its finding cannot be acked as it stands"
    # A comment never lapses, so it must not stand in for the new review that a lapse asks for.
    if finding.lapse and not (reason and finding.lapse.ack.adopted):
        return None, "an ack has lapsed there, so its finding needs a review"
    draft = writer.draft(finding, Terms(reason), AckKind.REVIEW if reason else AckKind.BASELINE)
    objection = policy.objection(draft, past.state.settings)
    return (None, objection) if objection else (draft, "")


def _hidden_by(hiders: Sequence[Case | ForeignBaseline]) -> list[Finding]:
    return list({finding.id: finding for each in hiders for finding in each.hidden}.values())


def _keep_changed_files(cases: Sequence[Case | ForeignBaseline], plain: View) -> None:
    for case in cases:
        if not plain.state.disk.is_unchanged(case.path):
            case.obstacle = "the file changed meanwhile"


def _has_failed(status: SourceStatus) -> bool:
    return status.state is SourceState.FAILED and not status.source_key.imported
