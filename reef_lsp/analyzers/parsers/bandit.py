"""bandit. Its metrics name each file that it read."""

import re
from collections.abc import Sequence

from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import config_files, marked_folders, text_of
from reef_lsp.analyzers.parsers import python
from reef_lsp.analyzers.process_output import decoded, expect_findings
from reef_lsp.analyzers.rule_ids import link
from reef_lsp.files.paths import is_within
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Span, Tag
from reef_lsp.settings.definition import ConfigFile

_INI = [ConfigFile(name, "bandit") for name in (".bandit", "setup.cfg", "tox.ini")]
_TARGETS = re.compile(r"^\[bandit\](?:\n(?!\[).*)*?\ntargets\s*[:=](.*)", re.M)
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


class _BanditOutput(Struct):
    results: list[_Issue]
    errors: list[_Skipped]
    metrics: dict[str, object]


def check(job: Job, paths: Sequence[str]) -> None:
    options, targets = _configured(job)
    if wanted := [path for path in paths if is_within(path, targets)]:
        _scan(job, wanted, options)
    for path in paths:
        job.excluded(path)


def _scan(job: Job, paths: Sequence[str], options: Sequence[str]) -> None:
    done = job.run(job.arguments(paths), *options)
    output, asked = decoded(done, _BanditOutput), set(paths)
    expect_findings(done, len(output.results))
    for issue in output.results:
        path = job.path_of(issue.filename)
        if not job.tree.exists(path):
            raise ReefError(f"it reported on {path}, which is not there")
        if path in asked:
            severity = _SEVERITIES.get(issue.issue_severity, Severity.WARN)
            span, url, tags = _span(job, path, issue), link(issue.more_info), (Tag.SECURITY,)
            job.add(
                Report(issue.test_id, issue.issue_text, severity, path, span, url=url, tags=tags)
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
    for test, name in _BROKEN_TEST.findall(done.stderr.decode(errors="replace")):
        job.fail(job.path_of(name), f"its test {test} crashed")
    for name in output.metrics:
        job.analyzed(job.path_of(name))


def _configured(job: Job) -> tuple[list[str], list[str] | None]:
    """Given files, bandit looks for no configuration. So the options, and the ini's targets."""
    if job.packages.has_config_arg:
        return [], None
    others = [f for f in config_files(job.definition) if f.name not in (i.name for i in _INI)]
    ini, config = (marked_folders(job.tree, files).get(job.folder) for files in (_INI, others))
    text = text_of(job.tree.file(ini)) if ini else ""
    marker = job.packages.marked.get(job.folder, "")
    if marker.endswith(".bandit") and marker != ini:
        config = marker  # without the section, it is YAML
    options = ["--ini", job.argument(ini)] if ini else []
    if config and not re.search(r"^configfile\s*[:=]", text, re.M):
        options += ["--configfile", job.argument(config)]
    named = _TARGETS.search(text)
    targets = [job.path_of(name.strip()) for name in named[1].split(",")] if named else []
    for target in targets:
        if not job.tree.exists(target):
            raise ReefError(f"the target {target} in {ini} does not exist", "Correct it.")
    return options, targets or None


def _span(job: Job, path: str, issue: _Issue) -> Span | None:
    lines = issue.line_range or [issue.line_number]
    # For a string, the columns are its own, but the range is that of the expression around it.
    if issue.test_id in _STRING_TESTS and issue.line_number != lines[0]:
        lines = [issue.line_number]
    return job.ruler(path).flagged(lines[0], issue.col_offset, lines[-1], issue.end_col_offset)
