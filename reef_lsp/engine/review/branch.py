"""What a branch acked, renewed, took back and baselined: what its reviewer has to see."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import baseline, folder
from reef_lsp.acks.folder import AckEntry
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.ack_places import AckPlace, AckPlaces
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files import git
from reef_lsp.files.paths import is_within
from reef_lsp.model.ack import Ack, AckKind, AckState


class Deed(StrEnum):
    ACKED = "acked"
    RENEWED = "renewed"
    TOOK_BACK = "took back"
    MOVED = "moved"  # the same review of the same code, re-anchored
    BASELINED = "baselined"


class BranchDecision(Struct, frozen=True):
    deed: Deed
    ack: Ack  # with its reason masked
    place: AckPlace
    state: AckState | None  # None for one that is gone
    earlier: Ack | None = None  # that it took the place of


def acks_at(state: WorkspaceState, commit: str) -> dict[str, Ack]:
    """The acks and baseline entries that a commit has, by id."""
    folders = folder.ACKS_FOLDER, baseline.BASELINE_FOLDER
    found = git.files_at(state.root, commit, *folders, may_fetch=state.trusted)
    files = {path: data for path, _, data in found}
    lines = {p: data for p, data in files.items() if baseline.holds(p) and p.endswith(".jsonl")}
    acks = (p for p in files if p.endswith(".json") and p.rpartition("/")[0] == folder.ACKS_FOLDER)
    entries = [*baseline.entries_in(lines), *(folder.parse_ack(p, files[p]) for p in acks)]
    return {entry.ack.id: entry.ack for entry in entries if isinstance(entry, AckEntry)}


def decisions_since(view: View, ref: str) -> list[BranchDecision]:
    """Between the merge base and the working tree. Runs nothing."""
    return decisions_after(view, acks_at(view.state, git.merge_base(view.state.root, ref)))


def decisions_after(view: View, before: Mapping[str, Ack]) -> list[BranchDecision]:
    now = {e.ack.id: e.ack for e in view.state.ack_set.parsed.entries if not e.ack.private}
    added = [ack for ack in now.values() if ack.id not in before]
    removed = [ack for ack in before.values() if ack.id not in now]
    deeds = [*_of_reviews(added, removed, before), *_of_baseline(added, removed)]
    if not deeds:
        return []
    statuses = {status.ack.id: status for status in (*view.acks, *view.baseline)}
    refused = {invalid.id for invalid in view.invalid}
    others = _findings_of(view, [ack for _, ack, _ in deeds if ack.id not in statuses])
    places, decisions = AckPlaces(view), []
    for deed, ack, earlier in deeds:
        status = statuses.get(ack.id)
        ids = status.finding_ids if status else others.get(ack.id, ())
        # The others lie outside the selection, unless nothing can say where they are.
        if status or places.has(ids) or (not ids and is_within(ack.path, view.selection)):
            state = status.state if status else AckState.INVALID if ack.id in refused else None
            place = places.of(ack, ids, may_quote=status is not None)
            if place.path not in view.tree:  # this goes to reviewers, and git ignores the file
                place = replace(place, snippet="")
            old = earlier and _masked(view, earlier)
            decisions.append(BranchDecision(deed, _masked(view, ack), place, state, old))
    order = list(Deed)
    return sorted(decisions, key=lambda d: (order.index(d.deed), d.place.path, d.place.line or 0))


def _of_reviews(
    added: Sequence[Ack], removed: Sequence[Ack], before: Mapping[str, Ack]
) -> Iterator[tuple[Deed, Ack, Ack | None]]:
    gone = {ack.id: ack for ack in removed if ack.kind is AckKind.REVIEW}
    reviews = [ack for ack in added if ack.kind is AckKind.REVIEW]
    for ack in sorted(reviews, key=lambda ack: ack.replaces not in before):
        earlier = before.get(ack.replaces or "")
        if ack.replaces and not earlier:  # renewed twice, and the one in between left no trace
            earlier = next((old for old in gone.values() if _home(old) == _home(ack)), None)
        if earlier is None:
            yield Deed.ACKED, ack, None
        else:
            gone.pop(earlier.id, None)
            yield Deed.MOVED if _terms(ack) == _terms(earlier) else Deed.RENEWED, ack, earlier
    yield from ((Deed.TOOK_BACK, ack, None) for ack in gone.values())


def _of_baseline(added: Sequence[Ack], removed: Sequence[Ack]) -> Iterator[tuple[Deed, Ack, None]]:
    """An entry that was only written anew, as by an upgrade, is no decision."""
    rewritten = Counter((_home(e), e.by, e.at) for e in removed if e.kind is AckKind.BASELINE)
    for entry in (each for each in added if each.kind is AckKind.BASELINE):
        rewritten[_home(entry), entry.by, entry.at] -= 1
        if rewritten[_home(entry), entry.by, entry.at] < 0:
            yield Deed.BASELINED, entry, None


def _findings_of(view: View, acks: Sequence[Ack]) -> dict[str, tuple[str, ...]]:
    """For acks that the view does not judge: the findings that they would bear on."""
    if not acks:
        return {}
    _, verdicts = Matcher.verdicts_of(view.relocator, acks)
    found = {lapse.ack.id: id_ for id_, lapse in verdicts.lapses.items()} | verdicts.holding
    return {ack_id: view.duplicates.shown([id_]) for ack_id, id_ in found.items()}


def _masked(view: View, ack: Ack) -> Ack:
    return replace(ack, reason=view.masks.quote(ack.reason, ack.path))


def _home(ack: Ack) -> object:
    return ack.source, ack.code, ack.path, ack.anchor.symbol


def _terms(ack: Ack) -> object:
    return ack.by, ack.at, ack.reason, ack.scope, ack.expires, ack.anchor.code
