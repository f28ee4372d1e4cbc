"""PHP_CodeSniffer. It parses nothing, and its columns count a tab as several."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.process_output import decoded, expect_findings
from reef_lsp.anchors.document import open_document
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity

_LISTED = re.compile(r"<!--.*?-->|<file\b[^>]*>\s*(.*?)\s*</file>", re.DOTALL)
_INCLUDED = re.compile(r"""<rule\s[^>]*\bref=["']([^"']+)""")
# No option overrides a report that a ruleset sends to a file of its own, or that runs the fixer.
_WRITES = re.compile(
    r"""(?i)<arg\s(?=[^>]*(?:\bvalue=|-cbf|-diff))[^>]*\bname=["']report-(?!file|width)"""
)
_TAB_WIDTH = re.compile(r"tab.width(?:=|: )(\d+)")
_PARSE_ERROR = re.compile(r"(?:Parse|Fatal) error:\s*(.+?) in .* on line (\d+)")


class _PhpcsMessage(Struct):
    message: str
    source: str
    type: str
    line: int
    column: int


class _PhpcsFile(Struct):
    messages: list[_PhpcsMessage]


class _PhpcsOutput(Struct):
    files: dict[str, _PhpcsFile]


def prepare(job: Job, paths: Sequence[str]) -> None:
    """Files on its command line would take the place of those that the ruleset lists."""
    _require_read_only(job.packages.config_files(job.folder))
    config = None if job.packages.has_config_arg else job.packages.marked.get(job.folder)
    names = _LISTED.findall(text_of(job.tree.file(config))) if config else ()
    listed = [os.path.normpath(job.cwd / name) for name in names if name]
    for path in paths if listed else ():
        if not any(map(job.tree.file(path).is_relative_to, listed)):
            job.excluded(path)


def _require_read_only(rulesets: Iterable[Path]) -> None:
    pending, seen = list(rulesets), set()
    while pending:
        if (file := pending.pop().resolve()) not in seen:
            seen.add(file)
            text = re.sub(r"(?s)<!--.*?-->", "", text_of(file))
            if _WRITES.search(text):
                raise ReefError(
                    f"{file.name} has it fix or write, and Reef only reads",
                    "Move that report to the command line that needs it.",
                )
            places = (file.parent / name for name in _INCLUDED.findall(text))
            pending += (f for p in places for f in (p, p / "ruleset.xml") if os.path.isfile(f))


def check(job: Job, paths: Sequence[str]) -> None:
    if job.buffer:
        prepare(job, paths)
        if job.files:
            return
    done = job.run(job.arguments(paths))
    files = {job.asked(name, paths): it for name, it in decoded(done, _PhpcsOutput).files.items()}
    expect_findings(done, sum(len(file.messages) for file in files.values()))
    width = None
    for path, file in files.items():
        ruler = job.ruler(path)
        _doubt_syntax(job, path)
        for said in file.messages:
            column, line = said.column, ruler.text.line(said.line)
            if "\t" in line:
                width = _tab_width(job) if width is None else width
                line = "\ufeff" * (said.line == 1 and ruler.text.has_bom) + line
                starts = (len(line[:n].expandtabs(width)) + 1 for n in range(len(line)))
                column = next((n for n, at in enumerate(starts, 1) if at >= column), len(line) + 1)
            severity = Severity.ERROR if said.type == "ERROR" else Severity.WARN
            job.add(
                Report(said.source, said.message, severity, path, ruler.flagged(said.line, column))
            )
    proof.doubt_encoding(job, files)
    proof.settle(job, done, paths, files)


def _tab_width(job: Job) -> int:
    """Any standard that the ruleset includes may set it. The first to do so counts."""
    words = [*job.args, "--no-cache", f"--report-file={job.scratch / 'other'}", "-vv", "-"]
    log = job.call(words, ok=range(17)).stdout
    found = _TAB_WIDTH.search(" ".join([*job.args, log.decode(errors="replace")]))
    return max(int(found[1]), 1) if found else 1


def _doubt_syntax(job: Job, path: str) -> None:
    """An open string hides all that follows it. PHP is asked where Reef's grammar has doubts."""
    text = job.ruler(path).text
    if open_document("any.php", text).has_errors:
        words = ["-d", "display_errors=stdout", "-l"]
        done = job.call(
            words, ok=(0, 255), stdin=text.original.encode(errors="replace"), program="php"
        )
        if done.code:
            found = _PARSE_ERROR.search(done.stdout.decode(errors="replace"))
            span = job.ruler(path).flagged(int(found[2])) if found else None
            job.unparsed(path, "syntax", found[1] if found else "PHP cannot parse it", span)
