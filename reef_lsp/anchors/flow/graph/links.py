"""What each watched place leads to. One graph serves all the findings of a file."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reef_lsp.anchors.flow.effects.facts import CALL, Access
from reef_lsp.anchors.flow.effects.vocabulary import ALL_VARIABLES
from reef_lsp.anchors.flow.graph import call_sites
from reef_lsp.anchors.flow.graph.conditions import (
    conditions,
    decorators,
    guard,
    guards_before,
    surroundings,
)
from reef_lsp.anchors.flow.graph.outcomes import outcomes
from reef_lsp.anchors.flow.graph.places import Edge, Place, Role, place
from reef_lsp.anchors.flow.graph.sources import sources
from reef_lsp.anchors.flow.graph.unfollowed import unfollowed_in
from reef_lsp.anchors.flow.program.functions import is_result
from reef_lsp.anchors.flow.program.program import Program
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch

MAX_EDGES = 40_000
_READS_NOTHING = (Role.CODE, Role.JUMP, Role.IMPORT, Role.GUARDED)


class Links(NamedTuple):
    edges: list[Edge]
    unfollowed: list[str]


class Graph:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._links: dict[Place, Links | None] = {}

    def links(self, at: Place) -> Links:
        """Raises TooMuch."""
        if at not in self._links:
            self._links[at] = None  # stays if it is too much
            edges = list(islice(self._edges(at), MAX_EDGES))
            if len(edges) < MAX_EDGES:
                self._links[at] = Links(list(dict.fromkeys(edges)), list(self._unfollowed(at)))
        if (links := self._links[at]) is None:
            raise TooMuch
        return links

    def give_up(self, at: Place) -> None:
        self._links[at] = None

    def _edges(self, at: Place) -> Iterator[Edge]:
        program, (role, step, entered, *_) = self.program, at
        if isinstance(step, Body):
            yield from outcomes(program, step, role)
            return
        if role is Role.GUARDED:
            yield Edge(place(Role.VALUE, step, entered))
            yield from guards_before(program, step, entered) if step.body.is_function else ()
            return
        yield from conditions(program, step, entered)
        if role in _READS_NOTHING:
            return
        yield from self._reads(at, step)
        yield from _callbacks(at, step)
        if role is Role.FLAGGED:
            yield from surroundings(program, step)
        elif at.ranges is not None:
            is_route = not step.body.is_function and bool(step.functions)
            yield from () if is_route else guards_before(program, step, entered)
            yield from decorators(step.body, Role.CODE)
        elif step.effects.assigns:
            yield from (
                guard(program, one, entered) for one in program.guards.in_loops_around(step)
            )
        if entered is None:
            yield from (
                call_sites.arguments(program, step) if call_sites.takes_arguments(step) else ()
            )
            yield from call_sites.lambda_calls(program, step, is_flagged=role is Role.FLAGGED)

    def _reads(self, at: Place, step: FlowStep) -> Iterator[Edge]:
        program, discarded = self.program, _discarded_call(step)
        for number, access in enumerate(_accesses(at, step)):
            for edges in (
                sources(program, at, step, access, is_discarded=access == discarded),
                call_sites.constructions(program, step, access),
                _all_variables(step, access, at.entered),
            ):
                yield from (edge._replace(tag=edge.tag or b"%d" % number) for edge in edges)

    def _unfollowed(self, at: Place) -> Iterator[str]:
        step = at.subject
        if isinstance(step, Body) or at.role in _READS_NOTHING:
            return
        for access in _accesses(at, step):
            yield from unfollowed_in(self.program.meanings, step, access)
        if at.entered is None and call_sites.takes_arguments(step):
            yield f"what other files pass to {call_sites.name_of(step.body)}"


def _accesses(at: Place, step: FlowStep) -> dict[Access, None]:
    if at.ranges is None:
        return dict.fromkeys(read.access for read in step.effects.reads)
    return dict.fromkeys(read.access for each in at.ranges for read in step.reads_in(*each))


def _is_discarded(step: FlowStep) -> bool:
    """An `assert` or a `yield` takes the result of its call too."""
    return step.is_bare_call and not (step.effects.jumps or is_result(step))


def _discarded_call(step: FlowStep) -> Access | None:
    """The call that a statement is, if nothing takes its result."""
    reads = step.effects.reads
    if not (reads and _is_discarded(step)) or step.file.dialect.returns_output:
        return None
    is_alone = sum(not call.is_nested for call in step.effects.calls) == reads[0].access.count(CALL)
    return (
        reads[0].access
        if is_alone and all(one.access != reads[0].access for one in reads[1:])
        else None
    )


def _all_variables(step: FlowStep, access: Access, entered: Body | None) -> Iterator[Edge]:
    if access[0] in ALL_VARIABLES and access[1:2] == (CALL,):
        stores = [
            one for one, link in step.writes_by_name.get(access[0], ()) if not (link or one.call)
        ]
        if sum(call.callee == access[:1] for call in step.effects.calls) <= len(stores):
            return  # `globals()[name] = value` reads none of them
        body = list(step.body.outward())[-1 if access[0] == "globals" else 0]
        for other in (*body.parameters, *body.steps):
            if other.effects.writes and not other.defines:
                yield Edge(place(Role.VALUE, other, entered), "a variable")


def _callbacks(at: Place, step: FlowStep) -> Iterator[Edge]:
    direct = set()
    if step.functions and _is_discarded(step):
        last = max(step.effects.calls, key=lambda call: (not call.is_nested, len(call.callee)))
        direct = {argument.node for argument in last.arguments}
    for node, function in step.functions.items():
        if at.ranges is not None and not any(
            low <= function.start < high for low, high in at.ranges
        ):
            continue
        if node not in direct or at.ranges is not None:
            yield Edge(Place(Role.RESULT, function), "the callback", tag=b"callback")
        elif at.role is not Role.FLAGGED:  # the flagged call's own comes too late to matter
            yield Edge(Place(Role.CHECKS, function), "the callback", tag=b"callback")
