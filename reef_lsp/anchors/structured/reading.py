"""Reads a file into entries, and gets past a line that is half typed."""

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from itertools import islice
from typing import NamedTuple

from reef_lsp.anchors.structured.entry import (
    Entry,
    EntryTree,
    Format,
    Range,
    Token,
    TooLarge,
    Unreadable,
)

_MAX_TRIALS = 12
_TRIAL_SIZE = 2_000_000  # all trials together read no more characters than this
_INDENT = re.compile(r"[ \t]*")
# It opens a bracket, yet the next line is neither indented under it nor closes it.
_LEFT_OPEN = re.compile(r"^([ \t]*+)\S.*[{\[(][ \t]*+\n++(?!\1[ \t}\])])", re.MULTILINE)


class Reading(NamedTuple):
    tree: EntryTree
    set_aside: tuple[Range, ...]  # lines that had to be left out


@cache
def load_format(name: str) -> Format:
    module, _, attribute = name.partition(".")
    found: Format = getattr(import_module(f"{__package__}.readers.{module}"), attribute)
    return found


def read(form: Format, source: str) -> Reading | None:
    """None if the file must be anchored by lines."""
    if len(source) > form.max_size:
        return None
    try:
        found = _attempt(form, source)
        if isinstance(found, EntryTree):
            return Reading(found, ())
        # A template is never mended, or each directive typed could change how it is anchored.
        is_template = form.template and form.template.search(source)
        return None if is_template else _mended(form, source, found)
    except TooLarge:
        return None


def _attempt(form: Format, source: str) -> EntryTree | tuple[int, ...]:
    """The tree, or the offsets that may be at fault."""
    tree = EntryTree(source)
    try:
        form.read(tree)
    except Unreadable as error:
        return error.offsets
    return tree


def _mended(form: Format, original: str, faults: tuple[int, ...]) -> Reading | None:
    source, set_aside = original, list[Range]()
    trials = min(_MAX_TRIALS, _TRIAL_SIZE // (len(source) + 1))
    while trials > 0:
        best = None
        for start, end in islice(dict.fromkeys(_suspects(source, faults)), trials):
            trials -= 1
            trial = source[:start] + re.sub(r"[^\n]", " ", source[start:end]) + source[end:]
            found = _attempt(form, trial)
            if isinstance(found, EntryTree):
                return _with_set_aside(found, original, [*set_aside, (start, end)])
            if best is None and max(found) > max(*faults, end):
                best = trial, found, (start, end)
        if best is None:
            break
        source, faults, line = best
        set_aside.append(line)
    return None


def _suspects(source: str, faults: tuple[int, ...]) -> Iterator[Range]:
    offsets = [match.end(1) for match in islice(_LEFT_OPEN.finditer(source), 1)]
    for fault in faults:
        above = len(source[: source.rfind("\n", 0, fault) + 1].rstrip()) - 1
        offsets += [fault, max(above, 0)]
    for offset in offsets:
        start, end = _block_at(source, offset)
        if start < end:
            yield start, end


def _block_at(source: str, offset: int) -> Range:
    """A line with those indented under it, which must not pass to another parent."""
    indent = _indent_at(source, offset)
    start = source.rfind("\n", 0, offset) + 1 + indent
    following = re.compile(rf"\n[ \t]{{0,{indent}}}+\S").search(source, start)
    return start, start + len(source[start : following.start() if following else None].rstrip())


def _indent_at(source: str, offset: int) -> int:
    match = _INDENT.match(source, source.rfind("\n", 0, offset) + 1)
    return len(match[0]) if match else 0


def _with_set_aside(tree: EntryTree, source: str, lines: list[Range]) -> Reading:
    """A line that was left out still counts for the entry that it stands in."""
    for start, end in lines:
        _owner(tree.root, source, start).add_token(Token(source[start:end], start, end))
    return Reading(tree, tuple(lines))


def _owner(entry: Entry, source: str, offset: int) -> Entry:
    earlier = [child for child in entry.children if child.start < offset]
    if not earlier:
        return entry
    last = earlier[-1]
    is_under = not last.key or _indent_at(source, last.start) < _indent_at(source, offset)
    return _owner(last, source, offset) if offset < last.end or is_under else entry
