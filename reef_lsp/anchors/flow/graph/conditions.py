"""The edges to what decides whether a step runs: conditions, guards and decorators."""

from collections.abc import Iterator

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.vocabulary import sounds_like_guard
from reef_lsp.anchors.flow.graph.places import Bearing, Edge, Place, Role, place, step_of
from reef_lsp.anchors.flow.program.control import is_branch, is_under, kind_of
from reef_lsp.anchors.flow.program.functions import is_plainly_named
from reef_lsp.anchors.flow.program.guards import Stop, try_around
from reef_lsp.anchors.flow.program.program import Effort, Program
from reef_lsp.anchors.flow.program.steps import Body, FlowStep
from reef_lsp.anchors.flow.program.subjects import Names

_GUARD = "the guard"
_ROLES = {
    Stop.JUMP: Role.JUMP,
    Stop.CHECK: Role.VALUE,
    Stop.RAISING: Role.RAISING,
    Stop.UNKNOWN: Role.CODE,
}


def conditions(program: Program, step: FlowStep, entered: Body | None) -> Iterator[Edge]:
    """The header that it stands under, and for a branch the one before it."""
    if step.parent:
        is_guard = step.effects.only_jumps and entered is None
        label = "" if is_guard else _label_of(step.parent)
        yield Edge(place(Role.VALUE, step.parent, entered), label, Bearing.CONTROL, b"under")
    control = program.modules.of(step).control
    if is_branch(step.unit) and (earlier := control.earlier_branch(step)):
        yield Edge(place(Role.VALUE, earlier, entered), "the condition", Bearing.CONTROL, b"after")


def _label_of(header: FlowStep) -> str:
    kind = kind_of(header)
    if kind in kinds.TRIES or kind == "with_statement":
        return "the block"
    return "the loop" if kind in kinds.LOOPS else "the condition"


def guard(program: Program, step: FlowStep, entered: Body | None) -> Edge:
    role = _ROLES[program.guards.kind(step) or Stop.UNKNOWN]
    return Edge(place(role, step, entered), _GUARD, Bearing.CONTROL, b"guard")


def guards_before(
    program: Program, step: FlowStep, entered: Body | None, value: Names | None
) -> Iterator[Edge]:
    """With no `value` to test, all of them count, and so does every call that may be one."""
    control = program.modules.of(step).control
    for earlier in program.guards.before(step):
        if program.effort is Effort.NEAR and not earlier.effects.jumps:
            continue
        is_sure = value is None or program.subjects.is_about(earlier, value, step)
        kind = program.guards.kind(earlier) if is_sure or program.effort is Effort.ALL else None
        if kind is Stop.RAISING and earlier.repeats(step):
            kind = Stop.UNKNOWN  # only its code counts, as in `execute("SET ROLE a")`
        if kind is None or (kind is Stop.UNKNOWN and value is not None):
            continue
        bearing = Bearing.CONTROL if is_sure and kind is not Stop.UNKNOWN else Bearing.GUESS
        yield Edge(place(_ROLES[kind], earlier, entered), _GUARD, bearing, b"guard")
        if (attempt := try_around(earlier)) and not is_under(step, attempt):
            for unit in control.branches(attempt):  # a handler may swallow it
                handler = place(Role.CODE, step.file.steps_of(unit)[0], entered)
                yield Edge(handler, _GUARD, bearing)


def if_it_tests(program: Program, edge: Edge, value: Names) -> Edge:
    """Away from the flagged function, a condition is sure to matter only if it is about the value,
    or about who may go on."""
    step = step_of(edge.target)
    is_sure = step is None or program.subjects.is_about(step, value, None)
    return edge if is_sure else edge._replace(bearing=Bearing.GUESS)


def decorators(body: Body, role: Role) -> Iterator[Edge]:
    for step in body.decorators:
        yield Edge(Place(role, step), "the decorator", Bearing.CONTROL, b"decorator")


def surroundings(program: Program, step: FlowStep) -> Iterator[Edge]:
    """All that must let the flagged statement run, in its function and those around it."""
    yield from guards_before(program, step, None, None)
    for body in list((step.defines or step.body).outward())[:-1]:
        holder = body.holder
        yield from decorators(body, Role.VALUE)
        yield from conditions(program, holder, None)
        if holder.body.is_function:
            yield from guards_before(program, holder, None, None)
        if not is_plainly_named(body):  # the arguments before a callback may guard it
            arguments = (one.node for call in holder.effects.calls for one in call.arguments)
            ranges = tuple(node.byte_range for node in arguments if node.end_byte <= body.start)
            around = Place(Role.CALL, holder, None, ranges)
            yield Edge(around, "the call around the function", Bearing.CONTROL)
        for other in _declared_guards(body):
            yield Edge(place(Role.VALUE, other, body), _GUARD, Bearing.CONTROL, b"guard")


def _declared_guards(body: Body) -> Iterator[FlowStep]:
    """As `user=Depends(admin)`, `class A(LoginRequired)` or `before_action :authorize`."""
    if body.is_function:
        yield from (step for step in body.parameters if step.effects.calls)
        return
    if any(sounds_like_guard(read.access[-1]) for read in body.holder.effects.reads):
        yield body.holder
    yield from body.guard_lines
