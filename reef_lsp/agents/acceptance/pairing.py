"""Which finding after a patch continues which finding before it.

The closest likeness goes first, so a finding that stayed put never stands in for one that went.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Sequence
from difflib import SequenceMatcher

from msgspec import Struct

from reef_lsp.agents.patch import Change
from reef_lsp.files.line_map import LineMap
from reef_lsp.model.anchor import Reviewed
from reef_lsp.model.finding import Finding

_ALIKE = 0.6  # of two snippets
_COMPARED = 30  # candidates for each finding, the nearest first
_VARIABLE = re.compile(r"\S*reef-run-\S*?/tree/|\d+")  # the copy's place, and lines or lengths


class Pairing(Struct, frozen=True):
    continued: Sequence[tuple[Finding, Finding]]
    gone: Sequence[Finding]
    new: Sequence[Finding]


class _Placed(Struct, frozen=True):
    """A finding with its line after the patch, as near as that can be said."""

    finding: Finding
    path: str
    line: int
    is_exact: bool = True


_Key = Callable[[_Placed], Hashable]


def _wording(placed: _Placed) -> str:
    return _VARIABLE.sub("", placed.finding.report.message)


def _in_place(placed: _Placed) -> Hashable:
    return placed.is_exact and (placed.path, placed.line, placed.finding.column, _wording(placed))


def _anywhere(placed: _Placed) -> Hashable:
    anchor = placed.finding.anchor
    return anchor.reviewed is not Reviewed.FILE and (anchor.content, _wording(placed))


_SAME_CODE: Sequence[_Key] = (
    lambda p: (where := _in_place(p)) and (where, p.finding.anchor.symbol),
    lambda p: (p.path, p.finding.anchor.symbol, p.finding.anchor.content, _wording(p)),
    _in_place,
    lambda p: (p.path, p.finding.anchor.symbol, p.finding.anchor.content),
    lambda p: (p.path, p.finding.anchor.content, p.finding.anchor.body),
    lambda p: (p.path, p.finding.anchor.content),
    lambda p: (code := _anywhere(p)) and (code, p.finding.anchor.symbol),
    _anywhere,
    lambda p: p.is_exact and (p.path, p.line, p.finding.column),  # only reworded
)
_TOUCHED_CODE: Sequence[_Key] = (
    lambda p: (p.path, p.finding.anchor.symbol, _wording(p)),
    lambda p: (p.path, _wording(p)),
    lambda p: (p.finding.anchor.symbol, _wording(p)) if p.finding.anchor.symbol else None,
)


def pair(before: Sequence[Finding], after: Sequence[Finding], changes: Sequence[Change]) -> Pairing:
    old, new = _carried(before, changes), [_Placed(f, f.report.path, f.line) for f in after]
    continued: list[tuple[Finding, Finding]] = []
    for key in (*_SAME_CODE, *_TOUCHED_CODE):
        groups: dict[Hashable, tuple[list[_Placed], list[_Placed]]] = defaultdict(lambda: ([], []))
        for side, findings in enumerate((old, new)):
            for placed in findings:
                if found := key(placed):
                    groups[placed.finding.source, placed.finding.report.code, found][side].append(
                        placed
                    )
        is_touched = key in _TOUCHED_CODE
        pairs = [each for group in groups.values() for each in _closest(*group, is_touched)]
        continued += [(earlier.finding, later.finding) for earlier, later in pairs]
        taken = {id(placed) for each in pairs for placed in each}
        old, new = ([placed for placed in side if id(placed) not in taken] for side in (old, new))
    return Pairing(continued, [p.finding for p in old], [p.finding for p in new])


def renames(changes: Collection[Change]) -> dict[str, Change]:
    """For each deleted file, the new one that has most of its lines."""

    def lines(change: Change) -> set[bytes]:
        version = change.before or change.after
        return {line.strip() for line in version.data.splitlines()} - {b""} if version else set()

    added = [(change, lines(change)) for change in changes if change.before is None]
    found = {}
    for change in (each for each in changes if each.after is None and added):
        own = lines(change)
        successor, theirs = max(added, key=lambda each: len(own & each[1]))
        if len(own & theirs) * 2 > len(own):
            found[change.path] = successor
    return found


def _carried(findings: Sequence[Finding], changes: Sequence[Change]) -> list[_Placed]:
    flagged, renamed = {finding.report.path for finding in findings}, renames(changes)
    maps = {}
    for change in (each for each in changes if each.path in flagged):
        successor = renamed.get(change.path, change)
        maps[change.path] = successor.path, LineMap(change.texts[0].lines, successor.texts[1].lines)
    placed = []
    for finding in findings:
        path, lines = maps.get(finding.report.path, (finding.report.path, None))
        span = finding.report.span
        if lines and span:
            line, is_exact = lines.nearest_span(span).line, lines.is_intact(span.line, span.line)
            placed.append(_Placed(finding, path, line, is_exact))
        else:
            placed.append(_Placed(finding, path, finding.line))
    return placed


def _closest(
    old: Sequence[_Placed], new: Sequence[_Placed], is_touched: bool
) -> list[tuple[_Placed, _Placed]]:
    if not (old and new):
        return []
    if len(old) == len(new) and not is_touched:
        return list(zip(old, new, strict=True))
    scored = []
    for j, later in enumerate(new):
        near = sorted((abs(earlier.line - later.line), i) for i, earlier in enumerate(old))
        for distance, i in near[:_COMPARED]:
            texts = old[i].finding.snippet, later.finding.snippet
            likeness = SequenceMatcher(None, *texts).ratio() if is_touched else 1
            # Fixing one finding does not pay for writing another of its kind somewhere else.
            if likeness >= _ALIKE or (distance <= 2 and old[i].path == later.path):
                scored.append((-likeness, distance, i, j))
    pairs: dict[int, int] = {}
    used = set()
    for _, _, i, j in sorted(scored):
        if i not in pairs and j not in used:
            pairs[i] = j
            used.add(j)
    return [(old[i], new[j]) for i, j in pairs.items()]
