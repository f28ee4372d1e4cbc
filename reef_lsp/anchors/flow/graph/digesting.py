"""Digests a flow: the code of its places, how they hang together, and their order."""

from collections import defaultdict
from collections.abc import Iterator

from reef_lsp.anchors.flow.effects.facts import Effect, is_name
from reef_lsp.anchors.flow.graph.places import Edge, Place, Role, Target, step_of
from reef_lsp.anchors.flow.graph.reach import Reached
from reef_lsp.anchors.flow.program.callers import Callers
from reef_lsp.anchors.flow.program.functions import names_of
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch
from reef_lsp.anchors.statements import Unit
from reef_lsp.syntax.digests import digest

# Each round mixes in the digests of a place's neighbours, so that the shape of the graph counts
# with no need for names or an order.
_ROUNDS = 3
_OWN_NAME = b"\xfdown name"
_PLACES_OF_A_STEP = 8


class Codes:
    """The digests of the places' own code. The names around the finding are free to change."""

    def __init__(self, callers: Callers, flagged: FlowStep, reached: Reached) -> None:
        self._callers = callers
        self._flagged = flagged
        self._outside_helpers = {
            one.subject for one in reached.labels if isinstance(one, Place) and not one.entered
        }
        self._around = list((flagged.defines or flagged.body).outward())[:-1]
        self._names = [
            (one.name.encode(errors="replace"), body)
            for body in self._around
            for one in names_of(body)
        ]

    def of(self, at: Place) -> bytes:
        step = at.subject
        if at.role is Role.IMPORT:
            return at.imported
        if isinstance(step, Body) or at.role is Role.GUARDED:
            return at.role.name.encode()
        if at.role is Role.JUMP:
            return digest(b"jump", sorted(jump.value.encode() for jump in step.effects.jumps))
        return step.digest_of(self.parts(step))

    def parts(self, step: FlowStep) -> list[bytes]:
        own = {name for name, body in self._names if name in step.words and self._means(step, body)}
        parts = [part for unit in self.form(step) for part in unit.parts]
        return [_OWN_NAME if part in own else part for part in parts] if own else parts

    def form(self, step: FlowStep) -> list[Unit]:
        return [step.form] if self._type_counts(step) else step.untyped_form

    def _type_counts(self, step: FlowStep) -> bool:
        """Where it is only an annotation, a framework may still enforce it."""
        body = step.body
        if body.is_class or not (step.file.dialect.has_modules and step.is_parsed):
            return True
        if step.position is None:
            return False
        # Another file may make a route of a caller or a setter.
        is_public = not (step.file.dialect.hoists or body.name.startswith("_"))
        may_be_route = is_public and step in self._outside_helpers
        return may_be_route or bool(body.decorators) or body in self._around

    def _means(self, step: FlowStep, body: Body) -> bool:
        holder = body.holder
        if body.is_class or (
            step.unit is holder.unit and step.position is None and not holder.defines
        ):
            return True
        try:
            references = self._callers.of(body)
        except TooMuch:
            return False
        may_guess = step is not self._flagged
        return any(one.step.unit is step.unit and (one.is_sure or may_guess) for one in references)


def digests(
    reached: Reached, codes: dict[Target, bytes], nameless: dict[Target, bytes]
) -> tuple[bytes, dict[Target, bytes]]:
    """That of the whole flow, and that of each place with its neighbours. The latter explain a
    lapse, so they have the names that a person sees."""
    neighbours = {
        node: [(_tag(node, edge), edge.target) for edge in edges]
        for node, edges in reached.edges.items()
    }
    for later, earlier in _order(reached):
        neighbours[later].append((b"next", earlier))

    def mixed(last: dict[Target, bytes]) -> dict[Target, bytes]:
        return {
            node: digest(last[node], sorted({tag + last[other] for tag, other in others}))
            for node, others in neighbours.items()
        }

    for _ in range(_ROUNDS):
        nameless = mixed(nameless)
    return digest(b"flow", sorted(set(nameless.values()))), mixed(codes)


def _tag(node: Target, edge: Edge) -> bytes:
    """With whether the target comes later in its function, which can change what is read."""
    step, other = step_of(node), step_of(edge.target)
    is_beside = step and other and step.body is other.body and step.body.is_function
    return edge.tag + (
        b" later " if is_beside and step and other and step.start < other.start else b" "
    )


def _order(reached: Reached) -> Iterator[tuple[Place, Place]]:
    """Each place with the one before it that it cannot be swapped with."""
    bodies: dict[Body, dict[FlowStep, list[Place]]] = defaultdict(lambda: defaultdict(list))
    flagged = set()
    for node in reached.edges:
        if isinstance(node, Place) and node.has_lines and (step := step_of(node)):
            bodies[step.body][step].append(node)
            flagged |= {step.body} if node.role is Role.FLAGGED else set()
    for body, places in bodies.items():
        for later, earlier in _ordered_pairs(places, body, body in flagged):
            if {places[later][0].role, places[earlier][0].role} != {Role.IMPORT}:
                others = places[earlier][:_PLACES_OF_A_STEP]
                yield from ((one, other) for one in places[later] for other in others)


def _ordered_pairs(
    steps: dict[FlowStep, list[Place]], body: Body, is_flagged: bool
) -> Iterator[tuple[FlowStep, FlowStep]]:
    """Those that write to one name, or that both may do what Reef does not see."""
    last: dict[tuple[str, ...], FlowStep] = {}
    for step in sorted((one for one in steps if one.position is None), key=lambda one: one.start):
        effects = step.effects
        tracks = {
            write.access[: 1 if is_name(write.access[0]) else 2]
            for write in effects.writes
            if write.effect is not Effect.PASS
        }
        is_action = bool(effects.jumps) or step.is_bare_call
        if (is_action and (is_flagged or body.is_function)) or (
            effects.calls and is_flagged and body.is_function
        ):
            tracks.add(())
        yield from ((step, last[track]) for track in tracks if track in last)
        last |= dict.fromkeys(tracks, step)
