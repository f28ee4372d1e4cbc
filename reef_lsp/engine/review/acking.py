"""Ack findings, propose acks, and take them back."""

from collections.abc import Collection, Mapping, Sequence

from msgspec.structs import replace

from reef_lsp.acks import format as ack_format
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import baselining, targets
from reef_lsp.engine.review.ack_writer import AckWriter, Terms
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.model.ack import Ack, AckKind, AckState, AckStatus, Cause
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness, Status
from reef_lsp.model.report import Tag


def chosen(
    view: View, named: Sequence[str], sources: Collection[str], codes: Collection[str]
) -> list[Finding]:
    """The findings that targets name; without targets, all open ones of the sources and rules."""

    def fits(finding: Finding) -> bool:
        return (not sources or finding.source in sources) and (
            not codes or finding.report.code in codes
        )

    if not named:
        found = [f for f in view.findings if f.is_unresolved and Tag.UNCHECKED not in f.report.tags]
        if not (found := list(filter(fits, found))):
            raise ReefError("no open finding matches", "Run `reef check` to see what is open.")
        return found
    index = targets.Targets([f for f in view.findings if f.freshness is not Freshness.HISTORICAL])
    findings = []
    for target in named:
        found = list(filter(fits, index.find(target)))
        if not found and not targets.LOCATION.fullmatch(target):
            found = targets.Targets([*view.findings, *view.history]).find(target)[:1]
            found = [finding for finding in found if refusal(finding)]
        still_open = [finding for finding in found if finding.status is not Status.SUPPRESSED]
        findings.append(targets.the_one(target, still_open or found))
    return findings


def ack(
    view: View,
    findings: Sequence[Finding],
    terms: Terms,
    sign: bool = False,
    *,
    by_agent: bool = False,
) -> list[Ack]:
    """One ack for each place. A review of exactly this code gives way to the new one."""
    writer = AckWriter(view, findings, sign, by_agent=by_agent)
    drafts, kept, revoked = [], [], {}
    for finding in {writer.candidate_of(finding).id: finding for finding in findings}.values():
        draft, earlier = writer.draft(finding, terms), _earlier_review(finding)
        if earlier and finding.ack and _has_same_terms(earlier, draft, writer.signs):
            kept.append(earlier)
            continue
        if earlier:
            draft = replace(draft, replaces=earlier.id)
            revoked[earlier.id] = "reviewed again"
        drafts.append(draft)
    return [*writer.write(drafts, revoked), *kept] if drafts else kept


def ack_as_agent(view: View, findings: Sequence[Finding], terms: Terms, ask: bool) -> list[Ack]:
    """Proposals, unless the settings let agents ack. A person's review is never replaced."""
    reviews = {
        f.id: f.ack
        for f in findings
        if f.ack and f.ack.kind is AckKind.REVIEW and not f.ack.by_agent
    }
    rest = [finding for finding in findings if finding.id not in reviews]
    settings = view.state.settings
    # A signature is a person's word, so an agent never gets the use of the key.
    if ask or not settings.acks.allow_agents or settings.policy.require_signatures:
        made = propose(view, rest, terms, by_agent=True)
    else:
        made = ack(view, rest, terms, by_agent=True)
    return [*made, *{review.id: review for review in reviews.values()}.values()]


def propose(
    view: View, findings: Sequence[Finding], terms: Terms, *, by_agent: bool = False
) -> list[Ack]:
    """A proposal lives in the store, and suppresses nothing until a person approves it."""
    writer = AckWriter(view, findings, by_agent=by_agent)
    places = {writer.candidate_of(finding).id: finding for finding in findings}
    drafts = [writer.draft(finding, terms) for finding in places.values()]
    writer.check_policy(drafts)
    proposals = [replace(d, id=ack_format.id_of(ack_format.to_record(d))) for d in drafts]
    repeated = [
        status.ack.id
        for status in view.acks
        if status.state is AckState.PROPOSED
        and status.ack.by == writer.by
        and places.keys() & status.finding_ids
    ]
    with view.state.store.writing():
        view.state.store.drop_proposals(repeated)
        view.state.store.add_proposals(proposals)
    return proposals


def unack(view: View, named: Sequence[str]) -> list[Ack]:
    """Takes back every ack on a finding, and its baseline entry. Also rejects proposals."""
    refused = [AckStatus(i.ack, AckState.INVALID) for i in view.invalid if i.ack]
    statuses = [*view.acks, *view.baseline, *refused]
    by_id = targets.ById((status.ack.id, status) for status in statuses)
    by_finding: dict[str, list[AckStatus]] = {}
    for status in statuses:
        for finding_id in status.finding_ids:
            by_finding.setdefault(finding_id, []).append(status)
    index = targets.Targets(view.findings)
    unreadable = {i.id: i.file for i in view.invalid if not i.ack and i.file.endswith(".json")}

    taken: dict[str, AckStatus] = {}
    for target in named:
        if target in unreadable:
            cause = f"{unreadable[target]} is not a valid ack, so it holds nothing to take back"
            raise ReefError(cause, "Restore the file from git, or delete it.")
        findings = index.find(target)
        found = [status for finding in findings for status in by_finding.get(finding.id, ())]
        if not (found := found or _with_spares(by_id.find(target), by_finding)):
            raise _nothing_to_take_back(target, findings)
        taken |= {status.ack.id: status for status in found}

    proposals = [id_ for id_, status in taken.items() if status.state is AckState.PROPOSED]
    entries = [id_ for id_, status in taken.items() if status.ack.kind is AckKind.BASELINE]
    reviews = [id_ for id_ in taken if id_ not in {*proposals, *entries}]
    with view.state.store.writing():
        view.state.store.drop_proposals(proposals)
        if reviews:
            AckWriter(view).write([], dict.fromkeys(reviews, "taken back"))
        if entries:
            baselining.change(view, AckWriter(view), [], entries)
    return [status.ack for status in taken.values()]


def _with_spares(
    named: list[AckStatus], by_finding: Mapping[str, Sequence[AckStatus]]
) -> list[AckStatus]:
    """A second review of the same finding, as from another branch, would go on hiding it."""

    def is_review(status: AckStatus) -> bool:
        return status.state is AckState.HOLDING and status.ack.kind is AckKind.REVIEW

    ids = (id_ for status in filter(is_review, named) for id_ in status.finding_ids)
    return [*named, *(other for id_ in ids for other in by_finding[id_] if is_review(other))]


def _earlier_review(finding: Finding) -> Ack | None:
    if finding.ack:
        return finding.ack if finding.ack.kind is AckKind.REVIEW else None
    # After a change of code the old ack stays, so that an undo or another branch can revive it.
    is_spent = finding.lapse and finding.lapse.cause in (Cause.EXPIRED, Cause.ANALYZER_CHANGED)
    return finding.lapse.ack if finding.lapse and is_spent else None


def _has_same_terms(earlier: Ack, draft: Ack, signs: bool) -> bool:
    terms = ("reason", "scope", "expires", "by_agent", "private")
    same = all(getattr(earlier, name) == getattr(draft, name) for name in terms)
    return same and bool(earlier.signature or not signs)


def _nothing_to_take_back(target: str, findings: Sequence[Finding]) -> ReefError:
    if not findings:
        return targets.unknown(target, "ack")
    if any(finding.ack for finding in findings):
        return ReefError(
            f"{target} is suppressed by the tool that reported it",
            "Remove the suppression there, and ingest a new log.",
        )
    return ReefError(f"{target} has no ack to take back", "`reef acks` lists them with their ids.")
