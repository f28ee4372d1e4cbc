"""Suppression comments that a patch adds, widens, or moves onto other code."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.agents import patch
from reef_lsp.agents.acceptance.analysis import Analysis
from reef_lsp.agents.patch import Change
from reef_lsp.analyzers.definition import shipped
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.analyzers.suppressions import CommentReader, Extent, comment_text
from reef_lsp.anchors.document import open_document
from reef_lsp.engine import Workspace
from reef_lsp.engine.findings.suppressions import unexcused
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.schema import Settings
from reef_lsp.syntax.languages import language_name

_INLINE = "|".join(filter(None, (it.comments.inline_settings for it in shipped().values())))
# Wider than what Reef can adopt: any tool's, and those that configure one from inside a file.
_IN_COMMENTS = re.compile(
    rf"""(?:\#|//|/\*|<!--|--|\(\*)[\s*!#/]*(?:
        (?i:no(?:qa|sec|sem(?:grep)?|lint\w*|sonar|inspection))\b
      | (?-x:{_INLINE}) | (?:pytype|cython-lint)\s*:
      | type\s*:\s*ignore | lgtm\b | codeql\s*\[ | pragma:\s*allowlist
      | @(?:ts-(?:ignore|nocheck|expect-error)|flow|generated)\b | \$Flow\w+
      | (?!(?:note|todo|fixme|fmt|yapf|prettier|istanbul|c8|e\.g)\b)[a-z][\w.-]*
        (?: [-:](?:(?:file-)?ignore|disable|suppress|fixme)\b | :(?:allow|skip|off)\b
          | \s*:\s*(?:ignore|disable|suppress|skip)(?![ \t]*\w) )
    ).*
    | /\*\s*(?:globals?|exported|jshint)\s[^*]*
    | (?<=\s)nosem(?:grep)?\b.* | @ts-(?:ignore|nocheck|expect-error)\b.*""",
    re.VERBOSE,
)
_IN_CODE = re.compile(
    r"\bno_type_check\b|@Suppress\w*\(.*|\[SuppressMessage.*|#!?\[(?:allow|expect)\(.*"
    r"|\bif\s+not\s+(?:\w+\.)?TYPE_CHECKING\b"
    r"|#\s*pragma\s+(?:warning\s*\(?\s*disable|\w+\s+diagnostic\s+ignored).*"
)
_IN_MARKDOWN = re.compile(
    "|".join(
        f"(?:{it.comments.inline_settings}).*"
        for it in shipped().values()
        if "Markdown" in it.languages and it.comments.inline_settings
    )
)
_PROSE = (".md", ".rst", ".txt", ".diff", ".patch")


class _Mark(Struct, frozen=True):
    path: str
    line: int
    text: str
    form: str  # equal for marks that differ only in their rules
    codes: frozenset[str] = frozenset()  # none: every rule
    statement: str = ""  # the digest of the one that it is about, unless it reaches further
    place: tuple[str, str] = ("", "")


def added_by(
    changes: Sequence[Change], renamed: dict[str, Change], settings: Settings
) -> list[str]:
    old, new, faults, reader = [], [], [], CommentReader(settings)
    for change in changes:
        before, after = (list(_marks(reader, change.path, text)) for text in change.texts)
        path = renamed.get(change.path, change).path
        old += [replace(mark, path=path) for mark in before if mark.form != "end"]
        new += [mark for mark in after if mark.form != "end"]
        if _open_ranges(after) > max(_open_ranges(before), 0) and len(after) < len(before):
            faults.append(f"{change.path}: a comment that ends a suppression was removed")
    for likeness in _LIKENESSES:
        new = unexcused(new, old, partial(_alike, likeness))
    return [*(f"{m.path}:{m.line}: suppression comment `{m.text}`" for m in new), *faults]


_LIKENESSES: Sequence[Callable[[_Mark], Hashable]] = (
    lambda mark: (mark.path, mark.statement, mark.place[0]),
    lambda mark: mark.statement or mark.path,  # moved with its statement
    lambda mark: (mark.path, mark.place, bool(mark.statement)),  # its statement was edited
)


def hidden_more(copy: Workspace, after: Analysis, changes: Sequence[Change]) -> Iterator[str]:
    """Code can be moved under a comment that was there already, so ask what the comments hide.

    Takes the patch out of the copy, if it has to look there.
    """
    marked = [c for c in changes if any(_IN_COMMENTS.search(text.content) for text in c.texts)]
    paths = [change.path for change in marked if change.after]
    reported = Counter((f.source, f.report.code, f.report.path) for f in after.findings)
    now = _past_comments(copy, paths) - reported
    if not now:
        return
    patch.apply(copy.root, [change.reversed() for change in changes])
    paths = [change.path for change in marked if change.before]
    earlier = Counter[tuple[str, str]]()
    for (source, code, _), count in (_past_comments(copy, paths) - _plain(copy, paths)).items():
        earlier[source, code] += count
    for (source, code, path), count in sorted(now.items()):
        earlier[source, code] -= count
        if earlier[source, code] < 0:
            yield f"{path}: a suppression comment now hides {source} {code}"


def _plain(copy: Workspace, paths: Sequence[str]) -> Counter[tuple[str, str, str]]:
    return _past_comments(copy, paths, ignore_comments=False)


def _past_comments(
    copy: Workspace, paths: Sequence[str], *, ignore_comments: bool = True
) -> Counter[tuple[str, str, str]]:
    found = Counter[tuple[str, str, str]]()
    for results in copy.snapshot().local if paths else ():
        analyzer, wanted = results.analyzer, {*paths}
        own = [p for p in paths if analyzer.claims(p) and analyzer.tree.digest(p)]
        if own and results.may_run and analyzer.sees_past_comments:
            setup = replace(analyzer.setup, ignore_comments=ignore_comments)
            try:
                reports = type(analyzer)(setup).run(own).reports
            except ReefError as error:
                raise ReefError(
                    f"{analyzer.name} did not say what comments hide: {error.cause}"
                ) from error
            found.update(
                (analyzer.name, report.code, report.path)
                for report in reports
                if report.path in wanted
                and not is_in(analyzer.definition.comments.rules, report.code)
            )
    return found


def _marks(reader: CommentReader, path: str, text: Text) -> Iterator[_Mark]:
    content = text.content
    is_marked = (
        _IN_COMMENTS.search(content) or _IN_CODE.search(content) or reader.may_have_any(text)
    )
    if path.endswith(_PROSE):  # it may quote any comment, so only those of its own linters count
        for number, line in enumerate(text.lines if path.endswith(".md") else (), 1):
            yield from (_other(path, number, match[0]) for match in _IN_MARKDOWN.finditer(line))
        return
    if not is_marked:
        return
    document = open_document(path, text)
    known = defaultdict(list)
    for found in reader.directives_in(path, document):
        known[found.line].append(comment_text(text, found.comment)[found.start : found.end])
        form = "end" if found.reach is Extent.END else f"{found.source} {found.reach.name}"
        mark = _Mark(path, found.line, found.text, form, frozenset(found.codes))
        if found.reach in (Extent.LINE, Extent.NEXT_LINE):
            anchor = document.site(text.line_span(found.target)).anchor
            mark = replace(mark, statement=anchor.statement, place=(anchor.symbol, anchor.block))
        yield mark
    is_parsed = language_name(path, content) is not None and not document.has_errors
    lines = (text.line_span(n) for n, line in enumerate(text.lines, 1) if line.strip())
    for span in document.comments() if is_parsed else lines:
        comment = comment_text(text, span)
        for words in known[span.line]:
            comment = comment.replace(words, "." * len(words), 1)
        yield from (_other(path, span.line, m[0]) for m in _IN_COMMENTS.finditer(comment))
    for match in _IN_CODE.finditer(content):
        number = content.count("\n", 0, match.start()) + 1
        if match[0].strip() not in known[number]:
            yield _other(path, number, match[0])


def _other(path: str, line: int, text: str) -> _Mark:
    words = " ".join(text.split())
    return _Mark(path, line, words[:80], words)


def _alike(likeness: Callable[[_Mark], Hashable], mark: _Mark) -> Hashable:
    return mark.form, likeness(mark)


def _open_ranges(marks: Sequence[_Mark]) -> int:
    starts = sum(mark.form.endswith("ONWARDS") for mark in marks)
    return starts - sum(mark.form == "end" for mark in marks)
