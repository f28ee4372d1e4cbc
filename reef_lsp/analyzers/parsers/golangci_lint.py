"""golangci-lint 1 and 2. Its loader's debug log names the files that it read."""

import re
import sys
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import compiled
from reef_lsp.analyzers.process_output import decoded, expect_findings, unreadable
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity
from reef_lsp.system.process import Completed

_LOADED = re.compile(r"Loaded pkg #\d+: .*? GoFiles=\[(.*?)\] CompiledGoFiles=")
_VERSION = re.compile(rb"has version \(?v?([\w.+-]+)")
_FILE = re.compile(r"(.+?\.go)(?: |$)")
_DEBUG = re.compile(rb"^level=debug .*\n", re.MULTILINE)
_OTHER_OUTPUTS = ("text", "tab", "html", "checkstyle", "code-climate", "junit-xml", "teamcity")
# Each is passed if this version has it.
_OPTIONS = (
    "--new-from-merge-base=",
    "--path-mode=abs",
    "--out-format=json:{report}",
    "--output.json.path={report}",
    *(f"--output.{name}.path=" for name in (*_OTHER_OUTPUTS, "sarif")),
)
_SEVERITIES = {"error": Severity.ERROR, "high": Severity.ERROR, "info": Severity.INFO}


class _GolangciPosition(Struct, rename="pascal"):
    filename: str
    line: int
    column: int


class _GolangciEdit(Struct, rename="pascal"):
    pos: int
    end: int
    new_text: bytes | None = None


class _GolangciFix(Struct, rename="pascal"):
    message: str
    text_edits: list[_GolangciEdit] | None = None


class _GolangciIssue(Struct, rename="pascal"):
    from_linter: str
    text: str
    pos: _GolangciPosition
    severity: str = ""
    suggested_fixes: list[_GolangciFix] | None = None


class _Linter(Struct, rename="pascal"):
    name: str
    enabled: bool = False


class _GolangciSummary(Struct, rename="pascal"):
    linters: list[_Linter]
    error: str = ""


class _GolangciOutput(Struct, rename="pascal"):
    issues: list[_GolangciIssue] | None
    report: _GolangciSummary


def check(job: Job, paths: Sequence[str]) -> None:
    patterns = compiled.go_patterns(job, paths)
    if not patterns:
        return None
    # A build from source has the version "(devel)", which does not say which options it has.
    version = _VERSION.search(job.call(job.definition.version_args).stdout)
    job.known_version = version[1].decode() if version else ""
    known = job.call(["run", "--help"], ok=(0,)).stdout.decode(errors="replace")
    report = job.scratch / job.definition.output
    options = [o.format(report=report) for o in _OPTIONS if f"{o.partition('=')[0]} " in known]
    done = job.run(patterns, *options, ok=range(8))
    loaded = _LOADED.findall(done.stderr.decode(errors="replace"))
    done = Completed(done.code, done.stdout, _DEBUG.sub(b"", done.stderr))
    compiled.require_go_modules(done.stderr.decode(errors="replace"))
    if done.code == 5:  # no file is for this platform
        return compiled.settle(job, paths, ())
    output = decoded(done, _GolangciOutput)
    issues = output.issues or []
    # Without `--path-mode`, its configuration can make names relative to any folder above.
    names = {issue.pos.filename for issue in issues}
    bases = (b for b in (job.cwd, *job.cwd.parents) if all((b / name).exists() for name in names))
    base = next(bases, job.cwd)
    reports = [_report(job, issue, base) for issue in issues]
    if errors := [each for each in reports if is_in(job.definition.rules.syntax, each.code)]:
        return compiled.stop_go(job, errors, paths)
    if done.code > 1 or output.report.error or not loaded:
        raise unreadable(done, "did not check the module")
    if not any(each.enabled and each.name != "typecheck" for each in output.report.linters):
        raise ReefError("it has no linters", "Enable some in its configuration.")
    expect_findings(done, len(reports))
    for each in reports:
        job.add(each)
    read = (re.sub(r'\\(["\\])', r"\1", name) for own in loaded for name in _FILE.findall(own))
    return compiled.settle(job, paths, set(map(job.path_of, read)))


def _report(job: Job, issue: _GolangciIssue, base: Path) -> Report:
    path = job.path_of(str(base / issue.pos.filename)) if issue.pos.filename else "."
    ruler, fixes = job.ruler(path), []
    # To the end of the line, as its SARIF means it, so that acks made on such a log hold here.
    span = ruler.flagged(issue.pos.line, max(issue.pos.column, 1), None, sys.maxsize)
    for fix in issue.suggested_fixes or ():
        edits = tuple(
            Edit(ruler.between(edit.pos, edit.end), (edit.new_text or b"").decode(errors="replace"))
            for edit in fix.text_edits or ()
        )
        # Its own `--fix` takes a fix only if there is no choice.
        is_safe = len(issue.suggested_fixes or ()) == 1
        fixes += [Fix(fix.message or "Apply the fix", edits, is_safe)] if edits else []
    severity = _SEVERITIES.get(issue.severity.lower(), Severity.WARN)
    return Report(issue.from_linter, issue.text, severity, path, span, fixes=tuple(fixes))
