"""semgrep. Its JSON names the files that it scanned, and why it skipped the others."""

import os
import re
from collections.abc import Collection, Sequence

from msgspec import Struct, field

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.languages import language_of
from reef_lsp.analyzers.packages import config_files, matcher
from reef_lsp.analyzers.parsers import proof, python
from reef_lsp.analyzers.process_output import decoded, expect_findings, failure
from reef_lsp.analyzers.rule_ids import link
from reef_lsp.anchors.document import open_document
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span, Tag

_MOST_INCLUDES = 200
_LEFT_OUT = re.compile(r"ignore|exclude|always_skipped|dotfile|wrong_lang|irrelevant|binary|minif")
_SEVERITIES = dict.fromkeys(("ERROR", "HIGH", "CRITICAL"), Severity.ERROR) | dict.fromkeys(
    ("INFO", "LOW"), Severity.INFO
)


class _LineAndColumn(Struct, gc=False):
    line: int
    col: int


class _Stretch(Struct):
    start: _LineAndColumn
    end: _LineAndColumn


class _Extra(Struct):
    message: str
    severity: str
    metadata: dict[str, object] = field(default_factory=dict)
    fix: str | None = None
    is_ignored: bool = False


class _Result(_Stretch):
    check_id: str
    path: str
    extra: _Extra


class _Error(Struct):
    level: str = "error"
    type: object = ""
    message: str = ""
    long_msg: str = ""
    path: str | None = None
    spans: list[_Stretch] = field(default_factory=list)


class _Skipped(Struct, gc=False):
    path: str
    reason: str


class _Paths(Struct):
    scanned: list[str]
    skipped: list[_Skipped] = field(default_factory=list)


class _SemgrepOutput(Struct):
    results: list[_Result]
    errors: list[_Error]
    paths: _Paths
    version: str = ""


def check(job: Job, paths: Sequence[str]) -> None:
    narrowed = len(paths) <= _MOST_INCLUDES and not job.packages.has_option("--include")
    done = job.run([], *_rules(job), *(_includes(paths) if narrowed else ()))
    if done.code > 1 and not done.stdout.startswith(b"{"):
        raise failure(done)
    output, asked = decoded(done, _SemgrepOutput), set(paths)
    job.known_version = output.version or None
    for error in output.errors:
        _trouble(job, error, asked, failed=done.code > 1)
    if done.code > 1:
        raise failure(done)
    if re.search(rb"^running 0 rules", done.stderr, re.MULTILINE):
        raise _no_rules(job)
    expect_findings(done, len(output.results))
    for result in output.results:
        is_shown = job.setup.ignore_comments or not result.extra.is_ignored
        if is_shown and (path := job.path_of(result.path)) in asked:
            job.add(_report(job, path, result))
    _outcomes(job, output.paths, asked, narrowed)


def _includes(paths: Collection[str]) -> list[str]:
    """By name alone, and with `*` for whatever a pattern could take for something else."""
    names = {re.sub(r"[^A-Za-z0-9_.]+", "*", path.rpartition("/")[2]) for path in paths}
    return [f"--include={name}" for name in sorted(names)]


def _outcomes(job: Job, paths: _Paths, asked: set[str], narrowed: bool) -> None:
    scanned, large = asked & set(map(job.path_of, paths.scanned)), set()
    for skipped in paths.skipped:
        path, reason = job.path_of(skipped.path), skipped.reason
        if path not in asked or path in job.files or _LEFT_OUT.search(reason):
            continue
        if "size" in reason:
            large.add(path)
        elif narrowed or "include" not in reason:
            job.fail(path, f"it was skipped: {reason.replace('_', ' ')}")
    for path in _with_rules(job, large, scanned):
        job.fail(path, "it was skipped: exceeded size limit")
    proof.doubt_encoding(job, filter(language_of, scanned))
    for path in sorted(scanned):
        if path.endswith((".py", ".pyi")) and path not in job.files:
            _doubt_syntax(job, path)
        job.analyzed(path)
    for path in asked:
        job.excluded(path)  # no rule is for its language


def _with_rules(job: Job, large: set[str], scanned: set[str]) -> set[str]:
    """It calls a file too large before it asks whether any rule is for it."""
    large = set(filter(matcher(job.definition.files or ()), large))
    endings = {os.path.splitext(path)[1] for path in scanned}
    found = {path for path in large if language_of(path) and os.path.splitext(path)[1] in endings}
    if others := large - found:
        args = [*_rules(job), *_includes(others), *job.args, "--max-target-bytes=0"]
        done = job.call(job.filled(job.definition.command or (), args, []))
        found |= others & set(map(job.path_of, decoded(done, _SemgrepOutput).paths.scanned))
    return found


def _trouble(job: Job, error: _Error, asked: set[str], *, failed: bool) -> None:
    message = (error.message or error.long_msg or str(error.type)).strip()
    path = job.path_of(error.path) if error.path else None
    if error.level == "info":
        return
    if path is None or (failed and error.level == "error"):
        raise ReefError(" ".join(message.split())[:600], "Check its rules and its args.")
    if path not in asked:
        return
    if re.search("Parsing|Syntax|Lexical", str(error.type)):
        span = _span(job, path, error.spans[0]) if error.spans else None
        # The rest of its message quotes the source.
        job.unparsed(path, "syntax", message.partition("\n")[0].rstrip(":"), span)
    else:
        job.fail(path, message.partition("\n")[0].rstrip(":"))


def _rules(job: Job) -> list[str]:
    if job.packages.has_config_arg:
        return []
    names = [f.name for f in config_files(job.definition) if os.path.lexists(job.cwd / f.name)]
    if not names:  # left to itself, it would fetch rules and send the project's address
        raise _no_rules(job)
    return [f"--config=./{name}" for name in names]


def _no_rules(job: Job) -> ReefError:
    table = f"[analyzers.{job.setup.name}]"
    return ReefError(
        "it has no rules", f'Add some to .semgrep.yml, or args = ["--config", "..."] under {table}.'
    )


def _doubt_syntax(job: Job, path: str) -> None:
    """Semgrep guesses at some broken Python in silence. Either parser alone could be too old."""
    text = job.ruler(path).text
    if (fault := python.syntax_error(text)) and open_document(path, text).has_errors:
        job.unparsed(path, "syntax", f"syntax error: {fault.message}", fault.span)


def _span(job: Job, path: str, at: _Stretch) -> Span | None:
    return job.ruler(path).flagged(at.start.line, at.start.col, at.end.line, at.end.col)


def _report(job: Job, path: str, result: _Result) -> Report:
    extra, ruler = result.extra, job.ruler(path)
    fixes: tuple[Fix, ...] = ()
    if extra.fix is not None:
        start, end = (ruler.position(at.line, at.col) for at in (result.start, result.end))
        fixes = (Fix("Apply the rule's fix", (Edit(Span(*start, *end), extra.fix),)),)
    about = extra.metadata
    is_security = about.get("category") == "security" or "cwe" in about or "owasp" in about
    return Report(
        result.check_id,
        extra.message,
        _SEVERITIES.get(extra.severity, Severity.WARN),
        path,
        _span(job, path, result),
        url=link(about.get("source")),
        tags=(Tag.SECURITY,) if is_security else (),
        fixes=fixes,
    )
