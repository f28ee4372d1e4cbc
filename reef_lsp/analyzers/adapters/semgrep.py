"""semgrep. It is given the folder, because it applies `.semgrepignore` to no file that is named."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from msgspec import Struct, field

from reef_lsp.analyzers.adapters import python
from reef_lsp.analyzers.configuration import files_under
from reef_lsp.analyzers.file_tool import FileTool
from reef_lsp.analyzers.job import Job, decoded, expect_findings, failure, link
from reef_lsp.analyzers.packages import Marker
from reef_lsp.analyzers.positions import Counting
from reef_lsp.files.text import Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span, Tag

_CODE = (
    ".bash .bats .c .cairo .cc .circom .cjs .clj .cljc .cljs .cls .cpp .cs .cts .cxx .dart "
    ".dockerfile .el .ex .exs .fga .go .gs .h .hack .hcl .hh .hpp .htm .html .hxx .java .jl .js "
    ".json .jsonnet .jsx .kt .kts .libsonnet .lisp .lua .mjs .ml .mli .move .mts .php .phtml "
    ".promql .proto .ps1 .py .pyi .ql .qll .R .r .rb .rs .scala .scm .sh .sol .swift .tf .tfvars "
    ".tpl .trigger .ts .tsx .vue .xml .plist .yaml .yml"
)
_ANY_TEXT = r"\b(?:generic|regex|none|aliengrep)\b"
_MOST_INCLUDES = 200
_LEFT_OUT = re.compile(r"ignore|exclude|always_skipped|dotfile|wrong_lang|irrelevant|binary|minif")
_SEVERITIES = dict.fromkeys(("ERROR", "HIGH", "CRITICAL"), Severity.ERROR) | dict.fromkeys(
    ("INFO", "LOW"), Severity.INFO
)


class _Position(Struct, gc=False):
    line: int
    col: int


class _Range(Struct):
    start: _Position
    end: _Position


class _Extra(Struct):
    message: str
    severity: str
    metadata: dict[str, object] = field(default_factory=dict)
    fix: str | None = None
    is_ignored: bool = False


class _Result(_Range):
    check_id: str
    path: str
    extra: _Extra


class _Error(Struct):
    level: str = "error"
    type: object = ""
    message: str = ""
    long_msg: str = ""
    path: str | None = None
    spans: list[_Range] = field(default_factory=list)


class _Skipped(Struct, gc=False):
    path: str
    reason: str


class _Paths(Struct):
    scanned: list[str]
    skipped: list[_Skipped] = field(default_factory=list)


class _Output(Struct):
    results: list[_Result]
    errors: list[_Error]
    paths: _Paths
    version: str = ""


class Semgrep(FileTool):
    program = "semgrep"
    suffixes = tuple(_CODE.split())
    markers = (Marker(".semgrep.yml"), Marker(".semgrep.yaml"), Marker(".semgrep/"))
    other_configuration = (".semgrepignore", ".gitignore")
    configuration_options = ("-c", "-f", "--config", "-e", "--pattern")
    needs_configuration = True
    refused_options = (
        "-a",
        "--autofix",
        "-o",
        "--output",
        "--baseline-commit",
        "--sarif",
        "--text",
    )
    environment: ClassVar = {
        "SEMGREP_SEND_METRICS": "off",
        "SEMGREP_ENABLE_VERSION_CHECK": "0",
        "SEMGREP_BASELINE_COMMIT": None,
        "SEMGREP_BASELINE_REF": None,
        "SEMGREP_RULES": None,
    }
    counting = Counting(Unit.BYTES, counts_bom=True)
    sees_past_comments = True

    def claims(self, path: str) -> bool:
        package = self.packages.owner(path)
        if package is None or self.is_source(path):
            return package is not None
        name = path.rpartition("/")[2]
        may_be_read = "." not in name or name.startswith("Dockerfile") or self._reads_any(package)
        return may_be_read and self.tree.digest(path) is not None

    def is_configuration(self, path: str) -> bool:
        return super().is_configuration(path) or (
            path.endswith((".yml", ".yaml"))
            and self.tree.file(path) in self.configuration.files(path.rpartition("/")[0])
        )

    def named_files(self) -> list[Path]:
        folders = (self.tree.root / os.path.expanduser(name) for name in self._named_rules())
        rules = (file for folder in folders for file in files_under(folder))
        return [*super().named_files(), *(f for f in rules if f.suffix in (".yml", ".yaml"))]

    def batches(self, paths: Sequence[str]) -> Iterator[Sequence[str]]:
        yield from filter(None, [paths])

    def check(self, job: Job, paths: Sequence[str]) -> None:
        options = ["--json", "--verbose", "--no-rewrite-rule-ids", *self._rules(job)]
        options += ["--disable-nosem"] * self.setup.ignore_comments
        narrowed = len(paths) <= _MOST_INCLUDES and not self.has_option("--include")
        if narrowed:
            # By name alone, and with `*` for whatever a pattern could take for something else.
            names = {re.sub(r"[^A-Za-z0-9_.]+", "*", p.rpartition("/")[2]) for p in paths}
            options += [f"--include={name}" for name in sorted(names)]
        done = job.call(["scan", *options, *self.args, "."], ok=range(15))
        if done.code > 1 and not done.stdout.startswith(b"{"):
            raise failure(done)
        output, asked = decoded(done, _Output), set(paths)
        job.version = output.version
        for error in output.errors:
            self._trouble(job, error, asked, failed=done.code > 1)
        if done.code > 1:
            raise failure(done)
        expect_findings(done, len(output.results))
        for result in output.results:
            is_shown = self.setup.ignore_comments or not result.extra.is_ignored
            if is_shown and (path := job.path_of(result.path)) in asked:
                job.add(_report(job, path, result))
        self._outcomes(job, output.paths, asked, narrowed)

    def _outcomes(self, job: Job, paths: _Paths, asked: set[str], narrowed: bool) -> None:
        scanned = asked & set(map(job.path_of, paths.scanned))
        for skipped in paths.skipped:
            path, reason = job.path_of(skipped.path), skipped.reason
            if path not in asked or path in job.files or _LEFT_OUT.search(reason):
                continue
            is_chosen = "include" in reason and not narrowed
            if not is_chosen and (self.is_source(path) or "size" not in reason):
                job.fail(path, f"it was skipped: {reason.replace('_', ' ')}")
        for path in sorted(scanned):
            if path.endswith(python.SOURCES) and path not in job.files:
                _doubt_syntax(job, path)
            job.analyzed(path)
        for path in asked:
            job.excluded(path)  # no rule is for its language

    def _trouble(self, job: Job, error: _Error, asked: set[str], *, failed: bool) -> None:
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

    def _rules(self, job: Job) -> list[str]:
        if self.has_option(*self.configuration_options):
            return []
        names = [marker.name for marker in self.markers if os.path.lexists(job.cwd / marker.name)]
        if not names:  # left to itself, it would fetch rules and send the project's address
            raise ReefError(
                "it has no rules",
                f'Add .semgrep.yml, or args = ["--config", "..."] under [analyzers.{self.name}].',
            )
        return [f"--config=./{name}" for name in names]

    def _named_rules(self) -> Iterator[str]:
        for before, argument in zip(("", *self.args), self.args, strict=False):
            if before in ("-c", "-f", "--config") or argument.startswith("--config="):
                yield argument.removeprefix("--config=")

    def _reads_any(self, package: str) -> bool:
        is_remote = any(not os.path.exists(self.tree.root / n) for n in self._named_rules())
        return is_remote or self.mentions(package, _ANY_TEXT)


def _doubt_syntax(job: Job, path: str) -> None:
    """Semgrep guesses at some broken Python in silence. Either parser alone could be too old."""
    from reef_lsp.anchors.document import open_document

    text = job.ruler(path).text
    if (fault := python.syntax_error(text)) and open_document(path, text).has_errors:
        job.unparsed(path, "syntax", f"syntax error: {fault.message}", fault.span)


def _span(job: Job, path: str, at: _Range) -> Span | None:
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
