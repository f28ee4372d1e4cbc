"""The edges into a function, a class or a module. They keep the label that they were reached by,
so that a lapse names the function and not one of its lines."""

from collections.abc import Iterator

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.chains import field_of
from reef_lsp.anchors.flow.effects.facts import Access, Jump
from reef_lsp.anchors.flow.effects.vocabulary import CONVERSIONS, sounds_like_guard
from reef_lsp.anchors.flow.graph.conditions import (
    conditions,
    decorators,
    guard,
    guards_before,
    if_it_tests,
)
from reef_lsp.anchors.flow.graph.places import Bearing, Edge, Place, Role
from reef_lsp.anchors.flow.graph.sources import sources
from reef_lsp.anchors.flow.program.control import kind_of
from reef_lsp.anchors.flow.program.functions import is_result
from reef_lsp.anchors.flow.program.guards import Stop
from reef_lsp.anchors.flow.program.program import Program
from reef_lsp.anchors.flow.program.steps import Body, FlowStep


def outcomes(program: Program, body: Body, role: Role) -> Iterator[Edge]:
    if body.outer:
        yield from conditions(program, body.holder, None)
        yield from (edge._replace(label="") for edge in decorators(body, Role.VALUE))
    if role is Role.MEMBERS:
        yield from _fields(program, body) if body.is_class else _globals(program, body)
    elif role is Role.OBJECT:
        yield from _conversions(program, body)
    else:
        yield from _of_function(program, body, role)


def _of_function(program: Program, function: Body, role: Role) -> Iterator[Edge]:
    for step in _handing_out(program, function):
        yield Edge(Place(Role.GUARDED, step, function))
        if step.body is not function:  # a decorator's wrapper, which may guard with anything
            yield from guards_before(program, step, function, None)
    is_guard = not function.name or sounds_like_guard(function.name)
    results = (step.effects.reads for step in function.steps if is_result(step))
    value = program.subjects.of(function, (read for reads in results for read in reads))
    checks = _checks(program, function) if role is Role.CHECKS else {}
    for step in function.steps:
        jumps = step.effects.jumps
        if Jump.YIELD in jumps or (role is Role.RESULT and is_result(step)):
            yield Edge(Place(Role.GUARDED, step, function))
        elif kind := checks.get(step):
            is_own = kind is Stop.RAISING and step.is_bare_call and step.file is program.home.file
            is_sure = is_guard or is_own or kind in (Stop.JUMP, Stop.CHECK)
            bearing = Bearing.VALUE if is_sure else Bearing.GUESS
            yield Edge(guard(program, step, function).target, bearing=bearing)
        elif Jump.RAISE in jumps or not step.is_parsed:
            yield if_it_tests(program, guard(program, step, function)._replace(label=""), value)
        for block in step.functions.values() if function.file.dialect.blocks_return else ():
            if any(Jump.RETURN in one.effects.jumps for one in block.steps):
                yield Edge(Place(Role.RESULT, block))
    if function.holder.defines is not function:
        for hit in program.mutations.of_parameters(function):
            yield Edge(Place(Role.GUARDED, hit.step, function))


def _checks(program: Program, function: Body) -> dict[FlowStep, Stop]:
    """What may raise, and the jumps that may pass over that."""
    found = [(step, kind) for step in function.steps if (kind := program.guards.kind(step))]
    while found and found[-1][1] is Stop.JUMP:
        last = found[-1][0]
        if Jump.RAISE in last.effects.jumps or any(map(_may_go_back, last.headers())):
            break
        found.pop()
    return dict(found)


def _may_go_back(header: FlowStep) -> bool:
    """A `return` in a handler swallows what was raised."""
    return kind_of(header) in kinds.LOOPS | kinds.TRIES


def _handing_out(program: Program, function: Body) -> Iterator[FlowStep]:
    """What gives a value with no `return`: a call of a parameter, or a write to a named result."""
    variables, results = program.modules.of(function), field_of(function.scope.node, "result")
    for parameter in function.parameters:
        for access in (write.access for write in parameter.effects.writes):
            if results and results == parameter.node.parent:
                yield from (hit.step for hit in variables.writes(function, access[0]))
            for step in variables.file.mentions(access[-1], function):
                if any(_is_call_of(call.callee, access) for call in step.effects.calls):
                    yield step


def _is_call_of(callee: Access, name: Access) -> bool:
    return callee == name or (callee[:-1] == name and callee[-1] in ("call", "apply"))


def _conversions(program: Program, cls: Body) -> Iterator[Edge]:
    if cls.scope.node.type.startswith(("property", "enum")):
        yield Edge(Place(Role.MEMBERS, cls))
    for one in program.classes.ancestors(cls):
        for name, methods in one.methods.items():
            if name in CONVERSIONS or methods[0].scope.node.type == "accessor_declaration":
                yield from (Edge(Place(Role.RESULT, method)) for method in methods)


def _fields(program: Program, cls: Body) -> Iterator[Edge]:
    for one in program.classes.ancestors(cls):
        yield Edge(Place(Role.CODE, one.holder))
        for step in one.steps:
            if not step.defines and (step.effects.writes or not one.file.dialect.has_modules):
                yield Edge(Place(Role.VALUE, step))
        yield from (Edge(Place(Role.GUARDED, hit.step)) for hit in program.classes.own_writes(one))


def _globals(program: Program, module: Body) -> Iterator[Edge]:
    reader = Place(Role.MEMBERS, module)
    for step in module.steps:
        for write in step.effects.writes:
            if write.call is None:
                name = ".".join(write.access).encode(errors="replace")
                is_module = write.imported and not write.imported.name
                for edge in _bound(program, reader, step, write.access):
                    yield edge._replace(
                        tag=name, bearing=Bearing.GUESS if is_module else edge.bearing
                    )


def _bound(
    program: Program, reader: Place, step: FlowStep, access: tuple[str, ...]
) -> Iterator[Edge]:
    if step.defines and step.defines.is_class:
        yield Edge(Place(Role.MEMBERS, step.defines))
    yield from sources(program, reader, step, access)
