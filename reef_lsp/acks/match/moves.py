"""Where an ack's code went, once its file or its function is gone."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

from reef_lsp.acks.match import clues, look_alikes
from reef_lsp.acks.match.candidates import CandidateIndex, ScopeId
from reef_lsp.acks.match.clues import ClueIndex, Scopes
from reef_lsp.model.ack import Ack
from reef_lsp.model.anchor import Anchor

_LIKELIEST = 8  # files that are tried as the moved one


def moved_file(ack: Ack, index: CandidateIndex) -> str | None:
    """The file that takes the place of a gone one: the only one with its base name and symbol."""
    candidates, symbol = index.candidates, ack.anchor.symbol
    namesakes = candidates.namesakes(ack.path)
    if ack.look_alikes.namesakes:
        # Such a file was there all along, so the name says nothing.
        return _in_moved_folder(ack.path, namesakes, ack.look_alikes.namesakes)
    moved_files = list(candidates.namesakes_with(ack.path, symbol))
    if not symbol:
        # Every file has a top level, so there the base name alone would decide.
        moved_files = [path for path in moved_files if _resembles(ack, path, index)]
    return moved_files[0] if len(moved_files) == 1 else None


def moved_scope(ack: Ack, scopes: Scopes) -> ScopeId | None:
    """The single best of the scopes that no look-alike rivals, now or when the ack was made."""
    similar, memory = scopes.similar(ack.anchor), ack.look_alikes
    pools = [(similar.half, memory.elsewhere)]
    # A look-alike could gain the siblings that it lacked, so this needs every one of them known.
    if memory.homes or not memory.elsewhere:
        pools.append((similar.full, memory.closely))
    newcomers, stayed = _new_and_old(ack, scopes)
    if memory.homes and stayed == set(memory.homes):
        pools.append((ClueIndex(newcomers), ()))  # no old look-alike can be among these
    fits = defaultdict(set)
    own = clues.scope_clues(ack.path, ack.anchor)
    for pool, shared_then in pools:
        for surviving, (path, anchor) in pool.singled_out(own):
            scope_id = path, anchor.symbol
            is_rivalled = clues.was_shared(surviving, shared_then)
            was_there = look_alikes.mark_of_scope(scope_id) in memory.homes
            if not (is_rivalled or was_there) and clues.same_siblings(ack.anchor, anchor):
                fits[surviving & (clues.SAME_BODY | clues.SAME_SYMBOL)].add(scope_id)
    best = fits[max(fits)] if fits else set()  # the body's bit is the higher one
    return best.pop() if len(best) == 1 else None


def contenders(ack: Ack, scopes: Scopes) -> tuple[ScopeId, ...]:
    """Where there is no single best: the scopes that could each be the reviewed one."""
    newcomers, stayed = _new_and_old(ack, scopes)
    # More scopes are new than old look-alikes have left: so the reviewed code is in one.
    is_known = ack.look_alikes.homes or not ack.look_alikes.elsewhere
    fitting = {(p, a.symbol) for _, (p, a) in newcomers if clues.same_siblings(ack.anchor, a)}
    is_there = is_known and len(fitting) > len(ack.look_alikes.homes) - len(stayed)
    return tuple(sorted(fitting)) if is_there else ()


def _new_and_old(
    ack: Ack, scopes: Scopes
) -> tuple[list[tuple[clues.Clues, tuple[str, Anchor]]], set[str]]:
    """The similar scopes that are new since the ack, and the marks of those that were there."""
    members = scopes.similar(ack.anchor).half.members
    newcomers, stayed = [], set()
    for member in members if len(members) <= 2 * look_alikes.MAX_SCOPES else ():
        path, anchor = member[1]
        if (mark := look_alikes.mark_of_scope((path, anchor.symbol))) in ack.look_alikes.homes:
            stayed.add(mark)
        else:
            newcomers.append(member)
    return newcomers, stayed


def _in_moved_folder(path: str, namesakes: Sequence[str], remembered: str) -> str | None:
    """Its new path, if the files of its name are exactly the old ones with one folder moved."""
    parts = path.split("/")

    def likeness(other: str) -> tuple[int, int]:
        others = other.split("/")
        return len(list(_moves(parts, others))), -abs(len(parts) - len(others))

    for candidate in heapq.nlargest(_LIKELIEST, namesakes, key=likeness):
        for old, new in _moves(parts, candidate.split("/")):
            moved_back = (old + p.removeprefix(new) if p.startswith(new) else p for p in namesakes)
            if look_alikes.mark_of_paths(moved_back) == remembered:
                return candidate
    return None


def _moves(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each move of a folder that would turn one path into the other."""
    while old and new and old[-1] == new[-1]:
        old, new = old[:-1], new[:-1]
        yield "".join(f"{part}/" for part in old), "".join(f"{part}/" for part in new)


def _resembles(ack: Ack, path: str, index: CandidateIndex) -> bool:
    if index.twins(ack.source, ack.code, (path, ""), ack.anchor).members:
        return True
    top_level = index.candidates.top_level(path)
    return top_level is None or clues.may_be_same_file(ack.anchor, top_level)
