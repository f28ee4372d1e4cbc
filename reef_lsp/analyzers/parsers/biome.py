"""Biome's linter. Its JSON names no files, so a second run lists those that it processed."""

import re
from collections.abc import Sequence

from msgspec import Struct, field

from reef_lsp.analyzers.job import Job, SomeFileFailed
from reef_lsp.analyzers.positions import Counting, PositionConverter
from reef_lsp.analyzers.process_output import decoded, expect_findings, unreadable
from reef_lsp.analyzers.rule_ids import link
from reef_lsp.files.text import Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span

_PROCESSED = re.compile(r"Files processed:\n(.*?)Files fixed:", re.S)
_NOT_RECOMMENDED = r'"recommended"\s*:\s*false|"preset"\s*:\s*"none"'
_ABOUT_CONFIGURATION = ("deserialize", "configuration", "project")
_SEVERITIES = {"ERROR": Severity.ERROR, "WARNING": Severity.WARN}


class _RdjsonPosition(Struct, gc=False):
    line: int
    column: int


class _RdjsonRange(Struct, gc=False):
    start: _RdjsonPosition
    end: _RdjsonPosition


class _Location(Struct):
    path: str
    range: _RdjsonRange | None = None
    offsets: tuple[int, int] | None = None  # in bytes, from the older format


class _Code(Struct, frozen=True):
    value: str = "unknown"
    url: str | None = None


class _Suggestion(Struct):
    range: _RdjsonRange
    text: str


class _Diagnostic(Struct):
    message: str
    code: _Code = _Code()
    severity: str = "ERROR"
    location: _Location | None = None
    suggestions: list[_Suggestion] = field(default_factory=list)


class _Rdjson(Struct):
    diagnostics: list[_Diagnostic]


class _OlderLocation(Struct):
    path: dict[str, str] | str | None = None
    span: tuple[int, int] | None = None


class _OlderText(Struct):
    content: str


class _OlderDiagnostic(Struct):
    severity: str
    message: list[_OlderText]
    location: _OlderLocation
    category: str | None = None


class _OlderOutput(Struct):
    diagnostics: list[_OlderDiagnostic]


def prepare(job: Job, paths: Sequence[str]) -> None:
    """Its own list of rules lacks those of overrides, plugins, domains and nested packages."""
    packages = job.packages
    if job.args or len(packages.folders) > 1 or not packages.mentions(_NOT_RECOMMENDED):
        return
    if not packages.mentions(r'"(?:overrides|plugins|domains|extends)"\s*:'):
        said = job.call(["rage", "--linter", "--colors=off"]).stdout
        if re.search(rb"Enabled rules:\r?\n\r?\n", said):
            raise ReefError("it has no rules", "Turn some on in its configuration.")


def check(job: Job, paths: Sequence[str]) -> None:
    is_older = job.is_older_than("2.3")
    reporter = "--reporter=json" if is_older else "--reporter=rdjson"
    # Older ones lint a file that is named even if their configuration leaves its folder out.
    targets, asked = ["."] if is_older else list(job.arguments(paths)), set(paths)
    done = job.run(targets, reporter, "--max-diagnostics=none")
    if is_older:
        diagnostics = list(map(_renewed, decoded(done, _OlderOutput).diagnostics))
        expect_findings(done, len(diagnostics))
        diagnostics = [d for d in diagnostics if _is_asked(job, d, asked)]
    else:
        diagnostics = decoded(done, _Rdjson).diagnostics
        expect_findings(done, len(diagnostics))
    for finding in list(filter(_is_finding, diagnostics)):
        _add(job, job.asked(finding.location.path if finding.location else "", asked), finding)
    listing = job.run(targets, "--verbose", "--max-diagnostics=0")
    processed = _PROCESSED.search(listing.stdout.decode(errors="replace").replace("\r", ""))
    if processed is None:
        raise unreadable(listing, "it did not name the files that it checked")
    for name in re.findall(r"^  - (.+)", processed[1], re.M):
        if (path := job.path_of(name)) in asked:
            job.analyzed(path)
    for path in paths:
        job.excluded(path)


def _is_asked(job: Job, diagnostic: _Diagnostic, asked: set[str]) -> bool:
    path = diagnostic.location and job.path_of(diagnostic.location.path)
    return not path or path in asked or diagnostic.code.value in _ABOUT_CONFIGURATION


def _renewed(old: _OlderDiagnostic) -> _Diagnostic:
    at, code = old.location, old.category or "unknown"
    path = at.path.get("file") if isinstance(at.path, dict) else None
    page = re.sub(r"(?=[A-Z])", "-", code.rpartition("/")[2]).lower()
    url = f"https://biomejs.dev/linter/rules/{page}" if code.startswith("lint/") else None
    return _Diagnostic(
        "".join(part.content for part in old.message),
        _Code(code, url),
        "ERROR" if old.severity == "fatal" else old.severity.upper(),
        _Location(path, offsets=at.span) if path else None,
    )


def _is_finding(diagnostic: _Diagnostic) -> bool:
    """Raises for one that says that something was not checked."""
    code, message = diagnostic.code.value, " ".join(diagnostic.message.split())
    if code in _ABOUT_CONFIGURATION:
        if diagnostic.severity == "ERROR":
            raise ReefError(message, "Correct its configuration.")
        return False
    if diagnostic.location is None or code.startswith(("fs/", "files/", "internalError")):
        raise SomeFileFailed(message)
    return True


def _add(job: Job, path: str, diagnostic: _Diagnostic) -> None:
    ruler, code = job.ruler(path), diagnostic.code.value
    span = None
    if diagnostic.location and (at := diagnostic.location.range):
        span = ruler.flagged(at.start.line, at.start.column, at.end.line, at.end.column)
    elif diagnostic.location and (offsets := diagnostic.location.offsets):
        in_bytes = PositionConverter(ruler.text, Counting(Unit.BYTES, counts_bom=True))
        span = in_bytes.flagged_between(*offsets)
    fixes = []
    for suggestion in diagnostic.suggestions:
        ends = suggestion.range.start, suggestion.range.end
        start, end = (ruler.position(end.line, end.column) for end in ends)
        title = f"Fix this {code.rpartition('/')[2]} problem"
        fixes.append(Fix(title, (Edit(Span(*start, *end), suggestion.text),)))
    severity, url = _SEVERITIES.get(diagnostic.severity, Severity.INFO), link(diagnostic.code.url)
    job.add(Report(code, diagnostic.message, severity, path, span, url=url, fixes=tuple(fixes)))
