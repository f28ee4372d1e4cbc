"""Take back every ack on a finding, and its baseline entry; or reject a proposal."""

from collections.abc import Mapping, Sequence

from reef_lsp.engine.findings.view import View
from reef_lsp.engine.history.trend import held_by
from reef_lsp.engine.review import baselining, targets
from reef_lsp.engine.review.ack_writer import AckWriter
from reef_lsp.engine.review.outcome import Decided, Effect, would_take_back
from reef_lsp.engine.review.shown import name_of
from reef_lsp.model.ack import AckKind, AckState, AckStatus
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding


def unack(view: View, named: Sequence[str], consent: bool) -> Decided:
    """Without `consent`, a target that would cost several reviews is a question."""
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
        going = {s.ack.id: s.ack for s in found if _is_review(s)}
        if len(going) > 1 and not consent:
            ids = {id_ for status in found for id_ in status.finding_ids}
            name = next((name_of(f) for f in view.findings if {f.id} == ids), target)
            raise would_take_back(name, list(going.values()))
        taken |= {status.ack.id: status for status in found}

    proposals = [id_ for id_, status in taken.items() if status.state is AckState.PROPOSED]
    entries = [id_ for id_, status in taken.items() if status.ack.kind is AckKind.BASELINE]
    reviews = [id_ for id_ in taken if id_ not in {*proposals, *entries}]
    held = held_by(view, {*reviews, *entries}) if reviews or entries else []
    with view.state.store.writing():
        view.state.store.drop_proposals(proposals)
        if reviews:
            AckWriter(view).write([], dict.fromkeys(reviews, "taken back"), held=held)
        if entries:
            of_entries = [each for each in held if each.cover.kind is AckKind.BASELINE]
            baselining.change(view, AckWriter(view), [], entries, held=of_entries)
    return Decided(
        (Effect.REJECTED if id_ in proposals else Effect.TAKEN_BACK, status.ack)
        for id_, status in taken.items()
    )


def _is_review(status: AckStatus) -> bool:
    return status.ack.kind is AckKind.REVIEW and status.state is not AckState.PROPOSED


def _with_spares(
    named: list[AckStatus], by_finding: Mapping[str, Sequence[AckStatus]]
) -> list[AckStatus]:
    """A second review of the same finding, as from another branch, would go on hiding it."""

    def holds(status: AckStatus) -> bool:
        return status.state is AckState.HOLDING and _is_review(status)

    ids = (id_ for status in filter(holds, named) for id_ in status.finding_ids)
    return [*named, *(other for id_ in ids for other in by_finding[id_] if holds(other))]


def _nothing_to_take_back(target: str, findings: Sequence[Finding]) -> ReefError:
    if not findings:
        return targets.unknown(target, "ack")
    if any(finding.ack for finding in findings):
        return ReefError(
            f"{target} is suppressed by the tool that reported it",
            "Remove the suppression there, and ingest a new log.",
        )
    return ReefError(f"{target} has no ack to take back", "`reef acks` lists them with their ids.")
