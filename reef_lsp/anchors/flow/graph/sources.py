"""The edges to where the value of one name, with its members, comes from."""

from collections.abc import Iterator

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    CALL,
    KEY,
    SELF,
    SUPER,
    Access,
    Effect,
    Write,
    holder_of,
    is_name,
    key_of,
)
from reef_lsp.anchors.flow.effects.vocabulary import TYPE_TESTS, only_stores, sounds_like_change
from reef_lsp.anchors.flow.graph.places import (
    Bearing,
    Edge,
    Place,
    Role,
    Wanted,
    place,
    quoted,
    wanted,
)
from reef_lsp.anchors.flow.program.classes import class_around
from reef_lsp.anchors.flow.program.modules import Module
from reef_lsp.anchors.flow.program.mutations import Doubt
from reef_lsp.anchors.flow.program.program import Effort, Program
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch
from reef_lsp.anchors.flow.program.values import can_change, is_constant, is_made_by
from reef_lsp.anchors.flow.program.variables import MAX_WRITES, WriteHit
from reef_lsp.syntax.digests import digest

_CALLS_SEARCHED = 20
# How often an object may be put in a container or taken from one, and still surely be the same.
_LOOSE_NEAR = 2
_LOOSE_FAR = 1


def sources(
    program: Program, reader: Place, step: FlowStep, access: Access, *, is_discarded: bool = False
) -> Iterator[Edge]:
    """`is_discarded` says that the access ends in a call whose result nothing uses."""
    for size, part in enumerate(access, 1):
        is_sink = is_discarded and reader.role is Role.FLAGGED and step.repeats(step)
        link, rest = _Link(program, reader, step, access, size, is_sink), access[size:]
        yield from (Edge(path, link.label) for path in link.level.unread)
        if part not in (CALL, ANY):
            yield from link.writes(Role.CHECKS if is_discarded and rest == (CALL,) else Role.RESULT)
        if rest[:1] in ((), (ANY,), ("__dict__",), (CALL,)):
            yield from link.whole()
        if program.effort is Effort.NEAR and not link.may_hold_constants():
            break


