"""Every ack that the project has had, from its ack files and from the chain."""

from collections import Counter
from collections.abc import Sequence

import msgspec
from msgspec import Raw, Struct

from reef_lsp import evidence
from reef_lsp.acks import format as ack_format
from reef_lsp.engine.findings.view import View
from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.anchor import Anchor


class Spot(Struct, frozen=True, gc=False):
    """What a finding and an ack must share for one to have held the other."""

    source: str
    code: str
    reviewed: str
    symbol: str

    @classmethod
    def of(cls, source: str, code: str, anchor: Anchor) -> "Spot":
        return cls(source, code, anchor.code, anchor.symbol)


class Cover(Struct, frozen=True, gc=False):
    """The time in which one ack held one finding."""

    id: str
    kind: AckKind
    start: str
    end: str


class Held(Struct, frozen=True):
    """Recorded when an ack is taken back, as its file may be all that knew of it."""

    finding: str
    cover: Cover


class Past(Struct, frozen=True):
    acks: list[Ack]  # baseline entries among them
    taken_back: dict[str, str]  # when, by ack id
    held: list[Held]
    removed_entries: list[tuple[str, int]]  # when a baseline was made, and how much of it is gone
    first_run: list[str]  # when, if there was one


class _Record(Struct):
    id: str
    kind: str
    subject: tuple[evidence.Ref, ...]
    provenance: evidence.Provenance
    content: Raw


class _AckEvent(Struct):
    added: int = 0
    outcome: str = ""
    held: list[Held] = []


def held_content(held: Sequence[Held]) -> dict[str, object]:
    return {"held": msgspec.to_builtins(list(held))} if held else {}


def past_of(view: View) -> Past:
    in_files = {ack.id: ack for ack in view.state.ack_set.acks}
    acks, taken_back, baselines = dict(in_files), {}, []
    runs: list[str] = []
    held: list[Held] = []
    for data, _ in view.state.store.chain.entries():
        try:
            record = msgspec.json.decode(data, type=_Record)
            at = record.provenance.at
            if record.kind == "ack" and f"ack_{record.id[3:19]}" not in acks:
                ack, _ = ack_format.from_text(data.decode())
                acks[ack.id] = ack
            elif record.kind == "revocation":
                taken_back[record.subject[0].id] = at
                held += msgspec.json.decode(record.content, type=_AckEvent).held
            elif record.kind == "baseline":
                event = msgspec.json.decode(record.content, type=_AckEvent)
                baselines.append((at, event.added))
                held += event.held
            elif record.kind in ("run", "ingest") and not runs:
                outcome = msgspec.json.decode(record.content, type=_AckEvent).outcome
                runs += [at] if outcome == "completed" else []
        except (ValueError, LookupError):
            continue  # `reef verify` names a damaged record
    entries = Counter(ack.at for ack in in_files.values() if ack.kind is AckKind.BASELINE)
    entries.update(it.cover.start for it in held if it.cover.kind is AckKind.BASELINE)
    return Past(list(acks.values()), taken_back, held, _missing(baselines, entries), runs)


def _missing(baselines: list[tuple[str, int]], entries: Counter[str]) -> list[tuple[str, int]]:
    """An entry is dated a little before the record of the baseline that added it."""
    missing, since = [], ""
    for at, added in baselines:
        if added:
            left = sum(count for made, count in entries.items() if since < made <= at)
            missing.append((at, max(added - left, 0)))
            since = at
    return missing
