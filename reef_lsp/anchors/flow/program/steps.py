"""A file as the steps that a value can pass through. All is read when it is first asked for."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from operator import attrgetter
from typing import Protocol

from tree_sitter import Node

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects import units
from reef_lsp.anchors.flow.effects.chains import Chains, field_of, named
from reef_lsp.anchors.flow.effects.dialects import CodeDialect
from reef_lsp.anchors.flow.effects.expressions import WORD
from reef_lsp.anchors.flow.effects.facts import (
    KEY,
    Effects,
    Read,
    Write,
)
from reef_lsp.anchors.flow.effects.vocabulary import sounds_like_guard
from reef_lsp.anchors.naming import assigned_to
from reef_lsp.anchors.outline import Outline
from reef_lsp.anchors.statements import Scope, ScopeKind, Unit, overlapping
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Reviewed
from reef_lsp.syntax.digests import digest

_IN_HEADERS = kinds.HEADER_CODE | {"parameter_list"}


class TooMuch(Exception):
    """A bound was hit, so the flow cannot be told."""


class StepSource(Protocol):
    """What steps and bodies need of their file, which makes them."""

    path: str
    language: str
    text: Text
    outline: Outline
    dialect: CodeDialect
    chains: Chains

    def steps_of(self, unit: Unit) -> list["FlowStep"]: ...
    def body_of(self, scope: Scope) -> "Body": ...
    def set_aside_in(self, body: "Body") -> list["FlowStep"]: ...


class FlowStep:
    """A statement, a header or a decorator, or a part of one that stands for itself: a declaration
    among several, a parameter, or an entry of a table."""

    position: int | None = None  # of a parameter
    key: str | None = None  # of an entry

    def __init__(self, body: "Body", unit: Unit, node: Node | None = None) -> None:
        self.body = body  # where it runs
        self.file = body.file
        self.unit = unit
        self._tables: dict[Node, dict[str, FlowStep]] = {}
        self.is_part = node is not None
        self.node = node or unit.node
        self.start, self.end = node.byte_range if node else (unit.spans[0][0], unit.spans[-1][1])

    @cached_property
    def form(self) -> Unit:
        """Its normal form."""
        return self.file.outline.part_of(self.unit, self.node) if self.is_part else self.unit

    @property
    def parts(self) -> list[bytes]:
        return self.form.parts

    @cached_property
    def untyped_form(self) -> list[Unit]:
        """Less the annotation of a parameter or a variable, which only a type checker reads."""
        pieces = units.less_annotation(self.node, is_parameter=self.position is not None)
        return [self.file.outline.part_of(self.unit, one) for one in pieces or ()] or [self.form]

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(self.parts)

    def digest_of(self, parts: list[bytes]) -> bytes:
        return digest(b"step %d" % (self.position or 0), parts)

    @cached_property
    def parent(self) -> "FlowStep | None":
        header = self.unit.parent if self.position is None else None
        return self.file.steps_of(header)[0] if header else None

    @property
    def defines(self) -> "Body | None":
        scope = None if self.is_part else self.unit.defines
        return self.file.body_of(scope) if scope else None

    @cached_property
    def functions(self) -> dict[Node, "Body"]:
        """Those in it whose bodies have steps of their own."""
        scopes = overlapping(self.unit.functions, self.start, self.end + 1)
        return {scope.node: self.file.body_of(scope) for scope in scopes}

    @property
    def is_parsed(self) -> bool:
        return self.unit.kind is not Reviewed.LINES

    @cached_property
    def effects(self) -> Effects:
        unit, node = self.unit, self.node
        if unit.kind is Reviewed.WORDS:
            return Effects()
        reader = units.reader_of(unit, node, self.file.dialect)
        if not self.is_parsed:
            return reader.unparsed(self.start, self.end)
        if self.position is not None and node.type not in kinds.HEADER_CODE:
            return reader.parameter(node)
        if self.key is not None:
            return reader.entry((self.key,), node, [field_of(node, "value") or node])
        if defined := self.defines:
            return units.of_definition(unit, defined.scope.node, defined.name, reader)
        return units.of_statement(unit, node, reader)

    @cached_property
    def writes_by_name(self) -> dict[str, list[tuple[Write, int]]]:
        """Each write under every name in its access, with where the name stands."""
        found = defaultdict(list)
        for write in self.effects.writes:
            for index, part in enumerate(write.access):
                found[part.removeprefix(KEY)].append((write, index))
        return dict(found)

    def defined_by(self, write: Write) -> "Body | None":
        """The function or class that a write does nothing but name."""
        if self.defines and self.defines.scope.node == write.value:
            return self.defines
        return self.functions.get(write.value) if write.value else None

    def entries(self, table: Node | None) -> dict[str, "FlowStep"]:
        """Those of an object or a dictionary in it, if each has a plain key."""
        if table is None or table.type not in kinds.TABLES:
            return {}
        if table not in self._tables:
            found = self._tables[table] = {}
            for key, node in units.entries_by_key(table, self.file.chains).items():
                entry = found[key.removeprefix(KEY)] = FlowStep(self.body, self.unit, node)
                entry.key = key
        return self._tables[table]

    def reads_in(self, start: int, end: int) -> list[Read]:
        reads, key = self.effects.reads, attrgetter("start")
        return reads[bisect_left(reads, start, key=key) : bisect_left(reads, end, key=key)]

    @property
    def is_bare_call(self) -> bool:
        """A call whose result is not used, so it is there for what it does."""
        effects, is_plain = self.effects, not (self.is_part or self.unit.children or self.defines)
        return is_plain and bool(effects.calls) and not (effects.assigns or effects.only_jumps)

    def repeats(self, other: "FlowStep") -> bool:
        """Both only call the same thing, as two queries on one cursor do."""
        if not (self.is_bare_call and other.is_bare_call):
            return False
        ours, theirs = (
            [call.callee for call in step.effects.calls if not call.is_nested and call.arguments]
            for step in (self, other)
        )
        reads = other.effects.reads[:1]
        return len(ours) == 1 and ours == theirs == [one.access[:-1] for one in reads]

    def headers(self) -> Iterator["FlowStep"]:
        step = self.parent
        while step:
            yield step
            step = step.parent


class Body:
    """A file, a class or a function."""

    def __init__(self, file: StepSource, scope: Scope) -> None:
        self.file = file
        self.scope = scope
        self.outer = file.body_of(scope.outer) if scope.outer else None
        self.is_function = scope.kind is ScopeKind.FUNCTION
        self.is_class = scope.kind is ScopeKind.CLASS
        self.start, self.end = scope.node.byte_range if scope.outer else (scope.start, scope.end)

    def outward(self) -> Iterator["Body"]:
        body: Body | None = self
        while body:
            yield body
            body = body.outer

    def contains(self, other: "Body") -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    @cached_property
    def name(self) -> str:
        """The one in its header."""
        node = self.scope.node
        name = self.file.outline.language.definition(node).name if self.outer else None
        return self.file.chains.name(name) if name and WORD.search(name.text or b"") else ""

    @cached_property
    def holder(self) -> FlowStep:
        """Its header, or the step that it stands in. A file has none."""
        assert self.scope.holder
        steps = self.file.steps_of(self.scope.holder)
        return steps[max(bisect_right(steps, self.start, key=lambda step: step.start) - 1, 0)]

    @cached_property
    def assigned_to(self) -> Node | None:
        return assigned_to(self.scope)

    @cached_property
    def methods(self) -> dict[str, list["Body"]]:
        found = defaultdict(list)
        for defined in filter(None, (step.defines for step in self.steps)):
            found[defined.name].append(defined)
        return dict(found)

    @cached_property
    def guard_lines(self) -> list[FlowStep]:
        """Of a class: those like `permission_classes = ...`, which may guard its methods."""
        lines = (step for step in self.steps if not step.defines and step.unit.tokens)
        return [
            one for one in lines if sounds_like_guard(one.unit.tokens[0].decode(errors="replace"))
        ]

    @property
    def decorators(self) -> list[FlowStep]:
        units = self.holder.unit.decorators if self.outer and self.holder.defines is self else ()
        return [step for unit in units for step in self.file.steps_of(unit)]

    @cached_property
    def steps(self) -> list[FlowStep]:
        """In source order, less those of the bodies within it."""
        found = [step for unit in self.scope.all_units() for step in self.file.steps_of(unit)]
        return sorted([*found, *self.file.set_aside_in(self)], key=lambda step: step.start)

    def steps_in(self, start: int, end: int) -> list[FlowStep]:
        steps, key = self.steps, attrgetter("start")
        return steps[bisect_left(steps, start, key=key) : bisect_left(steps, end, key=key)]

    @cached_property
    def parameters(self) -> list[FlowStep]:
        """With the code in its header, such as C++'s initializers."""
        node, unit = self.scope.node, self.scope.holder
        if unit is None:
            return []
        listed = self.file.outline.language.definition(node).parameters
        declarator = node.child_by_field_name("declarator")
        listed = listed or (declarator and declarator.child_by_field_name("parameters"))
        lists = [listed, *map(node.child_by_field_name, kinds.PARAMETER_FIELDS)]
        lists += [child for child in node.children if child.type in _IN_HEADERS]
        found = []
        for group in dict.fromkeys(filter(None, lists)):
            is_list = group.type.endswith(("parameters", "parameter_list"))
            for position, parameter in enumerate(named(group) if is_list else [group]):
                found.append(step := FlowStep(self, unit, parameter))
                step.position = position if group == listed or not listed else -1
        return sorted(found, key=lambda step: step.start)

    @cached_property
    def plain_parameters(self) -> list[FlowStep]:
        """Up to the first that takes several arguments, after which positions say nothing."""
        listed = (one for one in self.parameters if one.position != -1)
        return list(takewhile(_takes_one, listed))


def _takes_one(parameter: FlowStep) -> bool:
    node = parameter.node
    types = {node.type, *(child.type for child in node.children)}
    is_group = len(node.children_by_field_name("name")) > 1
    return not is_group and bool(parameter.effects.writes) and kinds.RESTS.isdisjoint(types)