class _Link:
    """One link of an access, where it is read."""

    def __init__(
        self,
        program: Program,
        reader: Place,
        step: FlowStep,
        access: Access,
        size: int,
        is_sink: bool,
    ) -> None:
        """`is_sink` says that it is what the flagged call hands the value to."""
        self._is_sink = is_sink
        self._program, self._reader, self._step = program, reader, step
        self._head, self._rest = head, rest = access[:size], access[size:]
        self._is_called = rest[:1] == (CALL,)
        self._variables = program.modules.of(step)
        self._owner = owner = self._variables.owners(step, access)[0] if size == 1 else None
        # Then the order of the statements says which writes reach it.
        self._is_local = owner is step.body and reader.role is not Role.MEMBERS
        self._entered = reader.entered if owner and owner.is_function else None
        self.level = program.meanings.level(step, head, is_called=self._is_called)
        name = next(filter(is_name, reversed(head)), "")
        self.label = quoted(name, "the value", "()" if self._is_called else "")

    def may_hold_constants(self) -> bool:
        """Or be `self`, whose fields the same function may set."""
        if self._owner and self._owner.is_function and not self.level.modules:
            return False
        return CALL not in self._rest[:2] and (self._head == (SELF,) or len(self._head) < 3)

    def writes(self, function_role: Role) -> Iterator[Edge]:
        step, level, mutations = self._step, self.level, self._program.mutations
        is_quick = self._program.effort is Effort.NEAR
        unnamed = {} if is_quick else self._unnamed_field_writes()
        hits = [*level.hits, *unnamed, *self._setter_calls(), *self._writes_from_home()]
        hits = self._variables.reaching(hits, step) if self._is_local else hits
        if is_quick:
            hits = [hit for hit in hits if _is_plain_change(hit)]
        else:
            others = self._program.other_files
            hits += [one for hit in hits if hit not in level.guessed for one in others.writes(hit)]
        if len(hits) > MAX_WRITES:
            raise TooMuch
        is_fixed = is_constant(hits)
        is_object = not is_fixed and can_change(self._program.modules, step, self._head, level.hits)
        near, far = self._doubts(hits)
        part = self._part_read(near)
        for hit in hits:
            is_near = self._is_local and hit.step.body is step.body
            # No call can change a string, but one that gets its object can replace it.
            is_safe = hit not in unnamed and (is_fixed or not (is_object or hit.tail))
            is_repeat = self._is_sink and hit.step.repeats(step)
            if hit.write.call and (is_safe or is_repeat or self._is_own_call(hit)):
                continue
            if mutations.changes(hit, part, near if is_near else far):
                target = self._place(Role.VALUE if is_near else Role.GUARDED, hit, part)
                bearing = self._bearing(hit, hit in unnamed, far)
                edge = Edge(target, self.label, bearing)
                yield from self._resolved(hit, edge, function_role, part)
        if is_object and not is_quick:
            yield from self._by_alias(part, hits)
        if self._owner and not step.file.dialect.has_modules:
            for statement, code in self._variables.file.imports.get(self._head[0], ()):
                yield Edge(Place(Role.IMPORT, statement, imported=code), self.label)

    def whole(self) -> Iterator[Edge]:
        """An object or a module that is used as a whole, or through an attribute not known here."""
        modules = self._program.modules
        bearing = Bearing.LIKELY if self._rest[:1] == (ANY,) else Bearing.GUESS
        is_thorough = self._program.effort is Effort.ALL or bearing is Bearing.LIKELY
        for thing in self.level.things if is_thorough else self.level.modules:
            if isinstance(thing, Module) and thing.path:
                opened = modules.open(thing.path)
                if opened is None:
                    yield Edge(thing.path, self.label)
                    continue
                for hit in modules.whole_exports(opened):
                    yield from self._resolved(hit, Edge(Place(Role.VALUE, hit.step), self.label))
                if not self._is_called:
                    yield Edge(Place(Role.MEMBERS, opened.file.top), self.label, bearing)
            elif isinstance(thing, Body) and thing.is_class and self._may_read_any_field():
                yield Edge(Place(Role.MEMBERS, thing), self.label, bearing)

    def _place(self, role: Role, hit: WriteHit, part: Access = ()) -> Place:
        """A call that changes the object brings in only what else it is given."""
        step, write, _ = hit
        at, call = place(role, step, self._entered), write.call
        if hit.binds and step.position is not None:
            is_plain = part and step.parts[0] == write.access[0].encode(errors="replace")
            return at._replace(wanted=Wanted(write.access, part[:2])) if is_plain else at
        if call is None:
            return at._replace(wanted=wanted(step, write.value, part)) if hit.binds else at
        start, end = step.start, step.end
        if step.file.dialect.has_modules and not step.is_bare_call:
            start, end = (
                call.start,
                max([call.start, *(one.node.end_byte for one in call.arguments)]),
            )
        left_out = {write.start}
        if self._program.mutations.inside_callee(hit) is not None:  # whose writes are watched
            left_out.add(call.start)
        edges = [start, *(edge for byte in sorted(left_out) for edge in (byte, byte + 1)), end]
        return at._replace(ranges=tuple(zip(edges[::2], edges[1::2], strict=True)))

    def _resolved(
        self,
        hit: WriteHit,
        edge: Edge,
        function_role: Role = Role.RESULT,
        part: Access = (),
        depth: int = 0,
    ) -> Iterator[Edge]:
        """`edge` leads to the write's step, which is right unless the write only gives a name."""
        step, write, _ = hit
        rest, defined = self._rest, step.defined_by(write) if hit.binds else None
        if write.imported and hit.binds:
            is_library = self._program.modules.is_library(step, write.imported)
            # Where the workspace's own code is imported from makes no difference, so it may move.
            if is_library or step.parent:
                names = [*write.imported[:2], write.access[-1]] if is_library else []
                code = digest(b"import", [name.encode(errors="replace") for name in names])
                yield edge._replace(target=Place(Role.IMPORT, step, imported=code))
        elif defined and defined.is_function:
            yield edge._replace(target=Place(function_role, defined))
        elif defined and not step.file.dialect.has_modules:
            yield edge._replace(target=Place(Role.OBJECT, defined))
        elif defined:
            if self._is_called:
                yield edge._replace(target=Place(Role.OBJECT, defined), bearing=Bearing.GUESS)
        elif not (hit.binds and rest and key_of(rest[0]) in step.entries(write.value)):
            yield edge
            for inner in self._program.mutations.inside(hit, part, depth):
                functions = [body for body in inner.step.body.outward() if body.is_function]
                target = Place(Role.GUARDED, inner.step, functions[-1] if functions else None)
                bearing = edge.bearing if _says_so(inner.write) else Bearing.GUESS
                yield edge._replace(target=target, bearing=bearing)

    def _doubts(self, hits: list[WriteHit]) -> tuple[Doubt, Doubt]:
        """For the calls in the same body, and for those elsewhere."""
        is_route = self._reader.role is Role.HOLDER and not self._step.body.is_function
        if self._is_local and not is_route:
            return Doubt.STATEMENTS if self._is_sink else Doubt.ANY, Doubt.STATEMENTS
        doubt = Doubt.STATEMENTS if is_made_by(hits, kinds.CONTAINERS) else Doubt.NAMED
        return doubt, doubt

    def _is_own_call(self, hit: WriteHit) -> bool:
        """A statement's own calls are watched with it, but for what they do in the workspace."""
        is_own = hit.step is self._step and self._reader.role is not Role.CALL
        return is_own and not self._program.mutations.inside_callee(hit)

    def _bearing(self, hit: WriteHit, is_unnamed: bool, doubt: Doubt) -> Bearing:
        is_guessed = is_unnamed or hit in self.level.guessed
        if self._is_doubtful(hit):
            is_container = doubt is Doubt.STATEMENTS and not (is_guessed or self._is_local)
            is_acted_on = self._is_local and hit.step.is_bare_call  # as by `command.arg(word)`
            return Bearing.LIKELY if is_container or is_acted_on else Bearing.GUESS
        if is_guessed and self._head[:-1] == (SELF,) and hit.step.file is self._step.file:
            return Bearing.LIKELY
        return Bearing.GUESS if is_guessed or self._is_far_field(hit) else Bearing.VALUE

    def _is_doubtful(self, hit: WriteHit) -> bool:
        return not (_says_so(hit.write) or self._program.mutations.inside_callee(hit))

    def _is_far_field(self, hit: WriteHit) -> bool:
        """A field of another object, as some object of its class sets it in another file."""
        is_other = len(self._head) > 1 and self._head[:-1] != (SELF,) and not self._is_called
        return is_other and hit.step.file is not self._step.file and hit.write.access[0] == SELF

    def _part_read(self, doubt: Doubt) -> Access:
        """Which part of an object is read. A method may depend on all of it."""
        level, rest, handed = self.level, self._rest, self._reader.wanted
        if handed and handed.access == self._head + rest:
            rest += handed.part
        if level.modules and rest[1:2] == (CALL,):
            return rest[:1]
        is_attribute = doubt is Doubt.ANY and rest and not rest[0].startswith(KEY)
        if is_attribute and is_made_by(level.hits, kinds.CALLS) and not level.things:
            return ()  # a library's object may work one attribute out from another
        return holder_of(("", *rest))[1:]

    def _by_alias(self, part: Access, hits: list[WriteHit]) -> Iterator[Edge]:
        program, step, head = self._program, self._step, self._head
        starts = [(step, head + part)] if len(head) == 1 or head[:-1] == (SELF,) else []
        for other, write, _ in (hit for hit in hits if hit.binds):
            if other.file is not step.file and len(write.access) == 1:
                starts.append((other, write.access))
        for alias in (one for start in starts for one in program.aliases.changes(*start)):
            for hit in alias.hits:
                is_near = hit.step.body is step.body
                if hit.step is step or self._is_too_late(alias.link) or self._is_too_late(hit.step):
                    continue
                is_loose = alias.looseness > (_LOOSE_NEAR if is_near else _LOOSE_FAR)
                if is_loose and not is_near and program.effort is not Effort.ALL:
                    continue
                doubt = Doubt.STATEMENTS if is_near else Doubt.NAMED
                whole, depth = alias.name + alias.part, len(alias.name)
                if program.mutations.changes(hit, whole, doubt, depth):
                    is_loose |= hit.write.effect is Effect.RECEIVE and len(hit.tail) < depth
                    bearing = Bearing.GUESS if is_loose or self._is_doubtful(hit) else Bearing.VALUE
                    yield Edge(place(Role.CODE, alias.link, self._entered), self.label, bearing)
                    edge = Edge(self._place(Role.VALUE, hit), self.label, bearing)
                    yield from self._resolved(hit, edge, part=whole, depth=depth)

    def _is_too_late(self, other: FlowStep) -> bool:
        is_ordered = self._is_local and other.body is self._step.body
        return is_ordered and not self._variables.control.reaches(other, self._step)

    def _unnamed_field_writes(self) -> dict[WriteHit, None]:
        program, head = self._program, self._head
        cls = class_around(self._step) if head[:-1] == (SELF,) else None
        if cls is None or program.meanings.functions(self._step, head):
            return {}
        is_thorough, home = program.effort is Effort.ALL, program.home.file
        family = program.classes.family(cls)
        hits = [
            hit
            for one in family
            if is_thorough or (one.file is home and cls.file is home)
            for hit in program.classes.unnamed_writes(one)
        ]
        for hit, target in program.home.reflective_writes:
            if any(one in family for one in program.meanings.level(hit.step, target).things):
                hits.append(hit)
        return dict.fromkeys(
            hit._replace(tail=hit.tail[1:])
            for hit in hits
            if program.mutations.changes(hit, head[1:], Doubt.NAMED)
        )

    def _setter_calls(self) -> Iterator[WriteHit]:
        """A library's base class may have a setter for the field, as `setState` is for `state`."""
        head = self._head
        cls = class_around(self._step) if head[:-1] == (SELF,) else None
        if cls is None:
            return
        for setter in (f"set_{head[1]}", f"set{head[1][:1].upper()}{head[1][1:]}"):
            for step in self._variables.file.mentions(setter, cls):
                is_called = any(call.callee == (SELF, setter) for call in step.effects.calls)
                if is_called and not self._program.meanings.functions(step, (SELF, setter)):
                    yield WriteHit(step, Write(head, Effect.UPDATE, step.start))

    def _writes_from_home(self) -> Iterator[WriteHit]:
        """What the finding's file does to a global of another."""
        program, home, name = self._program, self._program.home, self._head[0]
        if not self._owner or self._owner.outer or self._variables is home:
            return
        own = home.writes(home.file.top, name)
        imports = ((hit.step, hit.write.imported) for hit in own)
        if any(one and not program.modules.is_library(step, one) for step, one in imports):
            yield from (hit for hit in own if not hit.binds)
        for hit in home.field_writes(name):
            things = program.meanings.level(hit.step, hit.write.access[:1]).things
            if any(isinstance(thing, Module) and thing.path for thing in things):
                yield hit

    def _may_read_any_field(self) -> bool:
        """By a name worked out at run time, or in code that Reef cannot read."""
        if self._rest or self._head[-1] in (CALL, SUPER):
            return bool(self._rest) and not self._is_called
        for call in self._step.effects.calls[:_CALLS_SEARCHED]:
            given = (read.access for argument in call.arguments for read in argument.values)
            if call.name not in TYPE_TESTS and self._head in given:
                things = self._program.meanings.level(self._step, call.callee).things
                if not any(isinstance(thing, Body) for thing in things):
                    return True
        return False


def _says_so(write: Write) -> bool:
    """Whether it reads as a change. `parser.set_app(app)` reads as one of `parser`."""
    call = write.call
    if call and write.effect is Effect.PASS and len(call.callee) > 1 and only_stores(call):
        return False
    return call is None or sounds_like_change(call.name)


def _is_plain_change(hit: WriteHit) -> bool:
    """No other function has to be read to tell."""
    call = hit.write.call
    return call is None or (hit.write.effect is Effect.RECEIVE and sounds_like_change(call.name))
