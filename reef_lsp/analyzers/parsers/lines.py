"""Output with one finding on each line, which a pattern of named groups takes apart."""

import re
from collections.abc import Sequence

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.process_output import expect_findings, unreadable
from reef_lsp.files.text import Text
from reef_lsp.model.report import Report, Severity, SubjectKind

_NUMBERS = ("line", "column", "end_line", "end_column")
_NUMBER = re.compile(r"\d{1,9}")
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_CRASH = re.compile(rb"^(?:Traceback \(most recent call last\):|panic: |Node\.js v\d)", re.M)

prepare = proof.prepare


def check(job: Job, paths: Sequence[str]) -> None:
    done, pattern = job.run(job.arguments(paths)), re.compile(job.definition.pattern or "")
    # A script that crashes exits with 1, as it does for findings.
    if done.code and _CRASH.search(done.stderr):
        raise unreadable(done, "it crashed")
    earlier = len(job.reports)
    # Compilers and their like report on stderr.
    for stream in (done.stdout, done.stderr):
        *whole, rest = _COLOUR.sub("", Text.decode(stream).content).split("\n")
        if stream is done.stdout and done.code and rest.strip() and not pattern.search(rest):
            raise unreadable(done, "its output is cut off")
        for line in (*whole, rest):
            if line and (match := pattern.search(line)):
                job.add(_report(job, match))
    expect_findings(done, len(job.reports) - earlier)
    proof.settle(job, done, paths)


def _report(job: Job, match: re.Match[str]) -> Report:
    said = {name: text.strip() for name, text in match.groupdict().items() if text}
    code, message = said.get("code") or job.setup.name, said.get("message") or match.string.strip()
    severity = severity_of(said.get("severity", ""))
    path, kind = located(job, said.get("path") or said.get("file"))
    if kind is not SubjectKind.FILE:
        return Report(code, message, severity, path, subject_kind=kind)
    line, column, end_line, end_column = (
        int(said[group]) if _NUMBER.fullmatch(said.get(group, "")) else None for group in _NUMBERS
    )
    span = job.ruler(path, code).flagged(line or 0, column, end_line, end_column)
    return Report(code, message, severity, path, span)


def located(job: Job, name: str | None) -> tuple[str, SubjectKind]:
    if not name:
        return ".", SubjectKind.PROJECT
    path = job.buffer[0] if job.buffer else job.path_of(name)
    return path, SubjectKind.FILE if job.buffer or path in job.tree else SubjectKind.EXTERNAL


def severity_of(word: str) -> Severity:
    word = word.lower()
    if word.startswith(("e", "f", "crit", "high")):
        return Severity.ERROR
    return Severity.INFO if word.startswith(("i", "n", "hint", "style", "low")) else Severity.WARN
