"""Where a function is called or handed on: in its own file, and in the finding's."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.anchors.flow import node_kinds as kinds
from reef_lsp.anchors.flow.classes import Classes, class_around
from reef_lsp.anchors.flow.facts import (
    ANY,
    CALL,
    EXPORTS,
    KEY,
    SELF,
    SUPER,
    Access,
    Argument,
    Effect,
    Invocation,
    Jump,
    is_name,
    key_of,
)
from reef_lsp.anchors.flow.modules import Modules
from reef_lsp.anchors.flow.steps import Body, Step, TooMuch
from reef_lsp.anchors.flow.vocabulary import CONSTRUCTORS, fills_a_container
from reef_lsp.anchors.naming import assigned_to

_MAX_REFERENCES = 500
_MAX_ALIASES = 50


class Alias(NamedTuple):
    """A name by which a function can be called."""

    name: str
    step: Step  # what gives it the name
    is_member: bool
    is_plain: bool = True  # else it is a string, which must not be shown
    makes_it: bool = False  # it names a function that returns this one


class Reference(NamedTuple):
    step: Step
    call: Invocation | None  # None if it is handed on, or if its arguments cannot be matched
    is_sure: bool  # else only the name of a method says so


def names_of(body: Body) -> list[Alias]:
    """The one in its header, and the one that it or the call around it is assigned to."""
    holder, node = body.holder, body.scope.node
    is_method = holder.body.is_class or node.type == "method_definition"
    found = [Alias(body.name, holder, is_method)] if body.name else []
    if holder.defines is body or node.type == "method_definition":
        return found
    target = assigned_to(body.scope)
    if target and target.parent and target.parent.type == "pair":
        return [
            *found,
            Alias(body.file.chains.text(target).strip("'\""), holder, True, not target.child_count),
        ]
    return found + assigned_names(holder)


def assigned_names(step: Step) -> list[Alias]:
    found = [Alias(key, step, True, False) for key in step.effects.lambda_keys]
    for write in step.effects.writes:
        names = [
            part
            for part in write.access
            if is_name(part) or part[0:1] == KEY != part[-1] and part != ANY
        ]
        if write.effect is Effect.ASSIGN and names:
            is_member = len(write.access) > 1 or step.body.is_class
            found.append(Alias(key_of(names[-1]), step, is_member, is_name(names[-1])))
            if not is_name(write.access[-1]) and is_name(
                write.access[0]
            ):  # the table stands for it
                found.append(Alias(write.access[0], step, False))
    return found


def arguments_for(parameter: Step, call: Invocation) -> list[Argument] | None:
    """Those that may go to a parameter. None if anything in the statement may."""
    position, function = parameter.position, parameter.body
    writes, dialect = parameter.effects.writes, parameter.file.dialect
    if position is None or position < 0 or len(writes) > 1 and not dialect.has_modules:
        return None
    earlier = [one for one in function.parameters[: position + 1] if one.position != -1]
    if not writes or any(_takes_several(one) for one in earlier):
        return call.arguments
    # The receiver may or may not be among the arguments, as in `Base.run(self, x)`.
    first = earlier[0].effects.writes if earlier else []
    has_receiver = bool(first) and first[0].access == (SELF,)
    is_unbound = len(call.callee) > 1 and call.callee[-2][:1].isupper()
    positions = {position - has_receiver, position - (has_receiver and not is_unbound)}
    if (
        not has_receiver
        and dialect.assignment_declares
        and function.outer
        and function.outer.is_class
    ):
        positions.add(position - 1)
    name, found, is_shifted = writes[0].access[-1], [], False
    for index, argument in enumerate(call.arguments):
        is_shifted |= argument.is_spread
        if argument.keyword == name or is_shifted or index in positions:
            found.append(argument)
    return found


def _takes_several(parameter: Step) -> bool:
    node = parameter.node
    types = {node.type, *(child.type for child in node.children)}
    is_group = len(node.children_by_field_name("name")) > 1
    return is_group or not parameter.effects.writes or not kinds.RESTS.isdisjoint(types)


class Callers:
    def __init__(self, modules: Modules, classes: Classes) -> None:
        self._modules = modules
        self._classes = classes
        self._known: dict[Body | Step, list[Reference] | None] = {}
        self._accesses: dict[Step, dict[str, list[tuple[Access, int, Invocation | None]]]] = {}

    def of(self, callee: Body | Step) -> list[Reference]:
        """A step stands for the lambdas in it."""
        if callee not in self._known:
            self._known[callee] = self._search(callee)
        if (found := self._known[callee]) is None:
            raise TooMuch
        return found

    def _search(self, callee: Body | Step) -> list[Reference] | None:
        aliases = assigned_names(callee) if isinstance(callee, Step) else self._names(callee)
        if isinstance(callee, Body) and not is_plainly_named(callee):
            aliases += _further_names(callee.holder)
        direct = (
            len(aliases)
            if isinstance(callee, Body) and is_plainly_named(callee) and callee.name != "__call__"
            else 0
        )
        found, seen = list(self._unnamed_calls(callee)), set(aliases)
        for index, alias in enumerate(aliases):  # it grows on the way
            for reference in self._references(alias):
                step, effects = reference.step, reference.step.effects
                is_export = any(write.access[0] == EXPORTS for write in effects.writes)
                if index < direct and (effects.calls or not is_export):
                    found.append(reference)
                elif index >= direct and (effects.calls or alias.makes_it):
                    found.append(reference._replace(call=None))
                is_handed_on = reference.call is None and (index < direct or not effects.calls)
                if (
                    (alias.makes_it or is_handed_on)
                    and not step.defines
                    and not _is_property(callee)
                ):
                    fresh = [one for one in _further_names(step) if one not in seen]
                    seen.update(fresh)
                    aliases += fresh
            if len(found) > _MAX_REFERENCES or len(aliases) > _MAX_ALIASES + direct:
                return None
        return found

    def _names(self, body: Body) -> list[Alias]:
        found = names_of(body)
        cls = self._constructed_by(body)
        if cls:
            found += [alias for one in self._classes.descendants(cls) for alias in names_of(one)]
        elif body.name == "constructor":  # of a class that is an expression
            found += assigned_names(body.holder)
        elif body.outer and body.scope.node.type == "accessor_declaration":
            found = names_of(body.outer)
        for alias in [one for one in found if not one.is_member]:
            found += self._imported_as(alias, body)
        return list(dict.fromkeys(found))

    def _constructed_by(self, body: Body) -> Body | None:
        outer = body.outer
        if body.is_class:
            return body
        is_special = body.name in CONSTRUCTORS or body.name == "__call__"
        return (
            outer if outer and outer.is_class and (is_special or body.name == outer.name) else None
        )

    def _imported_as(self, alias: Alias, body: Body) -> Iterator[Alias]:
        """The names that the finding's file has for a function of another."""
        for near in self._classes.files_near(body)[1:]:
            for step in [*near.file.mentions("import"), *near.file.mentions("require")]:
                for write in step.effects.writes:
                    imported = write.imported
                    if imported and imported.name in (alias.name, "default", ""):
                        target = self._modules.module(step.file.path, imported.module).path
                        if imported.name == alias.name or target == body.file.path:
                            yield Alias(write.access[-1], step, False)

    def _unnamed_calls(self, callee: Body | Step) -> Iterator[Reference]:
        """Of a constructor: `super(x)`, `this(x)`, `cls(x)`, and C#'s `: base(x)`."""
        cls = self._constructed_by(callee) if isinstance(callee, Body) else None
        for one in self._classes.descendants(cls) if cls else ():
            file = self._modules.of(one).file
            for word in sorted(file.dialect.selves | file.dialect.supers):
                for step in file.mentions(word, one):
                    if step.node.type == "constructor_initializer":
                        yield Reference(step, None, True)
                    for call in step.effects.calls:
                        if call.callee in ((SELF,), (SUPER,), (SELF, "__class__"), (SELF, "new")):
                            yield Reference(step, call, True)

    def _references(self, alias: Alias) -> Iterator[Reference]:
        for near in self._classes.files_near(alias.step):
            for step in near.file.mentions(alias.name):
                for access, index, call in self._accesses_of(step).get(alias.name, ()):
                    is_sure = self._refers(step, access, index, alias)
                    if is_sure is not None:
                        yield Reference(step, call, is_sure)

    def _accesses_of(self, step: Step) -> dict[str, list[tuple[Access, int, Invocation | None]]]:
        """Each name that a step calls, reads without calling, or assigns as a property."""
        if step not in self._accesses:
            found = self._accesses[step] = defaultdict(list)
            effects = step.effects
            for call in effects.calls:
                found[call.callee[-1].removeprefix(KEY)].append(
                    (call.callee, len(call.callee) - 1, call)
                )
            assigned = [
                one.access for one in effects.writes if one.call is None and len(one.access) > 1
            ]
            for access in [*(read.access for read in effects.reads), *assigned]:
                for index, part in enumerate(access):
                    if access[index + 1 : index + 2] != (CALL,) and _may_call(access[index + 1 :]):
                        found[part.removeprefix(KEY)].append((access, index, None))
        return self._accesses[step]

    def _refers(self, step: Step, access: Access, index: int, alias: Alias) -> bool | None:
        """None if this is another thing of the same name, and False if it may be."""
        modules, is_own = self._modules, index == 1 and access[0] in (SELF, SUPER)
        if not step.file.dialect.has_modules:
            is_local = not index and modules.of(step).owners(step, access)[0].is_function
            is_hidden = is_local and access[1:2] != (CALL,) and not alias.step.body.is_function
            return None if is_hidden and step.file.language != "java" else is_own or not index
        if not index:
            hits = modules.follow(modules.root(step, access), access[0]).hits
            is_inner = step.body.name == alias.name and alias.step.defines is None
            return any(hit.step.unit is alias.step.unit for hit in hits) or is_inner or None
        imports = [
            (hit.step, hit.write.imported) for hit in modules.root(step, access) if hit.binds
        ]
        if imports and all(imported for _, imported in imports):
            is_library = all(one and modules.is_library(where, one) for where, one in imports)
            return None if is_library else False
        if not alias.is_member:
            is_table = access[0] == EXPORTS or index == 1 and access[0] in ("window", "globalThis")
            return is_table or None
        ours, theirs = class_around(alias.step), class_around(step)
        if is_own and ours and theirs:
            is_related = ours in self._classes.family(theirs)
            return is_related and not (access[0] == SUPER and ours is theirs) or None
        return is_own


