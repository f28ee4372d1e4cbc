"""ShellCheck. It always follows `source`, so that no result depends on what else is in the run."""

import os
import posixpath
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers.file_tool import FileTool
from reef_lsp.analyzers.job import Job, decoded, expect_findings
from reef_lsp.analyzers.packages import Marker
from reef_lsp.analyzers.positions import Counting, PositionConverter
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span, Tag
from reef_lsp.system.process import Completed

_OPTIONS = ("--format=json1", "--external-sources")  # plain `json` expands tabs
_SHELLS = {".bash": "bash", ".bats": "bats", ".dash": "dash", ".ksh": "ksh"}
_SHEBANG = re.compile(rb"(?:\xef\xbb\xbf)?#![^\n]*[/ ](?:(?:ba|da|k|a)?sh|bats)(?:\s|$)")
_SOURCED = re.compile(r"(?:^|[\s;&|({])(?:source|\.)[ \t]+([^\n;&|#]+)|\bsource=(\S+)", re.M)
_SEARCHED = re.compile(r"\bsource-path=([^\s\0]+)")
_STOPS_PARSING = frozenset({1009, 1070, 1071, 1072, 1073, 1088, 1089})
_BAD_CONFIGURATION = 1134
_UNUSED = frozenset({2034, 2317, 2329})
_SEVERITIES = {"error": Severity.ERROR, "warning": Severity.WARN}


class _Range(Struct, rename="camel"):
    line: int
    column: int
    end_line: int
    end_column: int


class _Replacement(_Range):
    replacement: str


class _Fix(Struct):
    replacements: list[_Replacement]


class _Comment(_Range):
    file: str
    level: str
    code: int
    message: str
    fix: _Fix | None = None


class _Output(Struct):
    comments: list[_Comment]


class ShellCheck(FileTool):
    program = "shellcheck"
    suffixes = (".sh", *_SHELLS)
    markers = (Marker(".shellcheckrc"), Marker("shellcheckrc"))
    user_configuration = ("~/.shellcheckrc", "~/.config/shellcheckrc")
    configuration_options = ("--rcfile",)
    refused_options = ("-f", "--format", "-a", "--check-sourced", "--list-optional", "--help")
    variables = ("SHELLCHECK_OPTS",)
    counting = Counting(counts_bom=True)
    takes_buffers = True

    def is_source(self, path: str) -> bool:
        if "." in path.rpartition("/")[2]:
            return path.endswith(self.suffixes)
        return bool(_SHEBANG.match(self.tree.data(path) or b""))

    def check(self, job: Job, paths: Sequence[str]) -> None:
        names = {job.argument(path): path for path in paths}
        self._read(job, job.call([*_OPTIONS, *self.args, "--", *names]), names)

    def check_buffer(self, job: Job, path: str, data: bytes) -> None:
        # What it would learn from the file's name.
        options = []
        shell = _SHELLS.get(os.path.splitext(path)[1])
        says_shell = re.search(rb"\A#!|shellcheck\s.*\bshell=", data)
        if shell and not (says_shell or self.mentions(job.folder, r"shell=|^-s|^--shell")):
            options.append(f"--shell={shell}")
        if b"SCRIPTDIR" in data or self.mentions(job.folder, "SCRIPTDIR"):
            options.append(f"--source-path={posixpath.dirname(job.argument(path))}")
        done = job.call([*_OPTIONS, *options, *self.args, "-"], stdin=data)
        self._read(job, done, {"-": path})

    def _read(self, job: Job, done: Completed, paths: Mapping[str, str]) -> None:
        comments = decoded(done, _Output).comments
        expect_findings(done, len(comments))
        for comment in comments:
            if comment.code == _BAD_CONFIGURATION:
                raise ReefError(comment.message, "Correct its configuration.")
            path = paths.get(comment.file) or job.asked(comment.file, paths.values())
            ruler, code = job.ruler(path), f"SC{comment.code}"
            span = ruler.flagged(comment.line, comment.column, comment.end_line, comment.end_column)
            if comment.code in _STOPS_PARSING:
                job.unparsed(path, code, comment.message.strip(), span)
                continue
            job.add(
                Report(
                    code,
                    comment.message,
                    _SEVERITIES.get(comment.level, Severity.INFO),
                    path,
                    span,
                    url=f"https://www.shellcheck.net/wiki/{code}",
                    tags=(Tag.UNNECESSARY,) if comment.code in _UNUSED else (),
                    fixes=_fixes(ruler, comment),
                )
            )
        for path in paths.values():
            job.analyzed(path, self._sourced(job, path))

    def _sourced(self, job: Job, script: str) -> list[str]:
        """Every file that a `source` in a script could mean, and those that they source."""
        found: set[str] = set()
        pending = [(script, job.ruler(script).text.content)]
        searched = self.values_of(posixpath.dirname(script), "(?:source-path|(?<=-)P)")
        while pending:
            path, content = pending.pop()
            searched += _SEARCHED.findall(content)
            for command, directive in _SOURCED.findall(content):
                # ShellCheck reads a leading `$dir/` or `$(...)/` as `./`.
                words = re.sub(
                    r"""["']|^["']?\$(?:\(.*\)|\{.*?\}|\w+)["']?/""", "", command
                ).split()
                name = directive or (words[0] if words else "")
                if not name or name.startswith("~") or re.search(r"[$\0]", name):
                    continue
                folders = job.folder, posixpath.dirname(script), posixpath.dirname(path)
                meant = self._meant(name, folders, searched)
                for other in meant - found:
                    found.add(other)
                    if text := self.tree.text(other):
                        pending.append((other, text.content))
        return sorted(found)

    def _meant(self, name: str, folders: Sequence[str], searched: Sequence[str]) -> set[str]:
        """Whether or not they are there yet."""
        root = self.tree.root
        below = {".", *(p.replace("SCRIPTDIR", ".") for each in searched for p in each.split(":"))}
        files = (root / folder / place / name for folder in folders for place in below)
        listed = self.tree.listing.by_name.get(posixpath.basename(name), ())
        return {*(Path(os.path.relpath(file, root)).as_posix() for file in files), *listed}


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
