"""What one keystroke changed, so that the work on the rest of a file can be reused."""

from bisect import bisect_left
from typing import NamedTuple

from tree_sitter import Node, Tree

from reef_lsp.syntax.language import Language


class Edit(NamedTuple):
    """In bytes, and within one line."""

    start: int
    old_end: int
    new_end: int
    row: int  # from 0
    line_start: int


def edit_between(before: bytes, now: bytes) -> Edit | None:
    """None unless the change is within the code of one line: layout can change a tree's shape."""
    shortest = min(len(before), len(now))
    start = bisect_left(range(shortest), True, key=lambda n: before[: n + 1] != now[: n + 1])
    kept = bisect_left(range(shortest - start), True, key=lambda n: before[~n:] != now[~n:])
    old_end, new_end = len(before) - kept, len(now) - kept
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


def sealed_line(
    language: Language, before: tuple[Tree, bytes], now: tuple[Tree, bytes]
) -> int | None:
    """The line of an edit that no anchor in another function can depend on; else None.

    That is so if it stays inside one function's body, and the function writes no global.
    """
    edit = edit_between(before[1], now[1])
    if edit is None or not (language.sealed_functions and language.global_writes):
        return None
    extents = set()
    for (tree, source), end in ((before, edit.old_end), (now, edit.new_end)):
        function = _outermost_function(language, tree, edit.start - 1)
        body = function and language.definition(function).body
        if not (function and body and body.start_byte < edit.start and end <= body.end_byte):
            return None
        if language.global_writes.search(source, *function.byte_range):
            return None
        extents.add((function.start_byte, len(source) - function.end_byte))
    return edit.row + 1 if len(extents) == 1 else None


def _outermost_function(language: Language, tree: Tree, byte: int) -> Node | None:
    node, found = tree.root_node.descendant_for_byte_range(byte, byte + 1), None
    while node:
        found, node = node if node.type in language.functions else found, node.parent
    return found
