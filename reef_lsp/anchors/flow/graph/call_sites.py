"""The edges from a parameter to the calls that give it its value."""

from collections.abc import Iterator

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.chains import named
from reef_lsp.anchors.flow.effects.facts import SELF, Access, is_name
from reef_lsp.anchors.flow.effects.vocabulary import CONSTRUCTORS, is_built_in_method
from reef_lsp.anchors.flow.graph.places import (
    MAYBE_CALL,
    Bearing,
    Edge,
    Place,
    Role,
    quoted,
    wanted,
)
from reef_lsp.anchors.flow.program.classes import class_around
from reef_lsp.anchors.flow.program.functions import arguments_for, is_plainly_named, names_of
from reef_lsp.anchors.flow.program.program import Program
from reef_lsp.anchors.flow.program.steps import Body, FlowStep


def takes_arguments(step: FlowStep) -> bool:
    """A parameter, or what reads them without one, as `$1` and `arguments` do."""
    if step.position is not None:
        return True
    implicit = step.file.dialect.implicit_parameters
    reads = step.effects.reads if step.body.is_function else ()
    return bool(implicit and any(implicit.fullmatch(read.access[0]) for read in reads))


def name_of(function: Body) -> str:
    names = [one.name for one in names_of(function) if one.is_plain]
    return quoted(names[0] if names else "", "the function")


def arguments(program: Program, step: FlowStep, part: Access) -> Iterator[Edge]:
    function, holder = step.body, step.body.holder
    yield from _calls(program, function, step if step.position is not None else None, part)
    if not is_plainly_named(function):
        ranges = (holder.start, function.start), (function.end, holder.end)
        yield Edge(Place(Role.HOLDER, holder, None, ranges), "the call around the function")


def lambda_calls(program: Program, step: FlowStep, *, is_flagged: bool) -> Iterator[Edge]:
    """A lambda has no steps of its own. Its callers count if it is flagged, or sets something."""
    writes = step.effects.writes
    is_named = any(write.value and write.value.type in kinds.LAMBDAS for write in writes)
    if step.effects.has_lambda and (is_flagged or (is_named and len(writes) > 1)):
        yield from _calls(program, step, None)


def constructions(program: Program, step: FlowStep, access: Access) -> Iterator[Edge]:
    """A data class, or a library's base class, sets fields from the constructor's arguments."""
    is_field = access[0] == SELF and len(access) > 1 and is_name(access[1])
    cls = class_around(step) if is_field else None
    if cls is None:
        return
    bound = [hit for hit in program.meanings.level(step, access[:2]).hits if hit.binds]
    declared = [hit.write for hit in bound if hit.step.body.is_class and not hit.step.defines]
    if bound and not any(
        one.types or (one.value and one.value.type in kinds.CALLS) for one in declared
    ):
        return
    for one in program.classes.ancestors(cls):
        if not bound:
            yield Edge(Place(Role.CODE, one.holder), "the class", Bearing.GUESS)
        if one.methods.keys().isdisjoint(CONSTRUCTORS):
            for edge in _calls(program, one, None):
                yield edge if bound else edge._replace(bearing=Bearing.GUESS)


def _calls(
    program: Program, callee: Body | FlowStep, parameter: FlowStep | None, part: Access = ()
) -> Iterator[Edge]:
    label = "the call of " + (name_of(callee) if isinstance(callee, Body) else "the function")
    for step, call, is_sure in program.callers.of(callee):
        given = call and (arguments_for(parameter, call) if parameter else call.arguments)
        ranges = (
            [(step.start, step.end)] if given is None else [one.node.byte_range for one in given]
        )
        is_likely = is_sure or bool(call and not is_built_in_method(call.name))
        is_likely = is_likely or bool(
            call and callee in program.meanings.functions(step, call.callee)
        )
        bearing = Bearing.CALLER if is_likely else Bearing.GUESS
        target = Place(Role.CALL, step, None, tuple(ranges))
        if part and given and len(given) == 1 and not given[0].is_spread:
            node = given[0].node
            value = named(node)[-1] if given[0].keyword else node
            target = target._replace(wanted=wanted(step, value, part))
        yield Edge(target, label, bearing, b"call" if is_sure else MAYBE_CALL)
