"""A function seen from outside: its names, which argument goes where, and what it gives back."""

from bisect import bisect_right
from typing import NamedTuple

from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    KEY,
    SELF,
    Argument,
    Effect,
    Invocation,
    Jump,
    is_name,
    key_of,
)
from reef_lsp.anchors.flow.program.control import is_branch
from reef_lsp.anchors.flow.program.steps import Body, FlowStep
from reef_lsp.anchors.statements import START

_MAX_NAMES = 20
_MAX_POSITIONS = 32  # a later parameter may get any argument


class FunctionName(NamedTuple):
    name: str
    step: FlowStep  # what gives the name
    is_member: bool
    is_plain: bool = True  # else it is a string, which must not be shown
    is_maker: bool = False  # it names a function that returns this one


def names_of(body: Body) -> list[FunctionName]:
    """The one in its header, and the one that it or the call around it is assigned to."""
    holder, is_method = body.holder, body.scope.node.type == "method_definition"
    is_member = holder.body.is_class or is_method
    found = [FunctionName(body.name, holder, is_member)] if body.name else []
    if holder.defines is body or is_method:
        return found
    key = body.assigned_to
    if key and key.parent and key.parent.type == "pair":
        name = body.file.chains.text(key).strip("'\"")
        return [*found, FunctionName(name, holder, True, is_plain=not key.child_count)]
    return found + assigned_names(holder)[:_MAX_NAMES]


def assigned_names(step: FlowStep) -> list[FunctionName]:
    found = [FunctionName(key, step, True, is_plain=False) for key in step.effects.lambda_keys]
    for write in step.effects.writes:
        access = write.access
        parts = [part for part in access if is_name(part) or (part[:1] == KEY and part != ANY)]
        if write.effect is Effect.ASSIGN and parts:
            is_member = len(access) > 1 or step.body.is_class
            found.append(FunctionName(key_of(parts[-1]), step, is_member, is_name(parts[-1])))
            if is_name(access[0]) and not is_name(access[-1]):  # the table stands for its entry
                found.append(FunctionName(access[0], step, False))
    return found


def is_plainly_named(body: Body) -> bool:
    """So that a call by its name gives it its arguments as they stand. A callback is not."""
    is_method = body.scope.node.type == "method_definition"
    return body.holder.defines is body or is_method or bool(body.assigned_to)


def is_property(function: Body) -> bool:
    """To read one is to call it."""
    marks = (b"property", b"cached_property", b"setter")
    is_accessor = function.scope.node.children[0].type in ("get", "set")
    return is_accessor or any(not step.words.isdisjoint(marks) for step in function.decorators)


def arguments_for(parameter: FlowStep, call: Invocation) -> list[Argument] | None:
    """Those that may go to a parameter. None if anything in the statement may."""
    position, earlier = parameter.position, parameter.body.plain_parameters
    if position is None or position < 0 or b"this" in parameter.body.parameters[0].words:
        return None
    if position >= _MAX_POSITIONS or parameter not in earlier:
        return call.arguments
    function = parameter.body
    # The receiver may or may not be among the arguments, as in `Base.run(self, x)`.
    if earlier[0].effects.writes[0].access == (SELF,):
        is_unbound = len(call.callee) > 1 and call.callee[-2][:1].isupper()
        positions = position - 1, position - (not is_unbound)
    else:
        may_have_receiver = (
            function.holder.body.is_class and function.file.dialect.assignment_declares
        )
        positions = position, position - may_have_receiver
    name, found, is_shifted = parameter.effects.writes[0].access[-1], [], False
    for index, argument in enumerate(call.arguments):
        is_shifted |= argument.is_spread
        if argument.keyword == name or is_shifted or index in positions:
            found.append(argument)
    return found


def is_result(step: FlowStep) -> bool:
    """Whether a function may give back the value of a step."""
    if not step.body.is_function:
        return False
    dialect, scope = step.file.dialect, step.body.scope
    if Jump.RETURN in step.effects.jumps or dialect.returns_output:
        return True
    if not dialect.returns_last_value and scope.block.type in scope.outline.language.blocks:
        return False
    for one in (step, *step.headers()):
        siblings = one.parent.unit.children if one.parent else scope.units()
        following = bisect_right(siblings, one.unit.start, key=START)
        if following < len(siblings) and not is_branch(siblings[following]):
            return False
    return True
