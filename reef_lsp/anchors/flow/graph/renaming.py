"""The digests of a flow's places, less the names that a rename would change.

No two things get one stand-in, so equal digests mean the same code but for its names.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.anchors.flow.effects.facts import CALL, is_name
from reef_lsp.anchors.flow.effects.vocabulary import READING_NAMES
from reef_lsp.anchors.flow.graph.digesting import Codes
from reef_lsp.anchors.flow.graph.places import Place, Role, Target, step_of
from reef_lsp.anchors.flow.program.functions import is_result
from reef_lsp.anchors.flow.program.program import Program
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch
from reef_lsp.syntax.digests import MARK, digest

_STAND_IN = b"\xfdstand-in %d"
_MAX_TOKENS = 500  # a longer statement keeps its names

_Local = tuple[Body, str]
_Helper = frozenset[Body]  # the functions that a name may stand for


def without_names(program: Program, own: Codes, codes: dict[Target, bytes]) -> dict[Target, bytes]:
    places = {
        at: step
        for at in codes
        if isinstance(at, Place) and (step := step_of(at)) and at.shows_code and step.is_parsed
    }
    names = _Names(program, own, codes, set(places.values()))
    return codes | {at: code for at, step in places.items() if (code := names.code(step))}


class _Names:
    def __init__(
        self, program: Program, own: Codes, codes: dict[Target, bytes], steps: set[FlowStep]
    ) -> None:
        self._program, self._own, self._steps = program, own, steps
        self._followed = {
            at.subject
            for at in codes
            if isinstance(at, Place) and at.role in (Role.RESULT, Role.CHECKS)
        }
        self._is_free: dict[_Local, bool] = {}
        self._shapes = {step: self._shape(step) for step in steps}
        self._stand_ins = self._signatures() | self._numbers()

    def code(self, step: FlowStep) -> bytes | None:
        shape, named = self._shapes[step]
        stand_ins = [self._stand_ins.get(thing, name) for thing, name in named]
        return digest(shape, stand_ins) if named else None

    def _shape(self, step: FlowStep) -> tuple[bytes, list[tuple[_Local | _Helper, bytes]]]:
        """Its digest with gaps for names, and what is named in each."""
        parts = self._own.parts(step)
        tokens = [span for unit in self._own.form(step) for span in unit.spans]
        if len(tokens) > _MAX_TOKENS:
            return step.digest_of(parts), []
        helpers, spans = self._helpers(step), iter(tokens)
        shape, named = [], list[tuple[_Local | _Helper, bytes]]()
        for part in parts:
            span = None if part.startswith(MARK) else next(spans, None)
            thing: _Local | _Helper | None = helpers.get(part)
            is_free = True
            if span and not thing and (local := self._local(step, part)):
                node = step.unit.node.descendant_for_byte_range(*span)
                thing = None if node and _is_member(node) else local
                # As a key, in `{ cmd }`, the name counts too.
                is_variable = node and (node.type, node.text) == ("identifier", part)
                is_free = bool(is_variable) and step.position is None
            if thing:
                shape.append(_STAND_IN % 0 if is_free else _STAND_IN % 1 + part)
                named.append((thing, part))
            else:
                shape.append(part)
        return step.digest_of(shape), named

    def _local(self, step: FlowStep, token: bytes) -> _Local | None:
        """The variable of a function that a token spells, if the flow shows where it is set."""
        name, variables = token.decode(errors="replace"), self._program.modules.of(step)
        if not (step.file.dialect.has_modules and name.replace("$", "_").isidentifier()):
            return None
        owner = variables.owners(step, (name,))[0]
        if (owner, name) not in self._is_free:
            self._is_free[owner, name] = owner.is_function and self._may_rename(owner, name)
        return (owner, name) if self._is_free[owner, name] else None

    def _may_rename(self, owner: Body, name: str) -> bool:
        """Not a parameter, whose name callers and frameworks use."""
        variables = self._program.modules.of(owner)
        if any(variables.file.mentions(word, owner) for word in READING_NAMES):
            return False
        bound = [hit for hit in variables.writes(owner, name) if hit.binds]
        is_plain = not any(
            hit.step.position is not None or hit.write.imported or hit.step.defined_by(hit.write)
            for hit in bound
        )
        return is_plain and any(hit.step in self._steps for hit in bound)

    def _helpers(self, step: FlowStep) -> dict[bytes, _Helper]:
        """The names that stand for functions which the flow enters, wherever the step has them."""
        meant: dict[bytes, list[_Helper]] = defaultdict(list)
        for access, _ in step.effects.reads:
            for size, part in enumerate(access, 1):
                if is_name(part) and access[size : size + 1] in ((), (CALL,)):
                    meant[part.encode(errors="replace")].append(self._helper(step, access, size))
        return {
            name: found[0]
            for name, found in meant.items()
            if found[0] and len(set(found)) == 1 and step.parts.count(name) == len(found)
        }

    def _helper(self, step: FlowStep, access: tuple[str, ...], size: int) -> _Helper:
        program = self._program
        try:
            level = program.meanings.level(step, access[:size], is_called=size < len(access))
        except TooMuch:
            return frozenset()
        defined = [
            hit.step.defined_by(hit.write) if hit.binds else None
            for hit in level.hits
            if not hit.write.call
            and not (
                hit.write.imported and not program.modules.is_library(hit.step, hit.write.imported)
            )
        ]
        is_sure = not (level.guessed or level.unread) and all(
            body and body in self._followed and not _is_hook(body) for body in defined
        )
        return frozenset(filter(None, defined) if is_sure else ())

    def _signatures(self) -> dict[_Local | _Helper, bytes]:
        """A helper is known by its watched steps, unless it has none or another has the same."""
        inside = defaultdict(list)
        for step, (shape, _) in self._shapes.items():
            for body in step.body.outward():
                inside[body].append(shape)
        found: dict[_Local | _Helper, bytes] = {
            thing: digest(b"helper", sorted(shape for body in thing for shape in inside[body]))
            for _, named in self._shapes.values()
            for thing, _ in named
            if isinstance(thing, frozenset) and all(inside[body] for body in thing)
        }
        counts = Counter(found.values())
        return {thing: signature for thing, signature in found.items() if counts[signature] == 1}

    def _numbers(self) -> dict[_Local | _Helper, bytes]:
        """Each function's variables are counted from its last step back along their uses, so that
        neither other functions nor the order of unrelated steps has a part in it."""
        backwards = sorted(self._steps, key=lambda step: (-step.start, step.end))
        users: dict[_Local, list[FlowStep]] = defaultdict(list)
        for step in backwards:
            for local in self._locals_in(step):
                users[local].append(step)
        found, counts = dict[_Local | _Helper, bytes](), Counter[Body]()
        for last in backwards:
            pending = [last]
            for step in pending:  # it grows on the way
                for local in self._locals_in(step):
                    if local not in found:
                        counts[outermost := _outermost_function(local[0])] += 1
                        found[local] = _STAND_IN % counts[outermost]
                        pending += users[local]
        return found

    def _locals_in(self, step: FlowStep) -> Iterator[_Local]:
        return (thing for thing, _ in self._shapes[step][1] if isinstance(thing, tuple))


def _is_member(node: Node) -> bool:
    """As `b` in `a.b` and in `f(b=1)`."""
    parent = node.parent
    field = {"attribute": "attribute", "keyword_argument": "name"}.get(
        parent.type if parent else ""
    )
    return node.type == "property_identifier" or bool(
        parent and field and parent.child_by_field_name(field) == node
    )


def _is_hook(function: Body) -> bool:
    """A method that gives nothing is there to be overridden, and its name says by what."""
    gives = (
        step.effects.reads or len(step.parts) > 1 for step in function.steps if is_result(step)
    )
    return function.holder.body.is_class and not any(gives)


def _outermost_function(function: Body) -> Body:
    return [body for body in function.outward() if body.is_function][-1]
