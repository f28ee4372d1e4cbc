"""The other names of an object, and the changes that are made to it by those."""

from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.expressions import shared_part
from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    CALL,
    SELF,
    Access,
    Effect,
    Jump,
    Read,
    Write,
    key_of,
    overlap,
)
from reef_lsp.anchors.flow.effects.vocabulary import fills_a_container, sounds_like_change
from reef_lsp.anchors.flow.program.classes import Classes, class_around
from reef_lsp.anchors.flow.program.functions import arguments_for, is_result, names_of
from reef_lsp.anchors.flow.program.meanings import Meanings
from reef_lsp.anchors.flow.program.modules import Modules
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch
from reef_lsp.anchors.flow.program.values import can_change, is_constant
from reef_lsp.anchors.flow.program.variables import WriteHit

_MAX_ALIASES = 200
_MAX_LOOSENESS = 4
_MAX_LINKS = 4  # `node = node.next` would make a name for every depth


class OtherName(NamedTuple):
    step: FlowStep  # the assignment that shares the object
    access: Access
    is_source: bool  # the object came from there
    is_method: bool = False  # as after `add = words.append`
    part: Access = ()  # which of its members is the object, as after `same = job` for `job.words`
    is_exact: bool = False


class AliasedChanges(NamedTuple):
    link: FlowStep
    hits: list[WriteHit]
    name: Access  # the rest of the other name, after the variable or field that the hits are to
    part: Access
    looseness: int  # how many of the links on the way are no plain copies


class Aliases:
    def __init__(self, modules: Modules, classes: Classes, meanings: Meanings) -> None:
        self._modules = modules
        self._classes = classes
        self._meanings = meanings
        self._known: dict[tuple[Body, Access, bool], list[AliasedChanges] | None] = {}
        self._names: dict[tuple[Body, Access], list[OtherName]] = {}

    def changes(
        self, step: FlowStep, access: Access, *, only_locals: bool = False
    ) -> Iterator[AliasedChanges]:
        """Raises TooMuch."""
        owner = self._owner(step, access)
        is_field = owner.is_class and access[0] == SELF
        for body in self._classes.family(owner) if is_field else [owner]:
            key = body, access, only_locals
            if key not in self._known:
                self._known[key] = None  # stays if it is too much
                self._known[key] = [one for one in self._search(*key) if one.hits]
            if (found := self._known[key]) is None:
                raise TooMuch
            yield from found

    def _search(self, owner: Body, access: Access, only_locals: bool) -> Iterator[AliasedChanges]:
        # A list does not share an item with its other items, so there is no way back from it.
        pending, seen = [(owner, access, not only_locals, 0)], {(owner, access)}
        for body, known, may_go_back, earlier in pending:  # it grows on the way
            for other in self._other_names(body, known):
                key = (
                    self._owner(other.step, other.access),
                    (other.access + other.part)[:_MAX_LINKS],
                )
                if key in seen or (other.is_source and not may_go_back):
                    continue
                seen.add(key)
                if not only_locals or key[0].is_function:
                    looseness = earlier + (not other.is_exact)
                    pending += (
                        [(*key, other.is_source, looseness)] if looseness < _MAX_LOOSENESS else []
                    )
                    hits, name = (
                        self._changes_by(other, key[0]),
                        other.access[1 + (other.access[0] == SELF) :],
                    )
                    yield AliasedChanges(other.step, list(hits), name, other.part, looseness)
                if len(pending) > _MAX_ALIASES:
                    raise TooMuch

    def _changes_by(self, other: OtherName, owner: Body) -> Iterator[WriteHit]:
        link, access = other.step, other.access
        size = 2 if access[0] == SELF else 1
        hits, rest = self._meanings.level(link, access[:size], 0).hits, access[size:]
        if is_constant(hits):
            return
        is_object = Jump.RETURN in link.effects.jumps or can_change(
            self._modules, link, access[:size], hits
        )
        is_reference = not link.file.dialect.has_modules and b"&" in link.words
        for hit in hits:
            is_inside = len(hit.tail) > len(rest) or hit.write.effect is not Effect.ASSIGN
            is_change = (is_inside or is_reference) and (
                is_object or hit.tail or not hit.write.call
            )
            call = hit.write.call
            if call and fills_a_container(call) and hit.write.effect is Effect.RECEIVE:
                # A holder that is filled only gives the object a neighbour.
                is_change = is_change and len(hit.tail) >= len(rest)
            if is_change and hit.step is not link and overlap(hit.tail, rest + other.part):
                yield hit
        for step in (
            self._modules.of(link).file.mentions(access[-1], owner) if other.is_method else ()
        ):
            if any(read.access[: len(access)] == access for read in step.effects.reads):
                yield WriteHit(step, Write(access, Effect.UPDATE, step.start))

    def _owner(self, step: FlowStep, access: Access) -> Body:
        variables = self._modules.of(step)
        if access[0] != SELF:
            return variables.owners(step, access)[0]
        return (class_around(step) if step.file.dialect.has_modules else None) or variables.file.top

    def _other_names(self, owner: Body, access: Access) -> list[OtherName]:
        if (owner, access) not in self._names:
            name = key_of(access[access[0] == SELF and len(access) > 1])
            steps = self._modules.of(owner).file.mentions(name, owner)
            found = (one for step in steps for one in self._shared_in(step, owner, access))
            self._names[owner, access] = list(dict.fromkeys(found))
        return self._names[owner, access]

    def _shared_in(self, step: FlowStep, owner: Body, access: Access) -> Iterator[OtherName]:
        def is_it(other: Access) -> bool:
            return (
                other[0] == access[0]
                and overlap(other, access)
                and self._owner(step, other) is owner
            )

        writes = _sharing_writes(step)
        if sum(len(write.values) for write in writes) > _MAX_ALIASES**2:
            raise TooMuch
        for write in writes:
            values = [*write.values, *self._handed_back(step, write)]
            shared = dict.fromkeys(shared_part(read.access) for read in values)
            sources = [source for source in shared if source not in ((), (SELF,))]
            is_exact = is_plain_copy(step, write) and len(sources) == 1
            if is_it(write.access):
                yield from _setters_beside(step, write, writes)
                part = access[len(write.access) :] if is_exact else ()
                yield from (
                    OtherName(step, source, True, False, part, is_exact) for source in sources
                )
                continue
            for source in filter(is_it, sources):
                is_method = len(source) > 1 and sounds_like_change(source[-1])
                part = access[len(source) :] if is_exact else ()
                is_held = write.value and write.value.type in kinds.CONTAINERS
                name = (*write.access, ANY) if is_held else write.access
                yield OtherName(step, name, False, is_method, part, is_exact)

    def _handed_back(self, step: FlowStep, write: Write) -> Iterator[Read]:
        """The arguments of an assigned call that its function may return as they are."""
        if not (write.value and write.value.type in kinds.CALLS):
            return
        for call in (one for one in step.effects.calls if one.start == write.value.start_byte):
            for function in self._meanings.functions(step, call.callee) if call.arguments else ():
                results = (one.effects.returned for one in function.steps if is_result(one))
                returned = {read.access for reads in results for read in reads}
                for parameter in function.parameters:
                    if any(one.access in returned for one in parameter.effects.writes):
                        for argument in arguments_for(parameter, call) or ():
                            yield from argument.values


