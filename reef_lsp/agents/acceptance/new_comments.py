"""A project's own analyzer has suppression comments that Reef cannot know by their words.

So the patch's new comments are taken out again, to see whether findings come back.
"""

import re
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from reef_lsp.acks.directives import comment_text
from reef_lsp.agents import patch
from reef_lsp.agents.patch import LINK, Change, Version
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.engine.workspace import Workspace
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Span
from reef_lsp.syntax.document import open_document
from reef_lsp.syntax.languages import language_name
from reef_lsp.tree.text import Text

_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|//|/\*|<!--|--\s).*")  # where there is no grammar
_MARKUP_COMMENT = re.compile("<!--.*")
_HEADER = re.compile(r"(?i)\A#!|copyright|licen[sc]e|©")

_Counts = Counter[tuple[str, str, str]]  # by source, code and path


class Hidden(Struct, frozen=True):
    faults: Sequence[str] = ()
    doubts: Sequence[str] = ()


def hidden_by_them(copy: Workspace, after: Sequence[Finding], changes: Sequence[Change]) -> Hidden:
    """A comment on a line of its own may also be just what a rule asks for."""
    own = [it.analyzer for it in copy.scene().local if it.may_run]
    own = [analyzer for analyzer in own if analyzer.setup.settings.command]
    changes = [c for c in changes if any(analyzer.claims(c.path) for analyzer in own)]
    reported = Counter((f.source, f.report.code, f.report.path) for f in after)
    by_any = _found_without(copy, own, changes, with_own_lines=True) - reported
    if not by_any:
        return Hidden()
    by_trailing = _found_without(copy, own, changes, with_own_lines=False) - reported
    return Hidden(
        [f"{path}: a new comment hides {source} {code}" for source, code, path in by_trailing],
        [
            f"{path}: only a new comment keeps {source} from reporting {code}"
            for source, code, path in sorted(by_any.keys() - by_trailing.keys())
        ],
    )


def _found_without(
    copy: Workspace, analyzers: Sequence[Analyzer], changes: Sequence[Change], with_own_lines: bool
) -> _Counts:
    stripped = [each for change in changes if (each := _stripping(change, with_own_lines))]
    if not stripped:
        return Counter()
    paths, names = {change.path for change in stripped}, {each.name for each in analyzers}
    patch.apply(copy.root, stripped)
    try:
        return Counter(
            (analyzer.name, report.code, report.path)
            for analyzer in (standing.analyzer for standing in copy.scene().local)
            if analyzer.name in names and (own := sorted(filter(analyzer.claims, paths)))
            for report in analyzer.run(own).reports
            if report.path in paths
        )
    finally:
        patch.apply(copy.root, [change.reversed() for change in stripped])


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
