"""From a finding's span, or a template's names, to the steps that a flow starts from."""

from reef_lsp.anchors.flagged import flag, snap
from reef_lsp.anchors.flow.effects.facts import CALL, SELF, Effects, Read
from reef_lsp.anchors.flow.program.source_file import SourceFile
from reef_lsp.anchors.flow.program.steps import FlowStep
from reef_lsp.anchors.statements import Unit
from reef_lsp.model.anchor import Reviewed
from reef_lsp.model.report import Span


def flagged_steps(file: SourceFile, span: Span) -> list[FlowStep]:
    """The step that a finding starts in, and the further ones that its range reaches."""
    start = file.text.byte_at(span.line, span.column)
    end = max(start, file.text.byte_at(span.end_line, span.end_column))
    start = snap(file.text.utf8, start, end)
    first = file.step_at(start)
    if first is None:
        return []
    if entry := _long_literal_entry(first, start, max(end, start + 1)):
        return [entry]
    found = [first]
    if end > first.end:
        if defined := first.defines:
            found += [*defined.parameters, *defined.steps_in(first.end, end)]
        found += first.body.steps_in(first.end, end)
    return found


def _long_literal_entry(step: FlowStep, start: int, end: int) -> FlowStep | None:
    """Its other entries have no part in the finding."""
    element = flag(step.unit, start, end).element if step.is_parsed and not step.defines else None
    if element is None:
        return None
    spans, entry = step.unit.spans, element[0]
    node = step.unit.node.descendant_for_byte_range(spans[entry.first][0], spans[entry.stop - 1][1])
    return FlowStep(step.body, step.unit, node) if node and step.effects.reads else None


def template_step(file: SourceFile, name: str) -> FlowStep:
    """A template runs after its script, as a last statement that reads this name would."""
    scope, end = file.outline.file, len(file.text.utf8)
    step = FlowStep(
        file.top, Unit(Reviewed.STATEMENT, scope, scope.node, [name.encode()], [(end, end)])
    )
    accesses = (name,), (name, CALL), (SELF, name)  # the last for a component that is an object
    step.effects = Effects(reads=[Read(access, end) for access in accesses])
    return step
