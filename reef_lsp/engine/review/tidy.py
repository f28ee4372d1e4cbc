"""Remove unused acks, re-anchor those whose code has moved, and upgrade those of an older Reef."""

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import removals
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.ack_writer import AckWriter, Terms
from reef_lsp.model.ack import Ack, AckState
from reef_lsp.model.anchor import ALGORITHM
from reef_lsp.model.finding import Finding, Freshness


class Tidied(Struct, frozen=True):
    removed: list[Ack]
    moved: list[tuple[Ack, Finding]]
    left_signed: list[Ack]  # moved, but rewriting them would void their signatures
    unchecked: int
    upgraded: list[Ack] = []  # made by an older Reef, and rewritten where they stand


def tidy(view: View, dry_run: bool) -> Tidied:
    findings = {finding.id: finding for finding in view.findings}
    removed = [status.ack for status in view.acks if status.state is AckState.UNUSED]
    holding = [
        (status.ack, finding)
        for status in view.acks
        if status.state is AckState.HOLDING
        if (finding := findings[status.finding_ids[0]]).freshness is not Freshness.STALE
    ]
    away = {ack.id for ack, finding in holding if _has_moved(view, ack, finding)}
    outdated = [(ack, f) for ack, f in holding if ack.id in away or ack.algorithm < ALGORITHM]
    # One that was renewed on text that was then discarded stays as it is: a copy would be spent.
    replaced = removals.replaced(view.state.ack_set.acks) - {ack.replaces for ack in removed}
    outdated = [(ack, finding) for ack, finding in outdated if ack.id not in replaced]
    writer = AckWriter(view, [finding for _, finding in outdated])
    anew = [(a, f) for a, f in outdated if not (a.signature or writer.is_unseen(f, a.scope))]
    if (removed or anew) and not dry_run:
        drafts = {ack.id: _reanchored(writer, ack, finding) for ack, finding in anew}
        with view.state.store.writing():
            removed = list(filter(writer.is_still_there, removed))
            anew = [(ack, finding) for ack, finding in anew if writer.is_still_there(ack)]
            why = {a.id: "unused" for a in removed} | {a.id: "re-anchored" for a, _ in anew}
            writer.write([drafts[ack.id] for ack, _ in anew], why, sign=False)
    return Tidied(
        removed,
        moved=[(ack, finding) for ack, finding in anew if ack.id in away],
        left_signed=[ack for ack, _ in outdated if ack.signature and ack.id in away],
        unchecked=sum(status.state is AckState.UNCHECKED for status in view.acks),
        upgraded=[ack for ack, _ in anew if ack.id not in away],
    )


def _has_moved(view: View, ack: Ack, finding: Finding) -> bool:
    candidates = view.matcher.of(ack.algorithm).candidates
    place = candidates.candidate_of(finding)
    home = (ack.path, ack.anchor.symbol), ack.code
    return place is not None and (place.scope_id, place.code) != home


def _reanchored(writer: AckWriter, old: Ack, finding: Finding) -> Ack:
    """The same review, of the one finding that it holds now."""
    new = writer.draft(finding, Terms(old.reason, old.scope))
    return replace(
        old,
        code=new.code,
        path=new.path,
        line=new.line,
        anchor=replace(new.anchor, measure=old.anchor.measure),
        algorithm=new.algorithm,
        flow=new.flow,
        watched=new.watched,
        look_alikes=new.look_alikes,
        stamp=new.stamp,
        replaces=old.id,
        copy_of=old.copy_of or old.id,
    )
