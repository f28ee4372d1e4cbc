"""Finds a header and its block by indentation, for when the header does not parse."""

import re
from typing import NamedTuple

from reef_lsp.syntax.lines import indent_at, line_at

_CLOSER = re.compile(rb"[})\]]+[;,]?\s*$|end\s*$")
_CONTROL = re.compile(
    rb"(?:if|elif|else|for|foreach|while|until|do|with|try|except|finally|switch|match|case)\b"
)
_LINE = re.compile(rb"\n([ \t]*+)(\S.*)")


class Block(NamedTuple):
    start: int  # of its decorators
    header: tuple[int, int]
    body: tuple[int, int]
    end: int  # of the line that closes it


def block_at(source: bytes, byte: int) -> Block | None:
    """The block that this line opens or closes, if it may be a definition's."""
    line, indent = line_at(source, byte), indent_at(source, byte)
    if _CLOSER.match(source, *line):
        line = _above(source, line, indent)
    if source[slice(*line)].rstrip() == b"{":
        line = _above(source, line, indent)
    if line[0] == line[1] or indent_at(source, line[0]) != indent or _CONTROL.match(source, *line):
        return None
    low = high = end = line[1]
    for match in _LINE.finditer(source, line[1]):
        if len(match[1]) > indent:
            high = end = match.end()
        elif len(match[1]) == indent and high == line[1] and match[2].rstrip() == b"{":
            low = high = match.end()
        else:
            if len(match[1]) == indent and _CLOSER.match(match[2]):
                end = match.end()
            break
    start = line[0]
    while (above := _above(source, (start, start), indent))[0] < start:
        if not source.startswith((b"@", b"#["), above[0]):
            break
        start = above[0]
    return Block(start, line, (low, high), end) if low < high else None


def _above(source: bytes, line: tuple[int, int], indent: int) -> tuple[int, int]:
    """The nearest earlier line that is indented no further, or else this one."""
    position = line[0]
    while (position := source.rfind(b"\n", 0, position)) > 0:
        found = line_at(source, position)
        if found[0] < found[1] and indent_at(source, position) <= indent:
            return found
    return line
