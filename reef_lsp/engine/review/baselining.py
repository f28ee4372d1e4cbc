"""Record open findings as unreviewed debt, and prune what has been paid off."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.acks import baseline, policy
from reef_lsp.acks.folder import PRIVATE, AckEntry
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.ack_writer import AckWriter, Terms
from reef_lsp.engine.review.refusal import refusal
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.model.ack import Ack, AckKind, AckState, Scope
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceState


class Baselined(Struct, frozen=True):
    added: int = 0
    removed: int = 0
    lapsed: int = 0  # left open, because an ack lapsed or expired there
    forbidden: int = 0  # left open by the policy
    unchecked: int = 0  # left open, because their code has changed or did not parse
    kept: int = 0  # entries that hold nothing, and that no run could judge


def drafts_for(
    writer: AckWriter, findings: Sequence[Finding], already: Sequence[Finding] = ()
) -> list[Ack]:
    """Entries for `findings`. `already` are in the baseline, and count as their twins."""
    places = {writer.candidate_of(finding).id: finding for finding in findings}
    terms = Terms(baseline.REASON, Scope.STATEMENT)
    twins = Counter(map(_twin_key, {f.match_id: f for f in (*places.values(), *already)}.values()))
    drafts = []
    for finding in places.values():
        draft = writer.draft(finding, terms, AckKind.BASELINE)
        # Neighbours only serve to say where a review lapsed, and would double the file.
        memory = replace(draft.look_alikes, neighbours=())
        if twins[_twin_key(finding)] == finding.anchor.rank[1] > 1:
            memory = replace(memory, with_twins=True)
        drafts.append(replace(draft, look_alikes=memory))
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
    ackable = [finding for finding in unresolved if not refusal(finding)]
    eligible = [finding for finding in ackable if not finding.lapse]
    writer = AckWriter(view, eligible, sign)
    already = [f for f in view.findings if f.ack and f.ack.kind is AckKind.BASELINE]
    drafts = drafts_for(writer, eligible, already)
    allowed = [draft for draft in drafts if not policy.objection(draft, view.state.settings)]
    # Entries that are ambiguous or lack a signature hold nothing, and these take their place.
    renewed = {(d.source, d.code, d.path) for d in allowed}
    refused = [i.ack for i in view.invalid if i.ack and i.ack.kind is AckKind.BASELINE]
    refused += [status.ack for status in view.baseline if status.state is AckState.LAPSED]
    replaced = [entry.id for entry in refused if (entry.source, entry.code, entry.path) in renewed]
    change(view, writer, [baseline.entry_of(draft) for draft in allowed], replaced)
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
    change(view, AckWriter(view), [], unused)
    return Baselined(removed=len(unused), kept=sum(s.state is AckState.UNCHECKED for s in chosen))


def change(
    view: View, writer: AckWriter, added: Sequence[AckEntry], removed: Collection[str]
) -> None:
    if not (added or removed):
        return
    files = baseline.rewritten(view.state.ack_set.baseline_files, added, set(removed))
    written = {file: data for file, data in files.items() if data}
    sign = writer.signature if writer.signs else None
    written |= baseline.companions(view.state.ack_set.baseline_files, added, writer.by, sign)
    shared = {file: data for file, data in files.items() if not file.startswith(PRIVATE)}
    digests = {file: hashlib.sha256(data).hexdigest() for file, data in shared.items()}
    content = {"added": len(added), "removed": len(removed), "files": digests}
    subject = evidence.Ref("folder", baseline.BASELINE_FOLDER)
    emptied = [file for file, data in files.items() if not data]
    writer.commit(written, emptied, [record_of("baseline", subject, content, writer.by)])


def _twin_key(finding: Finding) -> object:
    report = finding.report
    return finding.source, report.code, report.path, finding.anchor.symbol, finding.anchor.content
