"""A coarse flow, for a language that has a grammar and no dialect: the whole function, and the
functions and properties of its file that names tie to it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from reef_lsp.anchors.bindings import bindings_of
from reef_lsp.anchors.flow.graph.places import quoted
from reef_lsp.anchors.outline import Outline
from reef_lsp.anchors.statements import Scope, ScopeKind, Unit
from reef_lsp.files.text import Text
from reef_lsp.model.anchor import Reviewed
from reef_lsp.model.flow import Flow, Watched
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import digest
from reef_lsp.syntax.grammar import load
from reef_lsp.syntax.repair import parse

_COARSE = "single values in this language, so whole functions are watched"


class _Member(NamedTuple):
    """A function, a property, an import, or the header of a class."""

    unit: Unit
    owner: "_Member | None"
    name: bytes  # of a function or a class
    words: frozenset[bytes]


class Members:
    def __init__(self, path: str, language: str, text: Text) -> None:
        """Raises OverLimit."""
        grammar = load(language)
        self._path, self._text = path, text
        self._outline = Outline(grammar, parse(grammar, text.utf8))
        self._declaring: dict[bytes, list[_Member]] = defaultdict(list)
        self._variables: set[bytes] = set()
        self._mentioning: dict[bytes, list[_Member]] = defaultdict(list)
        self._members = list(self._read(self._outline.file, None))
        for member in self._members:
            for word in member.words:
                self._mentioning[word].append(member)

    def __del__(self) -> None:
        if outline := vars(self).get("_outline"):  # not if the parse was refused
            outline.free()

    def flow(self, span: Span) -> Flow | None:
        """None outside a function, and in a file that does not parse."""
        byte = self._text.byte_at(span.line, span.column)
        around = (one for one in reversed(self._members) if one.unit.start <= byte < one.unit.end)
        home = next(around, None)
        is_broken = self._outline.file.node.has_error or self._outline.parse.set_aside
        if is_broken or not (home and _is_function(home)):
            return None
        free = set(_outward(home))  # their names may change
        members = sorted(self._tied_to(home), key=lambda member: member.unit.start)
        codes = [_code(one, b"" if one in free else one.name) for one in members]
        watched = tuple(map(self._watched, members, codes))
        return Flow(digest(b"members", sorted(codes)).decode(), watched, (_COARSE,))

    def _tied_to(self, home: _Member) -> set[_Member]:
        """The callers of a helper do not count, unless it mentions a property."""
        pending, seen = [(home, True)], set[tuple[_Member, bool]]()
        while pending:
            member, with_callers = item = pending.pop()
            if item in seen:
                continue
            seen.add(item)
            pending += [(member.owner, False)] if member.owner else []
            if with_callers:
                pending += [(one, True) for one in self._mentioning.get(member.name, ())]
            for word in member.words:
                is_shared = word in self._variables and (with_callers or not _is_class(member))
                table = self._mentioning if is_shared else self._declaring
                pending += [(one, is_shared) for one in table.get(word, ())]
        return {member for member, _ in seen}

    def _read(self, scope: Scope, owner: _Member | None) -> Iterator[_Member]:
        bound = defaultdict(list)
        for name, bindings in bindings_of(scope).items():
            for unit, _, is_import, _ in bindings:
                bound[unit].append(name)
                self._variables.update(() if is_import or unit.defines else [name])
        for unit in (one for one in scope.units() if one.kind is not Reviewed.WORDS):
            defined = unit.defines
            node = defined and self._outline.language.definition(defined.node).name
            name = self._text.utf8[slice(*node.byte_range)] if node else b""
            member = _Member(unit, owner, name, frozenset(_words(unit)))
            for declared in filter(None, [name, *bound[unit]]):
                self._declaring[declared].append(member)
            yield member
            if defined and _is_class(member):
                self._variables.update(_parameters(unit))
                yield from self._read(defined, member)

    def _watched(self, member: _Member, code: bytes) -> Watched:
        unit, position_at = member.unit, self._text.position_at
        end = unit.spans[-1][1] if _is_class(member) else unit.end
        lines = position_at(unit.start)[0], position_at(max(unit.start, end - 1))[0]
        label = quoted(member.name.decode(errors="replace"), "a declaration")
        return Watched(label, self._path, lines, code[:16].decode())


def _is_class(member: _Member) -> bool:
    return bool(member.unit.defines and member.unit.defines.kind is ScopeKind.CLASS)


def _is_function(member: _Member) -> bool:
    return bool(member.unit.defines) and not _is_class(member)


def _parameters(header: Unit) -> Iterator[bytes]:
    """Of a class, whose header may declare its constructor."""
    pairs = pairwise(header.tokens)
    return (name for name, after in pairs if after == b":" and name not in (b")", b"class"))


def _outward(member: _Member | None) -> Iterator[_Member]:
    while member:
        yield member
        member = member.owner


def _words(unit: Unit) -> Iterator[bytes]:
    """With all that is under it, but for the members of a class."""
    yield from unit.tokens
    for inner in (*unit.decorators, *unit.children):
        yield from _words(inner)
    is_function = unit.defines and unit.defines.kind is not ScopeKind.CLASS
    for scope in (*unit.functions, *([unit.defines] if unit.defines and is_function else [])):
        yield from (token for inner in scope.deep_units() for token in inner.tokens)


def _code(member: _Member, name: bytes) -> bytes:
    unit = member.unit
    if unit.defines is None:
        return unit.full()
    bodies = [*unit.functions, *([] if _is_class(member) else [unit.defines])]
    parts = [*(one.full() for one in unit.decorators), *(scope.body() for scope in bodies)]
    return digest(b"member", [name, unit.digest, *parts])
