"""Ruff's JSON, as reports."""

import json
import re

from msgspec import Struct

from reef_lsp.model.report import Edit, Fix, Report, Severity, Span, Tag
from reef_lsp.tree.text import Text, Unit

SYNTAX_ERRORS = frozenset({"invalid-syntax", "E999"})
IO_ERROR = "E902"
_UNUSED = frozenset({"F401", "F841", "RUF059"})


class _Position(Struct, gc=False):
    row: int
    column: int


class _Edit(Struct, gc=False):
    content: str | None
    location: _Position
    end_location: _Position


class _Fix(Struct, gc=False):
    edits: list[_Edit]
    applicability: str = ""
    message: str | None = None


class Row(Struct, gc=False):
    filename: str
    message: str
    location: _Position | None = None
    end_location: _Position | None = None
    code: str | None = None
    name: str | None = None
    url: str | None = None
    cell: int | None = None
    fix: _Fix | None = None


def to_report(row: Row, path: str, notebook: Text | None) -> Report:
    code = row.code or row.name or "invalid-syntax"
    span = _span(row.location, row.end_location or row.location) if row.location else None
    message, fixes = row.message, _fixes(row)
    if row.cell is not None and notebook and span:
        message = f"{message} (cell {row.cell}, line {span.line})"
        span, fixes = _in_notebook(notebook, row.cell, span), ()
    tags: tuple[Tag, ...] = (Tag.UNNECESSARY,) if code in _UNUSED else ()
    if code in SYNTAX_ERRORS or code == IO_ERROR:
        tags = (Tag.UNCHECKED,)
    # Ruff calls everything an error. Only what cannot run is one here, as in its own server.
    severity = Severity.ERROR if Tag.UNCHECKED in tags or code == "F821" else Severity.WARN
    return Report(code, message, severity, path, span, url=row.url, tags=tags, fixes=fixes)


def _span(start: _Position, end: _Position) -> Span:
    return Span(start.row, start.column, end.row, end.column)


def _fixes(row: Row) -> tuple[Fix, ...]:
    if row.fix is None or row.fix.applicability not in ("safe", "unsafe"):
        return ()
    edits = tuple(Edit(_span(e.location, e.end_location), e.content or "") for e in row.fix.edits)
    return (Fix(row.fix.message or row.message, edits, row.fix.applicability == "safe"),)


def _in_notebook(text: Text, cell: int, span: Span) -> Span:
    """The JSON strings that hold the flagged lines of a cell; in doubt, the whole notebook."""
    whole = Span(1, 1, len(text.lines), len(text.lines[-1]) + 1)
    try:
        cells = json.loads(text.original)["cells"]
        sources = list(re.finditer(r'"source"\s*:\s*', text.original))
        if len(sources) != len(cells):
            return whole
        start = sources[cell - 1].end()
        source, end = json.JSONDecoder().raw_decode(text.original, start)
    except (ValueError, LookupError, TypeError, RecursionError):
        return whole
    strings = list(re.finditer(r'"(?:[^"\\]|\\.)*"', text.original[start:end]))
    if isinstance(source, list) and span.line <= len(strings):
        last = strings[min(span.end_line, len(strings)) - 1]
        start, end = start + strings[span.line - 1].start(), start + last.end()
    first, after = (text.position_in_file(at, Unit.CODE_POINTS) for at in (start, end))
    return Span(*first, *after)
