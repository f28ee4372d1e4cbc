"""A file as scopes, statements and headers. Each digest is worked out once, when first needed."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from enum import Enum
from operator import attrgetter, itemgetter
from typing import Any, Protocol, TypeVar

from tree_sitter import Node

from reef_lsp.model.anchor import Reviewed
from reef_lsp.syntax.digests import MARK, digest
from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.language import Language
from reef_lsp.syntax.repair import Parse
from reef_lsp.syntax.tokens import Element, ElementList, Writer

START = attrgetter("start")
END = attrgetter("end")
_Part = TypeVar("_Part", "Unit", "Scope")
_KIND = {kind: kind.value.encode() for kind in Reviewed}


class Unit:
    """A simple statement, a header, a decorator, a docstring or a comment.

    Its kind is `LINES` if it does not parse.
    """

    # Most units have none of these, so they default on the class.
    parent: "Unit | None" = None  # the header that it stands under in its scope
    children: Sequence["Unit"] = ()  # the statements and clauses under a header
    decorators: Sequence["Unit"] = ()
    functions: Sequence["Scope"] = ()  # those that are elided from its tokens
    listings: Sequence[ElementList] = ()
    defines: "Scope | None" = None
    name = b""  # the digest of a definition's own name
    _full = b""
    _tokens: list[bytes] | None = None

    def __init__(
        self,
        kind: Reviewed,
        scope: "Scope",
        node: Node,
        parts: list[bytes],
        spans: list[tuple[int, int]],
    ) -> None:
        self.kind = kind
        self.scope = scope  # for a definition's header and decorators, that definition
        self.node = node
        self.start, self.end = node.byte_range  # with all that is under it
        self.parts = parts
        self.spans = spans
        self.digest = digest(_KIND[kind], parts)

    @property
    def tokens(self) -> list[bytes]:
        if self._tokens is None:
            self._tokens = [part for part in self.parts if not part.startswith(MARK)]
        return self._tokens

    @property
    def container(self) -> "Unit | None":
        """The unit that it lies in, which may be in the next scope out."""
        if self.parent:
            return self.parent
        return (
            self.defines.outer.holder if self.defines and self.defines.outer else self.scope.holder
        )

    def full(self) -> bytes:
        """The digest of the unit with all that is under it."""
        if not (self.children or self.functions or self.defines):
            return self.digest
        if not self._full:
            parts = [self.digest, self.name]
            parts += [unit.full() for unit in self.decorators]
            parts.append(MARK)
            parts += [unit.full() for unit in self.children]
            parts.append(MARK)
            parts += [scope.body() for scope in self.functions]
            parts.append(self.defines.body() if self.defines else b"")
            self._full = digest(b"full", parts)
        return self._full

    def below(self, start: int, end: int) -> list["Unit"]:
        """The units directly in this one that overlap a range of bytes."""
        found = overlapping(self.children, start, end) if self.children else []
        if self.decorators:
            found += overlapping(self.decorators, start, end)
        if self.functions:
            for scope in overlapping(self.functions, start, end):
                found += overlapping(scope.units(), start, end)
        if self.defines and end > self.defines.start:
            found += overlapping(self.defines.units(), start, end)
        return sorted(found, key=START) if len(found) > 1 else found

    def token_range(self, start: int, end: int) -> tuple[int, int]:
        """The index of the first token in a range of bytes, and of the one after the last."""
        first = bisect_right(self.spans, start, key=itemgetter(1))
        return first, max(first, bisect_left(self.spans, (end,)))

    def element(self, first: int, stop: int) -> tuple[Element, bytes] | None:
        """The innermost element that holds these tokens, and its digest."""
        found, listings, around, outer = None, self.listings, slice(0, len(self.parts)), b""
        while listings:
            index = bisect_right(listings, first, key=lambda listing: listing.entries[0].first)
            listing = listings[max(index - 1, 0)]
            index = bisect_right(listing.entries, first, key=attrgetter("first"))
            entry = listing.entries[index - 1]
            if not index or max(stop, first + 1) > entry.stop:
                break
            outer = self.introduction(listing, around, outer)
            found, listings, around = entry, entry.listings, entry.parts
        return (found, digest(b"element", [outer, *self.parts[around]])) if found else None

    def introduction(self, listing: ElementList, around: slice, outer: bytes) -> bytes:
        """The digest of what surrounds a listing's entries."""
        if not listing.introduction:
            head = self.parts[around.start : listing.start]
            tail = self.parts[listing.stop : around.stop]
            listing.introduction = digest(b"around", [outer, *head, MARK, *tail])
        return listing.introduction


