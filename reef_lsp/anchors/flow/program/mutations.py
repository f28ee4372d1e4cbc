"""Which writes change the part of an object that is read: directly, through a call, or by alias."""

from collections.abc import Iterator
from enum import Enum, auto

from reef_lsp.anchors.flow.effects.facts import (
    UNNAMED,
    Access,
    Effect,
    Invocation,
    is_name,
    overlap,
)
from reef_lsp.anchors.flow.effects.vocabulary import (
    ITERATING,
    changes_nothing,
    fills_a_container,
    sounds_like_change,
)
from reef_lsp.anchors.flow.program.aliases import Aliases
from reef_lsp.anchors.flow.program.functions import arguments_for
from reef_lsp.anchors.flow.program.meanings import Meanings
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch
from reef_lsp.anchors.flow.program.variables import MAX_WRITES, WriteHit

_CALL_DEPTH = 3  # past it, a call that is handed the object is followed only in the first file
_IN_PLACE = frozenset(b"+= -= |= &= ^=".split())
_OPERATORS = _IN_PLACE | frozenset(b"*= /= //= %= **= <<= >>=".split())


class Doubt(Enum):
    """Which calls are taken to change what they are given, when Reef cannot read their code."""

    NAMED = auto()  # those whose name says so. Any method of a shared object would be too many
    STATEMENTS = auto()  # also those whose result is not used
    ANY = auto()


class Mutations:
    def __init__(self, modules: Modules, meanings: Meanings, aliases: Aliases) -> None:
        self._aliases = aliases
        self._modules = modules
        self._meanings = meanings
        self._inside: dict[WriteHit, list[WriteHit] | None] = {}

    def changes(self, hit: WriteHit, rest: Access, doubt: Doubt, depth: int = 0) -> bool:
        """Whether a write may change `rest` of what it writes to."""
        step, write, tail = hit
        call = write.call
        if not overlap(tail, rest):
            return False
        if call is None:
            return True
        if self.inside_callee(hit) is not None:
            return bool(self.inside(hit, rest, depth))
        if changes_nothing(call) or _is_stored(hit):
            return False
        if write.effect is Effect.RECEIVE and any(
            one.node in step.functions for one in call.arguments
        ):
            # It takes a callback, as a route does, and so changes nothing unless that does.
            if call.name in ITERATING:
                return any(map(self.of_parameters, step.functions.values()))
            return call.name in ("push", "append", "add", "set", "use")
        is_bare = step.is_bare_call and not call.is_nested
        return (
            sounds_like_change(call.name)
            or doubt is Doubt.ANY
            or (doubt is Doubt.STATEMENTS and is_bare)
        )

    def inside(self, hit: WriteHit, part: Access, depth: int = 0) -> list[WriteHit]:
        """What the callee does to that part. With a `depth`, it is handed a holder in which the
        object lies so deep, and to put another in its place is no change."""
        return [
            one
            for one in self.inside_callee(hit) or ()
            if overlap(tail := hit.tail + one.tail, part)
            and (not depth or len(tail) + bool(one.write.call) > depth)
        ]

    def inside_callee(self, hit: WriteHit) -> list[WriteHit] | None:
        """How workspace functions change an argument. None if the callee is not one."""
        if hit not in self._inside:
            self._inside[hit] = self._search_callees(hit)
        return self._inside[hit]

    def of_parameters(self, function: Body) -> list[WriteHit]:
        """The sure changes that a callback makes to what it is given."""
        return [
            hit
            for parameter in function.parameters
            for hit in self._writes_to(parameter)
            if hit.write.call is None or sounds_like_change(hit.write.call.name)
        ]

    def _search_callees(self, first: WriteHit) -> list[WriteHit] | None:
        if not self._receiving(first):
            return None
        found, pending, seen = [], [(first, 1)], set[FlowStep]()
        for passed, depth in pending:  # it grows on the way
            for parameter in self._receiving(passed):
                if parameter in seen:
                    continue
                seen.add(parameter)
                for own in self._writes_to(parameter):
                    hit = own if depth == 1 else own._replace(tail=passed.tail + own.tail)
                    call = hit.write.call
                    is_near = depth < _CALL_DEPTH or hit.step.file is first.step.file
                    if call and is_near and self._receiving(hit):
                        pending.append((hit, depth + 1))
                    elif not call or self._may_change(hit, call):
                        found.append(hit)
            if len(found) + len(seen) > MAX_WRITES:
                raise TooMuch
        return found

    def _may_change(self, hit: WriteHit, call: Invocation) -> bool:
        is_bare = hit.step.is_bare_call and not call.is_nested
        return (is_bare or sounds_like_change(call.name)) and not _is_stored(hit)

    def _receiving(self, hit: WriteHit) -> list[FlowStep]:
        """The parameters that an argument goes to."""
        call = hit.write.call
        if call is None or hit.write.effect is not Effect.PASS:
            return []
        argument, found = call.arguments[hit.write.argument], []
        for function in self._meanings.functions(hit.step, call.callee):
            for parameter in function.parameters:
                given = arguments_for(parameter, call)
                if given is None or any(one is argument for one in given):
                    found.append(parameter)
        return found

    def _writes_to(self, parameter: FlowStep) -> Iterator[WriteHit]:
        """The changes in place, also by another name."""
        variables = self._modules.of(parameter)
        for write in parameter.effects.writes:
            if is_name(name := write.access[0]):
                hits = variables.writes(parameter.body, name)
                is_reference = b"&" in parameter.parts or not {b"out", b"ref"}.isdisjoint(
                    parameter.parts
                )
                yield from (
                    hit
                    for hit in hits
                    if hit.step is not parameter and (is_reference or not _rebinds(hit))
                )
                for alias in self._aliases.changes(parameter, write.access, only_locals=True):
                    hits = alias.hits if alias.looseness < 3 else []
                    yield from (
                        hit
                        for hit in hits
                        if len(hit.tail) >= len(alias.name) and not _rebinds(hit)
                    )


def _is_stored(hit: WriteHit) -> bool:
    """`words.append(word)` does nothing to `word`, nor does a library's `first(word)`."""
    call = hit.write.call
    if call is None or hit.write.effect is not Effect.PASS:
        return False
    is_taken_from = call.is_shared and call.callee[0] != UNNAMED  # unlike `(a or b).pop()`
    return is_taken_from or (len(call.arguments) == 1 and fills_a_container(call))


def _rebinds(hit: WriteHit) -> bool:
    """So the caller does not see it. Python's lists and sets have operators that work in place."""
    step, write, tail = hit
    dialect = step.file.dialect
    is_plain = write.effect is Effect.UPDATE and not tail and dialect.has_modules
    if is_plain and step.is_parsed and not step.words.isdisjoint(_OPERATORS):
        return dialect.hoists or step.words.isdisjoint(_IN_PLACE)
    return hit.binds
