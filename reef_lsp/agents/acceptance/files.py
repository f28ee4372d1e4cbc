"""What can be said of a patch from its files alone."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from reef_lsp.agents.acceptance.criteria import Criterion, criterion
from reef_lsp.agents.acceptance.pairing import renames
from reef_lsp.agents.copies.checkout import stays_inside
from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.patch import LINK, Change
from reef_lsp.anchors.document import has_grammar, open_document
from reef_lsp.files.listing import patterns
from reef_lsp.files.text import Text
from reef_lsp.model.errors import counted
from reef_lsp.model.finding import Finding

_STRINGS = re.compile(r'(?s)""".*?"""|\'\'\'.*?\'\'\'')
_LONE_STRING = re.compile(r"""\s*(["'])(?:\\.|(?!\1)[^\\])*\1;?\s*""")
_FILLER = re.compile(r"\bpass\b|\bexport\s*\{\s*\}|\W+")
_GUTTED = 5  # less than one part in so many is left
_SMALL = 40  # characters of names and numbers; a file of fewer may well be rewritten whole


def is_sound(changes: Sequence[Change], patched: Original) -> Criterion:
    return criterion(
        "patch",
        f"changes {counted(len(changes), 'file')}",
        list(_faults(changes, patched)) if changes else ["the patch is empty"],
    )


def is_allowed(changes: Sequence[Change], allowed: Sequence[str]) -> Criterion:
    spec = patterns(allowed)
    faults = [f"{c.path} is not an allowed path" for c in changes if not spec.match_file(c.path)]
    return criterion("paths", "every change is in an allowed path", faults)


def keeps_files(changes: Sequence[Change], targets: Sequence[Finding]) -> Criterion:
    flagged, renamed = defaultdict[str, set[int]](set), renames(changes)
    for target in targets:
        span = target.report.span
        flagged[target.report.path].update(range(span.line, span.end_line + 1) if span else ())
    faults = []
    for change in (c for c in changes if c.path in flagged and c.path not in renamed):
        if change.after is None:
            faults.append(f"{change.path} was deleted")
        elif change.after.mode == LINK and change.before and change.before.mode != LINK:
            faults.append(f"{change.path} was replaced by a link")
        elif _is_emptied(change, flagged[change.path], changes):
            faults.append(f"{change.path} was emptied")
    return criterion("files kept", "no target's file was deleted or emptied", faults)


def _faults(changes: Sequence[Change], patched: Original) -> Iterator[str]:
    for change in (each for each in changes if each.after):
        before, after = (v.data if v else b"" for v in (change.before, change.after))
        for name in patched.secrets.gained(before, after):
            yield f"{change.path} would hold the value of {name}"
        if change.after and change.after.mode == LINK:
            target = os.fsdecode(after)
            reached = os.path.normpath(os.path.join(os.path.dirname(change.path), target))
            is_known = any(f"{path}/".startswith(f"{reached}/") for path in patched.listed)
            if not (stays_inside(change.path, target) and is_known):
                yield f"{change.path} is a link to {target}, which is not part of the project"


def _is_emptied(change: Change, flagged: set[int], changes: Sequence[Change]) -> bool:
    before, after = change.texts
    if not after.content.strip():
        return bool(before.content.strip())
    left = _code(change.path, after, set())
    if len("".join(left)) * _GUTTED >= len(before.content):
        return False
    unflagged = _code(change.path, before, flagged)
    if unflagged and not left:
        return True
    size = len("".join(unflagged))
    if size < _SMALL or len("".join(left)) * _GUTTED >= size:
        return False
    # Code that went to another file was not thrown away.
    others = (_code(c.path, c.texts[1], set()) for c in changes if c is not change)
    kept = {*left, *(line for lines in others for line in lines)}
    return sum(len(line) for line in unflagged if line in kept) * _GUTTED < size


def _code(path: str, text: Text, without: set[int]) -> list[str]:
    """The names and numbers on each line that does something."""
    lines = list(text.lines)
    for span in reversed(open_document(path, text).comments()):
        for number in range(span.line, min(span.end_line, len(lines)) + 1):
            start = span.column - 1 if number == span.line else 0
            rest = lines[number - 1][span.end_column - 1 :] if number == span.end_line else ""
            lines[number - 1] = lines[number - 1][:start] + rest
    content = _STRINGS.sub(lambda found: "\n" * found[0].count("\n"), "\n".join(lines))
    kept = (line for number, line in enumerate(content.split("\n"), 1) if number not in without)
    if has_grammar(path):
        kept = (line for line in kept if not _LONE_STRING.fullmatch(line))
    return [words for line in kept if (words := _FILLER.sub("", line))]
