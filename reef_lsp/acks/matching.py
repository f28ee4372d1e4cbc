"""Find the one finding that each ack was made for, or none.

An ack belongs to a finding when the content is equal, it is at home or home is gone, no
look-alike fits every surviving clue (now, or when the ack was made), and it is the single best
fit. Scope, expiry and measures are judged afterwards, in `verdicts`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.acks import clues, rules
from reef_lsp.acks.clues import ClueIndex
from reef_lsp.acks.terrain import Home, Place, Terrain
from reef_lsp.model.ack import Ack, LookAlikes
from reef_lsp.model.anchor import Anchor
from reef_lsp.settings.schema import AckSettings

SHORT = 8  # digits of a digest that is only remembered in order to rule something out
MAX_NEIGHBOURS = 32
_MAX_REMEMBERED = 8


class Placement(Struct, frozen=True, array_like=True, gc=False):
    home: Home | None  # where its code is, or would be; None if nothing has taken home's place
    code: str  # the rule's name there
    place: str | None = None


def place_all(acks: Sequence[Ack], terrain: Terrain, settings: AckSettings) -> list[Placement]:
    placements = [
        _place(ack, rules.names_of(ack.source, ack.code, settings), terrain) for ack in acks
    ]
    _share_out_twins(acks, placements, terrain)
    return placements


def look_alikes_of(place: Place, terrain: Terrain) -> LookAlikes:
    """What an ack made now must remember, so that nothing that exists now can inherit it."""
    anchor, ground = place.anchor, terrain.ground
    twins = terrain.twins(place.source, place.code, place.home, anchor)
    unreported = terrain.unreported_twins(place)
    own = clues.twin_clues(anchor)
    # An unreported twin has no rank, which is the last clue.
    shared = [clues.surviving(own[:-1], clues.twin_clues(twin)[:-1]) for twin in unreported]
    first = max(anchor.rank[0] - _MAX_REMEMBERED // 2, 0)
    nearest = [twin.anchor for _, twin in twins.members[first : first + _MAX_REMEMBERED + 1]]
    blocks = {twin.block[:SHORT] for twin in [*nearest, *unreported[:_MAX_REMEMBERED]]}
    others = terrain.at_home(place.source, place.code, place.home)[: MAX_NEIGHBOURS + 1]
    return replace(
        _elsewhere(place, terrain),
        twins=clues.widest([*shared, *twins.shared_by_others(own)]),
        twin_blocks=tuple(sorted(blocks - {anchor.block[:SHORT]})),
        neighbours=tuple(sorted({mark_of(p.anchor) for p in others} - {mark_of(anchor)})),
        namesake=any(ground.has_symbol(p, anchor.symbol) for p in ground.namesakes(place.path)),
    )


def _elsewhere(place: Place, terrain: Terrain) -> LookAlikes:
    scopes = terrain.scopes(place.source, place.code, place.anchor)
    if scopes is None:
        return LookAlikes()
    kin, own = scopes.kin(place.anchor), clues.scope_clues(place.path, place.anchor)
    rivals = kin.half.members if len(kin.half.members) <= _MAX_REMEMBERED else ()
    homes = {(path, anchor.symbol) for _, (path, anchor) in rivals} - {place.home}
    return LookAlikes(
        elsewhere=clues.widest(kin.half.shared_by_others(own)),
        closely=clues.widest(kin.whole.shared_by_others(own)),
        homes=tuple(sorted(map(_mark_of_home, homes))),
    )


def _mark_of_home(home: Home) -> str:
    return hashlib.sha256("\0".join(home).encode()).hexdigest()[:SHORT]


def mark_of(anchor: Anchor) -> str:
    return f"{anchor.code[:SHORT]}.{anchor.token}"


def _place(ack: Ack, codes: Sequence[str], terrain: Terrain) -> Placement:
    ground, symbol = terrain.ground, ack.anchor.symbol
    path = ack.path if ground.exists(ack.path) else _heir(ack, terrain)
    home = None if path is None else (path, symbol)
    if home:
        for code in codes:
            if (twins := terrain.twins(ack.source, code, home, ack.anchor)).members:
                return Placement(home, code, _pick_twin(ack, twins))
    for code in codes:
        scopes = terrain.scopes(ack.source, code, ack.anchor)
        if scopes is None:
            continue
        # Asked last, because it takes a parse.
        if home and ground.has_symbol(*home):
            break
        if new_home := _new_home(ack, scopes):
            twins = terrain.twins(ack.source, code, new_home, ack.anchor)
            return Placement(new_home, code, _pick_twin(ack, twins))
    reported = (code for code in codes if home and terrain.at_home(ack.source, code, home))
    return Placement(home, next(reported, ack.code))


def _heir(ack: Ack, terrain: Terrain) -> str | None:
    """The only file with the base name and the symbol, unless such a file was there all along."""
    if ack.look_alikes.namesake:
        return None
    ground = terrain.ground
    heirs = [p for p in ground.namesakes(ack.path) if ground.has_symbol(p, ack.anchor.symbol)]
    if not ack.anchor.symbol:
        # Every file has a top level, so there the base name alone would decide.
        heirs = [p for p in heirs if _resembles(ack, p, terrain)]
    return heirs[0] if len(heirs) == 1 else None


def _resembles(ack: Ack, path: str, terrain: Terrain) -> bool:
    if terrain.twins(ack.source, ack.code, (path, ""), ack.anchor).members:
        return True
    top_level = terrain.ground.top_level(path)
    return top_level is None or clues.may_be_same_file(ack.anchor, top_level)


def _new_home(ack: Ack, scopes: clues.Scopes) -> Home | None:
    kin, memory = scopes.kin(ack.anchor), ack.look_alikes
    own = clues.scope_clues(ack.path, ack.anchor)
    pools = [(kin.half, memory.elsewhere)]
    # A look-alike could gain the siblings that it lacked, so this needs every one of them known.
    if memory.homes or not memory.elsewhere:
        pools.append((kin.whole, memory.closely))
    fits = defaultdict(set)
    for pool, shared_then in pools:
        for surviving, (path, anchor) in pool.singled_out(own):
            home = path, anchor.symbol
            was_there = (
                clues.was_shared(surviving, shared_then) or _mark_of_home(home) in memory.homes
            )
            if not was_there and clues.same_siblings(ack.anchor, anchor):
                fits[surviving & (clues.SAME_BODY | clues.SAME_SYMBOL)].add(home)
    best = fits[max(fits)] if fits else set()  # the body's bit is the higher one
    return best.pop() if len(best) == 1 else None


def _pick_twin(ack: Ack, twins: ClueIndex[Place]) -> str | None:
    fits = [
        place.id
        for surviving, place in twins.singled_out(clues.twin_clues(ack.anchor))
        if not clues.was_shared(surviving, ack.look_alikes.twins)
        and not stands_where_a_twin_stood(ack, place.anchor)
    ]
    return fits[0] if len(fits) == 1 else None


def stands_where_a_twin_stood(ack: Ack, anchor: Anchor) -> bool:
    return anchor.block[:SHORT] in ack.look_alikes.twin_blocks


def _share_out_twins(acks: Sequence[Ack], placements: list[Placement], terrain: Terrain) -> None:
    """Twins that were all baselined need not be told apart, as long as there are no more of them.

    Otherwise fixing one of them would open the rest.
    """
    groups = defaultdict(list)
    for index, (ack, placement) in enumerate(zip(acks, placements, strict=True)):
        if ack.look_alikes.with_twins and placement.home:
            groups[ack.source, placement.code, placement.home, ack.anchor.content].append(index)
    for (source, code, home, _), entries in groups.items():
        twins = terrain.twins(source, code, home, acks[entries[0]].anchor).members
        if len(twins) <= len(entries):
            taken = {placements[index].place for index in entries}
            free = [place.id for _, place in twins if place.id not in taken]
            spare = [index for index in entries if placements[index].place is None]
            for index, place in zip(spare, free, strict=False):
                placements[index] = Placement(home, code, place)
