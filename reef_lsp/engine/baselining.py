"""Record open findings as unreviewed debt, and prune what has been paid off."""

import hashlib
from collections import Counter
from collections.abc import Collection, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import evidence
from reef_lsp.acks import baseline, policy
from reef_lsp.acks.folder import Entry
from reef_lsp.engine.recording import record_of
from reef_lsp.engine.scribe import Scribe, Terms, refusal
from reef_lsp.engine.view import View
from reef_lsp.model.ack import Ack, AckKind, AckState, Scope
from reef_lsp.model.finding import Finding


class Baselined(Struct, frozen=True):
    added: int = 0
    removed: int = 0
    lapsed: int = 0  # left open, because an ack lapsed or expired there
    forbidden: int = 0  # left open by the policy
    unchecked: int = 0  # left open, because their code has changed or did not parse


def drafts_for(
    scribe: Scribe, findings: Sequence[Finding], already: Sequence[Finding] = ()
) -> list[Ack]:
    """Entries for `findings`. `already` are in the baseline, and count as their twins."""
    places = {scribe.place_of(finding).id: finding for finding in findings}
    terms = Terms(baseline.REASON, Scope.STATEMENT)
    twins = Counter(map(_twin_key, {f.match_id: f for f in (*places.values(), *already)}.values()))
    drafts = []
    for finding in places.values():
        draft = scribe.draft(finding, terms, AckKind.BASELINE)
        # Neighbours only serve to say where a review lapsed, and would double the file.
        memory = replace(draft.look_alikes, neighbours=())
        if twins[_twin_key(finding)] == finding.anchor.rank[1] > 1:
            memory = replace(memory, with_twins=True)
        drafts.append(replace(draft, look_alikes=memory))
    return drafts


def record(view: View, findings: Sequence[Finding], sign: bool = False) -> Baselined:
    """Add those of `findings` that are open and may be baselined."""
    unresolved = [finding for finding in findings if finding.is_unresolved]
    ackable = [finding for finding in unresolved if not refusal(finding)]
    eligible = [finding for finding in ackable if not finding.lapse]
    scribe = Scribe(view, eligible, sign)
    already = [f for f in view.findings if f.ack and f.ack.kind is AckKind.BASELINE]
    drafts = drafts_for(scribe, eligible, already)
    allowed = [draft for draft in drafts if not policy.objection(draft, view.scene.settings)]
    # Entries that are ambiguous or lack a signature hold nothing, and these take their place.
    renewed = {(d.source, d.code, d.path) for d in allowed}
    refused = [i.ack for i in view.invalid if i.ack and i.ack.kind is AckKind.BASELINE]
    refused += [status.ack for status in view.baseline if status.state is AckState.LAPSED]
    replaced = [entry.id for entry in refused if (entry.source, entry.code, entry.path) in renewed]
    change(view, scribe, [baseline.entry_of(draft) for draft in allowed], replaced)
    return Baselined(
        added=len(allowed),
        lapsed=len(ackable) - len(eligible),
        forbidden=len(drafts) - len(allowed),
        unchecked=len(unresolved) - len(ackable),
    )


def prune(view: View, sources: Collection[str], codes: Collection[str]) -> Baselined:
    unused = [
        status.ack.id
        for status in view.baseline
        if status.state is AckState.UNUSED
        and (not sources or status.ack.source in sources)
        and (not codes or status.ack.code in codes)
    ]
    change(view, Scribe(view), [], unused)
    return Baselined(removed=len(unused))


def change(view: View, scribe: Scribe, added: Sequence[Entry], removed: Collection[str]) -> None:
    if not (added or removed):
        return
    files = baseline.rewritten(view.scene.ledger.baseline_files, added, set(removed))
    written = {file: data for file, data in files.items() if data}
    if added and not view.scene.ledger.baseline_files:
        written |= baseline.ATTRIBUTES
    batch = baseline.Signed(scribe.by, sorted(entry.signed_text for entry in added))
    if added and scribe.signs:
        batch.signature = scribe.signature(batch.text)
        name = f"{baseline.SIGNATURES_FOLDER}/{batch.text.split()[1][:16]}.json"
        written[name] = msgspec.json.format(msgspec.json.encode(batch)) + b"\n"
    digests = {file: hashlib.sha256(data).hexdigest() for file, data in files.items()}
    content = {"added": len(added), "removed": len(removed), "files": digests}
    subject = evidence.Ref("folder", baseline.BASELINE_FOLDER)
    emptied = [file for file, data in files.items() if not data]
    scribe.commit(written, emptied, [record_of("baseline", subject, content, scribe.by)])


def _twin_key(finding: Finding) -> object:
    report = finding.report
    return finding.source, report.code, report.path, finding.anchor.symbol, finding.anchor.content
