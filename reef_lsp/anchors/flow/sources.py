"""Where the value of one name, with its members, comes from."""

from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.anchors.flow import node_kinds as kinds
from reef_lsp.anchors.flow.aliases import Aliases
from reef_lsp.anchors.flow.classes import Classes, class_around
from reef_lsp.anchors.flow.facts import (
    ANY,
    CALL,
    KEY,
    SELF,
    SUPER,
    Access,
    Effect,
    holder_of,
    is_name,
    key_of,
)
from reef_lsp.anchors.flow.meanings import Level, Meanings
from reef_lsp.anchors.flow.modules import Module, Modules
from reef_lsp.anchors.flow.mutations import Doubt, Mutations
from reef_lsp.anchors.flow.places import Edge, Links, Place, Role, place, quoted
from reef_lsp.anchors.flow.steps import Body, Step, TooMuch
from reef_lsp.anchors.flow.values import can_change, is_constant, is_made_by
from reef_lsp.anchors.flow.variables import MAX_WRITES, Hit, Variables
from reef_lsp.anchors.flow.vocabulary import sounds_like_change
from reef_lsp.syntax.digests import digest


class _Use(NamedTuple):
    """One link of an access, where it is read."""

    reader: Place
    step: Step
    head: Access  # up to and with the link
    rest: Access
    owner: Body | None  # if the link is a variable
    label: str
    is_discarded: bool

    @property
    def is_local(self) -> bool:
        """So that the order of statements says which writes reach it."""
        return self.owner is self.step.body and self.reader.role is not Role.MEMBERS

    @property
    def doubt(self) -> Doubt | None:
        is_route = self.reader.role is Role.HOLDER and not self.step.body.is_function
        return Doubt.ANY if self.is_local and not is_route else None

    @property
    def entered(self) -> Body | None:
        return self.reader.entered if self.owner and self.owner.is_function else None


def _part_read(level: Level, rest: Access, doubt: Doubt) -> Access:
    """Which part of an object an access depends on. A method may depend on all of it."""
    is_module = level.things and all(isinstance(thing, Module) for thing in level.things)
    if is_module and rest[1:2] == (CALL,):
        return rest[:1]
    is_foreign = not level.things and is_made_by(level.hits, kinds.CALLS)
    if is_foreign and doubt is Doubt.ANY and rest and not rest[0].startswith(KEY):
        return ()  # a library's object may work one attribute out from another
    return holder_of(("", *rest))[1:]