def _may_call(rest: Access) -> bool:
    """Whether what follows a function's name leaves it a function: `f.bind(x)`, `A.new(x)`."""
    return (
        not rest
        or rest[0] in ("call", "apply", "bind", "new", "get", "delay", "apply_async")
        or rest[0][0] == KEY
    )


def _is_property(callee: Body | Step) -> bool:
    """To read one is to call it."""
    steps = [*callee.decorators, callee.holder] if isinstance(callee, Body) else []
    return any(
        not step.words.isdisjoint((b"property", b"cached_property", b"setter", b"get", b"set"))
        for step in steps
        if step.unit.tokens[0] != b"def" and not step.functions
    )


def _further_names(step: Step) -> list[Alias]:
    """By which a function that a step hands on may be reached."""
    if Jump.RETURN in step.effects.jumps and step.body.is_function:
        return [alias._replace(makes_it=True) for alias in names_of(step.body)]
    found = assigned_names(step)
    for write in step.effects.writes:  # as in `handlers.append(go)`
        if write.effect is Effect.RECEIVE and write.call and fills_a_container(write.call):
            found.append(Alias(write.access[-1], step, len(write.access) > 1))
    return found


def is_plainly_named(body: Body) -> bool:
    """So that a call by its name gives it its arguments as they stand."""
    is_method = body.scope.node.type == "method_definition"
    return body.holder.defines is body or is_method or bool(assigned_to(body.scope))
