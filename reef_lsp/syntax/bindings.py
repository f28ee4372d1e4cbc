"""Which names a unit mentions, and which it binds. Judged by spelling, so it errs towards more."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.syntax.digests import digest
from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.language import Language
from reef_lsp.syntax.naming import IDENTIFIER, assigned_to
from reef_lsp.syntax.units import Scope, Unit

_NAME = re.compile(rb"[A-Za-z_\x80-\xf4][\w\x80-\xf4]*")
_SEARCH_DEPTH = 3  # as in `export` > `const` > a declarator


class Binding(NamedTuple):
    unit: Unit
    digest: bytes
    is_import: bool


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
        if not unit.defines:
            for name, binding in _bound(unit, scope.outline.language):
                found[name].append(binding)
    return found


def _bound(unit: Unit, language: Language) -> Iterator[tuple[bytes, Binding]]:
    for target, is_import in _targets(unit.node, language, _SEARCH_DEPTH):
        first, stop = unit.token_range(*target.byte_range)
        if first == stop:
            continue
        around, tokens = headers(unit), unit.tokens
        whole = b"" if is_import else digest(b"binding", [_value(unit), *around])
        for index in range(first, stop):
            if is_import:
                own = Binding(unit, digest(b"binding", [_imported(unit, index), *around]), True)
                yield from ((name, own) for name in _imported_names(tokens[index], unit))
            elif IDENTIFIER.fullmatch(tokens[index]) and (
                index == first or tokens[index - 1] != language.member
            ):
                yield tokens[index], Binding(unit, whole, False)


def _targets(node: Node, language: Language, depth: int) -> Iterator[tuple[Node, bool]]:
    field = language.bindings.get(node.type)
    if field == "":
        yield node, True
        return
    if field:
        is_import = node.type.startswith("import")
        yield from ((target, is_import) for target in node.children_by_field_name(field))
    if depth and node.type not in language.literals and node.type not in language.blocks:
        for child in node.named_children:
            if child.child_count:
                yield from _targets(child, language, depth - 1)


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
