"""The steps that may keep a later one from running: exits, and calls that may raise."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.facts import Invocation, Jump
from reef_lsp.anchors.flow.effects.vocabulary import (
    fills_a_container,
    only_reports,
    sounds_like_guard,
)
from reef_lsp.anchors.flow.program.control import is_under, kind_of
from reef_lsp.anchors.flow.program.meanings import Meanings
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch

_MAX_GUARDS = 1000
# How far a `raise` is sought; further down, the call is still watched. Another file counts twice.
_CALL_DEPTH = 3
_LOOP_JUMPS = frozenset({Jump.BREAK, Jump.CONTINUE})


class Stop(Enum):
    JUMP = auto()  # it only leaves; with what value makes no difference to the later step
    CHECK = auto()  # it decides, so what it reads counts
    RAISING = auto()  # it calls a function that may raise, and is not named like a guard
    UNKNOWN = auto()  # a call that may be a guard, for all that Reef can tell


class _Stops(NamedTuple):
    every: list[FlowStep]
    by_loop: dict[FlowStep, list[FlowStep]]  # the jumps under each loop or switch


class Guards:
    def __init__(self, modules: Modules, meanings: Meanings) -> None:
        self._modules = modules
        self._meanings = meanings
        self._kinds: dict[FlowStep, Stop | None] = {}
        self._bodies: dict[Body, _Stops] = {}
        self._raising: dict[tuple[Body, int], bool] = {}

    def kind(self, step: FlowStep) -> Stop | None:
        if step not in self._kinds:
            self._kinds[step] = self._classify(step)
        return self._kinds[step]

    def before(self, step: FlowStep) -> Iterator[FlowStep]:
        """Those that may be one. Their `kind` says which are, and takes longer."""
        guards, control = self._stops(step.body).every, self._modules.of(step).control
        count = bisect_left(guards, step.start, key=lambda guard: guard.start)
        if control.has_goto(step.body):
            count = len(guards)
        if count > _MAX_GUARDS:
            raise TooMuch
        for guard in guards[:count]:
            jumps = guard.effects.jumps
            if guard is step or not control.reaches(guard, step, is_exit=bool(jumps)):
                continue
            left = _left_by(guard) if jumps and jumps <= _LOOP_JUMPS else None
            if left is None or is_under(step, left):
                yield guard

    def in_loops_around(self, step: FlowStep) -> list[FlowStep]:
        """The jumps that decide which turn of a loop is the last to assign."""
        loops = [
            one for one in (step, *step.headers()) if kind_of(one) in kinds.LOOPS | kinds.SWITCHES
        ]
        jumps = self._stops(step.body).by_loop.get(loops[-1], []) if loops else []
        return [jump for jump in jumps if jump is not step]

    def _stops(self, body: Body) -> _Stops:
        if body not in self._bodies:
            is_short = len(body.steps) <= _MAX_GUARDS and body.is_function
            every = [
                one for one in body.steps if (is_short and one.effects.calls) or self.kind(one)
            ]
            by_loop = defaultdict(list)
            for step in every:
                for header in step.headers() if step.effects.jumps - {Jump.YIELD} else ():
                    by_loop[header].append(step)
            self._bodies[body] = _Stops(every, by_loop)
        return self._bodies[body]

    def _classify(self, step: FlowStep) -> Stop | None:
        effects = step.effects
        if not step.is_parsed:
            return Stop.UNKNOWN
        if effects.only_jumps:
            is_caught = Jump.RAISE in effects.jumps and try_around(step)
            return Stop.CHECK if is_caught or Jump.GOTO in effects.jumps else Stop.JUMP
        if effects.jumps - {Jump.YIELD} or self._callback_leaves(step):
            return Stop.CHECK
        if step.defines:
            return None
        if any(self._checks(step, call, 0) for call in effects.calls):
            return Stop.CHECK
        calls = [call for call in effects.calls if not call.is_nested and not only_reports(call)]
        if calls and (attempt := try_around(step)) and self._handlers_leave(attempt):
            return Stop.CHECK  # as in `try: n = int(text)`, `except ValueError: return`
        if any(self._checks(step, call, _CALL_DEPTH) for call in effects.calls):
            return Stop.RAISING
        if step.is_bare_call and not all(map(fills_a_container, calls)):
            return Stop.UNKNOWN
        return self._bare_name(step)

    def _bare_name(self, step: FlowStep) -> Stop | None:
        """Ruby calls a method without parentheses."""
        if step.node.type != "identifier" or not step.file.dialect.returns_last_value:
            return None
        call = Invocation(step.effects.reads[0].access, step.start, [], is_nested=False)
        return Stop.CHECK if self._checks(step, call, _CALL_DEPTH) else Stop.UNKNOWN

    def _callback_leaves(self, step: FlowStep) -> bool:
        """As in `items.forEach(item => { if (bad(item)) throw ... })`."""
        if not (step.body.is_function and step.is_bare_call):
            return False
        leaving = {Jump.RAISE, Jump.RETURN} if step.file.dialect.blocks_return else {Jump.RAISE}
        inner = (one for function in step.functions.values() for one in function.steps)
        return any(one.effects.jumps & leaving for one in inner)

    def _handlers_leave(self, attempt: FlowStep) -> bool:
        units = self._modules.of(attempt).control.branches(attempt)
        last = (attempt.file.steps_of(unit.children[-1])[0] for unit in units if unit.children)
        return any(step.effects.only_jumps for step in last)

    def _checks(self, step: FlowStep, call: Invocation, depth: int) -> bool:
        if only_reports(call):
            return False
        if sounds_like_guard(call.name):
            return True
        functions = self._meanings.functions(step, call.callee) if depth > 0 else []
        return any(
            self._may_raise(one, depth - 1 - (one.file is not step.file)) for one in functions
        )

    def _may_raise(self, function: Body, depth: int) -> bool:
        if (function, depth) not in self._raising:
            self._raising[function, depth] = any(
                Jump.RAISE in step.effects.jumps
                or (
                    step.is_bare_call
                    and any(self._checks(step, call, depth) for call in step.effects.calls)
                )
                for step in function.steps
            )
        return self._raising[function, depth]


def _left_by(jump: FlowStep) -> FlowStep | None:
    ends = kinds.LOOPS | kinds.SWITCHES if Jump.BREAK in jump.effects.jumps else kinds.LOOPS
    return next((header for header in jump.headers() if kind_of(header) in ends), None)


def try_around(step: FlowStep) -> FlowStep | None:
    """The innermost `try` whose handlers would see what a step raises."""
    inner = step
    for header in step.headers():
        if kind_of(header) in kinds.TRIES and inner.node.type not in kinds.HANDLERS:
            return header
        inner = header
    return None
