"""Remove unused acks, and re-anchor those whose code has moved."""

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.ack_writer import AckWriter, Terms
from reef_lsp.model.ack import Ack, AckState
from reef_lsp.model.finding import Finding, Freshness


class Tidied(Struct, frozen=True):
    removed: list[Ack]
    moved: list[tuple[Ack, Finding]]
    left_signed: list[Ack]  # moved, but rewriting them would void their signatures
    unchecked: int


def tidy(view: View, dry_run: bool) -> Tidied:
    findings = {finding.id: finding for finding in view.findings}
    removed = [status.ack for status in view.acks if status.state is AckState.UNUSED]
    away = [
        (ack, finding)
        for status in view.acks
        if status.state is AckState.HOLDING
        for ack, finding in [(status.ack, findings[status.finding_ids[0]])]
        if finding.freshness is not Freshness.STALE
        and (place := view.candidates.candidate_of(finding))
        and (place.scope_id, place.code) != ((ack.path, ack.anchor.symbol), ack.code)
    ]
    moved = [(ack, finding) for ack, finding in away if not ack.signature]
    if (removed or moved) and not dry_run:
        writer = AckWriter(view, [finding for _, finding in moved])
        drafts = {ack.id: _reanchored(writer, ack, finding) for ack, finding in moved}
        with view.state.store.writing():
            removed = list(filter(writer.is_still_there, removed))
            moved = [(ack, finding) for ack, finding in moved if writer.is_still_there(ack)]
            why = {a.id: "unused" for a in removed} | {a.id: "re-anchored" for a, _ in moved}
            writer.write([drafts[ack.id] for ack, _ in moved], why, sign=False)
    unchecked = sum(status.state is AckState.UNCHECKED for status in view.acks)
    return Tidied(removed, moved, [ack for ack, _ in away if ack.signature], unchecked)


def _reanchored(writer: AckWriter, old: Ack, finding: Finding) -> Ack:
    new = writer.draft(finding, Terms(old.reason, old.scope))
    anchor = replace(new.anchor, measure=old.anchor.measure)
    return replace(
        old,
        code=new.code,
        path=new.path,
        anchor=anchor,
        look_alikes=new.look_alikes,
        replaces=old.id,
    )
