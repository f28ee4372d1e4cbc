"""TFLint. It checks one folder, and gives an error unless it has loaded every file there."""

import os
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers.lines import severity_of
from reef_lsp.analyzers.process_output import decoded, expect_findings
from reef_lsp.analyzers.rule_ids import link
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Span, SubjectKind


class _TflintPosition(Struct):
    line: int
    column: int


class _TflintRange(Struct):
    filename: str
    start: _TflintPosition
    end: _TflintPosition


class _TflintRule(Struct):
    name: str
    severity: str
    link: str = ""


class _TflintIssue(Struct):
    rule: _TflintRule
    message: str
    range: _TflintRange


class _TflintFailure(Struct):
    message: str
    summary: str = ""
    range: _TflintRange | None = None


class _TflintOutput(Struct):
    issues: list[_TflintIssue]
    errors: list[_TflintFailure]


def check(job: Job, paths: Sequence[str]) -> None:
    # It would look for a configuration in each folder that it changes to.
    for index, (before, word) in enumerate(pairwise(["", *job.args])):
        option, equals, name = word.rpartition("=")
        if (option or before) in job.definition.config_args:
            job.args[index] = option + equals + os.path.join(job.cwd, name)
    modules = defaultdict(list)
    for path in paths:
        folder, name = posixpath.split(path)
        if name.startswith("."):  # Terraform does not read it either
            job.excluded(path)
        else:
            modules[folder].append(path)
    for folder, own in modules.items():
        done = job.run([f"--chdir={os.path.dirname(job.argument(own[0]))}"])
        output = decoded(done, _TflintOutput)
        expect_findings(done, len(output.issues) + len(output.errors))
        for failure in output.errors:
            _fail(job, failure, own)
        for issue in output.issues:
            job.add(_report(job, issue, folder))
        for path in own:
            job.analyzed(path)


def _fail(job: Job, failure: _TflintFailure, paths: Sequence[str]) -> None:
    message = ": ".join(filter(None, [failure.summary, failure.message]))
    path = job.path_of(failure.range.filename) if failure.range else ""
    if not (failure.range and path.endswith((".tf", ".tf.json", ".tfvars"))):
        raise ReefError(f"{path}: {message}" if path else message)
    if path in paths:
        job.unparsed(path, "syntax", message, _span(job, path, failure.range))
    for other in set(paths) - job.files.keys():
        job.fail(other, f"{path}:{failure.range.start.line}: {message}")


def _report(job: Job, issue: _TflintIssue, folder: str) -> Report:
    rule, path = issue.rule, job.path_of(issue.range.filename)
    severity, url = severity_of(rule.severity), link(rule.link)
    if path in job.tree or os.path.isfile(job.tree.file(path)):
        span = _span(job, path, issue.range)
        return Report(rule.name, issue.message, severity, path, span, url=url)
    # It names the file that the module should have had.
    message = f"{folder or '.'}/: {issue.message}"
    return Report(rule.name, message, severity, ".", subject_kind=SubjectKind.PROJECT, url=url)


def _span(job: Job, path: str, place: _TflintRange) -> Span | None:
    ruler, start, end = job.ruler(path), place.start, place.end
    if start.line < 1:
        return None
    first, last = (_in_code_points(ruler.text.line(p.line), p.column) for p in (start, end))
    return ruler.flagged(start.line, first, end.line, last)


def _in_code_points(line: str, column: int) -> int:
    """HCL counts what a reader sees as one character: with its accents, a joined emoji, a flag."""
    previous, is_flag_open = "", False
    for index, character in enumerate(line):
        is_flag = "\U0001f1e6" <= character <= "\U0001f1ff"
        is_part = (
            unicodedata.category(character)[0] == "M"
            or "\u200d" in (previous, character)
            or "\U0001f3fb" <= character <= "\U0001f3ff"
            or (is_flag and is_flag_open)
        )
        previous, is_flag_open = character, is_flag and not is_flag_open
        column -= not is_part
        if column < 1:
            return index + 1
    return len(line) + 1
