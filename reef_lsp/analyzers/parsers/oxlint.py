"""oxlint. It is asked which files it would check, and its JSON counts those that it read."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, field

from reef_lsp.analyzers.job import Job, SomeFileFailed
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.process_output import decoded, expect_findings, unreadable
from reef_lsp.analyzers.rule_ids import is_in, link
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Related, Report, Severity
from reef_lsp.system.process import Completed

_SYNTAX_ERROR = "OXL0001"  # as in its SARIF
_UNUSED_DIRECTIVE = re.compile(r"Unused \w+-(?:dis|en)able directive")
_NO_FILES = b"No files found to lint"
_COUNTS = re.compile(rb"Finished in .+ on (\d+) files? with (\d+) rules")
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


class _OxlintOutput(Struct):
    diagnostics: list[_Diagnostic]
    number_of_files: int
    number_of_rules: int | None = None


def prepare(job: Job, paths: Sequence[str]) -> None:
    """It obeys ignore files only where it walks a folder, and not for a file that is named."""
    if job.is_older_than("1.70"):
        walked = _walked_in_mock(job, paths)
    else:
        done = job.run(["."], "--debug=files")
        lines = done.stdout.decode(errors="replace").splitlines()
        walked = {job.path_of(line) for line in lines if "\0" not in line}
        if not (_NO_FILES in done.stdout or (done.code == 0 and any(map(job.tree.exists, walked)))):
            raise unreadable(done, "it did not name the files that it checks")
    for path in set(paths) - walked:
        job.excluded(path)


def _walked_in_mock(job: Job, paths: Sequence[str]) -> set[str]:
    """Older ones cannot list files. In a mock of the package with each broken, they name all."""
    mock = job.scratch / "mock"
    texts = {job.tree.file(path): "<script>\n)(\n</script>\n)(" for path in paths}
    for file in job.packages.config_files():
        if file.is_relative_to(job.cwd):
            texts[file] = re.sub(r'("(?:extends|jsPlugins)"\s*:\s*\[)[^\]]*', r"\1", text_of(file))
    for file, text in texts.items():
        (copy := mock / file.relative_to(job.cwd)).parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(text, "utf-8", "replace", newline="")
    if os.path.exists(job.setup.tools_root / ".git"):
        (mock / ".git").mkdir(exist_ok=True)
    try:
        done = job.call(["--format=json", *job.args, "."], cwd=mock)
        return {job.path_of(each.filename) for each in _diagnostics(done)}
    except ReefError:
        return set(paths)  # the real run says what is wrong


def check(job: Job, paths: Sequence[str]) -> None:
    output, asked = _lint(job, paths), set(paths)
    for diagnostic in output.diagnostics:
        if not diagnostic.filename:
            raise SomeFileFailed(diagnostic.message)
    if output.number_of_rules == 0 and not _has_rules_elsewhere(job):
        raise ReefError("it has no rules", "Turn some on in its configuration.")
    if output.number_of_files != len(paths):
        raise SomeFileFailed("it skipped the file, and did not say why")
    for diagnostic in output.diagnostics:
        _add(job, job.asked(diagnostic.filename, asked), diagnostic)
    flagged = {report.path for report in job.reports}
    _doubt_flow(job, [path for path in paths if path not in flagged])
    for path in paths:
        job.analyzed(path)


def _lint(job: Job, paths: Sequence[str]) -> _OxlintOutput:
    done = job.run(job.arguments(paths), "--format=json")
    if done.stdout.startswith(b"["):  # before 1.0, only its output for people has the counts
        summary = job.run(job.arguments(paths), "--format=default", "--silent")
        if not (counts := _COUNTS.search(summary.stdout)):
            raise unreadable(summary, "it did not count the files that it checked")
        output = _OxlintOutput(_diagnostics(done), int(counts[1]), int(counts[2]))
    else:
        output = decoded(done, _OxlintOutput, _json_in(done))
    if output.number_of_files:  # with none, it fails
        expect_findings(done, len(output.diagnostics))
    return output


def _json_in(done: Completed) -> bytes:
    return re.sub(rb"\A%b.*\n" % _NO_FILES, b"", done.stdout)


def _diagnostics(done: Completed) -> list[_Diagnostic]:
    if done.stdout.startswith(b"["):
        return decoded(done, list[_Diagnostic])
    return decoded(done, _OxlintOutput, _json_in(done)).diagnostics


def _has_rules_elsewhere(job: Job) -> bool:
    """Its count leaves out those of overrides and of plugins in JavaScript."""
    return job.packages.mentions(r"overrides|jsPlugins|extends|import\b", job.folder)


def _doubt_flow(job: Job, paths: Sequence[str]) -> None:
    """It skips a Flow file that it cannot parse in silence. A copy without the mark tells."""
    copies: dict[str, str] = {}
    for path in paths:
        if b"@flow" in (data := job.tree.data(path) or b""):
            name = f"flow-{len(job.files)}-{len(copies)}{Path(path).suffix}"
            (job.scratch / name).write_bytes(data.replace(b"@flow", b"     "))
            copies[name] = path
    if copies:
        (job.scratch / "empty.json").write_text("{}")
        options = ["--format=json", "--config=empty.json", "--no-ignore", "--allow=all"]
        for diagnostic in _diagnostics(job.call([*options, *copies], cwd=job.scratch)):
            if path := copies.get(Path(diagnostic.filename).name, ""):
                job.fail(path, "it skips a Flow file that it cannot parse")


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
    code, message, url = code or _SYNTAX_ERROR, diagnostic.message, link(diagnostic.url)
    if diagnostic.help and not is_in(job.definition.rules.syntax, code):
        message = f"{message}\n{diagnostic.help}"
    severity = _SEVERITIES.get(diagnostic.severity, Severity.INFO)
    job.add(Report(code, message, severity, path, span, url=url, related=tuple(places[1:])))
