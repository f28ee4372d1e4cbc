"""pyright, and its fork basedpyright."""

import contextlib
import os
import re
import shutil
from collections.abc import Sequence

import msgspec
from msgspec import Struct, field

from reef_lsp.analyzers import inputs
from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.lsp_range import LspRange
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.parsers import python
from reef_lsp.analyzers.process_output import decoded, expect_findings, unreadable
from reef_lsp.files import disk
from reef_lsp.files.names import file_in_uri
from reef_lsp.model.report import Report, Severity

_BASELINE = ".basedpyright/baseline.json"
_TIMED = re.compile(r"^\d+ms: (.+?)\r?$", re.M)
_SEVERITIES = {"error": Severity.ERROR, "warning": Severity.WARN}


class _GeneralDiagnostic(Struct, gc=False):
    file: str
    severity: str
    message: str
    range: LspRange | None = None
    rule: str | None = None


class _Summary(Struct):
    files: int = field(name="filesAnalyzed")


class _PyrightOutput(Struct, rename="camel"):
    version: str
    general_diagnostics: list[_GeneralDiagnostic]
    summary: _Summary


def check(job: Job, paths: Sequence[str]) -> None:
    key = inputs.key_of(job.setup, job.packages, inputs.Reads.CONFIGURATION)
    done = job.run([], "--outputjson", *_options(job))
    # Basedpyright first says what it did to the copy of its baseline.
    output = decoded(done, _PyrightOutput, done.stdout[done.stdout.find(b"\n{") + 1 :])
    expect_findings(done, len(output.general_diagnostics))
    job.known_version = output.version
    for row in output.general_diagnostics:
        _add(job, row)
    for path in _checked(job, key, output.summary.files):
        job.analyzed(path)


def _options(job: Job) -> list[str]:
    own = job.packages.python(job.folder)
    is_chosen = job.packages.has_option("--pythonpath", "-v", "--venvpath")
    return [*_baseline(job), *([] if own is None or is_chosen else ["--pythonpath", own])]


def _baseline(job: Job) -> list[str]:
    """Basedpyright prunes its baseline whenever an error has gone, so it gets a copy."""
    baseline = job.cwd / _BASELINE
    for file in job.packages.config_files(job.folder):
        named = re.search(r"""\bbaselineFile["']?\s*[:=]\s*["']([^"']+)""", text_of(file))
        if named and (file.parent == job.cwd or not os.path.exists(baseline)):
            baseline = file.parent / named[1]
    if not (job.definition.replaces and os.path.isfile(baseline)):
        return []
    return ["--baselinefile", str(shutil.copyfile(baseline, job.scratch / "baseline.json"))]


def _add(job: Job, row: _GeneralDiagnostic) -> None:
    path = job.path_of(row.file)
    ruler, span = job.ruler(path), None
    if row.range:
        start, end = row.range.start, row.range.end
        span = ruler.flagged(start.line + 1, start.character, end.line + 1, end.character)
    message = row.message.replace("\xa0", " ")
    # Syntax errors have no rule, but neither do some errors in code that parses.
    if not row.rule and row.severity == "error" and python.syntax_error(ruler.text):
        job.unparsed(path, "syntax", message, span)
        return
    severity, url = _SEVERITIES.get(row.severity, Severity.INFO), None if row.rule else ""
    job.add(Report(row.rule or row.severity, message, severity, path, span, url=url))


def _checked(job: Job, key: str, count: int) -> list[str]:
    """Its JSON only counts the files. Naming them takes a second run, so remember the names."""
    key, record = f"{key} {count}", job.cache() / "files.json"
    with contextlib.suppress(OSError, msgspec.MsgspecError, KeyError):
        return msgspec.json.decode(record.read_bytes(), type=dict[str, list[str]])[key]
    options = ["--stats", "--verbose", "--skipunannotated", *_options(job), *job.args]
    done = job.call(job.filled(job.definition.command or (), options, []))
    timings = done.stdout.decode(errors="replace").partition("Analysis time by file")[2]
    paths = [job.path_of(_file_name(name)) for name in _TIMED.findall(timings)]
    if len(paths) < count or not paths:
        raise unreadable(done, "it did not name the files that it checked")
    with contextlib.suppress(OSError):
        disk.write_atomically(record, msgspec.json.encode({key: paths}))
    return paths


def _file_name(printed: str) -> str:
    return file_in_uri(printed) or printed
