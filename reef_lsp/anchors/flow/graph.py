"""What each watched place leads to. One graph serves all the findings of a file."""

from bisect import bisect_right
from collections.abc import Iterator

from reef_lsp.anchors.flow import node_kinds as kinds
from reef_lsp.anchors.flow.aliases import Aliases
from reef_lsp.anchors.flow.callers import (
    Callers,
    Reference,
    arguments_for,
    is_plainly_named,
    names_of,
)
from reef_lsp.anchors.flow.classes import Classes, class_around
from reef_lsp.anchors.flow.control import is_branch, kind_of
from reef_lsp.anchors.flow.facts import CALL, SELF, Access, Jump, is_name
from reef_lsp.anchors.flow.guards import Guards, Stop, try_around
from reef_lsp.anchors.flow.meanings import Meanings
from reef_lsp.anchors.flow.modules import Modules
from reef_lsp.anchors.flow.mutations import Mutations, is_statement_call
from reef_lsp.anchors.flow.places import (
    MAYBE_CALL,
    Edge,
    Links,
    Place,
    Role,
    place,
    quoted,
)
from reef_lsp.anchors.flow.sources import Sources
from reef_lsp.anchors.flow.steps import Body, Step, TooMuch
from reef_lsp.anchors.flow.unfollowed import callers_elsewhere, unfollowed_in
from reef_lsp.anchors.flow.variables import Variables
from reef_lsp.anchors.flow.vocabulary import (
    ALL_VARIABLES,
    CONSTRUCTORS,
    CONVERSIONS,
    is_built_in_method,
    sounds_like_guard,
)
from reef_lsp.anchors.statements import START

MAX_EDGES = 20_000
_GUARD_ROLES = {Stop.JUMP: Role.JUMP, Stop.CHECK: Role.VALUE, Stop.UNKNOWN: Role.CODE}


