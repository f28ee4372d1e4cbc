"""Find the one finding that each ack was made for, or none.

An ack belongs to a finding when the content is equal, it is in the ack's own file and symbol or
those are gone, no look-alike fits every surviving clue (now, or when the ack was made), and it is
the single best fit. Context, expiry and measures are judged afterwards, in `verdicts`.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from reef_lsp.acks import rules
from reef_lsp.acks.match import clues, look_alikes, moves
from reef_lsp.acks.match.candidates import Candidate, CandidateIndex, ScopeId
from reef_lsp.acks.match.clues import ClueIndex
from reef_lsp.model.ack import Ack
from reef_lsp.settings.schema import AckSettings


class Placement(Struct, frozen=True, array_like=True, gc=False):
    scope_id: ScopeId | None  # where its code is, or would be; None if its file is gone
    code: str  # the rule's name there
    candidate_id: str | None = None
    contenders: tuple[ScopeId, ...] = ()  # its code has moved, and is in one of these


Placed = dict[str, tuple[Ack, Placement]]  # by ack id: where each lies, regardless of the others


def place_all(
    acks: Sequence[Ack], index: CandidateIndex, settings: AckSettings, known: Placed | None = None
) -> list[Placement]:
    """`known` is read and added to. It is good for these candidates and these settings only."""
    known, placements = {} if known is None else known, []
    for ack in acks:
        earlier = known.get(ack.id)
        if earlier is None or earlier[0] != ack:
            codes = rules.names_of(ack.source, ack.code, settings)
            earlier = known[ack.id] = ack, _place(ack, codes, index)
        placements.append(earlier[1])
    _pair_baselined_twins(acks, placements, index)
    return placements


def _place(ack: Ack, codes: Sequence[str], index: CandidateIndex) -> Placement:
    candidates, symbol = index.candidates, ack.anchor.symbol
    path = ack.path if candidates.exists(ack.path) else moves.moved_file(ack, index)
    scope_id = None if path is None else (path, symbol)
    if scope_id:
        for code in (*codes, *_precise_rule(ack, scope_id, index)):
            if (twins := index.twins(ack.source, code, scope_id, ack.anchor)).members:
                return Placement(scope_id, code, _pick_twin(ack, twins, index))
    is_at_home = scope_id and candidates.has_symbol(*scope_id)
    for code in () if is_at_home else codes:
        scopes = index.scopes(ack.source, code, ack.anchor)
        if scopes is None:
            continue
        if moved_to := moves.moved_scope(ack, scopes):
            twins = index.twins(ack.source, code, moved_to, ack.anchor)
            return Placement(moved_to, code, _pick_twin(ack, twins, index))
        if contenders := moves.contenders(ack, scopes):
            return Placement(scope_id, code, None, contenders)
    reported = (code for code in codes if scope_id and index.in_scope(ack.source, code, scope_id))
    return Placement(scope_id, next(reported, ack.code))


def _precise_rule(ack: Ack, scope_id: ScopeId, index: CandidateIndex) -> set[str]:
    """For an ack that names only a linter: its rule, if no other of that linter flags the code."""
    if not rules.is_linter(ack.source, ack.code):
        return set()
    codes = {
        each.code
        for each in index.by_id(scope_id[0]).values()
        if (each.source, each.scope_id) == (ack.source, scope_id)
        if each.anchor.content == ack.anchor.content
        if rules.is_part_of(ack.source, each.code, ack.code)
    }
    return codes if len(codes) == 1 else set()


def _pick_twin(ack: Ack, twins: ClueIndex[Candidate], index: CandidateIndex) -> str | None:
    fits = [
        candidate
        for surviving, candidate in twins.singled_out(clues.twin_clues(ack.anchor))
        if not clues.was_shared(surviving, ack.look_alikes.twins)
        and not look_alikes.stands_where_a_twin_stood(ack, candidate.anchor)
    ]
    if len(fits) != 1:
        return None
    # Overloads, and a property's getter and setter, share a name. Their headers tell them apart.
    signature = ack.anchor.signature
    if fits[0].anchor.signature != signature and index.candidates.has_symbol(
        *fits[0].scope_id, signature
    ):
        return None
    return fits[0].id


def _pair_baselined_twins(
    acks: Sequence[Ack], placements: list[Placement], index: CandidateIndex
) -> None:
    """Twins that were all baselined need not be told apart, as long as there are no more of them.

    Otherwise fixing one of them would open the rest.
    """
    groups = defaultdict(list)
    for number, (ack, placement) in enumerate(zip(acks, placements, strict=True)):
        if ack.look_alikes.with_twins and placement.scope_id:
            groups[ack.source, placement.code, placement.scope_id, ack.anchor.content].append(
                number
            )
    for (source, code, scope_id, _), entries in groups.items():
        twins = index.twins(source, code, scope_id, acks[entries[0]].anchor).members
        if len(twins) <= len(entries):
            taken = {placements[number].candidate_id for number in entries}
            free = [candidate.id for _, candidate in twins if candidate.id not in taken]
            spare = [number for number in entries if placements[number].candidate_id is None]
            for number, candidate in zip(spare, free, strict=False):
                placements[number] = Placement(scope_id, code, candidate)
