"""From a range of bytes to the unit that it starts in, and the code that is thereby reviewed."""

import re
from typing import NamedTuple

from reef_lsp.anchors.statements import Scope, Unit, overlapping
from reef_lsp.model.anchor import Reviewed
from reef_lsp.syntax.digests import MARK, digest
from reef_lsp.syntax.tokens import Element

_VISIBLE = re.compile(rb"\S")


class Flagged(NamedTuple):
    unit: Unit
    start: int  # in bytes
    end: int
    first: int  # among the unit's tokens
    stop: int
    element: tuple[Element, bytes] | None


def snap(source: bytes, start: int, end: int) -> int:
    """The byte that a range is about, even if it starts on white space."""
    if source[start : start + 1].strip():
        return start
    following = _VISIBLE.search(source, start)
    if following and (following.start() < end or b"\n" not in source[start : following.start()]):
        return following.start()
    # Trailing white space belongs to its line, and a blank line to what follows it.
    line_start = source.rfind(b"\n", 0, start) + 1
    if before := source[line_start:start].rstrip():
        return line_start + len(before) - 1
    return following.start() if following else max(len(source.rstrip()) - 1, 0)


def innermost(file: Scope, byte: int) -> Unit | None:
    unit, inner = None, overlapping(file.units(), byte, byte + 1)
    while inner:
        unit = inner[0]
        inner = unit.below(byte, byte + 1)
    return unit


def flag(unit: Unit, start: int, end: int) -> Flagged:
    first, stop = unit.token_range(start, end)
    if first == stop and unit.children and (later := unit.below(start, end)):
        return flag(later[0], later[0].start, end)  # from the brace of `} else {`
    element = unit.element(first, stop) if unit.listings and end <= unit.end else None
    return Flagged(unit, start, end, first, stop, element)


def reviewed_code(flagged: Flagged, file: Scope) -> tuple[Reviewed, bytes, int]:
    """The kind of code, its digest, and which of its tokens is flagged."""
    unit, start, end, first, _, element = flagged
    kind, code = unit.kind, unit.digest
    if element:
        kind, code, first = Reviewed.ELEMENT, element[1], first - element[0].first
    further = [_covered(inner, start, end) for inner in unit.below(start, end)]
    if kind is Reviewed.HEADER and unit.parent and unit.parts[0] == b"else" and len(unit.spans) < 3:
        further.append(_condition_of(unit, unit.parent))
    if end > unit.end:
        further += _beyond(unit, end, file)
    if file.outline.parse.set_aside:
        further += file.outline.parse.set_aside_in(start, end)
    return kind, digest(b"flagged", [code, *further]) if further else code, first


def _condition_of(otherwise: Unit, parent: Unit) -> bytes:
    """A bare `else` says nothing by itself: it stands for the branch before it not being taken."""
    earlier = overlapping(parent.children, parent.start, otherwise.start)[-1:]
    is_branch = earlier and earlier[0].node.type in otherwise.scope.outline.language.clauses
    return (earlier[0] if is_branch else parent).digest


def _covered(unit: Unit, start: int, end: int) -> bytes:
    """A unit, and those in it that the range reaches."""
    parts = [unit.digest, unit.name]
    parts += [_covered(inner, start, end) for inner in unit.below(start, end)]
    return digest(b"covered", parts)


def _beyond(unit: Unit, end: int, file: Scope) -> list[bytes]:
    """What a range covers after the unit that it starts in."""
    found, position, levels = [], unit.end, 0
    current: Unit | None = unit
    while current and end > current.end:
        outer = current.container
        later = outer.below(position, end) if outer else overlapping(file.units(), position, end)
        parts = [_covered(other, position, end) for other in later if other.start >= position]
        if outer and len(range(*outer.token_range(position, end))):
            parts.append(outer.digest)
        if parts:
            found += [MARK + b"%d" % levels, *parts]
        current, levels = outer, levels + 1
    return found
