"""Which steps of one body can run before which."""

import sys
from collections.abc import Sequence

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.facts import Jump
from reef_lsp.anchors.flow.program.source_file import SourceFile
from reef_lsp.anchors.flow.program.steps import Body, FlowStep
from reef_lsp.anchors.statements import Unit

_Ranges = tuple[tuple[int, int], ...]
_RESUMING = kinds.LOOPS | kinds.TRIES | kinds.SWITCHES | {"with_statement", "labeled_statement"}
_LEAVING = ({Jump.RETURN}, {Jump.RAISE})


def kind_of(header: FlowStep) -> str:
    """The kind of a compound statement, less a label or the like around it."""
    node = header.node
    if header.unit.children and node.type in header.file.outline.language.wrappers:
        structural = header.file.outline.grammar.structural
        node = next((child for child in node.children if child.type in structural), node)
    return node.type


def is_branch(unit: Unit) -> bool:
    """An `else`, a handler or a case, which stands among the statements under a header."""
    kind = unit.node.type
    return kind == "else" or kind in kinds.CASES or kind in unit.scope.outline.language.clauses


def loops_around(step: FlowStep) -> list[FlowStep]:
    return [one for one in (step, *step.headers()) if kind_of(one) in kinds.LOOPS]


def is_under(step: FlowStep, header: FlowStep) -> bool:
    return header.unit.start <= step.start < header.unit.end


class Control:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self._branches: dict[FlowStep | Body, list[Unit]] = {}
        self._earlier: dict[Unit, Unit] = {}
        self._skipped: dict[tuple[FlowStep, bool], _Ranges] = {}
        self._outermost_loops: dict[FlowStep, FlowStep | None] = {}
        self._has_goto: dict[Body, bool] = {}

    def reaches(self, earlier: FlowStep, step: FlowStep, *, is_exit: bool = False) -> bool:
        """Whether `step` may run after `earlier`, or for an exit, would have if it were gone."""
        if self.share_loop(earlier, step) or self.has_goto(step.body):
            return True
        skipped = self._skipped_after(earlier, is_exit)
        return earlier.start <= step.start and not any(
            start <= step.start < end for start, end in skipped
        )

    def share_loop(self, one: FlowStep, other: FlowStep) -> bool:
        loop = self._outermost_loop(one)
        return loop is not None and loop is self._outermost_loop(other)

    def always_precedes(self, earlier: FlowStep, step: FlowStep) -> bool:
        if earlier.end > step.start or self.has_goto(step.body):
            return False
        parent = earlier.parent
        branches = self.branches(parent or earlier.body)
        end = branches[0].start if branches else parent.unit.end if parent else sys.maxsize
        return step.start < end

    def branches(self, parent: FlowStep | Body) -> list[Unit]:
        if parent not in self._branches:
            units = parent.unit.children if isinstance(parent, FlowStep) else parent.scope.units()
            found = self._branches[parent] = list(filter(is_branch, units))
            self._earlier.update(zip(found[1:], found, strict=False))
        return self._branches[parent]

    def earlier_branch(self, header: FlowStep) -> FlowStep | None:
        """A branch is taken only if the one before it is not."""
        self.branches(header.parent or header.body)
        unit = self._earlier.get(header.unit)
        return self._file.steps_of(unit)[0] if unit else None

    def has_goto(self, body: Body) -> bool:
        if body not in self._has_goto:
            steps = (
                one for word in ("goto", "retry", "redo") for one in self._file.mentions(word, body)
            )
            self._has_goto[body] = any(Jump.GOTO in step.effects.jumps for step in steps)
        return self._has_goto[body]

    def _outermost_loop(self, step: FlowStep) -> FlowStep | None:
        if step not in self._outermost_loops:
            self._outermost_loops[step] = next(reversed(loops_around(step)), None)
        return self._outermost_loops[step]

    def _skipped_after(self, step: FlowStep, is_exit: bool) -> _Ranges:
        """The bytes that cannot run after a step: the other branches, and all past a `return`."""
        if (step, is_exit) not in self._skipped:
            found = []
            inner, headers = step, list(step.headers())
            may_resume = any(kind_of(header) in _RESUMING for header in headers)
            for header in headers:
                branches = self.branches(header)
                if (
                    kind_of(header) in kinds.IFS
                    and branches
                    and not (inner is step and is_branch(step.unit))
                ):
                    found.append((max(inner.unit.end, branches[0].start), header.unit.end))
                last = self._last_statement(header.unit.children, len(branches))
                is_own = is_exit and last is step
                if last and not (may_resume or is_own or is_branch(inner.unit)) and _leaves(last):
                    found.append((last.unit.end, sys.maxsize))
                inner = header
            self._skipped[step, is_exit] = tuple(found)
        return self._skipped[step, is_exit]

    def _last_statement(self, units: Sequence[Unit], branches: int) -> FlowStep | None:
        count = len(units) - branches
        return self._file.steps_of(units[count - 1])[0] if count else None


def _leaves(step: FlowStep) -> bool:
    return step.effects.only_jumps and step.effects.jumps in _LEAVING
