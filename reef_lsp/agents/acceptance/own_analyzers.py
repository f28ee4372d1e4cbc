"""A project's own analyzer has comments and settings that Reef cannot know by their names.

So those parts of the patch are taken out again, to see whether findings come back.

A finding that comes back fails the patch if what hid it was a comment after code, or a file that is
named like an ignore or rc file. For anything else, the criterion is unchecked.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from reef_lsp.agents import patch
from reef_lsp.agents.patch import LINK, Change, Version
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.suppressions import comment_text
from reef_lsp.anchors.document import has_grammar, open_document
from reef_lsp.engine import Workspace
from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Span
from reef_lsp.syntax.languages import language_name

_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|//|/\*|<!--|--\s).*")  # where there is no grammar
_MARKUP_COMMENT = re.compile("<!--.*")
_HEADER = re.compile(r"(?i)\A#!|copyright|licen[sc]e|©")
_LOCK_FILE = re.compile(r"[.-]lock(?:\.\w+)?$|go\.sum$")  # it changes along with a flagged list
_SETTING = re.compile(r"(?i)(?:ignore|allowlist|whitelist)[^/]*$|(?:^|/)\.\w+rc\b")

_Counts = Counter[tuple[str, str]]  # by path and code


class Hidden(Struct, frozen=True):
    faults: Sequence[str] = ()
    doubts: Sequence[str] = ()


def hidden(
    copy: Workspace, before: Sequence[Finding], after: Sequence[Finding], changes: Sequence[Change]
) -> Hidden:
    faults: list[str] = []
    doubts: list[str] = []
    for analyzer in [it.analyzer for it in copy.snapshot().local if it.may_run]:
        if analyzer.is_own_command:
            trial = _Trial(copy, analyzer, before, after)
            for is_sure, problem in (*trial.of_comments(changes), *trial.of_other_files(changes)):
                (faults if is_sure else doubts).append(problem)
    return Hidden(faults, doubts)


class _Trial:
    """Each problem comes with whether it is sure. A rule may well ask for a comment or a file."""

    def __init__(
        self, copy: Workspace, tool: Analyzer, before: Sequence[Finding], after: Sequence[Finding]
    ) -> None:
        self._copy, self._name, self._claims = copy, tool.name, tool.claims
        self._before, self._after = (
            Counter((f.report.path, f.report.code) for f in found if f.source == tool.name)
            for found in (before, after)
        )

    def of_comments(self, changes: Sequence[Change]) -> Iterator[tuple[bool, str]]:
        def come_back(with_own_lines: bool) -> _Counts:
            found = (_stripping(c, with_own_lines) for c in changes if self._claims(c.path))
            undoing = list(filter(None, found))
            return self._come_back(undoing, {change.path for change in undoing})

        if by_any := come_back(with_own_lines=True):
            by_trailing = come_back(with_own_lines=False)
            for path, code in sorted(by_any):
                problem = f"{path}: only a new comment keeps {self._name} from reporting {code}"
                yield (path, code) in by_trailing, problem

    def of_other_files(self, changes: Sequence[Change]) -> Iterator[tuple[bool, str]]:
        flagged = {path for path, _ in self._before}
        others = [
            change
            for change in changes
            if change.path not in flagged
            and not (self._claims(change.path) and has_grammar(change.path))
            and not _LOCK_FILE.search(change.path)
        ]
        gone = self._before - self._after
        back = self._come_back([c.reversed() for c in others], {path for path, _ in gone})
        names = ", ".join(change.path for change in others[:5]) + ", ..." * (len(others) > 5)
        for path, code in sorted(back & gone):
            problem = f"{path}: only the change to {names} keeps {self._name} from reporting {code}"
            yield all(_SETTING.search(change.path) for change in others), problem

    def _come_back(self, undoing: Sequence[Change], paths: set[str]) -> _Counts:
        if not (undoing and paths):
            return Counter()
        patch.apply(self._copy.root, undoing)
        try:
            found = Counter(
                (report.path, report.code)
                for analyzer in (results.analyzer for results in self._copy.snapshot().local)
                if analyzer.name == self._name
                and (own := [p for p in paths if analyzer.claims(p) and analyzer.tree.digest(p)])
                for report in analyzer.run(sorted(own)).reports
                if report.path in paths
            )
        finally:
            patch.apply(self._copy.root, [change.reversed() for change in undoing])
        return found - self._after


def _stripping(change: Change, with_own_lines: bool) -> Change | None:
    """A comment is old only beside the code that it was beside before."""
    if change.after is None or change.after.mode == LINK:
        return None
    before, after = change.texts
    old = Counter(_identity(before, span) for span in _comments(change.path, before))
    lines, header = list(after.lines), _header_lines(after)
    for span in reversed(_comments(change.path, after)):
        code, _ = identity = _identity(after, span)
        old[identity] -= 1
        if old[identity] < 0 and (code or (with_own_lines and span.line > header)):
            last = min(span.end_line, len(lines))
            left = lines[span.line - 1][: span.column - 1] + lines[last - 1][span.end_column - 1 :]
            lines[span.line - 1 : last] = [left.rstrip()] if left.strip() else []
    if lines == list(after.lines):
        return None
    data = ("\r\n" if b"\r\n" in change.after.data else "\n").join(lines).encode(errors="replace")
    return Change(change.path, change.after, Version(data, change.after.mode))


def _header_lines(text: Text) -> int:
    """Many a rule asks for a header, so one is left in place."""
    return max((n for n, line in enumerate(text.lines[:5], 1) if _HEADER.search(line)), default=0)


def _identity(text: Text, span: Span) -> tuple[str, str]:
    return text.lines[span.line - 1][: span.column - 1].strip(), comment_text(text, span).strip()


def _comments(path: str, text: Text) -> list[Span]:
    if language_name(path, text.content):
        return open_document(path, text).comments()
    comment = _MARKUP_COMMENT if path.endswith((".md", ".mdx", ".rst")) else _COMMENT
    found = ((number, comment.search(line)) for number, line in enumerate(text.lines, 1))
    return [Span(n, each.start() + 1, n, each.end() + 1) for n, each in found if each]
