"""Reads what a binding, a pattern or a parameter assigns."""

from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.chains import named, unwrapped
from reef_lsp.anchors.flow.effects.expressions import WORD, Expressions
from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    CALL,
    KEY,
    REQUIRE,
    UNNAMED,
    Access,
    Effect,
    Imported,
    Read,
    Visibility,
    Write,
    key_of,
)

_FUNCTION_WIDE = frozenset({"var", "local", "declare", "typeset"})
_UPDATING = ("augmented", "operator_", "compound_", "send_")


class _Target(NamedTuple):
    access: Access
    start: int


class Assignments:
    def __init__(self, expressions: Expressions) -> None:
        self._expressions = expressions
        self._chains = expressions.chains
        self._effects = expressions.effects

    def bind(self, node: Node, patterns: list[Node], keyword: str, is_top: bool) -> None:
        """`keyword` starts the statement, as `var` does. `is_top` says that this is all of it."""
        expressions = self._expressions
        annotation = node.child_by_field_name("type")
        others = [child for child in named(node) if child != annotation and child not in patterns]
        others = [child for child in others if not expressions.is_elsewhere(child)]
        operators = {child.type for child in node.children if not child.is_named}
        is_update = node.type.startswith(_UPDATING) or any(map(_is_compound, operators))
        is_exact = len(others) == 1 and not is_update and node.type not in kinds.LOOPS
        value = unwrapped(others[0]) if is_exact else None
        declares = self.visibility(node.type, keyword, operators)
        self._effects.assigns = True
        if value and self._bind_members(patterns[0], value, declares):
            return
        values, types = list[Read](), self.types(annotation)
        expressions.visit(others, values)
        if node.type in kinds.PATTERNS:
            expressions.visit(patterns)
        targets = [target for pattern in patterns for target in self.targets(pattern)]
        is_single = len(targets) == 1 and not patterns[0].type.endswith("pattern")
        for access, start in targets:
            if is_update:
                expressions.read(access, start)
            write = Write(access, Effect.UPDATE if is_update else Effect.ASSIGN, start)
            write.values, write.types, write.value = values, types, value if is_single else None
            if len(access) == 1:
                write.declares = declares
                write.replaces = is_top and is_exact and declares is not Visibility.UNSURE
            self._effects.writes.append(write)

    def declare(self, pattern: Node, declares: Visibility, effect: Effect = Effect.ASSIGN) -> None:
        """A write with no value to speak of."""
        targets = self.targets(pattern)
        if pattern.type in ("word", "argument", "field_identifier", "type_identifier"):
            words = WORD.findall(self._expressions.source, *pattern.byte_range)[:1]
            targets = [
                _Target((word.decode(errors="replace"),), pattern.start_byte) for word in words
            ]
        for access, start in targets:
            local = declares if len(access) == 1 else Visibility.NONE
            self._effects.writes.append(Write(access, effect, start, local))

    def visibility(self, kind: str, keyword: str, operators: set[str]) -> Visibility:
        dialect = self._expressions.dialect
        if kind in kinds.PATTERNS:
            return Visibility.UNSURE
        if keyword in _FUNCTION_WIDE and (dialect.dynamic_scope or kind == "variable_declarator"):
            return Visibility.FUNCTION if dialect.hoists or keyword != "var" else Visibility.BLOCK
        if kind in kinds.NOT_DECLARING or dialect.dynamic_scope:
            return Visibility.NONE
        if dialect.assignment_declares:
            return Visibility.FUNCTION
        if "var" in operators:
            return Visibility.FUNCTION
        if kind in ("for_in_statement", "range_clause", "receive_statement"):
            is_new = not operators.isdisjoint(("let", "const", ":="))
            return Visibility.BLOCK if is_new else Visibility.NONE
        return Visibility.NONE if "assignment" in kind else Visibility.BLOCK

    def types(self, annotation: Node | None) -> list[Read]:
        """The names in a type. They say where to look for members, and are not read."""
        found, pending = [], [annotation] if annotation else []
        while pending:
            node = pending.pop()
            if node.type in kinds.MEMBERS or node.type in ("identifier", "type_identifier"):
                links = self._chains.read(node).links
                found.append(Read(tuple(link.part for link in links), node.start_byte))
            elif text := self._chains.string(node):
                found.append(Read(tuple(text.split(".")), node.start_byte))
            else:
                pending += named(node)
        return found

    def targets(self, pattern: Node) -> list[_Target]:
        expressions = self._expressions
        found, pending = [], [(pattern, False)]
        while pending:
            node, is_through = pending.pop()
            kind = node.type
            if self._chains.is_chain(kind):
                access = expressions.chain(node)
                if len(access) > 1 and (access[0] == UNNAMED or CALL in access):
                    expressions.read(access[:-1], node.start_byte)
                found.append(_Target((*access, ANY) if is_through else access, node.start_byte))
            elif kind in ("property_identifier", "private_property_identifier"):
                found.append(_Target((self._chains.text(node),), node.start_byte))
            else:
                is_through = is_through or (kind in kinds.POINTERS and kind != "by_ref")
                for index, child in enumerate(node.children):
                    role = node.field_name_for_child(index) if index < 8 else None
                    if role in kinds.READ_IN_PATTERNS or (role == "value" and "parameter" in kind):
                        expressions.visit([child])
                    elif child.is_named and role != "type":
                        pending.append((child, is_through))
        return found[::-1]

    def _bind_members(self, pattern: Node, value: Node, declares: Visibility) -> bool:
        """`const { a } = b` reads only `b.a`, and with `require` it is an import."""
        if not (self._expressions.dialect.has_modules and self._chains.is_chain(value.type)):
            return False
        entries = self._entries(pattern)
        if entries is None:
            return False
        links = self._chains.read(value).links
        source = tuple(link.part for link in links)
        is_import = source[0].startswith(REQUIRE)
        if CALL in source or ANY in source or source[0] == UNNAMED:
            return False
        if not is_import and pattern.type != "object_pattern":
            return False
        for key, target in entries:
            access = (*source, *key)
            write = Write(
                self._expressions.chain(target), Effect.ASSIGN, target.start_byte, declares
            )
            if is_import and len(access) <= 2:
                write.imported = Imported(
                    access[0].removeprefix(REQUIRE), key_of("".join(access[1:]))
                )
            else:
                self._expressions.read(access, value.start_byte, write.values)
            self._effects.writes.append(write)
        return True

    def _entries(self, pattern: Node) -> list[tuple[Access, Node]] | None:
        """Each member that a plain pattern takes, and where it goes."""
        if pattern.type == "identifier":
            return [((), pattern)]
        if pattern.type != "object_pattern":
            return None
        found: list[tuple[Access, Node]] = []
        for entry in named(pattern):
            key = entry.child_by_field_name("key") or entry
            target = entry.child_by_field_name("value") or entry
            text = self._chains.string(key)
            if target.child_count or (key.child_count and text is None):
                return None
            found.append(((KEY + text if text else self._chains.text(key),), target))
        return found


def _is_compound(operator: str) -> bool:
    return operator.endswith("=") and operator not in ("=", ":=")