class _FromHeader:
    """An attribute of a `DefinitionUnit` that is only there once its header has been read."""

    def __set_name__(self, _owner: type, name: str) -> None:
        self._name = name

    def __get__(self, unit: "DefinitionUnit", _owner: type) -> Any:
        unit.read_header()
        return vars(unit)[self._name]


class DefinitionUnit(Unit):
    """The header of a function or class. Most are only passed on the way to another's body."""

    kind: Any = _FromHeader()
    parts: Any = _FromHeader()
    spans: Any = _FromHeader()
    digest: Any = _FromHeader()
    name: Any = _FromHeader()
    decorators: Any = _FromHeader()
    functions: Any = _FromHeader()
    listings: Any = _FromHeader()

    def __init__(self, scope: "Scope", node: Node, read: Callable[[], Unit]) -> None:
        self.scope = self.defines = scope
        self.node = node
        self.start, self.end = node.byte_range
        self._read = read

    def read_header(self) -> None:
        it = self._read()
        for function in it.functions:
            function.holder = self
        self.kind, self.parts, self.spans, self.digest = it.kind, it.parts, it.spans, it.digest
        self.name, self.decorators = it.name, it.decorators
        self.functions, self.listings = it.functions, it.listings


def overlapping(parts: Sequence[_Part], start: int, end: int) -> list[_Part]:
    return list(parts[bisect_right(parts, start, key=END) : bisect_left(parts, end, key=START)])


class ScopeKind(Enum):
    FILE = "file"
    CLASS = "class"
    FUNCTION = "function"


class ScopeReader(Protocol):
    """What a scope needs of its file's `Outline`, which makes the scopes."""

    grammar: Grammar
    language: Language
    parse: Parse
    scopes: list["Scope"]

    def writer(self, depth: int) -> Writer: ...
    def read(self, scope: "Scope") -> list[Unit]: ...
    def body_digest(self, scope: "Scope") -> bytes: ...
    def part_of(self, unit: Unit, node: Node) -> Unit: ...


class Scope:
    """A file, a class or a function. Its statements are read when they are first asked for."""

    holder: Unit | None = None  # its header, or the statement that it is elided from
    _units: list[Unit] | None = None
    _all_units: list[Unit] | None = None
    _body = b""

    def __init__(
        self,
        outline: ScopeReader,
        kind: ScopeKind,
        outer: "Scope | None",
        node: Node,
        block: Node,
        depth: int,
    ) -> None:
        self.outline = outline
        self.kind = kind
        self.outer = outer
        self.node = node
        self.block = block
        self.depth = depth
        self.start, self.end = block.byte_range
        outline.scopes.append(self)

    def free(self) -> None:
        for unit in self.all_units() if self._units else ():
            unit.parent = None
        vars(self).clear()

    def units(self) -> list[Unit]:
        if self._units is None:
            self._units = self.outline.read(self)
        return self._units

    def body(self) -> bytes:
        if not self._body:
            self._body = self.outline.body_digest(self)
        return self._body

    def all_units(self) -> list[Unit]:
        """Those in nested blocks too, in source order. A definition counts by its header."""
        if self._all_units is None:
            found, pending = [], self.units()[::-1]
            while pending:
                found.append(unit := pending.pop())
                if unit.children:
                    pending += unit.children[::-1]
            self._all_units = found
        return self._all_units

    def inner(self) -> Iterator["Scope"]:
        """The scopes directly in this one."""
        for unit in self.all_units():
            for decorator in unit.decorators:
                yield from decorator.functions
            yield from unit.functions
            if unit.defines:
                yield unit.defines

    def deep_units(self) -> Iterator[Unit]:
        """Every unit in this scope and in those within it."""
        pending = [self]
        while pending:
            for unit in pending.pop().all_units():
                for decorator in unit.decorators:
                    yield decorator
                    pending += decorator.functions
                yield unit
                pending += unit.functions
                if unit.defines:
                    pending.append(unit.defines)

    def outward(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer
