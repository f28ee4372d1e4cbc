"""The whole of `reef adopt`, step by step."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import policy
from reef_lsp.analyzers.definition import definition_of
from reef_lsp.engine.adoption import attribution, doubts, passes, removal
from reef_lsp.engine.adoption.attribution import Case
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
    sign: bool = False,
    on_progress: Progress | None = None,
) -> Adoption:
    plain = workspace.run(on_progress=on_progress).view()
    if not plain.sources:
        raise ReefError("this workspace has no source", "`reef check` says how to add one.")
    cases = list(attribution.cases_in(plain))
    able = {s.source_key.source for s in plain.state.local if s.analyzer.sees_past_comments}
    sources = able & {case.directive.source for case in cases}
    with passes.trial(workspace.root, passes.past_comments, sources, on_progress) as past:
        doubts.of_coverage(cases, plain.state, past)
        hidden = [f for f in attribution.hidden_findings(plain, past) if _counts(f, plain, past)]
        unexplained = attribution.attribute(cases, hidden, past)
        acks, entries = _drafts(cases, past)
        statuses = {s.source_key: s for s in (*past.sources, *plain.sources) if _has_failed(s)}
    doubts.of_other_readers(cases, plain.state)
    if unsure := doubts.to_confirm(cases):
        with passes.trial(workspace.root, passes.naming_unused, unsure, on_progress) as probe:
            doubts.unless_confirmed(cases, probe)
    if not dry_run:
        writer = AckWriter(plain, sign=sign)
        acks = writer.write(acks) if acks else []
        baselining.change(plain, writer, entries, [])
        if remove_comments:
            _keep_changed_files(cases, plain)
            removal.remove(workspace, cases, on_progress)
    already = sum(bool(finding.ack) for case in cases for finding in case.hidden)
    return Adoption(cases, acks, entries, already, unexplained, list(statuses.values()))


def _counts(finding: Finding, plain: View, past: View) -> bool:
    """Only if both runs read the same file does a difference come from its comments."""
    path, source = finding.report.path, finding.source
    is_same = plain.state.disk.digest(path) == past.state.disk.digest(path)
    # A complaint about a comment goes with that comment, so there is nothing to adopt.
    unused_rule = definition_of(source, plain.state.settings).comments.unused_rule
    is_about_comment = finding.report.code == unused_rule
    own = (results for results in plain.state.local if results.source_key == finding.source_key)
    return is_same and not is_about_comment and any(s.has_analyzed(path) for s in own)


def _drafts(cases: Sequence[Case], past: View) -> tuple[list[Ack], list[Ack]]:
    """Acks and baseline entries. They are drafted where twins behind comments can be seen."""
    writer = AckWriter(past, [finding for case in cases for finding in case.hidden])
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
            draft, why_not = _draft(writer, past, finding, directive.reason[:MAX_REASON].strip())
            if draft is None:
                case.doubt(why_not, [directive.names(finding.report.code) or ""])
            elif draft.kind is AckKind.REVIEW:
                acks[writer.candidate_of(finding).id] = replace(draft, adopted=True)
            else:
                debt.append(finding)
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


def _keep_changed_files(cases: Sequence[Case], plain: View) -> None:
    for case in cases:
        if not plain.state.disk.is_unchanged(case.path):
            case.obstacle = "the file changed meanwhile"


def _has_failed(status: SourceStatus) -> bool:
    return status.state is SourceState.FAILED and not status.source_key.imported
