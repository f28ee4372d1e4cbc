"""Which names a unit mentions, and which it binds. Judged by spelling, so it errs towards more."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.anchors.naming import IDENTIFIER, assigned_to
from reef_lsp.anchors.statements import Scope, ScopeKind, Unit
from reef_lsp.syntax.digests import digest
from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.language import Declared, Language

_NAME = re.compile(rb"[A-Za-z_\x80-\xf4][\w\x80-\xf4]*")
_SEARCH_DEPTH = 3  # as in `export` > `const` > a declarator
_MAX_CHAIN = 50
_SHELL_LOCALS = frozenset({b"local", b"declare", b"typeset"})


class Binding(NamedTuple):
    unit: Unit
    digest: bytes
    is_import: bool
    declares: bool = True  # in a function, it makes a local


def mentions(parts: list[bytes], member: bytes) -> set[bytes]:
    """The tokens, less those that follow the token `member`."""
    if member not in parts:
        return set(parts)
    return {parts[0], *[part for before, part in pairwise(parts) if before != member]}


def variables(parts: list[bytes], grammar: Grammar) -> set[bytes]:
    tokens = mentions(parts, grammar.language.member) - grammar.keywords
    return set(filter(IDENTIFIER.fullmatch, tokens))


def headers(unit: Unit) -> list[bytes]:
    """The digests of the headers that a unit stands under in its scope."""
    found = []
    while unit.parent:
        unit = unit.parent
        found.append(unit.digest)
    return found


def bindings_of(scope: Scope) -> dict[bytes, list[Binding]]:
    found = defaultdict(list)
    for unit in scope.all_units():
        if not unit.defines or unit.defines.kind is ScopeKind.CLASS:
            for name, binding in _bound(unit, scope.outline.language):
                found[name].append(binding)
    if b"$" in scope.outline.grammar.keywords:  # a sigil, which every variable has
        found.pop(b"$", None)
    return found


def _bound(unit: Unit, language: Language) -> Iterator[tuple[bytes, Binding]]:
    for node in _binders(unit.node, language, _SEARCH_DEPTH):
        if declarer := language.declarers.get(node.type):
            yield from _declared(unit, declarer(node))
        field = language.bindings.get(node.type)
        if field is None:
            continue
        is_import = not field or node.type.startswith("import")
        for target in node.children_by_field_name(field) if field else [node]:
            first, stop = unit.token_range(*target.byte_range)
            if first == stop:
                continue
            around, tokens = headers(unit), unit.tokens
            if is_import:
                for index in range(first, stop):
                    own = Binding(unit, digest(b"binding", [_imported(unit, index), *around]), True)
                    yield from ((name, own) for name in _imported_names(tokens[index], unit))
                continue
            whole = digest(b"binding", [_value(unit), *around])
            binding = Binding(unit, whole, False, _is_declaration(node, unit))
            for index in range(first, stop):
                is_member = index > first and tokens[index - 1] == language.member
                if not is_member and IDENTIFIER.fullmatch(tokens[index]):
                    yield tokens[index], binding


def _binders(node: Node, language: Language, depth: int, chain: int = 0) -> Iterator[Node]:
    kind = node.type
    if kind in language.bindings or kind in language.declarers:
        yield node
        if language.bindings.get(kind) == "":
            return
    if depth and kind not in language.literals and kind not in language.blocks:
        for child in node.named_children:
            if child.child_count:
                # A chain such as `a = b = 1` is one level.
                is_chain = child.type == kind and "assignment" in kind and chain < _MAX_CHAIN
                yield from _binders(child, language, depth - (not is_chain), chain + is_chain)


def _is_declaration(node: Node, unit: Unit) -> bool:
    if unit.scope.outline.language.global_writes:  # there, only a shell declares locals
        return _is_shell_local(unit)
    return "assignment" not in node.type


def _is_shell_local(unit: Unit) -> bool:
    tokens = unit.tokens
    is_global = any(token.startswith(b"-") and b"g" in token for token in tokens[1:3])
    return not is_global and not _SHELL_LOCALS.isdisjoint(tokens)


def _declared(unit: Unit, found: Iterable[Declared]) -> Iterator[tuple[bytes, Binding]]:
    outline, around = unit.scope.outline, headers(unit)
    entries: dict[Node | None, Unit] = {None: unit}
    for name, entry, position in found:
        first, stop = unit.token_range(*name.byte_range)
        if first == stop:  # it belongs to a statement under this one
            continue
        if entry and entry not in entries:
            entries[entry] = outline.part_of(unit, entry)
        source = entries[entry]
        # A property is its accessors too.
        value = source.full() if source.node.type == "property_declaration" else _value(source)
        whole = digest(b"binding", [value, b"%d" % position, *around])
        declares = not outline.language.global_writes or _is_shell_local(unit)
        for word in _NAME.findall(outline.parse.source, *name.byte_range):
            yield word, Binding(source, whole, False, declares)


def _value(unit: Unit) -> bytes:
    # `f = function () {}` defines a function, and a called function's body is not in the scope.
    if unit.children or all(assigned_to(function) for function in unit.functions):
        return unit.digest
    return unit.full()


def _imported(unit: Unit, token: int) -> bytes:
    """One name of an import, so that importing another beside it changes nothing."""
    if element := unit.element(token, token + 1):
        return element[1]
    if unit.listings:
        return unit.introduction(unit.listings[0], slice(0, len(unit.parts)), b"")
    return unit.digest


def _imported_names(token: bytes, unit: Unit) -> set[bytes]:
    # Go imports by a path in a string.
    names = {token} if IDENTIFIER.fullmatch(token) else set(_NAME.findall(token))
    return names - unit.scope.outline.grammar.keywords
