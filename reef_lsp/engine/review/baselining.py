"""Record open findings as unreviewed debt, and prune what has been paid off."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.acks import baseline, policy
from reef_lsp.acks.baseline_edit import BaselineEdit
from reef_lsp.acks.folder import PRIVATE
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.history.past_acks import Held, held_content
from reef_lsp.engine.review.ack_writer import AckWriter, Terms
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.model.ack import BASELINE_REASON, Ack, AckKind, AckState, AckStatus
from reef_lsp.model.anchor import ALGORITHM
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Freshness
from reef_lsp.model.source import SourceState

_TERMS = Terms(BASELINE_REASON)


class Baselined(Struct, frozen=True):
    added: int = 0
    removed: int = 0
    lapsed: int = 0  # left open, because an ack lapsed or expired there
    forbidden: int = 0  # left open by the policy
    unchecked: int = 0  # left open, because their code has changed or did not parse
    kept: int = 0  # entries that hold nothing, and that no run could judge
    upgraded: int = 0  # entries of an older Reef that were rewritten


def drafts_for(
    writer: AckWriter, findings: Sequence[Finding], already: Sequence[Finding] = ()
) -> list[Ack]:
    """Entries for `findings`. `already` are in the baseline, and count as their twins."""
    return list(_drafts_by_finding(writer, findings, already).values())


def _drafts_by_finding(
    writer: AckWriter, findings: Sequence[Finding], already: Sequence[Finding]
) -> dict[str, Ack]:
    places = {writer.candidate_of(finding).id: finding for finding in findings}
    distinct = {(_twin_key(f), f.anchor.rank[0]) for f in (*places.values(), *already)}
    twins = Counter(key for key, _ in distinct)
    drafts = {}
    for finding in places.values():
        draft = writer.draft(finding, _TERMS, AckKind.BASELINE)
        # Neighbours only serve to say where a review lapsed, and would double the file.
        memory = replace(draft.look_alikes, neighbours=())
        if twins[_twin_key(finding)] == finding.anchor.rank[1] > 1:
            memory = replace(memory, with_twins=True)
        drafts[finding.id] = replace(draft, look_alikes=memory)
    return drafts


def require_results(view: View, sources: Collection[str]) -> None:
    if not view.sources:
        raise ReefError("this workspace has no source", "`reef check` says how to add one.")
    for status in view.sources:
        if status.state is SourceState.FAILED and (not sources or status.name in sources):
            raise ReefError(status.detail, f"The baseline was not changed. {status.remedy}")


def record(view: View, findings: Sequence[Finding], sign: bool = False) -> Baselined:
    """Add those of `findings` that are open and may be baselined."""
    unresolved = [finding for finding in findings if finding.is_unresolved]
    view.prepare_anchors(unresolved)
    writer = AckWriter(view, [f for f in unresolved if not (refusal(f) or f.lapse)], sign)
    ackable = [f for f in unresolved if not refusal(f) and _is_seen(writer, f)]
    eligible = [finding for finding in ackable if not finding.lapse]
    drafts = drafts_for(writer, eligible, _baselined(view))
    allowed = [draft for draft in drafts if not policy.objection(draft, view.state.settings)]
    # Entries that have lapsed or lack a signature hold nothing, and these take their place.
    renewed = {(d.source, d.code, d.path) for d in allowed}
    refused = [i.ack for i in view.invalid if i.ack and i.ack.kind is AckKind.BASELINE]
    refused += [status.ack for status in view.baseline if status.state is AckState.LAPSED]
    replaced = [entry.id for entry in refused if (entry.source, entry.code, entry.path) in renewed]
    change(view, writer, allowed, replaced)
    return Baselined(
        added=len(allowed),
        lapsed=len(ackable) - len(eligible),
        forbidden=len(drafts) - len(allowed),
        unchecked=len(unresolved) - len(ackable),
    )


def prune(view: View, sources: Collection[str], codes: Collection[str]) -> Baselined:
    chosen = [
        status
        for status in view.baseline
        if (not sources or status.ack.source in sources) and (not codes or status.ack.code in codes)
    ]
    unused = [status.ack.id for status in chosen if status.state is AckState.UNUSED]
    upgraded = _upgraded(view, [s for s in chosen if s.state is AckState.HOLDING])
    change(view, AckWriter(view), [], unused, upgraded)
    kept = sum(status.state is AckState.UNCHECKED for status in chosen)
    return Baselined(removed=len(unused), kept=kept, upgraded=len(upgraded))


def change(
    view: View,
    writer: AckWriter,
    added: Sequence[Ack],
    removed: Collection[str],
    upgraded: Sequence[Ack] = (),
    held: Sequence[Held] = (),
) -> None:
    if not (added or removed or upgraded):
        return
    ack_set = view.state.ack_set
    edit = BaselineEdit(ack_set.baseline_files, {*ack_set.files_of, *ack_set.parsed.pruned})
    for draft in added:
        edit.add(draft)
    for entry in upgraded:
        edit.upgrade(entry)
    touched = {file for id_ in removed for file in ack_set.files_of[id_]}
    touched |= {f for e in upgraded for f in ack_set.files_of[e.id] if baseline.is_old(f)}
    edit.remove(set(removed), touched)
    files = edit.files(writer.is_shared)
    written = {file: data for file, data in files.items() if data}
    if writer.signs:
        written |= edit.signatures(writer.by, writer.signature)
    shared = {file: data for file, data in files.items() if not file.startswith(PRIVATE)}
    digests = {file: hashlib.sha256(data).hexdigest() for file, data in shared.items()}
    content = {"added": len(added), "removed": len(removed), "files": digests}
    content |= held_content(held)
    subject = evidence.Ref("folder", baseline.BASELINE_FOLDER)
    emptied = [file for file, data in files.items() if not data]
    writer.commit(written, emptied, [record_of("baseline", subject, content, writer.by)])


def _upgraded(view: View, holding: Sequence[AckStatus]) -> list[Ack]:
    """Each old entry anew, for exactly the finding that it covers. A signature would not last."""
    old = [status for status in holding if status.ack.algorithm < ALGORITHM]
    signed = view.state.ack_set.signed_entries if old else ()
    current = {f.id: f for f in view.findings if f.freshness is not Freshness.STALE}
    entries = {
        finding.id: status.ack
        for status in old
        if status.ack.id not in signed and (finding := current.get(status.finding_ids[0]))
    }
    writer = AckWriter(view, [current[id_] for id_ in entries])
    findings = [current[id_] for id_ in entries if _is_seen(writer, current[id_])]
    drafts = _drafts_by_finding(writer, findings, _baselined(view))
    return [
        replace(
            draft,
            id=entry.id,
            by=entry.by,
            at=entry.at,
            adopted=entry.adopted,
            anchor=replace(draft.anchor, measure=entry.anchor.measure),
        )
        for id_, draft in drafts.items()
        for entry in [entries[id_]]
    ]


def _is_seen(writer: AckWriter, finding: Finding) -> bool:
    return not writer.is_unseen(finding, writer.scope_of(finding, _TERMS, AckKind.BASELINE))


def _baselined(view: View) -> list[Finding]:
    return [f for f in view.findings if f.ack and f.ack.kind is AckKind.BASELINE]


def _twin_key(finding: Finding) -> object:
    report = finding.report
    return finding.source, report.code, report.path, finding.anchor.symbol, finding.anchor.content
