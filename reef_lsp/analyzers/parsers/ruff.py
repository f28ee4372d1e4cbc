"""ruff. It skips an excluded file in silence, so it is first asked which ones it would read."""

import os
import re
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.analyzers.job import Job, SomeFileFailed
from reef_lsp.analyzers.process_output import decoded, expect_findings, failure, unreadable
from reef_lsp.files.notebook import cells_of, whole_file
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span, Tag
from reef_lsp.system.process import Completed

_IO_ERROR = "E902"
_ANY_CODE = range(-(2**32), 2**32)
_UNPARSED = re.compile(r"^error: Failed to parse (.+?):(\d+):\d+: (.+)", re.MULTILINE)
_NO_RULES = b"linter.rules.enabled = []"


class _RowAndColumn(Struct, gc=False):
    row: int
    column: int


class _Edit(Struct, gc=False):
    content: str | None
    location: _RowAndColumn
    end_location: _RowAndColumn


class _Fix(Struct, gc=False):
    edits: list[_Edit]
    applicability: str = ""
    message: str | None = None


class _Violation(Struct, gc=False):
    filename: str
    message: str
    location: _RowAndColumn | None = None
    end_location: _RowAndColumn | None = None
    code: str | None = None
    name: str | None = None
    url: str | None = None
    cell: int | None = None
    fix: _Fix | None = None


def prepare(job: Job, paths: Sequence[str]) -> None:
    job.files.clear()  # any name will do here
    nested = map(to_os, job.packages.inside(job.folder))
    others = [f"--extend-exclude=./{name}" for name in nested if re.fullmatch(r"[\w./ -]+", name)]
    done = _ask(job, *others, "--show-files", ".")
    listed, root = done.stdout.decode(errors="replace"), _lossy(os.path.join(job.cwd, ""))
    is_empty = b"No Python files found" in done.stderr
    if not (is_empty or (listed.startswith(root) and listed.endswith("\n"))):
        raise unreadable(done, "it did not list the files that it reads")
    included = {root + name.removesuffix("\r") for name in f"\n{listed[:-1]}".split(f"\n{root}")}
    own = {path: _as_printed(job, path) for path in paths}
    # It spells them as the disk does, which may not be as git does.
    unknown = included - {*own.values()} if not included.issuperset(own.values()) else ()
    respelled = set(map(job.path_of, unknown))
    for path in paths:
        if own[path] not in included and path not in respelled:
            job.excluded(path)
        elif "\\x" in path:  # it can print two names that are not UTF-8 alike
            check(job, [path])
    _require_rules(job, [path for path in paths if path not in job.files])


def check(job: Job, paths: Sequence[str]) -> None:
    job.args = _unrepeated(job)
    done = job.run(job.arguments(paths), "--output-format=json", ok=_ANY_CODE)
    if done.code not in (0, 1):
        if b"overflowed its stack" in done.stderr:
            raise SomeFileFailed("it is nested too deeply, and ruff overflowed its stack")
        raise failure(done)
    rows = decoded(done, list[_Violation])
    expect_findings(done, len(rows))
    names = {_as_printed(job, path): path for path in paths}
    for row in rows:
        _add(job, names.get(row.filename) or job.asked(row.filename, paths), row)
    said = done.stderr.decode(errors="replace")
    # Before 0.5, a syntax error is a result only if rule E999 is on.
    for name, line, message in _UNPARSED.findall(said):
        if (path := job.path_of(name)) in paths and path not in job.files:
            job.unparsed(path, "E999", message, job.ruler(path).flagged(int(line)))
    # Unless rule E902 is on, a file that ruff cannot read is only a warning.
    for warning in said.split("warning: Failed to lint ")[1:]:
        starts = ((path, f"{_lossy(job.argument(path)[2:])}: ") for path in paths)
        path, start = next((pair for pair in starts if warning.startswith(pair[1])), ("", ""))
        if not path:
            raise ReefError(f"it failed to lint {warning.splitlines()[0]}")
        job.fail(path, warning.removeprefix(start).partition("\n")[0])
    for path in paths:
        job.analyzed(path)


