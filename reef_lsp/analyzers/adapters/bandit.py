"""bandit. Its metrics name each file that it read."""

import re
from collections.abc import Sequence

from msgspec import Struct

from reef_lsp.analyzers.adapters import python
from reef_lsp.analyzers.configuration import text_of
from reef_lsp.analyzers.file_tool import FileTool
from reef_lsp.analyzers.job import Job, complaint, decoded, expect_findings, link
from reef_lsp.analyzers.packages import Marker, marked_folders, tool_table
from reef_lsp.analyzers.positions import Counting
from reef_lsp.files.paths import is_within
from reef_lsp.files.text import Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Span, Tag

_SECTION = r"^\[bandit\]"
_INI = tuple(Marker(name, _SECTION) for name in (".bandit", "setup.cfg", "tox.ini"))
_CONFIG = (
    *map(Marker, ("bandit.yaml", "bandit.yml", ".bandit.yaml", ".bandit.yml")),
    tool_table("bandit"),
)
_TARGETS = re.compile(rf"{_SECTION}(?:\n(?!\[).*)*?\ntargets\s*[:=](.*)", re.M)
_BROKEN_TEST = re.compile(r"internal error running: (\S+) on file (.+) at line \d+")
_STRING_TESTS = frozenset({"B104", "B105", "B108", "B608"})
_SEVERITIES = {"HIGH": Severity.ERROR, "LOW": Severity.INFO}


class _Issue(Struct, gc=False):
    filename: str
    test_id: str
    issue_text: str
    issue_severity: str
    line_number: int
    line_range: list[int]
    col_offset: int = -1
    end_col_offset: int | None = None
    more_info: str = ""


class _Skipped(Struct):
    filename: str
    reason: str


class _Output(Struct):
    results: list[_Issue]
    errors: list[_Skipped]
    metrics: dict[str, object]


class Bandit(FileTool):
    program = "bandit"
    suffixes = (".py", ".pyw")
    markers = (Marker(".bandit"), *_CONFIG, *_INI[1:])
    configuration_options = ("-c", "--configfile", "--ini")
    refused_options = ("-f", "--format", "-o", "--output", "-h", "--help")
    counting = Counting(Unit.BYTES, first_column=0)
    sees_past_comments = True

    def check(self, job: Job, paths: Sequence[str]) -> None:
        options, targets = self._configured(job)
        wanted = [path for path in paths if is_within(path, targets)]
        if wanted:
            self._scan(job, wanted, options)
        for path in paths:
            job.excluded(path)

    def _scan(self, job: Job, paths: Sequence[str], options: Sequence[str]) -> None:
        own = ["--quiet", "--format=json", *(["--ignore-nosec"] * self.setup.ignore_comments)]
        done = job.call([*own, *options, *self.args, "--", *map(job.argument, paths)])
        said = done.stderr.decode(errors="replace")
        if "Unable to parse config file" in said:  # it goes on with its defaults
            raise ReefError(complaint(done), "Correct its configuration.")
        output, asked = decoded(done, _Output), set(paths)
        expect_findings(done, len(output.results))
        for issue in output.results:
            path = job.path_of(issue.filename)
            if not self.tree.exists(path):
                raise ReefError(f"it reported on {path}, which is not there")
            if path in asked:
                severity = _SEVERITIES.get(issue.issue_severity, Severity.WARN)
                span, url = _span(job, path, issue), link(issue.more_info)
                job.add(
                    Report(
                        issue.test_id,
                        issue.issue_text,
                        severity,
                        path,
                        span,
                        url=url,
                        tags=(Tag.SECURITY,),
                    )
                )
        for skipped in output.errors:
            if (path := job.path_of(skipped.filename)) not in asked:
                continue
            if skipped.reason.startswith("syntax error"):
                fault = python.syntax_error(job.ruler(path).text)
                message = f"syntax error: {fault.message}" if fault else skipped.reason
                job.unparsed(path, "syntax", message, fault.span if fault else None)
            else:
                job.fail(path, skipped.reason)
        for test, name in _BROKEN_TEST.findall(said):
            job.fail(job.path_of(name), f"its test {test} crashed")
        for name in output.metrics:
            job.analyzed(job.path_of(name))

    def _configured(self, job: Job) -> tuple[list[str], list[str] | None]:
        """Given files, bandit looks for no configuration. So the options, and the ini's targets."""
        if self.has_option(*self.configuration_options):
            return [], None
        ini, config = (marked_folders(self.tree, m).get(job.folder) for m in (_INI, _CONFIG))
        text = text_of(self.tree.file(ini)) if ini else ""
        marker = self.marked.get(job.folder, "")
        if marker.endswith(".bandit") and marker != ini:
            config = marker  # without the section, it is YAML
        options = ["--ini", job.argument(ini)] if ini else []
        if config and not re.search(r"^configfile\s*[:=]", text, re.M):
            options += ["--configfile", job.argument(config)]
        named = _TARGETS.search(text)
        targets = [job.path_of(name.strip()) for name in named[1].split(",")] if named else []
        for target in targets:
            if not self.tree.exists(target):
                raise ReefError(f"the target {target} in {ini} does not exist", "Correct it.")
        return options, targets or None


def _span(job: Job, path: str, issue: _Issue) -> Span | None:
    lines = issue.line_range or [issue.line_number]
    # For a string, the columns are its own, but the range is that of the expression around it.
    if issue.test_id in _STRING_TESTS and issue.line_number != lines[0]:
        lines = [issue.line_number]
    return job.ruler(path).flagged(lines[0], issue.col_offset, lines[-1], issue.end_col_offset)
