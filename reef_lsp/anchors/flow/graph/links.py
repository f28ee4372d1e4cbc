"""What each watched place leads to. One graph serves all the findings of a file."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from reef_lsp.anchors.flow.effects.facts import CALL, Access, Read
from reef_lsp.anchors.flow.effects.vocabulary import ALL_VARIABLES
from reef_lsp.anchors.flow.graph import call_sites
from reef_lsp.anchors.flow.graph.conditions import (
    conditions,
    decorators,
    guard,
    guards_before,
    if_it_tests,
    surroundings,
)
from reef_lsp.anchors.flow.graph.outcomes import outcomes
from reef_lsp.anchors.flow.graph.places import Edge, Place, Role, place
from reef_lsp.anchors.flow.graph.sources import sources
from reef_lsp.anchors.flow.graph.unfollowed import unfollowed_in
from reef_lsp.anchors.flow.program.functions import is_result
from reef_lsp.anchors.flow.program.program import Effort, Program
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch

MAX_EDGES = 40_000
_READS_NOTHING = (Role.CODE, Role.JUMP, Role.IMPORT, Role.GUARDED)


class Links(NamedTuple):
    edges: list[Edge]
    unfollowed: list[str]


class Graph:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.endless: set[Place] = set()  # too much reaches these from their own function
        self._programs = {effort: program.with_effort(effort) for effort in Effort}
        self._links: dict[tuple[Place, Effort], Links | None] = {}

    def links(self, at: Place, effort: Effort) -> Links:
        """Raises TooMuch."""
        if (key := (at, effort)) not in self._links:
            self._links[key] = None  # stays if it is too much
            edges = list(islice(self._edges(self._programs[effort], at), MAX_EDGES))
            if len(edges) < MAX_EDGES:
                notes = [] if effort is Effort.NEAR else list(self._unfollowed(at))
                self._links[key] = Links(list(dict.fromkeys(edges)), notes)
        if (links := self._links[key]) is None:
            raise TooMuch
        return links

    def _edges(self, program: Program, at: Place) -> Iterator[Edge]:
        role, step, entered, *_ = at
        if isinstance(step, Body):
            yield from outcomes(program, step, role)
            return
        if role is Role.GUARDED:
            yield Edge(at._replace(role=Role.VALUE))
            if step.body.is_function:
                value = program.subjects.of(step.body, step.effects.reads)
                yield from guards_before(program, step, entered, value)
            return
        is_caller = role in (Role.CALL, Role.HOLDER)
        if not is_caller:
            yield from conditions(program, step, entered)
        if role in _READS_NOTHING:
            return
        yield from self._reads(program, at, step)
        yield from _callbacks(at, step)
        if role is Role.FLAGGED:
            yield from surroundings(program, step)
        elif is_caller:
            value = program.subjects.of(step.body, _reads_of(at, step))
            around = conditions(program, step, entered)
            yield from (if_it_tests(program, edge, value) for edge in around)
            yield from decorators(step.body, Role.CODE)
            is_route = not step.body.is_function and bool(step.functions)
            yield from () if is_route else guards_before(program, step, entered, value)
        elif step.effects.assigns:
            yield from (
                guard(program, one, entered) for one in program.guards.in_loops_around(step)
            )
        if entered is None and program.effort is not Effort.NEAR:
            if call_sites.takes_arguments(step):
                is_handed = at.wanted and step.position is not None
                yield from call_sites.arguments(
                    program, step, at.wanted.part if at.wanted and is_handed else ()
                )
            yield from call_sites.lambda_calls(program, step, is_flagged=role is Role.FLAGGED)

    def _reads(self, program: Program, at: Place, step: FlowStep) -> Iterator[Edge]:
        discarded, is_near = _discarded_call(step), program.effort is Effort.NEAR
        for number, access in enumerate(_accesses(at, step)):
            is_raising = at.role is Role.RAISING and access != discarded and CALL in access
            for edges in (
                sources(program, at, step, access, is_discarded=access == discarded),
                sources(program, at, step, access, is_discarded=True) if is_raising else (),
                () if is_near else call_sites.constructions(program, step, access),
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
    return dict.fromkeys(read.access for read in _reads_of(at, step))


def _reads_of(at: Place, step: FlowStep) -> list[Read]:
    if at.ranges is None:
        return step.effects.reads
    return [read for each in at.ranges for read in step.reads_in(*each)]


def _is_discarded(step: FlowStep) -> bool:
    """An `assert`, a `yield` or a decorator takes the result of its call too."""
    is_decorator = step.node.type == "decorator"
    return step.is_bare_call and not (step.effects.jumps or is_decorator or is_result(step))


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
        callees = [call.callee for call in step.effects.calls]
        imports = (call for call in step.effects.calls if call.callee == ("__import__",))
        given = [
            read.access for call in imports for one in call.arguments[1:3] for read in one.values
        ]
        if callees.count(access[:1]) <= len(stores) + given.count((access[0], CALL)):
            return  # `globals()[name] = value` reads none of them, nor does an import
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