class Sources:
    def __init__(
        self,
        modules: Modules,
        classes: Classes,
        meanings: Meanings,
        mutations: Mutations,
        aliases: Aliases,
    ) -> None:
        self._aliases = aliases
        self._modules = modules
        self._classes = classes
        self._meanings = meanings
        self._mutations = mutations

    def of(self, reader: Place, step: Step, access: Access, *, is_discarded: bool = False) -> Links:
        """`is_discarded` says that the access is a call whose result nothing uses."""
        links, name = Links([], []), ""
        variable = self._modules.of(step).owners(step, access)[0]
        for size, part in enumerate(access, 1):
            name = part if is_name(part) else name
            head, rest = access[:size], access[size:]
            label = quoted(name, "the value", "()" if rest[:1] == (CALL,) else "")
            owner = variable if size == 1 else None
            use = _Use(reader, step, head, rest, owner, label, is_discarded and rest == (CALL,))
            level = self._meanings.level(step, head)
            for path in level.unread:
                links.edges.append(Edge(path, label))
                links.unfollowed.append(f"what {path} exports, so all of it is watched")
            if part not in (CALL, ANY):
                links.edges.extend(self._writes(use))
            if rest[:1] in ((), (ANY,), ("__dict__",)) or (rest[:1] == (CALL,) and part != CALL):
                links.edges.extend(self._whole(step, level, head, rest, label))
        return links

    def _writes(self, use: _Use) -> Iterator[Edge]:
        step, head, rest = use.step, use.head, use.rest
        variables = self._modules.of(step)
        level = self._meanings.level(step, head, is_called=rest[:1] == (CALL,))
        hits = level.hits + self._from_afar(step, head, use.owner)
        hits = variables.reaching(hits, step) if use.is_local else hits
        if len(hits) > MAX_WRITES:
            raise TooMuch
        is_fixed = is_constant(hits)
        is_object = not is_fixed and can_change(self._modules, step, head, level.hits)
        doubt = use.doubt or (
            Doubt.STATEMENTS if is_made_by(hits, kinds.CONTAINERS) else Doubt.NAMED
        )
        part = _part_read(level, rest, doubt)
        for hit in hits:
            if hit.write.call and not self._may_matter(
                use, hit, is_object or (bool(hit.tail) and not is_fixed)
            ):
                continue
            is_near = use.is_local and hit.step.body is step.body
            if self._mutations.changes(
                hit, part, doubt if is_near or not use.doubt else Doubt.STATEMENTS
            ):
                role = Role.VALUE if is_near else Role.GUARDED
                call = hit.write.call
                is_guess = (
                    hit in level.guessed
                    or hit.tail == (ANY,)
                    and not is_near
                    or bool(call and not sounds_like_change(call.name))
                )
                edge = Edge(place(role, hit.step, use.entered), use.label, is_guess=is_guess)
                yield from self._edges(hit, edge, rest, use.is_discarded)
        if is_object:
            yield from self._by_alias(use, part, hits)
        if len(head) == 1 and not variables.file.dialect.has_modules:
            for statement, code in variables.file.imports.get(head[0], ()):
                yield Edge(Place(Role.IMPORT, statement, imported=code), use.label)

    def _may_matter(self, use: _Use, call: Hit, is_object: bool) -> bool:
        """A statement's own calls are watched with it, but for what they do in the workspace."""
        is_own = call.step is use.step and use.reader.role is not Role.CALL
        is_passed = call.write.effect is Effect.PASS
        return is_object and (
            not is_own or (is_passed and bool(self._mutations.inside_callee(call)))
        )

    def _edges(
        self, hit: Hit, edge: Edge, rest: Access = (), is_discarded: bool = False
    ) -> Iterator[Edge]:
        """`edge` leads to the write's step, which is right unless the write only gives a name."""
        step, write, _ = hit
        if write.imported and hit.binds:
            is_library = self._modules.is_library(step, write.imported)
            # Where the workspace's own code is imported from makes no difference, so it may move.
            if is_library or step.parent:
                names = [*write.imported[:2], write.access[-1]] if is_library else []
                code = digest(b"import", [name.encode() for name in names])
                yield edge._replace(target=Place(Role.IMPORT, step, imported=code))
        elif (defined := step.defined_by(write)) and hit.binds:
            if defined.is_function:
                yield edge._replace(
                    target=Place(Role.CHECKS if is_discarded else Role.RESULT, defined)
                )
            elif rest[:1] == (CALL,) or not step.file.dialect.has_modules:
                yield edge._replace(
                    target=Place(Role.OBJECT, defined), is_guess=step.file.dialect.has_modules
                )
        elif not (hit.binds and rest and key_of(rest[0]) in step.entries(write.value)):
            yield edge
            inside = self._mutations.inside_callee(hit) if write.effect is Effect.PASS else None
            for inner in inside or ():
                callee = [body for body in inner.step.body.outward() if body.is_function][-1]
                yield edge._replace(target=Place(Role.GUARDED, inner.step, callee))

    def _by_alias(self, use: _Use, part: Access, hits: list[Hit]) -> Iterator[Edge]:
        step, head = use.step, use.head
        control = self._modules.of(step).control
        starts = [(step, head + part)] if len(head) == 1 or head[:-1] == (SELF,) else []
        for hit in hits:
            if hit.binds and hit.step.file is not step.file and len(hit.write.access) == 1:
                starts.append((hit.step, hit.write.access))

        def comes_too_late(other: Step) -> bool:
            return use.is_local and other.body is step.body and not control.reaches(other, step)

        for link, changes in (found for start in starts for found in self._aliases.changes(*start)):
            for hit in changes:
                if hit.step is step or comes_too_late(link) or comes_too_late(hit.step):
                    continue
                doubt = Doubt.STATEMENTS if hit.step.body is step.body else Doubt.NAMED
                if self._mutations.changes(hit, (), doubt):
                    yield Edge(place(Role.CODE, link, use.entered), use.label, is_guess=True)
                    yield from self._edges(
                        hit,
                        Edge(
                            place(Role.VALUE, hit.step, use.entered),
                            use.label,
                            is_guess=hit.step.body is not step.body
                            or bool(hit.write.call and not sounds_like_change(hit.write.call.name)),
                        ),
                    )

    def _from_afar(self, step: Step, head: Access, owner: Body | None) -> list[Hit]:
        """Writes that do not spell the name as a variable of this file or a field of `self`."""
        if len(head) == 2 and head[0] == SELF and (cls := class_around(step)):
            is_method = bool(self._meanings.functions(step, head))
            family = () if is_method else self._classes.family(cls)
            return [
                hit._replace(tail=hit.tail[1:])
                for one in family
                for hit in self._classes.unnamed_writes(one)
                if self._mutations.changes(hit, head[1:], Doubt.NAMED)
            ]
        near = self._classes.files_near(step)
        return (
            self._from_home(near[1], head[0]) if owner and not owner.outer and len(near) > 1 else []
        )

    def _from_home(self, home: Variables, name: str) -> list[Hit]:
        """What the finding's file does to a global of another."""
        own = home.writes(home.file.top, name)
        is_imported = any(
            hit.write.imported and not self._modules.is_library(hit.step, hit.write.imported)
            for hit in own
        )
        found = [hit for hit in own if not hit.binds] if is_imported else []
        for hit in home.field_writes(name):
            things = self._meanings.level(hit.step, hit.write.access[:1]).things
            if any(isinstance(thing, Module) and thing.path for thing in things):
                found.append(hit)
        return found

    def _whole(
        self, step: Step, level: Level, head: Access, rest: Access, label: str
    ) -> Iterator[Edge]:
        """An object or a module that is used as a whole, or through an attribute not known here."""
        for thing in level.things:
            if isinstance(thing, Module) and thing.path:
                opened = self._modules.open(thing.path)
                if opened is None:
                    yield Edge(thing.path, label)
                elif rest[:1] != (CALL,):
                    yield Edge(Place(Role.MEMBERS, opened.file.top), label, is_guess=True)
                for hit in self._modules.whole_exports(opened) if opened else ():
                    yield from self._edges(hit, Edge(Place(Role.VALUE, hit.step), label))
            elif isinstance(thing, Body) and thing.is_class and rest[:1] != (CALL,):
                if rest or (head[-1] not in (CALL, SUPER) and self._leaves_workspace(step, head)):
                    yield Edge(Place(Role.MEMBERS, thing), label, is_guess=True)

    def _leaves_workspace(self, step: Step, access: Access) -> bool:
        """Whether an object goes to code that Reef cannot read, which may look at any field."""
        return any(
            call.name not in ("isinstance", "issubclass", "type", "super", "id", "hasattr")
            and any(
                read.access == access for argument in call.arguments for read in argument.values
            )
            and not any(
                isinstance(one, Body) for one in self._meanings.level(step, call.callee).things
            )
            for call in step.effects.calls[:20]
        )
