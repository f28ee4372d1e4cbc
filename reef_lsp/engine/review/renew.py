"""Review again: renew lapsed acks, and approve proposals."""

from collections.abc import Sequence
from datetime import date, timedelta

from msgspec.structs import replace

from reef_lsp.acks import policy
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review import targets
from reef_lsp.engine.review.ack_writer import AckWriter, Terms
from reef_lsp.model import clock
from reef_lsp.model.ack import Ack, AckState, AckStatus, Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding


def renew(
    view: View,
    named: Sequence[str],
    reason: str | None,
    scope: Scope | None,
    expires: date | None,
    sign: bool,
) -> list[Ack]:
    """A new review of the code as it is now, on the old terms unless others are given."""
    statuses = _statuses(view, named)
    for status in statuses:
        if status.state not in (AckState.LAPSED, AckState.EXPIRED, AckState.HOLDING):
            raise ReefError(f"{status.ack.id} is {status.state}, so there is nothing to renew")
    findings = _findings_of(view, statuses)
    writer = AckWriter(view, findings, sign)
    drafts = []
    for status, finding in zip(statuses, findings, strict=True):
        old = status.ack
        terms = Terms(reason or old.reason, scope or old.scope, expires or _extended(old))
        drafts.append(replace(writer.draft(finding, terms), replaces=old.id))
    return writer.write(drafts, {status.ack.id: "renewed" for status in statuses})


def approve(view: View, named: Sequence[str], sign: bool) -> list[Ack]:
    statuses = _statuses(view, named)
    for status in statuses:
        if status.state is not AckState.PROPOSED:
            raise ReefError(f"{status.ack.id} is not a proposal")
        if status.cause:
            raise ReefError(
                f"proposal {status.ack.id} no longer fits its finding ({status.cause})",
                f"Ack the finding itself, and drop the proposal with `reef unack {status.ack.id}`.",
            )
    findings = _findings_of(view, statuses)
    writer = AckWriter(view, findings, sign)
    drafts = [
        replace(writer.draft(finding, Terms(p.reason, p.scope, p.expires)), proposed_by=p.by)
        for p, finding in zip((status.ack for status in statuses), findings, strict=True)
    ]
    with view.state.store.writing():
        view.state.store.drop_proposals([status.ack.id for status in statuses])
        return writer.write(drafts)


def _extended(old: Ack) -> date | None:
    """As long again as it was first given, so that renewing never makes an ack permanent."""
    if old.expires is None:
        return None
    days = min(max(policy.lifetime(old), 1), (date.max - clock.today()).days)
    return clock.today() + timedelta(days)


def _statuses(view: View, named: Sequence[str]) -> list[AckStatus]:
    """By an ack's id, or by naming the finding that it bears on."""
    by_id = targets.ById((status.ack.id, status) for status in view.acks)
    index = targets.Targets(view.findings)
    by_finding = {id_: status for status in view.acks for id_ in status.finding_ids}
    found = {}
    for target in named:
        statuses = by_id.find(target)
        if not statuses and (findings := [f for f in index.find(target) if f.id in by_finding]):
            finding = targets.the_one(target, findings)
            statuses = [replace(by_finding[finding.id], finding_ids=(finding.id,))]
        if not statuses:
            raise targets.unknown(target, "ack")
        found[statuses[0].ack.id] = statuses[0]
    return list(found.values())


def _findings_of(view: View, statuses: Sequence[AckStatus]) -> list[Finding]:
    findings = {finding.id: finding for finding in view.findings}
    for status in statuses:
        if not status.finding_ids:
            raise ReefError(
                f"no open finding stands where {status.ack.id} was made",
                f"Remove it with `reef unack {status.ack.id}`.",
            )
    return [
        targets.the_one(status.ack.id, [findings[id_] for id_ in status.finding_ids])
        for status in statuses
    ]
