"""What each link of an access may stand for: which writes, functions, classes and modules."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    CALL,
    REQUIRE,
    SELF,
    SUPER,
    Access,
    Jump,
    Read,
    is_name,
    key_of,
)
from reef_lsp.anchors.flow.effects.vocabulary import SHARING, is_built_in_method
from reef_lsp.anchors.flow.program.callers import Callers
from reef_lsp.anchors.flow.program.classes import Classes, class_around
from reef_lsp.anchors.flow.program.functions import arguments_for
from reef_lsp.anchors.flow.program.modules import Found, Module, Modules
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch
from reef_lsp.anchors.flow.program.variables import MAX_WRITES, WriteHit

# How many assignments, calls and returns a type is traced through. Past it, names decide.
_DEPTH = 5

Thing = Body | Module | WriteHit  # a function, a class or its objects; a module; a table


@dataclass(slots=True)
class Level:
    """One link of an access."""

    hits: list[WriteHit]
    unread: list[str]
    modules: Sequence[Module]  # those that an import gives this name
    find_things: Callable[[], list[Thing]]  # it may open many files, and is seldom needed
    guessed: frozenset[WriteHit] = frozenset()  # the hits that only their name speaks for
    _things: list[Thing] | None = None

    @property
    def things(self) -> list[Thing]:
        if self._things is None:
            self._things = self.find_things()
        return self._things

    @property
    def is_guessed(self) -> bool:
        return bool(self.guessed) and self.guessed.issuperset(self.hits)


class Meanings:
    def __init__(self, modules: Modules, classes: Classes, callers: Callers) -> None:
        self._modules = modules
        self._classes = classes
        self._callers = callers
        self._levels: dict[tuple[Body, tuple[Body, ...], Access, int], Level] = {}
        self._things: dict[tuple[WriteHit, int], list[Thing]] = {}
        self._arguments: dict[FlowStep, list[tuple[FlowStep, list[Read]]]] = {}
        self._results: dict[tuple[Body, int], list[Thing]] = {}

    def level(
        self, step: FlowStep, access: Access, depth: int = _DEPTH, *, is_called: bool = False
    ) -> Level:
        """Of the last link. It does not depend on where in its body the step stands."""
        spelled = (*access, CALL) if is_called else access
        key = step.body, self._modules.of(step).owners(step, spelled), access, depth
        if key not in self._levels:
            is_root = len(access) == 1
            found = (
                self._root(step, spelled, depth) if is_root else self._member(step, access, depth)
            )
            self._levels[key] = found
        return self._levels[key]

    def functions(self, step: FlowStep, callee: Access) -> list[Body]:
        things = self.level(step, callee, is_called=True).things
        return [one for one in things if isinstance(one, Body) and one.is_function]

    def _member(self, step: FlowStep, access: Access, depth: int) -> Level:
        part = access[-1]
        earlier = self.level(step, access[:-1], depth, is_called=part == CALL)
        if part == CALL:
            givers = [earlier]
            if access[-2] in SHARING and len(access) > 2:
                givers.append(self.level(step, access[:-2], depth))

            def results() -> list[Thing]:
                return self._called([thing for one in givers for thing in one.things], depth)

            return Level([], [], (), results, earlier.guessed)
        if part == ANY:
            return Level([], [], (), lambda: earlier.things, earlier.guessed)
        before, name, found = earlier.things, key_of(part), Found([], [], [])
        owners = self._called([one for one in before if not isinstance(one, Module)], depth)
        for thing in dict.fromkeys([*before, *owners]):
            self._add_member(found, thing, name, depth)
        if access[0] == SUPER and len(access) == 2 and step.file.dialect.has_modules:
            own = class_around(step)
            found.hits[:] = [hit for hit in found.hits if hit.step.body is not own]
        guessed: dict[WriteHit, None] = {}
        is_field = is_name(part) or access[:-1] == (SELF,)
        if is_field and not (before and all(isinstance(one, Module) for one in before)):
            guessed = dict.fromkeys(self._by_name(step, access, name, bool(found.hits)))
        is_own = access[:-1] == (SELF,) and not (
            step.file.dialect.has_modules and class_around(step)
        )
        sure = set(found.hits) if not earlier.is_guessed else set()
        level = self._level(found._replace(hits=[*found.hits, *guessed]), name, depth)
        if not is_own and (guessed or earlier.is_guessed):
            level.guessed = frozenset(level.hits) - sure
        return level

    def _root(self, step: FlowStep, access: Access, depth: int) -> Level:
        name = access[0]
        if name in (SELF, SUPER):
            cls = class_around(step) if step.file.dialect.has_modules else None
            return Level([], [], (), lambda: [cls] if cls else [])
        if name.startswith(REQUIRE):
            return self._level(Found([], [self._modules.required(step, name)], []), name, depth)
        hits = self._modules.root(step, access) if name else []
        return self._level(Found(hits, [], []), name, depth)

    def _level(self, found: Found, name: str, depth: int) -> Level:
        hits, modules, unread = self._modules.follow(found.hits, name)
        binding = [hit for hit in hits if hit.binds]
        if len(binding) > MAX_WRITES:
            raise TooMuch
        modules = found.modules + modules

        def things() -> list[Thing]:
            given = (thing for hit in binding for thing in self._given_by(hit, depth))
            return _unique([*modules, *given])

        return Level(hits, found.unread + unread, modules, things)

    def _add_member(self, found: Found, thing: Thing, name: str, depth: int) -> None:
        if isinstance(thing, Module):
            inner = self._modules.member(thing, name)
            for ours, theirs in zip(found, inner, strict=True):
                ours.extend(theirs)  # type: ignore[attr-defined]
            for other in self._exported_whole(thing, depth):
                if not isinstance(other, WriteHit):
                    self._add_member(found, other, name, depth - 1)
        elif isinstance(thing, WriteHit):
            if entry := thing.step.entries(thing.write.value).get(name):
                found.hits.append(WriteHit(entry, entry.effects.writes[0]))
        elif thing.is_class:
            found.hits.extend(self._classes.fields(thing, name))

    def _exported_whole(self, module: Module, depth: int) -> list[Thing]:
        opened = self._modules.open(module.path) if module.path and depth > 0 else None
        hits = self._modules.whole_exports(opened) if opened else []
        return [thing for hit in hits for thing in self._given_by(hit, depth - 1)]

    def _by_name(
        self, step: FlowStep, access: Access, name: str, is_known: bool
    ) -> Iterator[WriteHit]:
        """The object's class is seldom sure, so any field of this name nearby may be it."""
        has_modules = step.file.dialect.has_modules
        is_own = access[:-1] in ((SELF,), (SUPER,))
        has_class = is_own and has_modules and class_around(step) is not None
        for near in self._classes.files_near(step):
            if has_class and is_known:
                hits = self._classes.writes_by_class(near, name).get(None, [])
            else:
                hits = near.field_writes(name) if has_modules else near.writes(near.file.top, name)
            if len(hits) > MAX_WRITES:
                raise TooMuch
            for hit in hits:
                defined = hit.step.defined_by(hit.write)
                # `def close(self): self.file.close()` hands the call on, and is no recursion.
                if (
                    defined
                    and not is_own
                    and (is_built_in_method(name) or defined.contains(step.body))
                ):
                    continue
                yield hit
        if is_own and has_modules and not has_class:
            yield from self._modules.of(step).entries_named(name)

    def _called(self, things: Iterable[Thing], depth: int) -> list[Thing]:
        found: list[Thing] = []
        for thing in things:
            if isinstance(thing, Module):
                found += self._called(self._exported_whole(thing, depth), depth - 1)
            elif isinstance(thing, Body) and thing.is_function:
                found += self._returned_by(thing, depth - 1) if depth > 0 else []
            else:
                found.append(thing)
        return _unique(found)

    def _returned_by(self, function: Body, depth: int) -> list[Thing]:
        if (function, depth) not in self._results:
            self._results[function, depth] = _unique(
                thing
                for step in function.steps
                if not step.effects.jumps.isdisjoint((Jump.RETURN, Jump.YIELD))
                for thing in self._of_reads(step, step.effects.returned, depth)
            )
        return self._results[function, depth]

    def _given_by(self, hit: WriteHit, depth: int) -> list[Thing]:
        step, write, _ = hit
        if defined := step.defined_by(write):
            return [defined]
        if step.entries(write.value):
            return [hit]
        if depth <= 0:
            return []
        if (hit, depth) not in self._things:
            found = self._of_reads(step, [*write.values, *write.types], depth - 1)
            if step.position is not None and not write.types:
                found += self._passed_to(step, depth - 1)
            self._things[hit, depth] = _unique(found)
        return self._things[hit, depth]

    def _passed_to(self, parameter: FlowStep, depth: int) -> Iterator[Thing]:
        if parameter not in self._arguments:
            self._arguments[parameter] = found = []
            with suppress(TooMuch):  # a popular helper; what its callers pass is judged by name
                for step, call, _ in self._callers.of(parameter.body):
                    given = (arguments_for(parameter, call) if call else None) or ()
                    found += [(step, one.values) for one in given if one.values]
        for step, values in self._arguments[parameter]:
            things = self._of_reads(step, values, depth)
            yield from (one for one in things if isinstance(one, Body) and one.is_class)

    def _of_reads(self, step: FlowStep, reads: list[Read], depth: int) -> list[Thing]:
        accesses = dict.fromkeys(read.access for read in reads)
        return [thing for access in accesses for thing in self.level(step, access, depth).things]


def _unique(things: Iterable[Thing]) -> list[Thing]:
    return list(dict.fromkeys(things))
