"""Find the one finding that each ack was made for, or none.

An ack belongs to a finding when the content is equal, it is at home or home is gone, no
look-alike fits every surviving clue (now, or when the ack was made), and it is the single best
fit. Scope, expiry and measures are judged afterwards, in `verdicts`.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from reef_lsp.acks import clues, rules
from reef_lsp.acks.clues import ClueIndex
from reef_lsp.acks.terrain import Home, Place, Terrain
from reef_lsp.model.ack import Ack, LookAlikes
from reef_lsp.model.anchor import Anchor
from reef_lsp.settings.schema import AckSettings

SHORT = 8  # digits of a digest that is only remembered in order to rule something out
MAX_NEIGHBOURS = 32
_MAX_TWIN_BLOCKS = 8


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
    anchor = place.anchor
    elsewhere: list[int] = []
    if scopes := terrain.scopes(place.source, place.code, anchor):
        elsewhere = scopes.kin(anchor).shared_by_others(clues.scope_clues(place.path, anchor))

    twins = terrain.twins(place.source, place.code, place.home, anchor)
    unreported = terrain.unreported_twins(place)
    shared = twins.shared_by_others(clues.twin_clues(anchor))
    shared += [
        clues.surviving(clues.twin_clues(anchor)[:2], clues.twin_clues(a)[:2]) for a in unreported
    ]
    first = max(anchor.rank[0] - _MAX_TWIN_BLOCKS // 2, 0)
    nearest = [twin.anchor for _, twin in twins.members[first : first + _MAX_TWIN_BLOCKS + 1]]
    blocks = {twin.block[:SHORT] for twin in [*nearest, *unreported[:_MAX_TWIN_BLOCKS]]}

    others = terrain.at_home(place.source, place.code, place.home)[: MAX_NEIGHBOURS + 1]
    ground = terrain.ground
    return LookAlikes(
        elsewhere=clues.widest(elsewhere),
        twins=clues.widest(shared),
        twin_blocks=tuple(sorted(blocks - {anchor.block[:SHORT]})),
        neighbours=tuple(sorted({mark_of(p.anchor) for p in others} - {mark_of(anchor)})),
        namesake=any(ground.has_symbol(p, anchor.symbol) for p in ground.namesakes(place.path)),
    )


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
    return heirs[0] if len(heirs) == 1 else None


def _new_home(ack: Ack, scopes: clues.Scopes) -> Home | None:
    fits = defaultdict(set)
    own = clues.scope_clues(ack.path, ack.anchor)
    for surviving, (path, anchor) in scopes.kin(ack.anchor).singled_out(own):
        unique_then = not clues.was_shared(surviving, ack.look_alikes.elsewhere)
        if unique_then and clues.same_siblings(ack.anchor, anchor):
            fits[surviving & (clues.SAME_BODY | clues.SAME_SYMBOL)].add((path, anchor.symbol))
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
