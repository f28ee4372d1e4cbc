"""ShellCheck. It has read each file that it could parse, unless all its rules are off."""

import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.positions import PositionConverter
from reef_lsp.analyzers.process_output import decoded, expect_findings
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span

_SHELLS = {".bash": "bash", ".bats": "bats", ".dash": "dash", ".ksh": "ksh"}
_OPTIONS = "SHELLCHECK_OPTS"
_NAMES_SHELL = r"shell=|(?:^| )(?:-s|--shell)"
# Whatever could turn a parse error off: its number, a range, or a list of the only rules to keep.
_MAY_HIDE = r"10(?:09|7[0-3]|8[89])|\d-(?:SC)?\d|\ball\b|(?:^| )(?:-\w*i|--include)"
_ALL_OFF = re.compile(r"^[ \t]*disable=(?:\S+,)?all\b", re.MULTILINE)
_BAD_CONFIGURATION = 1134
_FIRST_AFTER_PARSING = 2000
_SEVERITIES = {"error": Severity.ERROR, "warning": Severity.WARN}


class _Located(Struct, rename="camel"):
    line: int
    column: int
    end_line: int
    end_column: int


class _Replacement(_Located):
    replacement: str


class _Fix(Struct):
    replacements: list[_Replacement]


class _Comment(_Located):
    file: str
    level: str
    code: int
    message: str
    fix: _Fix | None = None


class _Json1(Struct):
    comments: list[_Comment]


def check(job: Job, paths: Sequence[str]) -> None:
    names = {"-": paths[0]} if job.buffer else {job.argument(path): path for path in paths}
    done = job.run(names, *(_from_name(job, paths[0]) if job.buffer else ()))
    comments, parsed = decoded(done, _Json1).comments, set()
    expect_findings(done, len(comments))
    for comment in comments:
        if comment.code == _BAD_CONFIGURATION:
            raise ReefError(comment.message, "Correct its configuration.")
        path = names.get(comment.file) or job.asked(comment.file, paths)
        ruler, severity = job.ruler(path), _SEVERITIES.get(comment.level, Severity.INFO)
        span = ruler.flagged(comment.line, comment.column, comment.end_line, comment.end_column)
        code, fixes = f"SC{comment.code}", _fixes(ruler, comment)
        is_syntax = is_in(job.definition.rules.syntax, code)
        message = comment.message.strip() if is_syntax else comment.message
        job.add(Report(code, message, severity, path, span, fixes=fixes))
        if is_syntax or comment.code >= _FIRST_AFTER_PARSING:
            parsed.add(path)
    marker = None if job.packages.has_config_arg else job.packages.marked.get(job.folder)
    if marker and not comments and _ALL_OFF.search(text_of(job.tree.file(marker))):
        for path in paths:
            job.excluded(path)
        return
    _doubt_syntax(job, [path for path in paths if path not in parsed])
    proof.doubt_encoding(job, paths)
    for path in paths:
        job.analyzed(path)


def _from_name(job: Job, path: str) -> list[str]:
    """What it would learn from the file's name."""
    options, content = [], job.ruler(path).text.content
    shell, folder = _SHELLS.get(os.path.splitext(path)[1]), posixpath.dirname(path)
    says_shell = re.search(r"\A#!|shellcheck\s.*\bshell=", content)
    if shell and not (says_shell or job.packages.mentions(_NAMES_SHELL, folder)):
        options.append(f"--shell={shell}")
    if "SCRIPTDIR" in content or job.packages.mentions("SCRIPTDIR", folder):
        options.append(f"--source-path={posixpath.dirname(job.argument(path))}")
    return options


def _doubt_syntax(job: Job, paths: Sequence[str]) -> None:
    """With its parse errors off, a broken script looks clean. A copy that turns none off tells."""
    in_variable = re.search(_MAY_HIDE, os.environ.get(_OPTIONS, ""))
    is_off = paths and (in_variable or job.packages.mentions(_MAY_HIDE))
    copies: dict[str, str] = {}
    for path in paths:
        content = job.ruler(path).text.content
        if is_off or re.search(rf"shellcheck\s.*(?:{_MAY_HIDE})", content):
            name = f"copy-{len(copies)}{Path(path).suffix}"
            plain = re.sub(r"(?<=\s)disable=[\w,-]+", "disable=SC2034", content)
            (job.scratch / name).write_text(plain, "utf-8", "replace", newline="")
            copies[name] = path
    if not copies:
        return
    options = ["--format=json1", "--norc", "--severity=error"]
    done = job.call([*options, *copies], cwd=job.scratch, without=[_OPTIONS])
    has_shell = job.packages.mentions(_NAMES_SHELL)  # so a foreign first line did not stop it
    for comment in decoded(done, _Json1).comments:
        is_stopped = is_in(job.definition.rules.syntax, f"SC{comment.code}")
        if is_stopped and comment.file in copies and not (has_shell and comment.code == 1071):
            cause = f"it cannot parse line {comment.line}, and SC{comment.code} is turned off"
            job.fail(copies[comment.file], cause)


def _fixes(ruler: PositionConverter, comment: _Comment) -> tuple[Fix, ...]:
    if comment.fix is None or not comment.fix.replacements:
        return ()
    edits = tuple(
        Edit(
            Span(*ruler.position(r.line, r.column), *ruler.position(r.end_line, r.end_column)),
            r.replacement,
        )
        for r in comment.fix.replacements
    )
    return (Fix(comment.message, edits),)
