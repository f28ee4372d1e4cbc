"""The names that a lambda or a comprehension binds. They are no variables of its function."""

from bisect import bisect_left
from typing import NamedTuple

from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    UNNAMED,
    Effect,
    Effects,
    Read,
    Write,
    holder_of,
)
from reef_lsp.anchors.flow.effects.vocabulary import sounds_like_change

_MAX_RANGES = 200  # in the rest, the names count as variables too, which only watches more


class InnerNames(NamedTuple):
    names: set[str]
    start: int  # in bytes
    end: int


def drop_inner_names(effects: Effects, ranges: list[InnerNames]) -> None:
    """What is done to one of them is taken to be done to all that the statement reads."""
    starts, inner = [read.start for read in effects.reads], set[int]()
    for names, start, end in ranges[:_MAX_RANGES]:
        reads = effects.reads[bisect_left(starts, start) : bisect_left(starts, end)]
        inner.update(read.start for read in reads if read.access[0] in names)
    every = set[str]().union(*(one.names for one in ranges))
    is_assigned = any(write.access[1:] and write.access[0] in every for write in effects.writes)
    calls = (call for call in effects.calls if call.start in inner)
    effects.reads = [
        Read((UNNAMED, *read.access[1:]), read.start) if read.start in inner else read
        for read in effects.reads
    ]
    if is_assigned or any(sounds_like_change(call.name) for call in calls):
        for access, start in effects.reads:
            effects.writes.append(Write((*holder_of(access), ANY), Effect.UPDATE, start))
