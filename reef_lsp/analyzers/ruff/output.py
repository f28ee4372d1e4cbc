"""Ruff's JSON, as reports."""

from msgspec import Struct

from reef_lsp.analyzers import notebooks
from reef_lsp.files.text import Text, Unit
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span, Tag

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
    offsets = notebooks.holder_of(text, span.line, span.end_line, cell)
    first, after = (text.position_in_file(at, Unit.CODE_POINTS) for at in offsets)
    return Span(*first, *after)
