"""Review again: renew lapsed acks, and approve proposals."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import targets
from reef_lsp.engine.review.ack_writer import AckWriter
from reef_lsp.engine.review.deciding import ReviewBatch, Wishes
from reef_lsp.engine.review.outcome import Decided, Effect, would_replace
from reef_lsp.engine.review.shown import Seen, name_of
from reef_lsp.engine.review.terms import extended, kept_expiry, lapsed_review
from reef_lsp.model.ack import AckState, AckStatus
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

_RENEWABLE = (AckState.LAPSED, AckState.EXPIRED, AckState.HOLDING)


def renew(view: View, named: Sequence[str], wishes: Wishes) -> Decided:
    """A new review of the code as it is now, on the old terms unless others are given."""
    pairs = _to_renew(view, named, wishes.seen)
    batch = ReviewBatch(view, [finding for _, finding in pairs], wishes)
    olds: dict[str, list[AckStatus]] = {}  # two branches may have left one each on a finding
    for status, finding in pairs:
        olds.setdefault(finding.id, []).append(status)
    for finding in {finding.id: finding for _, finding in pairs}.values():
        old = olds[finding.id][0].ack
        draft = batch.draft(finding, old.reason, old.scope, extended(old))
        is_reworded = (draft.reason, draft.scope) != (old.reason, old.scope)
        is_theirs = old in batch.holders(finding) and not batch.is_own(old)
        if is_theirs and (is_reworded or wishes.expires == "never") and not wishes.replace:
            raise would_replace(name_of(finding), [old])
        batch.add(Effect.RENEWED, finding, draft, [status.ack for status in olds[finding.id]])
    return batch.write()


def to_recheck(view: View, named: Sequence[str], wishes: Wishes) -> list[Finding]:
    """The findings whose ack lapsed by a saved edit that their analyzer has not seen yet."""
    pairs = _to_renew(view, named, wishes.seen)
    writer = AckWriter(view, [finding for _, finding in pairs])
    stale = (f for status, f in pairs if writer.is_unseen(f, wishes.scope or status.ack.scope))
    return [f for f in stale if not (f.source_key.imported or view.tree.buffers)]


def _to_renew(
    view: View, named: Sequence[str], seen: Collection[Seen] | None
) -> list[tuple[AckStatus, Finding]]:
    statuses = _statuses(view, named, _RENEWABLE)
    for status in statuses:
        if status.state not in _RENEWABLE:
            raise ReefError(
                f"{status.ack.id} is {status.state}, so there is nothing to renew",
                "`reef check` brings its state up to date, and `reef acks` shows it.",
            )
    if on_show := {each.finding_id for each in seen or ()}:
        # An ack that fits several findings is renewed for the one that was on show.
        statuses = [
            replace(s, finding_ids=tuple(on_show.intersection(s.finding_ids)) or s.finding_ids)
            for s in statuses
        ]
    return _with_findings(view, statuses)


def approve(view: View, named: Sequence[str], wishes: Wishes) -> Decided:
    """A finding that is acked already keeps that ack, and the proposal just goes."""
    statuses = _statuses(view, named, [AckState.PROPOSED])
    for status in statuses:
        if status.state is not AckState.PROPOSED:
            raise ReefError(f"{status.ack.id} is not a proposal", "`reef acks` lists them.")
        if status.cause:
            raise ReefError(
                f"proposal {status.ack.id} no longer fits its finding ({status.cause})",
                f"Ack the finding itself, and drop the proposal with `reef unack {status.ack.id}`.",
            )
    pairs = {f.id: (status.ack, f) for status, f in reversed(_with_findings(view, statuses))}
    batch = ReviewBatch(view, [finding for _, finding in pairs.values()], wishes)
    for proposal, finding in reversed(pairs.values()):
        if holders := batch.holders(finding):
            batch.keep(holders[0])
            continue
        expires, lapsed = proposal.expires or kept_expiry(finding), lapsed_review(finding)
        draft = batch.draft(finding, proposal.reason, proposal.scope, expires)
        earlier = [lapsed] if lapsed else []
        batch.add(Effect.APPROVED, finding, replace(draft, proposed_by=proposal.by), earlier)
    with view.state.store.writing():
        view.state.store.drop_proposals([status.ack.id for status in statuses])
        return batch.write()


def _statuses(view: View, named: Sequence[str], states: Collection[AckState]) -> list[AckStatus]:
    """By an ack's id, or by naming a finding that it bears on. There, `states` come first."""
    by_id = targets.ById((status.ack.id, status) for status in view.acks)
    index = targets.Targets(view.findings)
    lapsed = {finding.lapse.ack.id for finding in view.findings if finding.lapse}
    ranked = sorted(view.acks, key=lambda s: (s.state in states, s.ack.id in lapsed))
    by_finding = {id_: status for status in ranked for id_ in status.finding_ids}
    found = {}
    for target in named:
        statuses = by_id.find(target)
        if not statuses and (findings := [f for f in index.find(target) if f.id in by_finding]):
            finding = targets.the_one(target, [f for f in findings if f.is_unresolved] or findings)
            statuses = [replace(by_finding[finding.id], finding_ids=(finding.id,))]
        if not statuses:
            raise targets.unknown(target, "ack")
        found[statuses[0].ack.id, statuses[0].finding_ids] = statuses[0]
    return list(found.values())


def _with_findings(view: View, statuses: Sequence[AckStatus]) -> list[tuple[AckStatus, Finding]]:
    by_id = {finding.id: finding for finding in view.findings}
    pairs = []
    for status in statuses:
        findings = [by_id[id_] for id_ in status.finding_ids if id_ in by_id]
        if not findings:
            raise ReefError(
                f"no open finding stands where {status.ack.id} was made",
                f"Remove it with `reef unack {status.ack.id}`.",
            )
        if len(places := sorted({f"{f.place}:{f.column}" for f in findings})) > 1:
            raise ReefError(
                f"{status.ack.id} fits {len(places)} findings equally: {', '.join(places[:8])}",
                f"Name each one that you have reviewed, as in `reef acks renew {places[0]}`.",
            )
        pairs.append((status, findings[0]))
    return pairs
