"""Which variable a name is, and what writes to it or to a field, within one file."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    ANY_FIELD,
    CALL,
    EXPORTS,
    SELF,
    Access,
    Effect,
    Imported,
    Visibility,
    Write,
)
from reef_lsp.anchors.flow.program.control import Control, is_under, loops_around
from reef_lsp.anchors.flow.program.source_file import SourceFile
from reef_lsp.anchors.flow.program.steps import Body, FlowStep, TooMuch

MAX_WRITES = 1000  # to one name
_GLOBAL_OBJECTS = frozenset({"globals", "globalThis", "window", "global"})


class WriteHit(NamedTuple):
    """A write to a variable or a field, or to something in it."""

    step: FlowStep
    write: Write
    tail: Access = ()  # the part of it that is written

    @property
    def binds(self) -> bool:
        return self.write.effect is Effect.ASSIGN and not self.tail


class _Locals(NamedTuple):
    declared: dict[str, list[tuple[FlowStep, Write]]]
    outer: set[str]  # named by `global`


class Variables:
    def __init__(self, file: SourceFile) -> None:
        self.file = file
        self.control = Control(file)
        self._dialect = file.dialect
        self._locals: dict[Body, _Locals] = {}
        self._variables: dict[tuple[Body, str], list[WriteHit]] = {}
        self._owners: dict[tuple[FlowStep, str, bool, bool], tuple[Body, ...]] = {}
        self._fields: dict[str, list[WriteHit]] = {}
        self._entries: dict[str, list[WriteHit]] = {}

    def owners(self, step: FlowStep, access: Access, *, declares: bool = False) -> tuple[Body, ...]:
        """The bodies whose variable the first name may be. As a rule there is one."""
        if (key := (step, access[0], access[1:2] == (CALL,), declares)) not in self._owners:
            self._owners[key] = self._find_owners(step, access, declares)
        return self._owners[key]

    def _find_owners(self, step: FlowStep, access: Access, declares: bool) -> tuple[Body, ...]:
        name, found = access[0], []
        # Without modules a method has a name space of its own, as in Java's `name = name()`.
        may_be_method = not self._dialect.has_modules and access[1:2] == (CALL,)
        for body in step.body.outward():
            if body.is_class and body is step.body and self._dialect.has_modules:
                found.append(body)
                if declares:
                    break
            elif body.is_function and (declarations := self._declarations(body, name)):
                found.append(body)
                is_own = declares and body is step.body and not self._may_be_outer(body)
                if not may_be_method and (is_own or self._is_visible(declarations, step)):
                    break
            elif body.outer is None:
                found.append(body)
        return tuple(found)

    def writes(self, owner: Body, name: str) -> list[WriteHit]:
        if (owner, name) not in self._variables:
            self._variables[owner, name] = self._find_writes(owner, name)
        return self._variables[owner, name]

    def field_writes(self, name: str) -> list[WriteHit]:
        """To a field of this name in any object or class."""
        if name not in self._fields:
            self._fields[name] = [
                WriteHit(step, write, write.access[index + 1 :])
                for step in self.file.mentions(name, as_target=True)
                for write, index in step.writes_by_name.get(name, ())
                if (index or step.body.is_class) and write.access[0] != EXPORTS
            ]
        return self._fields[name]

    @cached_property
    def imports(self) -> list[tuple[FlowStep, Write, Imported]]:
        words = ("import", "from", "require", "import_module") if self._dialect.has_modules else ()
        steps = dict.fromkeys(step for word in words for step in self.file.mentions(word))
        return [
            (step, one, one.imported)
            for step in steps
            for one in step.effects.writes
            if one.imported
        ]

    @cached_property
    def reflective_writes(self) -> list[tuple[WriteHit, Access]]:
        """Those that may set any field of an object other than `self`, each with that object."""
        words = ("assign",) if self._dialect.hoists else ("__dict__", "setattr", "vars")
        steps = dict.fromkeys(step for word in words for step in self.file.mentions(word))
        found = []
        for step in steps if self._dialect.has_modules else ():
            for write in step.effects.writes:
                access, call = write.access, write.call
                if call and call.callee == ("Object", "assign") and not write.argument:
                    access += (ANY,)
                size = next((at for at, part in enumerate(access) if part in ANY_FIELD), 0)
                if size and access[:size] != (SELF,):
                    found.append((WriteHit(step, write, (ANY,)), access[:size]))
        return found

    def entries_named(self, name: str) -> list[WriteHit]:
        """In any object. In a method of a plain object, `this.a` may be such an entry."""
        if name not in self._entries:
            found = self._entries[name] = []
            root = self.file.outline.file.node
            for byte in self.file.places(name)[:MAX_WRITES]:
                key, step = root.descendant_for_byte_range(byte, byte + 1), self.file.step_at(byte)
                entry = key if key and key.type.startswith("shorthand") else key and key.parent
                table = entry and entry.parent
                if step and table and table.type == "object":
                    own = step.entries(table).get(name)
                    write = own.effects.writes[0] if own else Write((name,), Effect.UPDATE, byte)
                    found.append(WriteHit(own or step, write))
        return self._entries[name]

    def reaching(self, hits: list[WriteHit], step: FlowStep) -> list[WriteHit]:
        """Those that may be the last to have run, if `step` is in the body that owns the name."""
        if len(hits) > MAX_WRITES:
            raise TooMuch
        control = self.control
        if step.effects.has_lambda or not self._is_run_in_order(step.body):
            return hits
        replacing = (
            hit.step
            for hit in reversed(hits)
            if hit.write.replaces and hit.binds and hit.step.body is step.body
        )
        last = next((one for one in replacing if control.always_precedes(one, step)), None)
        loops = [loop for loop in loops_around(step) if not (last and is_under(last, loop))]

        def reaches(hit: WriteHit) -> bool:
            other = hit.step
            if other.body is not step.body or other.effects.has_lambda or self._is_hoisted(hit):
                return True
            if last and not last.start <= other.start <= step.start:
                return bool(loops) and is_under(other, loops[-1])
            return control.reaches(other, step)

        return list(filter(reaches, hits))

    def _is_run_in_order(self, body: Body) -> bool:
        dialect = self._dialect
        is_script = dialect.has_modules or dialect.assignment_declares or dialect.dynamic_scope
        return body.is_function or is_script

    def _is_hoisted(self, hit: WriteHit) -> bool:
        """Python does not hoist, but where a function stands in its file is no news."""
        is_python = self._dialect.has_modules and not self._dialect.hoists
        return bool(hit.step.defines or (hit.write.imported and not is_python))

    def _find_writes(self, owner: Body, name: str) -> list[WriteHit]:
        is_top, dialect = owner.outer is None, self._dialect
        words = ("export", "exports") if name == EXPORTS else (name,)
        within = None if dialect.dynamic_scope else owner
        found = []
        for step in dict.fromkeys(
            one for word in words for one in self.file.mentions(word, within, as_target=True)
        ):
            for write, index in step.writes_by_name.get(name, ()):
                if index:
                    is_ours = is_top and (
                        not dialect.has_modules or write.access[0] in _GLOBAL_OBJECTS
                    )
                else:
                    declares = write.declares in (Visibility.BLOCK, Visibility.FUNCTION)
                    owners = self.owners(step, write.access, declares=declares)
                    is_shared = dialect.dynamic_scope and (is_top or self.file.top in owners)
                    is_ours = owner in owners or (is_shared and step.body.is_function)
                if is_ours:
                    found.append(WriteHit(step, write, write.access[index + 1 :]))
        if is_top and dialect.assignment_declares:
            found += self._unnamed_globals
        if is_top and dialect.dynamic_scope:
            found += self._loaded_scripts
        return sorted(found, key=lambda hit: hit.step.start)

    @cached_property
    def _unnamed_globals(self) -> list[WriteHit]:
        """As by `globals().update(...)`."""
        return [
            WriteHit(step, write, (ANY,))
            for step in self.file.mentions("globals")
            for write, index in step.writes_by_name.get("globals", ())
            if not index and write.access[2:] in ((), (ANY,))
        ]

    @cached_property
    def _loaded_scripts(self) -> list[WriteHit]:
        """What a shell runs by `source` or `eval` may set any variable."""
        steps = [*self.file.top.steps, *self.file.mentions("source"), *self.file.mentions("eval")]
        return [
            WriteHit(step, Write((ANY,), Effect.UPDATE, step.start))
            for step in dict.fromkeys(steps)
            if any(call.name in ("source", ".", "eval") for call in step.effects.calls)
        ]

    def _declarations(self, function: Body, name: str) -> list[tuple[FlowStep, Write]]:
        if function not in self._locals:
            found = self._locals[function] = _Locals(defaultdict(list), set())
            for step in (*function.parameters, *function.steps):
                found.outer.update(step.effects.outer_names)
                for write in step.effects.writes:
                    if write.declares is not Visibility.NONE:
                        found.declared[write.access[0]].append((step, write))
        declared, outer = self._locals[function]
        prefix = self._dialect.global_prefix
        is_outer = name in outer or (prefix is not None and name.startswith(prefix))
        return [] if is_outer else declared.get(name, [])

    def _may_be_outer(self, function: Body) -> bool:
        """In a block of Ruby or a closure of PHP, an assignment may set the name around it."""
        dialect = self._dialect
        return dialect.assignment_declares and not dialect.has_modules and not function.name

    def _is_visible(self, declarations: list[tuple[FlowStep, Write]], step: FlowStep) -> bool:
        dialect = self._dialect
        if len(declarations) > MAX_WRITES:
            raise TooMuch
        for declaring, write in declarations:
            if write.declares is Visibility.UNSURE or (declaring is step and not dialect.hoists):
                continue
            if declaring.position is not None:
                return True
            is_anywhere = dialect.has_modules
            if self._may_be_outer(declaring.body) or not (
                is_anywhere or declaring.start < step.start
            ):
                continue
            block = declaring if declaring.unit.children else declaring.parent
            if write.declares is Visibility.FUNCTION or block is None:
                return True
            if self.control.always_precedes(declaring, step) or (
                block is declaring and is_under(step, block)
            ):
                return True
        return False


def is_on_self(hit: WriteHit) -> bool:
    """Whether it writes to a field of the class that it stands in."""
    access = hit.write.access
    return (access[0] == SELF and len(access) == len(hit.tail) + 2) or (
        hit.step.body.is_class and len(access) == len(hit.tail) + 1
    )
