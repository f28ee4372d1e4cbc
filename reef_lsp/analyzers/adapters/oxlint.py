"""oxlint. Its JSON counts the files that it read; where that is not all, it is asked which."""

import re
from collections.abc import Sequence

from msgspec import Struct, field

from reef_lsp.analyzers.adapters import javascript
from reef_lsp.analyzers.file_tool import FileTool, SomeFileFailed
from reef_lsp.analyzers.job import Job, decoded, expect_findings, link, unreadable
from reef_lsp.analyzers.packages import Marker
from reef_lsp.analyzers.positions import Counting
from reef_lsp.files.text import Unit
from reef_lsp.model.report import Related, Report, Severity, Tag

_SYNTAX_ERROR = "OXL0001"  # as in its SARIF
_UNUSED_DIRECTIVE = re.compile(r"Unused \w+-(?:dis|en)able directive")
_FLOW = re.compile(r"\A(?:#!.*\n)?\s*(?://.*|/\*(?:(?!\*/)[\s\S])*)@flow\b")
_SEVERITIES = {"error": Severity.ERROR, "warning": Severity.WARN}


class _Span(Struct, gc=False):
    offset: int
    length: int


class _Label(Struct):
    span: _Span
    label: str = ""


class _Diagnostic(Struct):
    message: str
    severity: str
    code: str | None = None
    filename: str = ""
    url: str | None = None
    help: str | None = None
    labels: list[_Label] = field(default_factory=list)


class _Output(Struct):
    diagnostics: list[_Diagnostic]
    number_of_files: int


class Oxlint(FileTool):
    program = "oxlint"
    suffixes = javascript.SOURCES
    markers = tuple(
        map(Marker, (".oxlintrc.json", ".oxlintrc.jsonc", "oxlint.config.ts", "oxlint.config.mts"))
    )
    other_configuration = (".eslintignore", ".gitignore", "tsconfig.json")
    configuration_options = ("-c", "--config")
    refused_options = (
        *("--fix", "--fix-suggestions", "--fix-dangerously", "--init", "--lsp", "--rules"),
        *("-f", "--format", "--silent", "--quiet", "--print-config", "--debug"),
    )
    counting = Counting(Unit.BYTES, counts_bom=True)
    cross_file_rules = r"""["']import["'/]|--import-plugin|type-?(?:[aA]ware|[cC]heck)"""

    def check(self, job: Job, paths: Sequence[str]) -> None:
        names = ["--no-error-on-unmatched-pattern", *self.args, *map(job.argument, paths)]
        done = job.call(["--format=json", *names])
        output, asked = decoded(done, _Output), set(paths)
        expect_findings(done, len(output.diagnostics))
        for diagnostic in output.diagnostics:
            if not diagnostic.filename:
                raise SomeFileFailed(diagnostic.message)
        read = asked if output.number_of_files else set()
        if output.number_of_files not in (0, len(paths)):
            listing = job.call(["--debug=files", *names])
            lines = listing.stdout.decode(errors="replace").split("\n")
            read = asked & {job.path_of(line.removesuffix("\r")) for line in lines}
            if len(read) != output.number_of_files:
                raise unreadable(listing, "it did not name the files that it checked")
        for diagnostic in output.diagnostics:
            _add(job, job.asked(diagnostic.filename, asked), diagnostic)
        flagged = {report.path for report in job.reports}
        for path in paths:
            if path not in read:
                job.excluded(path)
            elif path not in flagged and _FLOW.match(job.ruler(path).text.content):
                job.excluded(path, "oxlint skips a Flow file in silence if it cannot parse it")
            else:
                job.analyzed(path)


def _add(job: Job, path: str, diagnostic: _Diagnostic) -> None:
    ruler, code = job.ruler(path), diagnostic.code
    places = [
        Related(path, ruler.flagged_between(at.offset, at.offset + at.length), label.label)
        for label in diagnostic.labels
        for at in [label.span]
    ]
    span = places[0].span if places else None
    if code is None and _UNUSED_DIRECTIVE.match(diagnostic.message):
        code = "unused-disable-directive"
    if code is None or code.startswith("TS("):  # after either, it runs no rule on the file
        job.unparsed(path, code or _SYNTAX_ERROR, diagnostic.message, span)
        return
    tags = (Tag.UNNECESSARY,) if re.search(r"unused-(?!expr)|no-unreachable\)", code) else ()
    job.add(
        Report(
            code,
            f"{diagnostic.message}\n{diagnostic.help}" if diagnostic.help else diagnostic.message,
            _SEVERITIES.get(diagnostic.severity, Severity.INFO),
            path,
            span,
            url=link(diagnostic.url),
            tags=(Tag.DEPRECATED,) if "no-deprecated" in code else tags,
            related=tuple(places[1:]),
        )
    )