class Graph:
    def __init__(self, modules: Modules, home: Variables) -> None:
        self._modules = modules
        self._classes = classes = Classes(modules, home)
        self.callers = Callers(modules, classes)
        self._meanings = meanings = Meanings(modules, classes, self.callers)
        aliases = Aliases(modules, meanings)
        self._mutations = Mutations(modules, meanings, aliases)
        self._sources = Sources(modules, classes, meanings, self._mutations, aliases)
        self._guards = Guards(modules, meanings)
        self._links: dict[Place, Links | None] = {}

    def links(self, at: Place) -> Links:
        """Raises TooMuch."""
        if at not in self._links:
            self._links[at] = None
            found = Links([], [])
            subject = at.subject
            for edge in (
                self._of_step(at, subject, found)
                if isinstance(subject, Step)
                else self._of_body(at, subject)
            ):
                found.edges.append(edge)
                if len(found.edges) > MAX_EDGES:
                    raise TooMuch
            self._links[at] = found._replace(edges=list(dict.fromkeys(found.edges)))
        if (links := self._links[at]) is None:
            raise TooMuch
        return links

    def _of_step(self, at: Place, step: Step, links: Links) -> Iterator[Edge]:
        role, entered = at.role, at.entered
        if role is Role.GUARDED:
            yield Edge(place(Role.VALUE, step, entered), "")
            yield from self._guards_before(step, entered) if step.body.is_function else ()
            return
        yield from self._conditions(step, entered)
        if role in (Role.CODE, Role.JUMP, Role.IMPORT):
            return
        yield from self._reads(at, step, links)
        yield from self._callbacks(at, step)
        if role is Role.FLAGGED:
            yield from self._surroundings(step)
        elif role in (Role.CALL, Role.HOLDER):
            yield from (
                self._guards_before(step, entered)
                if step.body.is_function or role is Role.CALL
                else ()
            )
            for decorator in step.body.decorators:
                yield Edge(Place(Role.CODE, decorator), "the decorator")
        elif step.effects.assigns:
            yield from (self._guard(jump, entered) for jump in self._guards.in_loops_around(step))
        if entered is None:
            yield from self._arguments(at, step, links)

    def _conditions(self, step: Step, entered: Body | None) -> Iterator[Edge]:
        if step.parent:
            kind = kind_of(step.parent)
            is_block = kind in kinds.TRIES or kind == "with_statement"
            label = (
                "the loop" if kind in kinds.LOOPS else "the block" if is_block else "the condition"
            )
            label = "" if step.effects.only_jumps and entered is None else label
            yield Edge(place(Role.VALUE, step.parent, entered), label, b"under")
        if is_branch(step.unit) and (
            earlier := self._modules.of(step).control.earlier_branch(step)
        ):
            yield Edge(place(Role.VALUE, earlier, entered), "the condition", b"after")

    def _reads(self, at: Place, step: Step, links: Links) -> Iterator[Edge]:
        effects = step.effects
        reads = effects.reads
        if at.ranges is not None:
            reads = [read for start, end in at.ranges for read in step.reads_in(start, end)]
        is_bare = (
            is_statement_call(step) and not step.file.dialect.returns_output and not is_result(step)
        )
        used = {
            read.access for call in effects.calls for one in call.arguments for read in one.values
        }
        for number, access in enumerate(dict.fromkeys(read.access for read in reads)):
            is_discarded = (
                is_bare
                and len(effects.calls)
                and effects.reads[0].access == access
                and access not in used
            )
            found = self._sources.of(at, step, access, is_discarded=bool(is_discarded))
            edges = [*found.edges, *self._unspelled(step, access, at.entered)]
            yield from (edge._replace(tag=b"%d" % number) for edge in edges)
            links.unfollowed.extend(found.unfollowed)
            links.unfollowed.extend(unfollowed_in(self._meanings, step, access))

    def _unspelled(self, step: Step, access: Access, entered: Body | None) -> Iterator[Edge]:
        """What an access reads without naming it."""
        if access[0] in ALL_VARIABLES and access[1:2] == (CALL,):
            body = (
                step.file.body_of(step.file.outline.file) if access[0] == "globals" else step.body
            )
            for other in (*body.parameters, *body.steps):
                if other.effects.writes and not other.defines:
                    yield Edge(place(Role.VALUE, other, entered), "a variable")
        if access[0] == SELF and len(access) > 1 and is_name(access[1]):
            yield from self._implicit_fields(step, access[:2])

    def _implicit_fields(self, step: Step, access: Access) -> Iterator[Edge]:
        """A data class or a library's base class sets fields from the constructor's arguments."""
        cls = class_around(step)
        bound = [hit for hit in self._meanings.level(step, access).hits if hit.binds]
        declared = [hit.write for hit in bound if hit.step.body.is_class and not hit.step.defines]
        is_declared = any(
            one.types or (one.value and one.value.type in kinds.CALLS) for one in declared
        )
        if cls is None or (bound and not is_declared):
            return
        for one in self._classes.ancestors(cls):
            if not bound:
                yield Edge(Place(Role.CODE, one.holder), "the class")
            if not any(inner.name in CONSTRUCTORS for inner in _methods(one)):
                yield from self._calls_of(one, None)

    def _callbacks(self, at: Place, step: Step) -> Iterator[Edge]:
        for function in step.functions.values():
            role: Role | None = Role.RESULT
            if at.role in (Role.CALL, Role.HOLDER):
                is_given = any(start <= function.start < end for start, end in at.ranges or ())
                role = role if is_given else None
            elif (
                is_statement_call(step)
                and not is_result(step)
                and _is_last_argument(step, function)
            ):
                # Nothing takes its result. After the flagged call, it comes too late to matter.
                role = None if at.role is Role.FLAGGED else Role.CHECKS
            if role:
                yield Edge(Place(role, function), "the callback", b"callback")

    def _guards_before(
        self, step: Step, entered: Body | None, *, in_doubt: bool = False
    ) -> Iterator[Edge]:
        for guard in self._guards.before(step, in_doubt=in_doubt):
            yield self._guard(guard, entered)
            attempt = try_around(guard)
            if attempt and not attempt.unit.start <= step.start < attempt.unit.end:
                for unit in self._modules.of(step).control.branches(attempt):  # they may swallow it
                    yield Edge(place(Role.CODE, step.file.steps_of(unit)[0], entered), "the guard")

    def _guard(self, step: Step, entered: Body | None) -> Edge:
        role = _GUARD_ROLES[self._guards.kind(step) or Stop.UNKNOWN]
        return Edge(place(role, step, entered), "the guard", b"guard")

    def _surroundings(self, step: Step) -> Iterator[Edge]:
        """All that must let the flagged statement run, in its function and those around it."""
        yield from self._guards_before(step, None, in_doubt=True)
        for body in (step.defines or step.body).outward():
            if body.outer is None:
                break
            holder = body.holder
            yield from (Edge(Place(Role.VALUE, one), "the decorator") for one in body.decorators)
            yield from self._conditions(holder, None)
            if holder.body.is_function:
                yield from self._guards_before(holder, None, in_doubt=True)
            if is_handed_on(body):
                yield Edge(_holder(body, Role.CALL), "the call around the function")
            for other in _declared_guards(body):
                yield Edge(Place(Role.VALUE, other, body), "the guard", b"guard")

    def _arguments(self, at: Place, step: Step, links: Links) -> Iterator[Edge]:
        """Where a parameter reaches the value, the calls that give it."""
        effects, body = step.effects, step.body
        implicit = step.file.dialect.implicit_parameters
        is_implicit = (
            implicit
            and body.is_function
            and any(implicit.fullmatch(read.access[0]) for read in effects.reads)
        )
        if step.position is not None or is_implicit:
            yield from self._calls_of(body, step if step.position is not None else None)
            if is_handed_on(body):
                yield Edge(_holder(body, Role.HOLDER), "the call around the function")
            links.unfollowed.extend(callers_elsewhere(body))
        if effects.has_lambda and (at.role is Role.FLAGGED or _is_setter(step)):
            yield from self._calls_of(step, None)

    def _calls_of(self, callee: Body | Step, parameter: Step | None) -> Iterator[Edge]:
        names = (
            [alias.name for alias in names_of(callee) if alias.is_plain]
            if isinstance(callee, Body)
            else []
        )
        label = "the call of " + quoted(names[0] if names else "", "the function")
        for reference in self.callers.of(callee):
            yield Edge(
                Place(Role.CALL, reference.step, None, _given(reference, parameter)),
                label,
                b"call" if reference.is_sure else MAYBE_CALL,
                is_guess=not reference.is_sure
                and (reference.call is None or is_built_in_method(reference.call.name)),
            )

    def _of_body(self, at: Place, body: Body) -> Iterator[Edge]:
        if body.outer:
            yield from self._conditions(body.holder, None)
            for decorator in body.decorators:
                yield Edge(Place(Role.VALUE, decorator), "", is_guess=True)
        if at.role is Role.MEMBERS:
            yield from self._members(body)
        elif at.role is Role.OBJECT:
            yield from self._object(body)
        else:
            yield from self._outcome(body, at.role)

    def _outcome(self, function: Body, role: Role) -> Iterator[Edge]:
        """The label stays that of the call, so that a lapse names the function."""
        parameters = {write.access for one in function.parameters for write in one.effects.writes}
        for step in function.steps:
            jumps, stop = step.effects.jumps, self._guards.kind(step)
            calls_back = any(call.callee in parameters for call in step.effects.calls)
            if calls_back or Jump.YIELD in jumps or (role is Role.RESULT and is_result(step)):
                yield Edge(Place(Role.GUARDED, step, function), "")
            elif stop and (role is Role.CHECKS or Jump.RAISE in jumps or not step.is_parsed):
                yield self._guard(step, function)._replace(label="")
        for step in function.steps:
            for inner in step.functions.values() if function.file.language == "ruby" else ():
                if any(Jump.RETURN in one.effects.jumps for one in inner.steps):
                    yield Edge(Place(Role.RESULT, inner), "")
        if function.holder.defines is not function:
            for hit in self._mutations.of_parameters(function):
                yield Edge(Place(Role.GUARDED, hit.step, function), "")

    def _object(self, cls: Body) -> Iterator[Edge]:
        if not cls.file.dialect.has_modules and cls.scope.node.type.startswith(
            ("property", "enum")
        ):
            yield Edge(Place(Role.MEMBERS, cls), "")
        for one in self._classes.ancestors(cls):
            for method in _methods(one):
                if method.name in CONVERSIONS or method.scope.node.type == "accessor_declaration":
                    yield Edge(Place(Role.RESULT, method), "")

    def _members(self, body: Body) -> Iterator[Edge]:
        for one in self._classes.ancestors(body) if body.is_class else [body]:
            if one.is_class:
                yield Edge(Place(Role.CODE, one.holder), "")
            for step in one.steps:
                if not step.defines and (step.effects.writes or not one.file.dialect.has_modules):
                    yield from self._bound_by(step)
                elif step.defines and not one.is_class:
                    yield Edge(
                        Place(
                            Role.RESULT if step.defines.is_function else Role.OBJECT, step.defines
                        ),
                        "",
                        step.defines.name.encode(),
                    )
            for hit in self._classes.own_writes(one) if one.is_class else ():
                yield Edge(Place(Role.GUARDED, hit.step), "")

    def _bound_by(self, step: Step) -> Iterator[Edge]:
        """All that the names of a step may hold, also by writes elsewhere."""
        if not any(write.imported for write in step.effects.writes):
            yield Edge(Place(Role.VALUE, step), "")
        reader = Place(Role.MEMBERS, step.body)
        for write in step.effects.writes if step.body.outer is None else ():
            if write.call is None and (write.imported is None or write.imported.name):
                yield from self._sources.of(reader, step, write.access).edges


