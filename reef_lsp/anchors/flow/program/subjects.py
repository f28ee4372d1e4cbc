"""Which variables of its function a step is about, going by their names and not by their order."""

from collections import defaultdict
from collections.abc import Iterable

from reef_lsp.anchors.flow.effects.facts import CALL, SELF, Access, Effect, Read
from reef_lsp.anchors.flow.effects.vocabulary import fills_a_container, sounds_like_access
from reef_lsp.anchors.flow.program.control import is_under
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.steps import Body, FlowStep

Names = frozenset[Access]


class Subjects:
    def __init__(self, modules: Modules) -> None:
        self._modules = modules
        self._feeding: dict[Body, dict[Access, set[Access]]] = {}
        self._tested: dict[FlowStep, Names | None] = {}

    def of(self, body: Body, reads: Iterable[Read]) -> Names:
        """Those that are read, and those that they are made from."""
        feeding = self._feeding_in(body) if body.is_function else {}
        pending = list(found := _names(reads))
        for name in pending:  # it grows on the way
            fresh = feeding.get(name, found) - found
            found |= fresh
            pending += fresh
        return frozenset(found)

    def is_about(self, step: FlowStep, value: Names, before: FlowStep | None) -> bool:
        """Whether it tests the value or is named like a guard, or a condition that leads to it
        does. Those that also lead to the step that it stands `before` say nothing of it."""
        control, pending = self._modules.of(step).control, {step: None}
        for header in (step, *step.headers()):
            if before and header is not step and is_under(before, header):
                break
            branch: FlowStep | None = header
            while branch:
                pending[branch] = None
                branch = control.earlier_branch(branch)
        tested = map(self._tested_by, pending)
        return any(names is None or not names.isdisjoint(value) for names in tested)

    def _tested_by(self, step: FlowStep) -> Names | None:
        """None if it counts whatever the value is."""
        if step not in self._tested:
            reads = [] if step.effects.only_jumps else step.effects.reads
            names = self.of(step.body, reads)
            words = (part for access in (*names, *(one.access for one in reads)) for part in access)
            is_guard = not step.is_parsed or any(map(sounds_like_access, words))
            self._tested[step] = None if is_guard else names
        return self._tested[step]

    def _feeding_in(self, body: Body) -> dict[Access, set[Access]]:
        if body not in self._feeding:
            found = self._feeding[body] = defaultdict(set)
            for step in body.steps:
                names = _names(step.effects.reads)
                for write in step.effects.writes:
                    call = write.call
                    if not call or (write.effect is Effect.RECEIVE and fills_a_container(call)):
                        found[_name(write.access)] |= names
        return self._feeding[body]


def _name(access: Access) -> Access:
    return access[: 1 + (access[0] == SELF)]


def _names(reads: Iterable[Read]) -> set[Access]:
    """Less those of functions."""
    names = ((_name(read.access), read.access) for read in reads)
    return {name for name, access in names if name[0] and access[len(name) :][:1] != (CALL,)}
