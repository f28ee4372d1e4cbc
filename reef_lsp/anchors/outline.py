"""Cuts a syntax tree into units, by the tables of its language."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256

from tree_sitter import Node

from reef_lsp.anchors.comments import words
from reef_lsp.anchors.statements import DefinitionUnit, Scope, ScopeKind, Unit
from reef_lsp.model.anchor import Reviewed
from reef_lsp.syntax.digests import MARK, digest
from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.language import Definition
from reef_lsp.syntax.repair import Parse
from reef_lsp.syntax.tokens import MAX_DEPTH, NAME, Writer

_BODY_FIELDS = ("body", "consequence", "alternative")
_PARAMETER = digest(b"a parameter of a definition", ())
_STATEMENT_ENDINGS = ("statement", "declaration", "definition", "_item", "_def", "_include")
_MEMO_SIZE = 4_000  # each keystroke adds one

# A keystroke changes one function; the others are recognised by their text and not read again.
_bodies: dict[tuple[Grammar, int, bytes], bytes] = {}


@dataclass(slots=True)
class _Header:
    """The pieces of a compound statement or a definition, while it is taken apart."""

    writer: Writer
    core: Node
    definition: Definition | None
    nested: list[Node] = field(default_factory=list)
    decorators: list[Node] = field(default_factory=list)
    otherwise: list[Node] = field(default_factory=list)  # an `else` with no node of its own


class Outline:
    def __init__(self, grammar: Grammar, parse: Parse) -> None:
        self.grammar = grammar
        self.language = grammar.language
        self.parse = parse
        self.scopes: list[Scope] = []
        root = parse.tree.root_node
        self.file = Scope(self, ScopeKind.FILE, None, root, root, 0)
        self.file.start, self.file.end = 0, len(parse.source)

    def free(self) -> None:
        """Nothing of it may be used afterwards.

        Its parts refer to each other, and the collector cannot see how large a tree is.
        """
        for scope in self.scopes:
            scope.free()
        vars(self).clear()

    def writer(self, depth: int) -> Writer:
        return Writer(self.parse.source, self.grammar.rules, depth)

    def read(self, scope: Scope) -> list[Unit]:
        is_root = scope.kind is ScopeKind.FILE and not scope.block.is_error
        nodes = scope.block.children if is_root else self._opened([scope.block])
        units = self._statements(nodes, scope, scope.depth)
        if units and self.language.docstring and (text := self.language.docstring(units[0].node)):
            parts, spans = words(self.parse.source, *text)
            spans = spans or [text]
            units[0] = Unit(Reviewed.WORDS, scope, units[0].node, parts or [b""], spans)
        return units

    def body_digest(self, scope: Scope) -> bytes:
        start, end = (scope.start, scope.end) if scope.holder is None else scope.node.byte_range
        set_aside = self.parse.set_aside_in(start, end)
        is_all_text = not (set_aside or scope.node.has_error or self.language.detached)
        if scope.holder is None or not is_all_text:
            return digest(b"body", [*[unit.full() for unit in scope.units()], MARK, *set_aside])
        key = self.grammar, scope.depth, sha256(self.parse.source[start:end]).digest()
        found = _bodies.get(key)
        if found is None:
            found = digest(b"body", [*[unit.full() for unit in scope.units()], MARK])
            if len(_bodies) >= _MEMO_SIZE:
                _bodies.clear()
            _bodies[key] = found
        return found

    def part_of(self, unit: Unit, node: Node) -> Unit:
        """One entry of a statement, read as if it stood alone."""
        return self._simple(node, [], unit.scope, unit.scope.depth)

    def _opened(self, nodes: Iterable[Node]) -> list[Node]:
        """Bodies as statements, so that braces around a single one make no difference."""
        found: list[Node] = []
        for node in nodes:
            is_block = node.type in self.language.blocks and node.is_named
            found += node.children if is_block else [node]
        return found

    def _statements(self, nodes: Sequence[Node], scope: Scope, depth: int) -> list[Unit]:
        units: list[Unit] = []
        for node, tail in self._split(nodes):
            core = self._core(node) if node.type in self.grammar.not_simple else None
            if core and not tail and depth < MAX_DEPTH:
                unit = self._compound(node, core, scope, depth)
            else:
                unit = self._simple(node, tail, scope, depth)
            if unit.defines:
                # Some grammars put decorators before a definition, not in it.
                while units and units[-1].node.type in self.language.decorators:
                    units[-1].scope, unit.start = unit.defines, units[-1].start
                    unit.decorators = [units.pop(), *unit.decorators]
            if unit.defines or unit.spans:
                units.append(unit)
        return units

    def _split(self, nodes: Sequence[Node]) -> list[tuple[Node, list[Node]]]:
        """Each statement, with the loose tokens that follow it, such as a shell's `&`."""
        language = self.language
        found: list[tuple[Node, list[Node]]] = []
        pending = list(reversed(nodes))
        while pending:
            node = pending.pop()
            kind = node.type
            if not node.is_named:
                if kind in language.punctuation or not kind.strip("\n\0"):
                    continue
                if found:
                    found[-1][1].append(node)
                    continue
            if kind in language.sequences:
                pending += reversed(node.children)
            elif kind == "ERROR":
                found += self._salvage(node)
            elif kind not in self.grammar.no_statement:
                found.append((node, []))
        return found

    def _salvage(self, error: Node) -> list[tuple[Node, list[Node]]]:
        """The whole statements in code that does not parse, and the runs of pieces between."""
        found: list[tuple[Node, list[Node]]] = []
        in_run = False
        for node in error.children:
            is_whole = node.is_named and node.type.endswith(_STATEMENT_ENDINGS)
            if node.type in self.language.comments:
                continue
            if in_run and not is_whole:
                found[-1][1].append(node)
            else:
                # A piece is its own tail, which is how `_simple` knows it for one.
                found.append((node, [] if is_whole else [node]))
            in_run = not is_whole
        return found or [(error, [error])]

    def _core(self, node: Node) -> Node | None:
        """The compound statement or the definition that a node is, or wraps."""
        grammar = self.grammar
        for _ in range(4):
            kind = node.type
            if not node.is_named:
                return None
            if kind in grammar.structural:
                return node
            if kind in grammar.definitions:
                return node if self.language.definition(node).body else None
            inner = [child for child in node.named_children if child.type in grammar.not_simple]
            if len(inner) != 1:
                return None
            node = inner[0]
        return None

    def _simple(self, node: Node, tail: list[Node], scope: Scope, depth: int) -> Unit:
        writer = self.writer(depth)
        if tail and tail[0] == node:
            for piece in tail:
                (self.language.lex or Writer.error)(writer, piece)
        else:
            self._write(writer, node)
            for token in tail:
                writer.raw(token)
        unit = self._unit(Reviewed.STATEMENT, writer, scope, node)
        if tail:
            unit.end = tail[-1].end_byte
        return unit

    def _write(self, writer: Writer, node: Node) -> None:
        if self.language.lex and node.has_error:
            # How a parser recovers depends on the layout, so only the tokens can be trusted.
            self.language.lex(writer, node)
        else:
            writer.write(node)

    def _compound(self, node: Node, core: Node, scope: Scope, depth: int) -> Unit:
        is_definition = core.type in self.grammar.definitions
        definition = self.language.definition(core) if is_definition else None
        if definition and definition.body:
            kind = ScopeKind.FUNCTION if core.type in self.language.functions else ScopeKind.CLASS
            own = Scope(self, kind, scope, core, definition.body, depth + 3)
            read = partial(self._definition, definition, node, own, scope, depth)
            own.holder = DefinitionUnit(own, node, read)
            return own.holder
        header = _Header(self.writer(depth), core, definition)
        self._take_apart(header, node)
        if not header.writer.spans:
            header.writer.token(b"{", (core.start_byte, core.start_byte + 1))
        body_start = header.nested[0].start_byte if header.nested else None
        unit = self._unit(Reviewed.HEADER, header.writer, scope, node, body_start)
        children = self._statements(self._opened(header.nested), scope, depth + 2)
        if header.otherwise:
            children.append(self._else(header.otherwise, scope, depth + 1))
        unit.children = _linked(children, unit)
        return unit

    def _definition(
        self, definition: Definition, node: Node, scope: Scope, outer: Scope, depth: int
    ) -> Unit:
        header = _Header(self.writer(depth), scope.node, definition)
        self._take_apart(header, node)
        unit = self._unit(Reviewed.HEADER, header.writer, outer, node, scope.start)
        if definition.name:
            writer = self.writer(depth)
            writer.write_all(header.core, (definition.name,))
            unit.name = digest(b"name", writer.parts)
        unit.decorators = [self._simple(piece, [], outer, depth + 1) for piece in header.decorators]
        for decorator in unit.decorators:
            decorator.scope = scope
        return unit

    def _else(self, nodes: list[Node], scope: Scope, depth: int) -> Unit:
        unit = Unit(Reviewed.HEADER, scope, nodes[0], [b"else"], [nodes[0].byte_range])
        unit.end = nodes[-1].end_byte
        unit.children = _linked(self._statements(self._opened(nodes[1:]), scope, depth + 1), unit)
        return unit

    def _take_apart(self, header: _Header, node: Node) -> None:
        """Writes the tokens of the header, and sorts out what is not part of it."""
        writer, core = header.writer, header.core
        writer.path.append(node)
        if header.definition:
            for child in writer.children(node):
                self._sort_definition(header, header.definition, child)
        elif node == core:
            self._sort_compound(header)
        else:
            for child in writer.children(node):
                if _contains(child, core):
                    self._take_apart(header, child)
                else:
                    self._write(writer, child)
        writer.path.pop()

    def _sort_definition(self, header: _Header, definition: Definition, child: Node) -> None:
        writer, decorators = header.writer, self.language.decorators
        body, name, parameters, _ = definition
        if child == name:
            writer.token(NAME, child.byte_range)
        elif not child.child_count and child != body:
            writer.write(child)
        elif child == parameters and not child.has_error:
            writer.listing(child, _PARAMETER)
        elif child.type in decorators:
            header.decorators.append(child)
        elif child != body:
            holds_more = child.type == "modifiers" or any(
                part and part != child and _contains(child, part) for part in definition[:3]
            )
            if holds_more and len(writer.path) + writer.depth < MAX_DEPTH + 8:
                self._take_apart(header, child)
            else:
                self._write(writer, child)

    def _sort_compound(self, header: _Header) -> None:
        language, node = self.language, header.core
        if node.type in language.blocks:
            header.writer.token(b"{", (node.start_byte, node.start_byte + 1))
            header.nested.append(node)
            return
        opener, opened = language.openers.get(node.type), False
        bodies = [] if opener else list(filter(None, map(node.child_by_field_name, _BODY_FIELDS)))
        for child in header.writer.children(node):
            kind = child.type
            if not child.is_named:
                is_nested = opened and kind == "&"
            elif opened or kind in language.clauses:
                is_nested = True
            else:
                is_nested = child in bodies if bodies or opener else kind in language.blocks
            if header.otherwise or (kind == "else" and header.nested and not child.is_named):
                header.otherwise.append(child)
            elif is_nested:
                header.nested.append(child)
            else:
                self._write(header.writer, child)
                opened = opened or kind == opener

    def _unit(
        self, kind: Reviewed, writer: Writer, scope: Scope, node: Node, stop: int | None = None
    ) -> Unit:
        if self.parse.set_aside and writer.spans:
            self._restore(writer, stop)
        unit = Unit(
            Reviewed.LINES if writer.has_error else kind, scope, node, writer.parts, writer.spans
        )
        if writer.listings:
            unit.listings = writer.listings
        if writer.functions:
            unit.functions = [
                Scope(self, ScopeKind.FUNCTION, scope, *function) for function in writer.functions
            ]
            for function in unit.functions:
                function.holder = unit
        return unit

    def _restore(self, writer: Writer, stop: int | None) -> None:
        """A line that was set aside from the middle of a unit is still a part of it."""
        start, end = writer.spans[0][0], writer.spans[-1][1]
        end = self.parse.continued(start, end) if stop is None else min(end, stop)
        edges = [start, *(edge for _, body, _ in writer.functions for edge in body.byte_range), end]
        for low, high in zip(edges[::2], edges[1::2], strict=True):
            for line in self.parse.set_aside_in(low, high):
                writer.mark(line)
                writer.listings = []


def _contains(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def _linked(units: list[Unit], parent: Unit) -> list[Unit]:
    for unit in units:
        unit.parent = parent
    return units
