"""Where a function is called or handed on: in its own file, and in the finding's."""

from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    EXPORTS,
    KEY,
    SELF,
    SUPER,
    Access,
    Effect,
    Invocation,
    Jump,
    key_of,
)
from reef_lsp.anchors.flow.effects.vocabulary import CONSTRUCTORS, INVOKING, fills_a_container
from reef_lsp.anchors.flow.program.classes import Classes, class_around
from reef_lsp.anchors.flow.program.functions import (
    FunctionName,
    assigned_names,
    is_plainly_named,
    is_property,
    names_of,
)
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.source_file import SourceFile
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch

_MAX_REFERENCES = 1000
_MAX_NAMES = 400
_CONSTRUCTING = ((SELF,), (SUPER,), (SELF, "__class__"), (SELF, "new"))


class Reference(NamedTuple):
    step: FlowStep
    call: Invocation | None  # None if it is handed on, or if its arguments cannot be matched
    is_sure: bool  # else only the name of a method says so


class _Mention(NamedTuple):
    access: Access
    link: int
    call: Invocation | None


class _Match(Enum):
    NO = auto()
    MAYBE = auto()
    YES = auto()


class Callers:
    def __init__(self, modules: Modules, classes: Classes) -> None:
        self._modules = modules
        self._classes = classes
        self._known: dict[Body | FlowStep, list[Reference] | None] = {}
        self._by_name: dict[tuple[SourceFile, str], list[tuple[FlowStep, _Mention]]] = {}
        self._mentions: dict[FlowStep, dict[str, list[_Mention]]] = {}

    def of(self, callee: Body | FlowStep) -> list[Reference]:
        """A step stands for the lambdas in it. Raises TooMuch."""
        if callee not in self._known:
            self._known[callee] = None
            self._known[callee] = self._search(callee)
        if (found := self._known[callee]) is None:
            raise TooMuch
        return found

    def _search(self, callee: Body | FlowStep) -> list[Reference]:
        if isinstance(callee, FlowStep):
            return self._indirect(assigned_names(callee))
        found = [*self._constructions(callee), *self._dispatches(callee)]
        names = self._names(callee)
        if not is_plainly_named(callee) or callee.name == "__call__":
            return found + self._indirect(names + _further_names(callee.holder))
        further = []
        for name in names:
            for reference in self._references(name):
                step, effects = reference.step, reference.step.effects
                if effects.calls or not any(one.access[0] == EXPORTS for one in effects.writes):
                    found.append(reference)
                if reference.call is None and not step.defines and not is_property(callee):
                    further += _further_names(step)
            if len(found) > _MAX_REFERENCES:
                raise TooMuch
        return found + self._indirect([name for name in further if name not in names])

    def _indirect(self, names: list[FunctionName]) -> list[Reference]:
        """The calls by the names that it was handed on to. Their arguments may shift."""
        found, names, seen = [], list(dict.fromkeys(names)), set(names)
        for name in names:  # it grows on the way
            for step, _, is_sure in self._references(name):
                if step.effects.calls or step.effects.has_markup or name.is_maker:
                    found.append(Reference(step, None, is_sure))
                if (name.is_maker or not step.effects.calls) and not step.defines:
                    fresh = [one for one in _further_names(step) if one not in seen]
                    seen.update(fresh)
                    names += fresh
            if len(found) > _MAX_REFERENCES or len(names) > _MAX_NAMES:
                raise TooMuch
        return found

    def _names(self, body: Body) -> list[FunctionName]:
        found = names_of(body)
        if cls := _constructed_by(body):
            found += [name for one in self._classes.descendants(cls) for name in names_of(one)]
        elif body.name == "constructor":  # of a class that is an expression
            found += assigned_names(body.holder)
        elif body.outer and body.scope.node.type == "accessor_declaration":
            found = names_of(body.outer)
        for name in [one for one in found if not one.is_member]:
            found += self._imported_as(name.name, body)
        return list(dict.fromkeys(found))

    def _imported_as(self, name: str, body: Body) -> Iterator[FunctionName]:
        """The names that the finding's file has for a function of another."""
        for home in self._classes.files_near(body)[1:]:
            for step, write, imported in home.imports:
                is_default = imported.name in ("default", "") and home.file.dialect.hoists
                source = self._modules.module(home.file.path, imported.module).path
                if imported.name == name or (is_default and source == body.file.path):
                    yield FunctionName(write.access[-1], step, False)

    def _constructions(self, function: Body) -> Iterator[Reference]:
        """The calls that do not name a constructor: `super(x)`, `cls(x)`, C#'s `: base(x)`."""
        cls = _constructed_by(function)
        for one in self._classes.descendants(cls) if cls else ():
            file = self._modules.of(one).file
            words = sorted(file.dialect.selves | file.dialect.supers)
            for step in (step for word in words for step in file.mentions(word, one)):
                if step.node.type == "constructor_initializer":
                    yield Reference(step, None, True)
                calls = (call for call in step.effects.calls if call.callee in _CONSTRUCTING)
                yield from (Reference(step, call, True) for call in calls)

    def _dispatches(self, method: Body) -> Iterator[Reference]:
        """The calls of a method whose name is worked out, as by `getattr(self, "do_" + verb)`."""
        is_method = method.outer and method.outer.is_class and not _constructed_by(method)
        for cls in self._classes.family(method.outer) if method.outer and is_method else ():
            file = self._modules.of(cls).file
            for step in file.mentions("this" if file.dialect.hoists else "getattr", cls):
                for access, link, call in self._mentions_in(step).get(ANY, ()):
                    if (access[0], link) != (SELF, 1):
                        continue
                    if call:
                        yield Reference(step, call, False)
                    elif len(access) == 2:
                        yield from self._local_calls(step)

    def _local_calls(self, step: FlowStep) -> Iterator[Reference]:
        """Of what a step assigns."""
        for name in (one for one in assigned_names(step) if not one.is_member):
            yield from (one._replace(is_sure=False) for one in self._references(name) if one.call)

    def _references(self, name: FunctionName) -> Iterator[Reference]:
        for near in self._classes.files_near(name.step):
            for step, mention in self._candidates(near.file, name.name):
                if (match := self._match(step, mention, name)) is not _Match.NO:
                    yield Reference(step, mention.call, match is _Match.YES)

    def _candidates(self, file: SourceFile, name: str) -> list[tuple[FlowStep, _Mention]]:
        if (file, name) not in self._by_name:
            self._by_name[file, name] = [
                (step, mention)
                for step in file.mentions(name)
                for mention in self._mentions_in(step).get(name, ())
            ]
        if len(found := self._by_name[file, name]) > _MAX_REFERENCES:
            raise TooMuch
        return found

    def _mentions_in(self, step: FlowStep) -> dict[str, list[_Mention]]:
        """Each name that a step calls, reads without calling, or assigns as a property."""
        if step not in self._mentions:
            found = self._mentions[step] = defaultdict(list)
            effects = step.effects
            for call in effects.calls:
                last = len(call.callee) - 1
                found[key_of(call.callee[last])].append(_Mention(call.callee, last, call))
            assigned = [one.access for one in effects.writes if not one.call and one.access[1:]]
            for access in dict.fromkeys([*(read.access for read in effects.reads), *assigned]):
                for link, part in enumerate(access):
                    rest = access[link + 1 :]
                    if not rest or rest[0] in INVOKING or rest[0].startswith(KEY):
                        found[key_of(part)].append(_Mention(access, link, None))
        return self._mentions[step]

    def _match(self, step: FlowStep, mention: _Mention, name: FunctionName) -> _Match:
        modules, (access, link, _) = self._modules, mention
        is_own = link == 1 and access[0] in (SELF, SUPER)
        if not step.file.dialect.has_modules:
            is_variable = not link and not mention.call and not name.step.body.is_function
            if is_variable and modules.of(step).owners(step, access)[0].is_function:
                return _Match.NO
            return _Match.YES if is_own or not link else _Match.MAYBE
        hits = modules.root(step, access)
        if not link:
            is_inner = step.body.name == name.name and name.step.defines is None
            followed = modules.follow(hits, access[0]).hits
            is_it = is_inner or any(hit.step.unit is name.step.unit for hit in followed)
            return _Match.YES if is_it else _Match.NO
        imports = [(hit.step, hit.write.imported) for hit in hits if hit.binds]
        if imports and all(imported for _, imported in imports):
            is_library = all(one and modules.is_library(where, one) for where, one in imports)
            return _Match.NO if is_library else _Match.MAYBE
        if not name.is_member:
            is_table = link == 1 and access[0] in (EXPORTS, "window", "globalThis")
            return _Match.YES if is_table else _Match.NO
        return self._match_own(step, access, name) if is_own else _Match.MAYBE

    def _match_own(self, step: FlowStep, access: Access, name: FunctionName) -> _Match:
        ours, theirs = class_around(name.step), class_around(step)
        if not (ours and theirs):
            return _Match.YES
        is_overridden = access[0] == SUPER and ours is theirs
        return (
            _Match.YES if ours in self._classes.family(theirs) and not is_overridden else _Match.NO
        )


def _constructed_by(body: Body) -> Body | None:
    outer = body.outer
    if body.is_class:
        return body
    if outer and outer.is_class and body.name in (*CONSTRUCTORS, "__call__", outer.name):
        return outer
    return None


def _further_names(step: FlowStep) -> list[FunctionName]:
    """By which a function that a step hands on may be reached."""
    if Jump.RETURN in step.effects.jumps and step.body.is_function:
        return [name._replace(is_maker=True) for name in names_of(step.body)]
    found = assigned_names(step)
    for write in step.effects.writes:  # as in `handlers.append(go)`
        if write.effect is Effect.RECEIVE and write.call and fills_a_container(write.call):
            found.append(FunctionName(write.access[-1], step, len(write.access) > 1))
    return found
