"""Tell a tree what one keystroke changed, so that the parser can reuse the rest."""

from bisect import bisect_left

from tree_sitter import Tree


def edited_tree(tree: Tree, before: bytes, now: bytes) -> Tree | None:
    """None unless the change is within the code of one line: layout can change a tree's shape."""
    shortest = min(len(before), len(now))
    start = bisect_left(range(shortest), True, key=lambda n: before[: n + 1] != now[: n + 1])
    kept = bisect_left(range(shortest - start), True, key=lambda n: before[~n:] != now[~n:])
    old_end, new_end = len(before) - kept, len(now) - kept
    line_start = now.rfind(b"\n", 0, start) + 1
    if b"\n" in before[start:old_end] + now[start:new_end] or not now[line_start:start].strip():
        return None
    row, copy = now.count(b"\n", 0, start), tree.copy()
    points = [(row, byte - line_start) for byte in (start, old_end, new_end)]
    copy.edit(start, old_end, new_end, *points)
    return copy
