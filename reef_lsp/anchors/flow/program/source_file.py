"""One parsed file, and an index of its words, so that only the steps that matter are read."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from functools import cached_property

from tree_sitter import Node

from reef_lsp.anchors.bindings import bindings_of
from reef_lsp.anchors.flagged import innermost
from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.chains import Chains, named
from reef_lsp.anchors.flow.effects.dialects import DIALECTS
from reef_lsp.anchors.flow.program.steps import Body, FlowStep
from reef_lsp.anchors.outline import Outline
from reef_lsp.anchors.statements import Scope, Unit, overlapping
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Reviewed
from reef_lsp.syntax.grammar import load
from reef_lsp.syntax.repair import parse

_WORD = re.compile(rb"[\w\x80-\xff]+|\$")
_MAX_SIFTED = 500  # mentions; each takes as long as its tree is deep
_CHAINING = kinds.MEMBERS | kinds.SUBSCRIPTS | kinds.CALLS | kinds.TRANSPARENT


class SourceFile:
    def __init__(self, path: str, language: str, text: Text) -> None:
        """Raises OverLimit."""
        grammar = load(language)
        self.path = path
        self.language = language
        self.text = text
        self.outline = Outline(grammar, parse(grammar, text.utf8))
        self.dialect = DIALECTS[language]
        self.chains = Chains(self.outline.parse.source, self.dialect)
        self._bodies: dict[Scope, Body] = {}
        self._steps: dict[Unit, list[FlowStep]] = {}
        self._step_at: dict[int, FlowStep | None] = {}
        self._mentions: dict[tuple[str, Body | None, bool], list[FlowStep]] = {}
        self.top = self.body_of(self.outline.file)

    def free(self) -> None:
        """As `Outline.free`."""
        self.outline.free()
        steps = [step for own in self._steps.values() for step in own]
        for part in (*steps, *self._bodies.values(), self):
            vars(part).clear()

    def body_of(self, scope: Scope) -> Body:
        if scope not in self._bodies:
            self._bodies[scope] = Body(self, scope)
        return self._bodies[scope]

    def steps_of(self, unit: Unit) -> list[FlowStep]:
        if unit not in self._steps:
            scope = unit.scope
            # A header and its decorators belong to the definition, and run outside it.
            is_outside = scope.outer and unit.start < scope.start
            body = self.body_of(scope.outer if scope.outer and is_outside else scope)
            parts = self._declarations(unit)
            self._steps[unit] = [FlowStep(body, unit, node) for node in parts] or [
                FlowStep(body, unit)
            ]
        return self._steps[unit]

    def step_at(self, byte: int) -> FlowStep | None:
        if byte not in self._step_at:
            self._step_at[byte] = self._find_step(byte)
        return self._step_at[byte]

    def places(self, name: str) -> list[int]:
        words = _WORD.findall(name.encode(errors="replace"))
        return self._words.get(max(words, key=len), []) if words else []

    def mentions(
        self, name: str, within: Body | None = None, *, as_target: bool = False
    ) -> list[FlowStep]:
        """The steps in whose code a name occurs, in source order. `as_target` may leave out those
        that cannot write to it."""
        if (key := (name, within, as_target)) not in self._mentions:
            self._mentions[key] = self._find_mentions(*key)
        return self._mentions[key]

    def _find_mentions(self, name: str, within: Body | None, as_target: bool) -> list[FlowStep]:
        places = self.places(name)
        if within:
            places = places[bisect_left(places, within.start) : bisect_left(places, within.end)]
        parsed = self.outline.parse
        is_sound = not (parsed.has_errors or parsed.set_aside)
        if self.dialect.has_modules and is_sound and len(places) <= _MAX_SIFTED:
            node_at = parsed.tree.root_node.descendant_for_byte_range
            places = [at for at in places if not _is_idle(node_at(at, at + 1), as_target)]
        return list(dict.fromkeys(filter(None, map(self.step_at, places))))

    def set_aside_in(self, body: Body) -> list[FlowStep]:
        return [step for step in self._set_aside if step.body is body]

    @cached_property
    def imports(self) -> dict[str, list[tuple[FlowStep, bytes]]]:
        """By name, each with its digest. For the languages whose imports are not followed."""
        found = defaultdict(list)
        for name, bindings in bindings_of(self.outline.file).items():
            for unit, code, is_import, _ in bindings:
                if is_import:
                    found[name.decode(errors="replace")].append((self.steps_of(unit)[0], code))
        return dict(found)

    @cached_property
    def _words(self) -> dict[bytes, list[int]]:
        found = defaultdict(list)
        for match in _WORD.finditer(self.text.utf8):
            found[match[0]].append(match.start())
        return found

    @cached_property
    def _set_aside(self) -> list[FlowStep]:
        """A half-typed line is a step too, as it may be valid code that the grammar lacks."""
        found, parsed = [], self.outline.parse
        for start, end in parsed.set_aside:
            parts = parsed.set_aside_in(start, start + 1)
            scope = self._scope_of_line(start)
            unit = Unit(Reviewed.LINES, scope, scope.node, parts, [(start, end)])
            found.append(FlowStep(self.body_of(scope), unit))
        return found

    def _scope_of_line(self, byte: int) -> Scope:
        unit = innermost(self.outline.file, byte)
        inner = overlapping(unit.functions, byte, byte + 1) if unit else []
        return inner[0] if inner else unit.scope if unit else self.outline.file

    def _find_step(self, byte: int) -> FlowStep | None:
        if line := _at(self._set_aside, byte):
            return line
        unit = innermost(self.outline.file, byte)
        if unit is None:
            return None
        following = bisect_right(unit.functions, byte, key=lambda scope: scope.start)
        for scope in filter(None, [unit.defines, *unit.functions[following : following + 1]]):
            if scope.node.start_byte <= byte and (
                step := _at(self.body_of(scope).parameters, byte)
            ):
                return step
        steps = self.steps_of(unit)
        return _at(steps, byte) or steps[0]

    def _declarations(self, unit: Unit) -> list[Node]:
        """The parts of `const a = 1, b = 2`, which have nothing to do with each other."""
        if unit.kind is not Reviewed.STATEMENT or unit.node.type not in kinds.DECLARATION_LISTS:
            return []
        found, pending = [], [unit.node]
        while pending:
            node = pending.pop()
            if node.type in kinds.DECLARATION_LISTS:
                pending += reversed(named(node))
            elif node.type in kinds.DECLARATIONS and not _is_counted(node):
                found.append(node)
            else:
                return []
        is_whole = not self.outline.parse.set_aside_in(unit.start, unit.end) or unit.functions
        return found if is_whole else []


def _is_idle(word: Node | None, as_target: bool) -> bool:
    """To read a step takes far longer than this."""
    if word is None or word.type == "comment":
        return word is not None
    if word.type == "string_content":
        return word.start_point.row != word.end_point.row  # else it may be a key
    parent = word.parent if as_target else None
    if parent and parent.type in kinds.MEMBERS and parent.end_byte == word.end_byte:
        word, parent = parent, parent.parent
    if parent is None or parent.type not in ("call", "call_expression"):
        return False
    is_chained = parent.parent is None or parent.parent.type in _CHAINING
    return parent.child_by_field_name("function") == word and not is_chained


def _is_counted(node: Node) -> bool:
    """Go's constants may take their value from their position."""
    return node.type == "const_spec" and (
        not node.child_by_field_name("value") or b"iota" in (node.text or b"")
    )


def _at(steps: list[FlowStep], byte: int) -> FlowStep | None:
    index = bisect_right(steps, byte, key=lambda step: step.start) - 1
    return steps[index] if index >= 0 and byte < steps[index].end else None
