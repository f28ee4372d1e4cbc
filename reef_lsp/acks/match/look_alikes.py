"""What an ack remembers of the project, so that nothing that existed then can inherit it."""

import hashlib
from collections.abc import Iterable

from msgspec.structs import replace

from reef_lsp.acks.match import clues
from reef_lsp.acks.match.candidates import Candidate, CandidateIndex, ScopeId
from reef_lsp.model.ack import Ack, LookAlikes
from reef_lsp.model.anchor import Anchor, Reviewed

MAX_NEIGHBOURS = 32
MAX_SCOPES = 16
_MAX_TWIN_BLOCKS = 8
_SHORT = 8  # digits of a digest that is only remembered in order to rule something out


def remember(candidate: Candidate, index: CandidateIndex) -> LookAlikes:
    anchor, candidates = candidate.anchor, index.candidates
    twins = index.twins(candidate.source, candidate.code, candidate.scope_id, anchor)
    unreported = index.unreported_twins(candidate)
    own = clues.twin_clues(anchor)
    # An unreported twin has no rank, which is the last clue.
    shared = [clues.surviving(own[:-1], clues.twin_clues(twin)[:-1]) for twin in unreported]
    first = max(anchor.rank[0] - _MAX_TWIN_BLOCKS // 2, 0)
    nearest = [twin.anchor for _, twin in twins.members[first : first + _MAX_TWIN_BLOCKS + 1]]
    blocks = {twin.block[:_SHORT] for twin in [*nearest, *unreported[:_MAX_TWIN_BLOCKS]]}
    others = index.in_scope(candidate.source, candidate.code, candidate.scope_id)
    neighbours = {_mark_of(other.anchor) for other in others[: MAX_NEIGHBOURS + 1]}
    has_namesake = any(candidates.namesakes_with(candidate.path, anchor.symbol))
    namesakes = candidates.namesakes(candidate.path) if has_namesake else ()
    return replace(
        _elsewhere(candidate, index),
        twins=clues.widest([*shared, *twins.shared_by_others(own)]),
        twin_blocks=tuple(sorted(blocks - {anchor.block[:_SHORT]})),
        neighbours=tuple(sorted(neighbours - {_mark_of(anchor)})),
        namesakes=mark_of_paths([candidate.path, *namesakes]) if has_namesake else "",
    )


def stands_where_a_twin_stood(ack: Ack, anchor: Anchor) -> bool:
    return anchor.block[:_SHORT] in ack.look_alikes.twin_blocks


def was_a_neighbour(ack: Ack, anchor: Anchor) -> bool:
    return _mark_of(anchor) in ack.look_alikes.neighbours


def mark_of_scope(scope_id: ScopeId) -> str:
    return hashlib.sha256("\0".join(scope_id).encode()).hexdigest()[:_SHORT]


def mark_of_paths(paths: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(sorted(paths)).encode()).hexdigest()[:32]


def _mark_of(anchor: Anchor) -> str:
    told_by_message = anchor.reviewed is Reviewed.FILE and anchor.names
    return f"{(told_by_message or anchor.code)[:_SHORT]}.{anchor.token}"


def _elsewhere(candidate: Candidate, index: CandidateIndex) -> LookAlikes:
    scopes = index.scopes(candidate.source, candidate.code, candidate.anchor)
    if scopes is None:
        return LookAlikes()
    similar = scopes.similar(candidate.anchor)
    own = clues.scope_clues(candidate.path, candidate.anchor)
    rivals = similar.half.members if len(similar.half.members) <= MAX_SCOPES else ()
    others = {(path, anchor.symbol) for _, (path, anchor) in rivals} - {candidate.scope_id}
    return LookAlikes(
        elsewhere=clues.widest(similar.half.shared_by_others(own)),
        closely=clues.widest(similar.full.shared_by_others(own)),
        homes=tuple(sorted(map(mark_of_scope, others))),
    )