def _require_rules(job: Job, paths: Sequence[str]) -> None:
    """Where one configuration applies to all files. A nested one may well turn every rule off."""
    if not paths or any(job.packages.marked) or not (job.packages.marked or job.args):
        return
    if _NO_RULES in _ask(job, "--show-settings", job.argument(paths[0]), ok=_ANY_CODE).stdout:
        raise ReefError(
            "it has no rules",
            f"Select some, or set `enabled = false` under [analyzers.{job.setup.name}].",
        )


def _ask(job: Job, *words: str, ok: Collection[int] = (0, 1)) -> Completed:
    args = [word for word in _unrepeated(job) if word != "--ignore-noqa"]  # it would conflict
    return job.call(job.filled(job.definition.command or (), args, words), ok=ok)


def _unrepeated(job: Job) -> list[str]:
    """It refuses a flag that it is given twice."""
    flags = [word for word in job.definition.command or () if word.startswith("--")]
    kept = [word for word in job.args if word not in (*flags, "--ignore-noqa")]
    return ["--ignore-noqa"] * ("--ignore-noqa" in job.args) + kept


def _add(job: Job, path: str, row: _Violation) -> None:
    code = row.code or row.name or "invalid-syntax"
    span = _span(row.location, row.end_location or row.location) if row.location else None
    message, fixes = row.message, _fixes(row)
    if row.cell is not None and span:
        message = f"{message} (cell {row.cell}, line {span.line})"
        span, fixes = _in_notebook(job.ruler(path).text, row.cell, span, fixes)
    # Ruff calls everything an error. Only what cannot run is one here, as in its own server.
    severity = Severity.ERROR if code in ("F821", _IO_ERROR) else Severity.WARN
    tags = (Tag.UNCHECKED,) if code == _IO_ERROR else ()
    job.add(Report(code, message, severity, path, span, url=row.url, tags=tags, fixes=fixes))
    if code == _IO_ERROR:
        job.fail(path, message)


def _as_printed(job: Job, path: str) -> str:
    return _lossy(f"{job.tree.root}{os.sep}{to_os(path).replace('/', os.sep)}")


def _lossy(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")


def _span(start: _RowAndColumn, end: _RowAndColumn) -> Span:
    return Span(start.row, start.column, end.row, end.column)


def _fixes(row: _Violation) -> tuple[Fix, ...]:
    if row.fix is None or row.fix.applicability not in ("safe", "unsafe"):
        return ()
    edits = tuple(Edit(_span(e.location, e.end_location), e.content or "") for e in row.fix.edits)
    return (Fix(row.fix.message or row.message, edits, row.fix.applicability == "safe"),)


def _in_notebook(
    text: Text, number: int, span: Span, fixes: Sequence[Fix]
) -> tuple[Span, tuple[Fix, ...]]:
    """It does not say which cell an edit is in, so a fix that may reach another is left out."""
    cells = cells_of(text)
    if not 1 <= number <= len(cells):
        return whole_file(text), ()
    cell, is_alone = cells[number - 1], sum(each.is_code for each in cells) == 1
    sure = (fix for fix in fixes if cell.text.content and (is_alone or _is_at(fix, span)))
    placed = (replace(fix, edits=tuple(map(cell.edit_in_file, fix.edits))) for fix in sure)
    return cell.to_file(span), tuple(placed)


def _is_at(fix: Fix, span: Span) -> bool:
    """Is it one change to the flagged code? A mere insertion may be an import for the top."""
    own = fix.edits[0].span if len(fix.edits) == 1 else Span(0, 0, 0, 0)
    start, end = (own.line, own.column), (own.end_line, own.end_column)
    return start <= (span.end_line, span.end_column) and end > (span.line, span.column)