def is_result(step: Step) -> bool:
    """Whether a function may give back the value of a step."""
    if not step.body.is_function:
        return False
    dialect, scope = step.file.dialect, step.body.scope
    if Jump.RETURN in step.effects.jumps or dialect.returns_output:
        return True
    if not (dialect.returns_last_value or scope.block.type not in scope.outline.language.blocks):
        return False
    for one in (step, *step.headers()):
        siblings = one.parent.unit.children if one.parent else scope.units()
        following = bisect_right(siblings, one.unit.start, key=START)
        if following < len(siblings) and not is_branch(siblings[following]):
            return False
    return True


def is_handed_on(function: Body) -> bool:
    """Whether a function is an argument or the like, and not simply given a name."""
    return function.is_function and not is_plainly_named(function)


def _holder(function: Body, role: Role) -> Place:
    """The other arguments may guard a callback, and what it is called on may give it its own."""
    step = function.holder
    if role is Role.HOLDER:
        return Place(role, step, None, ((step.start, function.start), (function.end, step.end)))
    arguments = (one.node for call in step.effects.calls for one in call.arguments)
    ranges = tuple(node.byte_range for node in arguments if node.end_byte <= function.start)
    return Place(role, step, None, ranges)


def _given(reference: Reference, parameter: Step | None) -> tuple[tuple[int, int], ...]:
    step, call, _ = reference
    arguments = (
        None if call is None else arguments_for(parameter, call) if parameter else call.arguments
    )
    if arguments is None:
        return ((step.start, step.end),)
    return tuple(one.node.byte_range for one in arguments)


def _is_last_argument(step: Step, function: Body) -> bool:
    calls = [call for call in step.effects.calls if not call.is_nested]
    last = max(calls, key=lambda call: len(call.callee))
    return any(one.node.byte_range == (function.start, function.end) for one in last.arguments)


def _is_setter(step: Step) -> bool:
    writes = [write for write in step.effects.writes]
    return len(writes) > 1 and any(
        write.value and write.value.type in kinds.LAMBDAS for write in writes
    )


def _methods(cls: Body) -> list[Body]:
    return [step.defines for step in cls.steps if step.defines]


def _declared_guards(body: Body) -> Iterator[Step]:
    """As `user=Depends(admin)`, `class A(LoginRequired)` or `before_action :authorize`."""
    if body.is_function:
        yield from (step for step in body.parameters if step.effects.calls)
        return
    for step in (body.holder, *body.steps):
        names = (
            [read.access[-1] for read in step.effects.reads]
            if step is body.holder
            else [step.unit.tokens[0].decode(errors="replace")]
        )
        if (step is body.holder or not step.defines) and any(map(sounds_like_guard, names)):
            yield step
