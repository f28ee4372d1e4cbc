"""Biome's linter. Its JSON names no files, so a second run lists those that it processed."""

import re
from collections.abc import Sequence

from msgspec import Struct, field

from reef_lsp.analyzers import ignore_files
from reef_lsp.analyzers.adapters import javascript
from reef_lsp.analyzers.configuration import text_of
from reef_lsp.analyzers.file_tool import FileTool, SomeFileFailed
from reef_lsp.analyzers.job import Job, decoded, expect_findings, link, unreadable
from reef_lsp.analyzers.packages import Marker
from reef_lsp.analyzers.positions import Counting
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span, Tag

_COMMAND = ("lint", "--colors=off", "--no-errors-on-unmatched")
_PROCESSED = re.compile(r"Files processed:\n(.*?)Files fixed:", re.S)
_ABOUT_CONFIGURATION = ("deserialize", "configuration", "project")
_SEVERITIES = {"ERROR": Severity.ERROR, "WARNING": Severity.WARN}


class _Position(Struct, gc=False):
    line: int
    column: int


class _Range(Struct, gc=False):
    start: _Position
    end: _Position


class _Location(Struct):
    path: str
    range: _Range | None = None


class _Code(Struct, frozen=True):
    value: str = "unknown"
    url: str | None = None


class _Suggestion(Struct):
    range: _Range
    text: str


class _Diagnostic(Struct):
    message: str
    code: _Code = _Code()
    severity: str = "ERROR"
    location: _Location | None = None
    suggestions: list[_Suggestion] = field(default_factory=list)


class _Output(Struct):
    diagnostics: list[_Diagnostic]


class Biome(FileTool):
    program = "biome"
    suffixes = (*javascript.SOURCES, ".json", ".jsonc", ".css", ".graphql", ".gql", ".html", ".md")
    markers = tuple(map(Marker, ("biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc")))
    other_configuration = (".gitignore", ".ignore", ".editorconfig", "package.json")
    user_configuration = ("~/.config/biome/biome.json", "~/.config/biome/biome.jsonc")
    configuration_options = ("--config-path",)
    refused_options = (
        *("--write", "--fix", "--suppress", "--reporter", "--reporter-file", "--watch"),
        *("--staged", "--changed", "--since", "--skip-parse-errors", "--max-diagnostics"),
    )
    variables = ("BIOME_CONFIG_PATH", "BIOME_BINARY")
    counting = Counting(counts_bom=True)
    cross_file_rules = (
        r'"(?:project|types)"\s*:|no(?:Floating|Misused)Promises|noImportCycles|useAwaitThenable'
        r"|no(?:Unresolved|Private|Deprecated)Imports|useImportExtensions|noUnnecessaryConditions"
        r"|useExhaustiveSwitchCases"
    )

    def installed(self, package: str) -> object:
        rules = ignore_files.in_folder(f"{self.tree.root}/")
        return super().installed(package), [text_of(file) for file in rules]

    def check(self, job: Job, paths: Sequence[str]) -> None:
        names = [*self.args, *map(job.argument, paths)]
        done = job.call([*_COMMAND, "--reporter=rdjson", "--max-diagnostics=none", *names])
        diagnostics = decoded(done, _Output).diagnostics
        expect_findings(done, len(diagnostics))
        findings = [d for d in diagnostics if _is_finding(d)]
        asked = set(paths)
        for finding in findings:
            _add(job, job.asked(finding.location.path if finding.location else "", asked), finding)
        listing = job.call([*_COMMAND, "--verbose", "--max-diagnostics=0", *names])
        processed = _PROCESSED.search(listing.stdout.decode(errors="replace").replace("\r", ""))
        if processed is None:
            raise unreadable(listing, "it did not name the files that it checked")
        for name in re.findall(r"^  - (.+)", processed[1], re.M):
            job.analyzed(job.path_of(name))
        for path in paths:
            job.excluded(path)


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
    if code == "parse":
        job.unparsed(path, code, diagnostic.message, span)
        return
    fixes = []
    for suggestion in diagnostic.suggestions:
        ends = suggestion.range.start, suggestion.range.end
        start, end = (ruler.position(end.line, end.column) for end in ends)
        title = f"Fix this {code.rpartition('/')[2]} problem"
        fixes.append(Fix(title, (Edit(Span(*start, *end), suggestion.text),)))
    tags = (Tag.UNNECESSARY,) if re.search(r"noUnused(?!Expr)|noUnreachable$|/unused", code) else ()
    job.add(
        Report(
            code,
            diagnostic.message,
            _SEVERITIES.get(diagnostic.severity, Severity.INFO),
            path,
            span,
            url=link(diagnostic.code.url),
            tags=(Tag.DEPRECATED,) if "noDeprecated" in code else tags,
            fixes=tuple(fixes),
        )
    )
