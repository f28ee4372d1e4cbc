"""The bindings that a function can reach: around it, in classes, and in other functions."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from reef_lsp.anchors.bindings import Binding, bindings_of, variables
from reef_lsp.anchors.flagged import innermost
from reef_lsp.anchors.outline import Outline
from reef_lsp.anchors.statements import Scope, ScopeKind, Unit
from reef_lsp.syntax.digests import digest

_WORD = re.compile(rb"[\w$\x80-\xff]+")
# Matched backwards, from the `=`, which is far quicker.
_ASSIGNED = re.compile(
    rb"=(?<!==)(?:[-+*/%&|^?]{1,2}|<<|>>)?\s*+([\w$\x80-\xff]++(?:\s*+,\s*+[\w$\x80-\xff]++)*+)(?!\.)"
)
_CLASS_STEPS = 8  # a bound on following bases, which would else take quadratic time
_MIXINS = (b"include", b"extend", b"prepend", b"use")
_MIXIN_WORD = re.compile(rb"\b(?:%b)\b" % b"|".join(_MIXINS))


class Writes(NamedTuple):
    """The assignments to one global in functions, with the locals that feed them."""

    digest: bytes
    names: set[bytes]
    members: set[bytes]


class Reach:
    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._bindings: dict[Scope, dict[bytes, list[Binding]]] = {}
        self._variables: dict[Unit, set[bytes]] = {}
        self._classes: dict[Scope, dict[bytes, list[Scope]]] = {}
        self._opened: dict[Scope, set[bytes]] = {}
        self._writes: dict[bytes, Writes] = {}

    def bound_in(self, scope: Scope) -> dict[bytes, list[Binding]]:
        if scope not in self._bindings:
            self._bindings[scope] = bindings_of(scope)
        return self._bindings[scope]

    def variables_of(self, unit: Unit) -> set[bytes]:
        if unit not in self._variables:
            self._variables[unit] = variables(unit.parts, self._outline.grammar)
        return self._variables[unit]

    def assignments(self, function: Scope, names: set[bytes], members: set[bytes]) -> list[bytes]:
        """What binds the names that a function mentions, and the names that those mention."""
        own = {scope.holder for scope in function.outward()}
        around = list(function.outward())[1:]
        known, scopes, entered = set(around), list[Scope](), around
        near: dict[tuple[int, bytes], list[bytes]] = {}
        far: set[bytes] = set()  # the order of other classes and functions means nothing
        all_names, all_members, opened = set(names), set(members), {b""}
        steps = 0
        while names or members or entered:
            # A scope is searched for every name when it is entered, and then for the new ones.
            searches = [(scope, names, members) for scope in scopes]
            searches += [(scope, all_names, all_members) for scope in entered]
            scopes += entered
            writes = list(self.writes(names, function))
            far.update(one.digest for one in writes)
            names = set[bytes]().union(*(one.names for one in writes))
            members = set[bytes]().union(*(one.members for one in writes))
            for index, (scope, plain, every) in enumerate(searches):
                table = self.bound_in(scope)
                for name in table.keys() & (every if scope.kind is ScopeKind.CLASS else plain):
                    bound = [one for one in table[name] if one.unit not in own]
                    if index < len(around):
                        near[index, name] = [one.digest for one in bound]
                    else:
                        far.update(one.digest for one in bound)
                    for unit in {one.unit for one in bound if not one.is_import}:
                        names |= self.variables_of(unit)
                        members.update(unit.parts)
            names, members = names - all_names, members - all_members
            all_names |= names
            all_members |= members
            opened.update(*map(self._opened_by, entered))
            entered = []
            if (steps := steps + 1) <= _CLASS_STEPS:
                entered = list(self._named(scopes, all_members | opened) - known)
                known.update(entered)
        return [*(one for key in sorted(near) for one in near[key]), *sorted(far)]

    def writes(self, names: set[bytes], reader: Scope | None = None) -> Iterator[Writes]:
        """What functions assign to each of these globals."""
        file = self._outline.file
        for name in self._written.keys() & names:
            if reader and name not in self.bound_in(file) and self._is_local(name, reader):
                continue
            if name not in self._writes:
                found = self._find_writes(name)
                self._writes[name] = Writes(
                    digest(b"writes", sorted({one.digest for one in found})),
                    {name for one in found for name in self.variables_of(one.unit)},
                    {part for one in found for part in one.unit.parts},
                )
            if self._writes[name].members:
                yield self._writes[name]

    def _named(self, scopes: list[Scope], names: set[bytes]) -> set[Scope]:
        tables = map(self._classes_in, scopes)
        return {inner for table in tables for name in table.keys() & names for inner in table[name]}

    def _find_writes(self, name: bytes) -> list[Binding]:
        markers, scopes = self._outline.language.global_markers, set[Scope]()
        for byte in self._written[name]:
            unit = innermost(self._outline.file, byte)
            if unit is None or unit.scope.kind is not ScopeKind.FUNCTION or unit.scope in scopes:
                continue
            if markers:
                is_global = not markers.isdisjoint(unit.parts)
            else:
                is_bound = any(one.unit is unit for one in self.bound_in(unit.scope).get(name, ()))
                is_global = is_bound and not self._is_local(name, unit.scope)
            if is_global:
                scopes.add(unit.scope)
        return [binding for scope in scopes for binding in self._feeding(scope, name)]

    def _feeding(self, scope: Scope, name: bytes) -> Iterator[Binding]:
        table, seen, pending = self.bound_in(scope), {name}, [name]
        while pending:
            for binding in table.get(pending.pop(), ()):
                yield binding
                fresh = (table.keys() & self.variables_of(binding.unit)) - seen
                seen |= fresh
                pending += fresh

    def _is_local(self, name: bytes, scope: Scope) -> bool:
        language = self._outline.language
        if language.global_markers:
            return False
        for function in scope.outward():
            if function.kind is ScopeKind.FUNCTION:
                bindings = self.bound_in(function).get(name, ())
                if any(binding.declares for binding in bindings):
                    return True
                listed = language.definition(function.node).parameters
                if listed and name in _WORD.findall(self._outline.parse.source, *listed.byte_range):
                    return True
        return False

    @cached_property
    def _written(self) -> dict[bytes, list[int]]:
        """Where each global may be set. Found in the text, so that no other function is read."""
        source, pattern = self._outline.parse.source, self._outline.language.global_writes
        found = defaultdict(list)
        if pattern:
            for match in pattern.finditer(source):
                for name in _WORD.findall(match[match.lastindex or 0]):
                    found[name].append(match.start())
                    found[name.lstrip(b"$")].append(match.start())
            return found
        table = self.bound_in(self._outline.file)
        declared = {name[::-1] for name, bound in table.items() if not bound[0].is_import}
        for match in _ASSIGNED.finditer(source[::-1]) if declared else ():
            for name in declared.intersection(match[1].replace(b",", b" ").split()):
                found[name[::-1]].append(len(source) - match.end())
        return found

    def _classes_in(self, scope: Scope) -> dict[bytes, list[Scope]]:
        """By name, which is empty for one that has none."""
        if scope not in self._classes:
            found = self._classes[scope] = defaultdict(list)
            for unit in scope.all_units():
                if unit.defines and unit.defines.kind is ScopeKind.CLASS:
                    for name in self._names_of(unit.defines) or [b""]:
                        found[name].append(unit.defines)
        return self._classes[scope]

    def _names_of(self, scope: Scope) -> Sequence[bytes]:
        path, source = (
            self._outline.language.definition(scope.node).path,
            self._outline.parse.source,
        )
        return [word for node in path for word in _WORD.findall(source, *node.byte_range)]

    def _is_mixin(self, unit: Unit) -> bool:
        source = self._outline.parse.source
        if unit.defines and not _MIXIN_WORD.search(source, unit.start, unit.defines.start):
            return False  # without reading its header
        return unit.parts[0] in _MIXINS

    def _opened_by(self, scope: Scope) -> set[bytes]:
        """The classes that a scope sees into unnamed: its other parts, its bases, its imports."""
        if scope not in self._opened:
            bindings = (one for group in self.bound_in(scope).values() for one in group)
            units = {one.unit for one in bindings if one.is_import}
            found: set[bytes] = set()
            if scope.kind is ScopeKind.CLASS and scope.holder:
                found.update(self._names_of(scope), scope.holder.parts)
                units.update(unit for unit in scope.units() if self._is_mixin(unit))
            self._opened[scope] = found.union(*(unit.parts for unit in units))
        return self._opened[scope]
