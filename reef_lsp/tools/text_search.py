"""Search the files as they are now, without the index."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Annotated

from msgspec import Meta, Struct

from reef_lsp.engine import Json, Masks, Snapshot
from reef_lsp.files import disk
from reef_lsp.files.globs import with_braces_expanded
from reef_lsp.files.listing import patterns
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.decoding import SNIFFED, is_binary
from reef_lsp.model.errors import ReefError
from reef_lsp.tools.text_query import BadPattern, Hit, Query
from reef_lsp.tools.tool import (
    Reading,
    SnapshotTool,
    workspace_path,
)

_MAX_MATCHES = 10_000
_MAX_SKIPPED = 20  # that are named
_SHOWN = 240  # characters of a line


class LiveTextSearch(Reading, frozen=True, kw_only=True):
    query: Annotated[str, Meta(min_length=1, max_length=2000)]
    path_glob: Annotated[str, Meta(max_length=500)] | None = None
    fixed_strings: bool | None = None
    case_sensitive: bool = True


class _Found(Struct):
    matches: list[tuple[str, Hit, str]] = []
    searched: int = 0
    binary: int = 0
    skipped: dict[str, str] = {}


def _search(snapshot: Snapshot, asked: LiveTextSearch) -> Json:
    tree, masks = snapshot.tree, Masks.of(snapshot)
    paths = _matching(snapshot, tree.paths, asked.path_glob)
    for query in _readings(asked):
        found = _scan(tree, masks, paths, query)
        if found.matches:
            break
    skipped = [*tree.listing.closed, *found.skipped.items()]
    return asked.page("matches", found.matches[:_MAX_MATCHES], _match_json) | {
        "readAs": "text" if query.is_literal else "regex",
        "truncated": len(found.matches) > _MAX_MATCHES,
        "searchedFiles": found.searched,
        "binaryFiles": found.binary,
        "skippedFiles": len(skipped),
        "skipped": [{"subjectId": p, "cause": cause} for p, cause in skipped[:_MAX_SKIPPED]],
    }


def _readings(asked: LiveTextSearch) -> Iterator[Query]:
    """Unless the caller says which it is: as a pattern, and if that finds nothing, as text."""
    is_plain = set(asked.query).isdisjoint(r"\.^$*+?{[(|)")
    if not (asked.fixed_strings or is_plain):
        try:
            yield Query(asked.query, is_literal=False, case_sensitive=asked.case_sensitive)
        except BadPattern:
            if asked.fixed_strings is False:
                raise
        if asked.fixed_strings is False:
            return
    yield Query(asked.query, is_literal=True, case_sensitive=asked.case_sensitive)


def _matching(snapshot: Snapshot, paths: Sequence[str], glob: str | None) -> Sequence[str]:
    if not glob:
        return paths
    if os.path.isabs(glob) or {".", ".."} & set(glob.split("/")):
        glob = "/" + workspace_path(snapshot, glob)
    if glob == "/.":
        return paths
    try:
        lines = with_braces_expanded(["*", glob] if glob.startswith("!") else [glob])
    except ValueError as error:
        raise ReefError(f"`pathGlob` {error}", "Give a simpler one.") from error
    spec, literal = patterns(lines), glob.strip("/")
    # A folder may really be called `[id]`.
    return [p for p in paths if spec.match_file(p) or f"{p}/".startswith(f"{literal}/")]


def _scan(tree: FileTree, masks: Masks, paths: Sequence[str], query: Query) -> _Found:
    """It is the masked text that is searched, or a pattern could spell a secret out."""

    @cache
    def is_linked(folder: str) -> bool:
        return bool(folder) and (os.path.islink(top + to_os(folder)) or is_linked(_above(folder)))

    found, top, is_masked = _Found(), os.path.join(tree.root, ""), masks.any
    for path in paths:
        file = top + to_os(path)
        may_leave = os.path.islink(file) or is_linked(_above(path))
        is_plain = not (may_leave or tree.is_buffer(path))
        if is_plain and _is_passed_over(path, file, None if is_masked else query, found):
            continue
        if may_leave and not tree.is_buffer(path) and not tree.is_inside(path):
            found.skipped[path] = "A link that leads to no file inside the workspace"
        elif (text := masks.text(path)) is None:
            found.skipped[path] = tree.problem(path) or "It changed during the search"
        elif "\0" in text.content[:SNIFFED]:
            found.binary += 1
        else:
            found.searched += 1
            hits = islice(query.hits(path, text.content), _MAX_MATCHES + 1 - len(found.matches))
            found.matches += ((path, hit, _excerpt(text, hit)) for hit in hits)
            if len(found.matches) > _MAX_MATCHES:
                break
    return found


def _is_passed_over(path: str, file: str, query: Query | None, found: _Found) -> bool:
    """Counts a file that is binary or has no match. The tree would watch it from then on."""
    try:
        data = disk.read(file)
    except OSError:
        return False
    if disk.excess(data):
        return False
    if is_binary(data):
        found.binary += 1
        return True
    if query is None:
        return False
    content = Text.decode(data).content
    is_quiet = "\0" not in content[:SNIFFED] and not next(query.hits(path, content), None)
    found.searched += is_quiet
    return is_quiet


def _above(path: str) -> str:
    return path.rpartition("/")[0]


def _excerpt(text: Text, hit: Hit) -> str:
    line = text.line(hit.line)
    start = max(hit.column - _SHOWN // 4, 0) if len(line) > _SHOWN else 0
    return line[start : start + _SHOWN].encode(errors="replace").decode()


def _match_json(match: tuple[str, Hit, str]) -> Json:
    path, hit, excerpt = match
    return {
        "subjectId": path,
        "line": hit.line,
        "column": hit.column,
        "text": excerpt,
        "freshness": "live",
    }


LIVE_TEXT_SEARCH = SnapshotTool(
    "live_text_search",
    "Find lines in the files as they are now. `query` is a regular expression, or plain text "
    "with `fixedStrings`. `pathGlob` is like `src/**/*.py`.",
    LiveTextSearch,
    _search,
)
