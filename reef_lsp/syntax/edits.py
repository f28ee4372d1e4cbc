"""What one keystroke changed, so that the work on the rest of a file can be reused."""

import re
from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node, Tree

from reef_lsp.syntax.language import Language

Version = tuple[Tree, bytes]

_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")


class Edit(NamedTuple):
    """In bytes, and within one line."""

    start: int
    old_end: int
    new_end: int
    row: int  # from 0
    line_start: int


class Change(NamedTuple):
    """The lines that differ between two versions, counted from 1 in the earlier one."""

    first: int
    last: int
    added: int  # fewer than none if lines were removed


def edit_between(before: bytes, now: bytes) -> Edit | None:
    """None unless the change is within the code of one line: layout can change a tree's shape."""
    start, old_end, new_end = _difference(before, now)
    line_start = now.rfind(b"\n", 0, start) + 1
    if b"\n" in before[start:old_end] + now[start:new_end] or not now[line_start:start].strip():
        return None
    return Edit(start, old_end, new_end, now.count(b"\n", 0, start), line_start)


def edited_tree(tree: Tree, before: bytes, now: bytes) -> Tree | None:
    edit = edit_between(before, now)
    if edit is None:
        return None
    copy, ends = tree.copy(), (edit.start, edit.old_end, edit.new_end)
    copy.edit(*ends, *[(edit.row, byte - edit.line_start) for byte in ends])
    # The end counts as changed too, as the limits on a parse are checked when it is read.
    size, end = len(now), (now.count(b"\n"), len(now) - now.rfind(b"\n") - 1)
    copy.edit(size, size, size, end, end, end)
    return copy


def sealed_change(language: Language, before: Version, now: Version) -> Change | None:
    """The lines of an edit that no anchor in a function on other lines can depend on; else None."""
    old, new = before[1], now[1]
    start, old_end, new_end = _difference(old, new)
    ends = (before, old_end), (now, new_end)
    if not (_is_in_one_body(language, start, ends) or _is_unrelated(language, before, now)):
        return None
    first, removed = old.count(b"\n", 0, start) + 1, old.count(b"\n", start, old_end)
    return Change(first, first + removed, new.count(b"\n", start, new_end) - removed)


def _difference(before: bytes, now: bytes) -> tuple[int, int, int]:
    """Where it starts, and where it ends in each."""
    shortest = min(len(before), len(now))
    start = bisect_left(range(shortest), True, key=lambda n: before[: n + 1] != now[: n + 1])
    kept = bisect_left(range(shortest - start), True, key=lambda n: before[~n:] != now[~n:])
    return start, len(before) - kept, len(now) - kept


def _is_unrelated(language: Language, before: Version, now: Version) -> bool:
    """Do only comments differ, or one-line statements that share no word with the other code?"""
    old, new = _code(language, before), _code(language, now)
    if old == new or not language.sealed_functions:
        return old == new
    kept = set(old) & set(new)
    if [each for each in old if each in kept] != [each for each in new if each in kept]:
        return False
    changed = b" ".join(code for _, code in {*old, *new} - kept)
    if b"\n" in changed or b"*" in changed:  # a star may import any name
        return False
    others = b" ".join(code for _, code in kept)
    return set(_WORD.findall(changed)).isdisjoint(_WORD.findall(others))


def _code(language: Language, version: Version) -> list[tuple[int, bytes]]:
    """All of a file but the comments and blank lines between its outermost statements."""
    tree, source = version
    nodes = (node for node in tree.root_node.children if node.type not in language.comments)
    return [(node.start_point[1], source[node.start_byte : node.end_byte]) for node in nodes]


def _is_in_one_body(language: Language, start: int, ends: Iterable[tuple[Version, int]]) -> bool:
    """Does the edit stay inside the body of one function, which writes no global?"""
    if not (language.sealed_functions and language.global_writes):
        return False
    extents = set()
    for (tree, source), end in ends:
        function = _outermost_function(language, tree, max(start - 1, 0))
        body = function and language.definition(function).body
        # A comment before the first statement is not in the body's node.
        if not (
            function and body and _after_header(language, body) < start <= end <= body.end_byte
        ):
            return False
        if language.global_writes.search(source, *function.byte_range):
            return False
        extents.add((function.start_byte, len(source) - function.end_byte))
    return len(extents) == 1


def _after_header(language: Language, body: Node) -> int:
    first = body
    while (earlier := first.prev_sibling) and earlier.type in language.comments:
        first = earlier
    return first.start_byte


def _outermost_function(language: Language, tree: Tree, byte: int) -> Node | None:
    node, found = tree.root_node.descendant_for_byte_range(byte, byte + 1), None
    while node:
        found, node = node if node.type in language.functions else found, node.parent
    return found
