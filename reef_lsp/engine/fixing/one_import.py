"""An analyzer removes all of an import's unused names with one fix, also those that are acked."""

import re

from msgspec.structs import replace

from reef_lsp.files.text import Text
from reef_lsp.model.report import Edit, Fix, Report, Span, Tag

_IMPORT = re.compile(r"\s*(?:from|import)\s")
_BEFORE = re.compile(r"(?:^|(?P<comma>,)|[({]|\bimport\s)\s*(?P<original>(?:[\w.$]+\s+as\s+)?)$")
_AFTER = re.compile(r"(?:\s+as\s+[\w$]+)?(?P<comma>\s*,\s*)?")


def for_one_name(report: Report, fix: Fix, text: Text) -> Fix | None:
    """The part of `fix` that removes the reported name. None unless it does just such a thing."""
    span = report.span
    if not span or span.line != span.end_line or Tag.UNNECESSARY not in report.tags:
        return None
    line, start, end = text.line(span.line), span.column - 1, span.end_column - 1
    if len(fix.edits) != 1 or not _removes(fix.edits[0], span, text):
        return None
    before, after = _BEFORE.search(line, 0, start), _AFTER.match(line, end)
    if not (before and after and (before["comma"] or after["comma"])):
        return None
    start, end = before.start("original" if after["comma"] else "comma"), after.end()
    if not line[end:]:
        start = len(line[:start].rstrip())
    cut = Span(span.line, start + 1, span.line, end + 1)
    is_whole_line = (start, end) == (0, len(line))
    edit = Edit(Span(span.line, 1, span.line + 1, 1) if is_whole_line else cut, "")
    return replace(fix, edits=(edit,))


def _removes(edit: Edit, span: Span, text: Text) -> bool:
    name, whole = text.line(span.line)[span.column - 1 : span.end_column - 1], edit.span
    return bool(
        _IMPORT.match(text.line(whole.line))
        and (whole.line, whole.column) <= (span.line, span.column)
        and (span.line, span.end_column) <= (whole.end_line, whole.end_column)
        and name not in re.findall(r"[\w.$]+", edit.text)
    )
