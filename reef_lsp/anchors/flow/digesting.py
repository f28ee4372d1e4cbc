"""Collects the places that a flagged statement leads to, and digests them."""

from collections import defaultdict
from collections.abc import Iterator

from reef_lsp.anchors.flow.callers import names_of
from reef_lsp.anchors.flow.facts import Effect, is_name
from reef_lsp.anchors.flow.graph import Graph
from reef_lsp.anchors.flow.mutations import is_statement_call
from reef_lsp.anchors.flow.places import Edge, Node, Place, Role, step_of
from reef_lsp.anchors.flow.reach import Reached
from reef_lsp.anchors.flow.steps import Body, Step, TooMuch
from reef_lsp.syntax.digests import digest

# Each round mixes in the digests of a place's neighbours, so that the shape of the graph counts
# with no need for names or an order.
_ROUNDS = 3
_OWN_NAME = b"\xfdown name"
_NO_LINES = (Role.GUARDED, Role.RESULT, Role.CHECKS, Role.OBJECT, Role.MEMBERS)
_RUN = (Role.FLAGGED, Role.VALUE, Role.CODE, Role.JUMP, Role.CALL)


def has_lines(node: Place) -> bool:
    return node.role not in _NO_LINES


class OwnNames:
    """The names of the functions and classes around a finding, which are free to change."""

    def __init__(self, graph: Graph, flagged: Step | None) -> None:
        self._graph = graph
        self._flagged = flagged
        bodies = self._around = list((flagged.defines or flagged.body).outward()) if flagged else []
        self._names = [
            (alias.name.encode(), body) for body in bodies if body.outer for alias in names_of(body)
        ]

    def code(self, at: Place) -> bytes:
        step = at.subject
        if at.role is Role.IMPORT:
            return at.imported
        if isinstance(step, Body) or at.role is Role.GUARDED:
            return at.role.name.encode()
        if at.role is Role.JUMP:
            return digest(b"jump", sorted(jump.value.encode() for jump in step.effects.jumps))
        own = {name for name, body in self._names if name in step.words and self._means(step, body)}
        if (
            step.position is not None
            and step.file.dialect.has_modules
            and not step.body.decorators
            and step.body not in self._around
        ):
            return step.digest_of([part for part in step.untyped_parts if part not in own])
        if not own:
            return step.digest
        return step.digest_of([_OWN_NAME if part in own else part for part in step.parts])

    def _means(self, step: Step, body: Body) -> bool:
        if (
            body.is_class
            or step.unit is body.holder.unit
            and step.position is None
            and body.holder.defines is None
        ):
            return True
        try:
            references = self._graph.callers.of(body)
        except TooMuch:
            return False
        return any(
            one.step.unit is step.unit and (one.is_sure or step is not self._flagged)
            for one in references
        )


def digests(reached: Reached, codes: dict[Node, bytes]) -> tuple[bytes, dict[Node, bytes]]:
    """That of the whole flow, and of each place with its neighbours."""
    neighbours = {
        node: [(_tag(node, edge), edge.target) for edge in edges]
        for node, edges in reached.edges.items()
    }
    for node, earlier in _order(reached):
        neighbours[node].append((b"next", earlier))
    current, first = codes, None
    for _ in range(_ROUNDS):
        current = {
            node: digest(current[node], sorted({tag + current[other] for tag, other in others}))
            for node, others in neighbours.items()
        }
        first = first or current
    return digest(b"flow", sorted(set(current.values()))), first or {}


def _tag(node: Node, edge: Edge) -> bytes:
    """With whether the target comes later, where that can change what is read."""
    step, other = step_of(node), step_of(edge.target)
    is_later = step and other and step.body is other.body and step.start < other.start
    is_ordered = other and other.body.is_function
    return edge.tag + (b" later " if is_later and is_ordered else b" ")


def _order(reached: Reached) -> Iterator[tuple[Place, Place]]:
    """Each place with the one before it that it cannot be swapped with: both write to one name,
    or both may do what Reef does not see."""
    by_body: dict[Body, dict[Step, list[Place]]] = defaultdict(lambda: defaultdict(list))
    flagged = set()
    for node in reached.edges:
        if isinstance(node, Place) and isinstance(node.subject, Step):
            if node.role in _RUN and node.subject.position is None or node.role is Role.IMPORT:
                by_body[node.subject.body][node.subject].append(node)
            if node.role is Role.FLAGGED:
                flagged.add(node.subject.body)
    for body, places in by_body.items():
        last: dict[str, Step] = {}
        for step in sorted(places, key=lambda step: step.start):
            for track in _tracks(step, body.is_function or body in flagged):
                before = last.get(track)
                is_import = places[step][0].role is Role.IMPORT
                if before and not (is_import and places[before][0].role is Role.IMPORT):
                    yield from (
                        (node, other) for node in places[step][:8] for other in places[before][:8]
                    )
                last[track] = step


def _tracks(step: Step, is_run: bool) -> set[str]:
    effects = step.effects
    found = {
        ".".join(write.access[: 1 if is_name(write.access[0]) else 2])
        for write in effects.writes
        if write.effect is not Effect.PASS
    }
    if is_run and (
        effects.jumps or is_statement_call(step) or (effects.calls and step.body.is_function)
    ):
        found.add("what is done")
    return found
