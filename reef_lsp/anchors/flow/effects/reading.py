"""From the syntax of one statement, parameter or entry to its effects."""

from collections.abc import Collection, Sequence

from tree_sitter import Node

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.bindings import Assignments
from reef_lsp.anchors.flow.effects.chains import field_of, named, unwrapped
from reef_lsp.anchors.flow.effects.dialects import CodeDialect
from reef_lsp.anchors.flow.effects.expressions import Expressions, Values
from reef_lsp.anchors.flow.effects.facts import (
    CALL,
    EXPORTS,
    SELF,
    UNNAMED,
    Effect,
    Effects,
    Jump,
    Read,
    Visibility,
    Write,
)
from reef_lsp.anchors.flow.effects.import_statements import imported_by
from reef_lsp.anchors.flow.effects.inner_names import InnerNames, drop_inner_names
from reef_lsp.anchors.flow.effects.operators import operator_of, written_by
from reef_lsp.syntax.language import Language

_LOOP_JUMPS = (Jump.BREAK, Jump.CONTINUE)
_EITHER = ("||", "&&", "??", "or", "and")
_COMMAND_JUMPS = {"return": Jump.RETURN, "break": Jump.BREAK, "continue": Jump.CONTINUE}


class StatementReader:
    def __init__(
        self,
        source: bytes,
        language: Language,
        dialect: CodeDialect,
        holes: Sequence[tuple[int, int]] = (),
        functions: Collection[Node] = (),  # their bodies have statements of their own
    ) -> None:
        self._language = language
        self._functions = functions
        self._walk = walk = Expressions(source, dialect, holes)
        self._assignments = Assignments(walk)
        self._effects = walk.effects
        self._inner: list[InnerNames] = []
        self._top: Node | None = None
        self._keyword = ""

    def statement(self, node: Node, keyword: str) -> Effects:
        effects = self._effects
        bound = imported_by(node, self._walk.chains) if self._walk.dialect.has_modules else None
        if bound is not None:
            for access, imported in bound:
                write = Write(access, Effect.ASSIGN, node.start_byte, imported=imported)
                write.declares = Visibility.FUNCTION if len(access) == 1 else Visibility.NONE
                effects.writes.append(write)
            return effects
        top = node
        while top.type in kinds.STATEMENT_WRAPPERS and (inner := named(top)):
            if len(inner) > 1 + bool(top.child_by_field_name("type")):
                break
            top = inner[-1]
        self._top, self._keyword = top, keyword
        if node.type == "export_statement" and not node.child_by_field_name("declaration"):
            is_default = any(child.type == "default" for child in node.children)
            access = (EXPORTS, "default") if is_default else (EXPORTS,)
            return self.entry(access, node, named(node)[-1:])
        self._walk.visit([node], effects.returned)
        return self._finish()

    def parameter(self, node: Node) -> Effects:
        pattern = field_of(node, "pattern", "declarator")
        patterns = [pattern] if pattern else node.children_by_field_name("name")
        annotation = node.child_by_field_name("type")
        values, types = list[Read](), self._assignments.types(annotation)
        if patterns:
            others = [child for child in named(node) if child not in (annotation, *patterns)]
            self._walk.visit(others, values)
        if annotation and b"(" in self._walk.source[slice(*annotation.byte_range)]:
            self._walk.visit([annotation])  # as in `Annotated[User, Depends(admin)]`
        is_field = "promotion" in node.type or any(
            child.type in ("accessibility_modifier", "readonly") for child in node.children
        )
        for target in patterns or [node]:
            for access, start in self._assignments.targets(target):
                for own in [access, (SELF, *access)] if is_field else [access]:
                    write = Write(own, Effect.ASSIGN, start, values=values, types=types)
                    write.declares = Visibility.FUNCTION if len(own) == 1 else Visibility.NONE
                    self._effects.writes.append(write)
        return self._finish()

    def expressions(self, nodes: list[Node]) -> Effects:
        self._walk.visit(nodes)
        return self._finish()

    def entry(self, access: tuple[str, ...], node: Node, value: list[Node]) -> Effects:
        write = Write(access, Effect.ASSIGN, node.start_byte)
        write.value = unwrapped(value[0]) if value else None
        self._effects.writes.append(write)
        self._effects.assigns = True
        self._walk.visit(value, write.values)
        return self._finish()

    def unparsed(self, start: int, end: int) -> Effects:
        """Code that does not parse may read and assign every word in it."""
        effects, count = self._effects, len(self._effects.reads)
        self._walk.read_words(start, end)
        for (name, *_), byte in list(effects.reads[count:]):
            effects.reads.append(Read((UNNAMED, name), byte))
            effects.writes.append(Write((name,), Effect.UPDATE, byte))
            effects.writes.append(Write((UNNAMED, name), Effect.UPDATE, byte))
        return effects

    def _finish(self) -> Effects:
        walk, effects = self._walk, self._effects
        while walk.pending:
            node, values = walk.pending.pop()
            if not (node.is_extra and not node.is_error) and not walk.is_elsewhere(node):
                self._visit(node, values)
        effects.reads.sort(key=lambda read: read.start)
        if self._inner:
            drop_inner_names(effects, self._inner)
        walk.note_changes_in_place()
        return effects

    def _visit(self, node: Node, values: Values) -> None:
        walk, language, kind = self._walk, self._language, node.type
        if declarer := language.declarers.get(kind):
            declares = self._assignments.visibility(kind, self._keyword, set())
            if kind not in ("const_declaration", "var_spec_list", "assignment_expression"):
                for declared in declarer(node):
                    self._assignments.declare(declared.name, declares)
        if walk.chains.is_chain(kind):
            self._chain(node, values)
        elif kind in language.functions or kind in kinds.LAMBDAS:
            if node not in self._functions:
                self._lambda(node, values)
        elif patterns := self._patterns(node):
            self._assignments.bind(node, patterns, self._keyword, node == self._top)
        elif kind in kinds.OPAQUE:
            self._opaque(node)
        elif kind in kinds.GLOBALS and walk.dialect.assignment_declares:
            self._effects.outer_names += map(walk.chains.name, named(node))
        else:
            self._other(node, values)

    def _opaque(self, node: Node) -> None:
        if node.is_error:
            self.unparsed(*node.byte_range)
            return
        self._walk.read_words(*node.byte_range)
        if name := node.child_by_field_name("declarator"):  # C++'s `std::string copy(text);`
            self._assignments.declare(name, Visibility.UNSURE)

    def _chain(self, node: Node, values: Values) -> None:
        access = self._walk.chain(node, values)
        self._walk.read(access, node.start_byte, values)
        if node.type == "command" and access[1:] == (CALL,) and access[0] in _COMMAND_JUMPS:
            self._effects.jumps.add(_COMMAND_JUMPS[access[0]])

    def _patterns(self, node: Node) -> list[Node]:
        kind = node.type
        field = self._language.bindings.get(kind) or kinds.BINDERS.get(kind)
        found = node.children_by_field_name(field) if field else []
        if not found and kind == "catch_clause":
            return node.children_by_field_name("parameter")
        if not found and kind in ("foreach_statement", "as_pattern"):
            return [child for child in named(node) if not self._walk.is_elsewhere(child)][1:2]
        return found

    def _lambda(self, node: Node, values: Values) -> None:
        self._effects.has_lambda = True
        listed, body = field_of(node, "parameters", "parameter"), node.child_by_field_name("body")
        if listed and body:
            names = {target.access[0] for target in self._assignments.targets(listed)}
            self._inner.append(InnerNames(names, *body.byte_range))
        self._walk.visit([body] if listed and body else named(node), values)

    def _other(self, node: Node, values: Values) -> None:
        walk, kind = self._walk, node.type
        children = named(node)
        skipped = node.child_by_field_name(kinds.LABELS.get(kind, "type"))
        if kind in kinds.JUMPS and node.is_named:
            self._jump(node, children)
        elif kind in kinds.MAY_RAISE:
            self._effects.jumps.add(Jump.RAISE)
        elif kind in kinds.COMPREHENSIONS:
            children = self._comprehension(node, children)
        elif kind in kinds.INITIALIZERS and children:
            name = walk.chains.text(children[0]).lstrip(".")
            self._effects.writes.append(Write((UNNAMED, name), Effect.ASSIGN, node.start_byte))
        elif kind == "pair" and children and children[-1].type in kinds.LAMBDAS:
            self._effects.lambda_keys.append(walk.chains.text(children[0]).strip("'\""))
        elif kind.startswith("jsx_"):
            self._effects.has_markup = True
        elif kind == "dynamic_variable_name":
            walk.read(("get_defined_vars", CALL), node.start_byte)
        else:
            self._effects.writes += written_by(node, children, walk.chains, walk.dialect)
        is_computed = kind in kinds.OPERATIONS and not walk.dialect.has_pointers
        if kind in kinds.STRINGS or (is_computed and operator_of(node) not in _EITHER):
            values = None
        walk.visit([child for child in children if child != skipped], values)

    def _jump(self, node: Node, children: list[Node]) -> None:
        jump = kinds.JUMPS[node.type]
        has_label = any(child.type in kinds.JUMP_LABELS for child in children)
        self._effects.jumps.add(Jump.GOTO if has_label and jump in _LOOP_JUMPS else jump)
        self._effects.only_jumps |= node == self._top and jump is not Jump.YIELD

    def _comprehension(self, node: Node, children: list[Node]) -> list[Node]:
        """Its children, with each `for` clause cut down to what it iterates over."""
        clauses = [child for child in children if child.type == "for_in_clause"]
        found = [child for child in children if child.type != "for_in_clause"]
        names: set[str] = set()
        for clause in clauses:
            found += clause.children_by_field_name("right")
            for left in clause.children_by_field_name("left"):
                names.update(target.access[0] for target in self._assignments.targets(left))
        if clauses:  # the first iterable is worked out outside
            self._inner.append(InnerNames(names, node.start_byte, clauses[0].start_byte))
            self._inner.append(InnerNames(names, clauses[0].end_byte, node.end_byte))
        return found