def is_plain_copy(step: FlowStep, write: Write) -> bool:
    """As `a = b.c`, so that each member of the one is that of the other."""
    is_chain = write.value and step.file.chains.is_chain(write.value.type)
    return bool(is_chain) and all(CALL not in read.access for read in write.values)


def _setters_beside(step: FlowStep, write: Write, writes: list[Write]) -> Iterator[OtherName]:
    """As in `const [text, setText] = useState()`."""
    for other in writes[:_MAX_ALIASES]:
        if (
            other is not write
            and other.values is write.values
            and sounds_like_change(other.access[-1])
        ):
            yield OtherName(step, other.access, is_source=False, is_method=True)


def _sharing_writes(step: FlowStep) -> list[Write]:
    """Its assignments. What is put in a container counts as assigned to that, and what a function
    returns as assigned to the function's name."""
    effects = step.effects
    found = [
        write
        for write in effects.writes
        if write.values
        and write.effect is Effect.ASSIGN
        and CALL not in write.access
        and write.access != (SELF,)
    ]
    for call in filter(fills_a_container, effects.calls):
        values = [read for argument in call.arguments for read in argument.values]
        if (holder := shared_part(call.callee[:-1])) not in ((), (SELF,)):
            found.append(Write((*holder, ANY), Effect.ASSIGN, call.start, values=values))
    if Jump.RETURN in effects.jumps and step.body.is_function and effects.returned:
        for alias in names_of(step.body)[:1]:
            access = (SELF, alias.name) if alias.is_member else (alias.name,)
            found.append(Write(access, Effect.ASSIGN, step.start, values=effects.returned))
    return found
