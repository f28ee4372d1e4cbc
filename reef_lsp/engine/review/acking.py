"""Ack findings, and propose acks."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from reef_lsp.acks import format as ack_format
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import targets
from reef_lsp.engine.review.deciding import ReviewBatch, Wishes
from reef_lsp.engine.review.outcome import Decided, Effect, would_replace
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.review.shown import name_of
from reef_lsp.engine.review.terms import kept_expiry, lapsed_review, usual_scope
from reef_lsp.model.ack import Ack, AckKind, AckState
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

    if not (named or sources or codes):
        raise ReefError("no finding was named", "Give an id or PATH:LINE, or select a rule.")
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
    view: View, findings: Sequence[Finding], wishes: Wishes, *, by_agent: bool = False
) -> Decided:
    """One ack for each place. One that lapsed there is renewed, and one that holds is replaced."""
    batch = ReviewBatch(view, findings, wishes, by_agent=by_agent)
    places = {batch.writer.candidate_of(finding).id: finding for finding in findings}
    for finding in places.values():
        holders, lapsed = batch.holders(finding), lapsed_review(finding)
        if holders and len(places) > 1 and not wishes.replace:
            batch.keep(holders[0])
            continue
        draft = _draft(batch, view, finding)
        theirs = [holder for holder in holders if not batch.is_own(holder)]
        if same := [each for each in holders if _has_same_terms(each, draft, batch.writer.signs)]:
            batch.keep(same[0])
        elif theirs and not wishes.replace:
            raise would_replace(name_of(finding), theirs)
        elif lapsed:
            batch.add(Effect.RENEWED, finding, draft, [lapsed])
        else:
            batch.add(Effect.ACKED, finding, draft, holders)
    return batch.write()


def ack_as_agent(view: View, findings: Sequence[Finding], wishes: Wishes, ask: bool) -> Decided:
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
        made = propose(view, rest, wishes, by_agent=True)
    else:
        made = ack(view, rest, replace(wishes, sign=False), by_agent=True)
    kept = ((Effect.KEPT, review) for review in reviews.values())
    return Decided([*made.effects, *kept], made.watches, made.warnings)


def propose(
    view: View, findings: Sequence[Finding], wishes: Wishes, *, by_agent: bool = False
) -> Decided:
    """A proposal lives in the store, and suppresses nothing until a person approves it."""
    batch = ReviewBatch(view, findings, wishes, by_agent=by_agent)
    places = {batch.writer.candidate_of(finding).id: finding for finding in findings}
    drafts = [_draft(batch, view, finding) for finding in places.values()]
    batch.writer.check_policy(drafts)
    proposals = [replace(d, id=ack_format.id_of(ack_format.to_record(d))) for d in drafts]
    repeated = [
        status.ack.id
        for status in view.acks
        if status.state is AckState.PROPOSED
        and status.ack.by == batch.writer.by
        and places.keys() & status.finding_ids
    ]
    with view.state.store.writing():
        view.state.store.drop_proposals(repeated)
        view.state.store.add_proposals(proposals)
    return Decided((Effect.PROPOSED, proposal) for proposal in proposals)


def _draft(batch: ReviewBatch, view: View, finding: Finding) -> Ack:
    return batch.draft(finding, "", usual_scope(view, finding), kept_expiry(finding))


def _has_same_terms(earlier: Ack, draft: Ack, signs: bool) -> bool:
    terms = ("reason", "scope", "expires", "by_agent", "private")
    same = all(getattr(earlier, name) == getattr(draft, name) for name in terms)
    return same and bool(earlier.signature or not signs)
