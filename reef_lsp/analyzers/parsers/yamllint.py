"""yamllint, which prints nothing of a clean file.

It takes files in order and stops at one that is missing. So a last one that does not exist makes it
say that it got through all the others.
"""

import re
from collections.abc import Sequence

from reef_lsp.analyzers.job import Job, SomeFileFailed
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.parsers.lines import located, severity_of
from reef_lsp.analyzers.process_output import expect_findings, unreadable
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report

_LAST = "reef-end-of-files"
_PROBLEM = re.compile(r"^(.+?):(\d+):(\d+): \[(\w+)\] (.*) \(([\w-]+)\)\r?$", re.MULTILINE)

prepare = proof.prepare


def check(job: Job, paths: Sequence[str]) -> None:
    if job.buffer and job.packages.mentions(r"(?m)^[ \t]+ignore\b|\{[^}]*\bignore\b", job.folder):
        raise ReefError("its rules depend on the file's name, which it does not take with stdin")
    done = job.run([*job.arguments(paths), str(job.scratch / _LAST)])
    if b"UnicodeDecodeError" in done.stderr:
        raise SomeFileFailed("it is not UTF-8")
    if done.stderr if job.buffer else f"{_LAST}'".encode() not in done.stderr:
        raise unreadable(done, "did not get through its files")
    problems = _PROBLEM.findall(done.stdout.decode(errors="replace"))
    if job.buffer:
        expect_findings(done, len(problems))
    for name, line, column, level, message, code in problems:
        path, _ = located(job, name)
        span = job.ruler(path).flagged(int(line), int(column))
        url = job.definition.rule_url.replace("{code}", code.replace("-", "_"))
        job.add(Report(code, message, severity_of(level), path, span, url=url))
    for path in paths:
        job.analyzed(path)
