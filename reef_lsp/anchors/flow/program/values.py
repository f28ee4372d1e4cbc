"""What the writes to a name tell of the kind of value that it holds."""

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.facts import Access, Effect, Write
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.steps import FlowStep
from reef_lsp.anchors.flow.program.variables import WriteHit


def is_constant(hits: list[WriteHit]) -> bool:
    """Whether it is only ever a string or a number, which no call can change."""
    writes = [hit for hit in hits if hit.write.call is None and not hit.write.imported]
    return any(hit.binds for hit in writes) and all(
        hit.step.file.dialect.constant_strings
        and not hit.tail
        and (hit.write.effect is Effect.UPDATE or _is_scalar(hit.write))
        for hit in writes
    )


def _is_scalar(write: Write) -> bool:
    node = write.value
    while node and node.type in ("binary_operator", "binary_expression"):
        if node.children[1].type not in ("+", "%"):
            return False
        node = node.child_by_field_name("left")
    return node is not None and node.type in kinds.SCALARS


def is_made_by(hits: list[WriteHit], node_kinds: frozenset[str]) -> bool:
    values = (hit.write.value for hit in hits if hit.binds)
    return any(value and value.type in node_kinds for value in values)


def can_change(modules: Modules, step: FlowStep, name: Access, hits: list[WriteHit]) -> bool:
    """Whether a call may change it. Not so for a function, a class, a library or a builtin."""
    bound = [hit for hit in hits if hit.binds]
    if not bound:
        file = modules.of(step).file
        return len(name) > 1 or not (
            file.dialect.has_modules or name[0][:1].isupper() or name[0] in file.imports
        )
    for where, write, _ in bound:
        if write.imported is None:
            if not where.defined_by(write):
                return True
        elif modules.is_library(where, write.imported) != (write.imported.name in ("", "default")):
            return True  # a name from a library, or a module of the workspace
    return False
