"""Output with one finding on each line, which a pattern of named groups takes apart."""

import re

from reef_lsp.analyzers.job import Job, expect_findings, unreadable
from reef_lsp.files.tree import FileTree
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, SubjectKind
from reef_lsp.settings.reading import nearest
from reef_lsp.system.process import Completed

_NUMBERS = ("line", "column", "end_line", "end_column")
_GROUPS = ("path", "file", *_NUMBERS, "code", "severity", "message")
_NUMBER = re.compile(r"\d{1,9}")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_CRASH = re.compile(rb"^(?:Traceback \(most recent call last\):|panic: |Node\.js v\d)", re.M)


def compiled(pattern: str) -> re.Pattern[str]:
    try:
        expression = re.compile(pattern)
    except (re.error, RecursionError, OverflowError) as error:
        raise ReefError(f"is not a regular expression: {error}") from error
    for group in expression.groupindex:
        if group not in _GROUPS:
            raise ReefError(f"has an unknown group `{group}`", nearest(group, _GROUPS))
    if not {"path", "file"} & set(expression.groupindex):
        raise ReefError(
            "has no group `path`", r"For example: '(?P<path>.+?):(?P<line>\d+): (?P<message>.+)'"
        )
    return expression


def read(job: Job, done: Completed, pattern: re.Pattern[str], source: str, tree: FileTree) -> None:
    # A script that crashes exits with 1, as it does for findings.
    if done.code and _CRASH.search(done.stderr):
        raise unreadable(done, "it crashed")
    # Compilers and their like report on stderr.
    for stream in (done.stdout, done.stderr):
        *whole, rest = re.split(r"\r\n?|\n", _COLOUR.sub("", decode(stream)))
        if stream is done.stdout and done.code and rest.strip() and not pattern.search(rest):
            raise unreadable(done, "its output is cut off")
        for line in (*whole, rest):
            if line and (match := pattern.search(line)):
                job.add(_report(job, match, source, tree))
    expect_findings(done, len(job.reports))


def _report(job: Job, match: re.Match[str], source: str, tree: FileTree) -> Report:
    said = {name: text.strip() for name, text in match.groupdict().items() if text}
    code, message = said.get("code") or source, said.get("message") or match.string.strip()
    severity = _severity(said.get("severity", "").lower())
    name = said.get("path") or said.get("file")
    if not name:
        return Report(code, message, severity, ".", subject_kind=SubjectKind.PROJECT)
    path = job.path_of(name)
    if path not in tree:
        return Report(code, message, severity, path, subject_kind=SubjectKind.EXTERNAL)
    line, column, end_line, end_column = (
        int(said[group]) if _NUMBER.fullmatch(said.get(group, "")) else None for group in _NUMBERS
    )
    span = job.ruler(path).flagged(line or 0, column, end_line, end_column)
    return Report(code, message, severity, path, span)


def _severity(word: str) -> Severity:
    if word.startswith(("e", "f", "crit", "high")):
        return Severity.ERROR
    return Severity.INFO if word.startswith(("i", "n", "hint", "style", "low")) else Severity.WARN
