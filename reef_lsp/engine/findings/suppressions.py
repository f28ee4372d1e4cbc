"""The suppression comments that a workspace has, and which of them are new since a commit."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from typing import Protocol, TypeVar

from msgspec import Struct

from reef_lsp.analyzers.languages import languages_of
from reef_lsp.analyzers.suppressions import CommentReader, Extent
from reef_lsp.anchors.document import has_grammar, open_document
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files import git
from reef_lsp.files.paths import from_os, is_within, to_os
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError

_PATHS_AT_ONCE = 200


class _Hiding(Protocol):
    @property
    def codes(self) -> frozenset[str]:
        """None of them means every rule."""


C = TypeVar("C", bound=_Hiding)


class Comment(Struct, frozen=True):
    """A directive, with what tells it from others when lines have shifted."""

    path: str
    line: int
    text: str
    source: str
    codes: frozenset[str]
    statement: str  # the digest of the one that it is about; "" if it reaches further
    place: tuple[str, str]  # that statement's symbol and block


def sources_by_file(state: WorkspaceState) -> dict[str, list[str]]:
    """The source of each directive, for the files that have any. Only changed files are read."""
    tree, kind = state.tree, dict[str, tuple[str | None, list[str]]]
    reader = CommentReader(state.settings)
    known = state.store.cached("comments", reader.digest, kind) or {}
    found = {}
    for path in filter(_may_have_comments, tree.paths):
        digest = tree.digest(path)
        if path in known and known[path][0] == digest:
            found[path] = known[path]
        elif text := tree.text(path):
            directives = reader.may_have_any(text) and reader.directives_in(
                path, open_document(path, text)
            )
            found[path] = digest, [d.source for d in directives or () if d.reach is not Extent.END]
    if found != known and not tree.buffers:
        state.store.cache("comments", reader.digest, found)
    return {path: sources for path, (_, sources) in found.items() if sources}


def count(state: WorkspaceState) -> Counter[str]:
    return Counter(source for sources in sources_by_file(state).values() for source in sources)


def new_since(
    state: WorkspaceState, ref: str | None, selection: Collection[str] | None
) -> list[Comment]:
    """Those that the merge base with `ref` did not have; without a ref, that HEAD does not."""
    tree, root = state.tree, state.root
    files = sources_by_file(state)
    if not any(is_within(path, selection) for path in files):
        return []
    if git.ask(root, "rev-parse", "--git-dir") is None:
        raise ReefError(
            "the policy forbids new suppression comments, and only git can say which are new",
            "Run it in a git repository, or turn `forbid-new-comments` off.",
        )
    commit = git.merge_base(root, ref) if ref else git.head(root)
    reader, unchanged = CommentReader(state.settings), set()

    def at_base(paths: Sequence[str]) -> Iterator[tuple[str, Text]]:
        for start in range(0, len(paths) if commit else 0, _PATHS_AT_ONCE):
            batch = map(to_os, paths[start : start + _PATHS_AT_ONCE])
            for path, _, data in git.files_at(root, commit or "", *batch):
                then, now = Text.decode(data), tree.text(path) if path in tree else None
                if now and now.content == then.content:
                    unchanged.add(path)
                else:
                    yield path, then

    old = [
        comment
        for path, text in at_base(sorted(files))
        for comment in _comments(reader, path, text)
    ]
    changed = (path for path in files if path not in unchanged)
    new = [comment for path in changed for comment in _comments(reader, path, tree.text(path))]
    new = unexcused(new, old, lambda c: (c.source, c.path, c.statement, c.place[0]))
    # Edited in place.
    new = unexcused(new, old, lambda c: (c.source, c.path, c.place, bool(c.statement)))
    if new and commit:
        # They may have moved here from any file, so only now is the rest of the base read.
        names = git.ask(root, "ls-tree", "-r", "-z", "--name-only", commit) or b""
        others = {from_os(os.fsdecode(name)) for name in names.split(b"\0") if name} - {*files}
        gone_from = at_base(sorted(filter(_may_have_comments, others)))
        old += [comment for path, text in gone_from for comment in _comments(reader, path, text)]
        # One about a whole file can only have moved with its file.
        old = [c for c in old if c.statement or not tree.exists(c.path)]
        new = unexcused(new, old, lambda c: (c.source, c.statement))
    return [comment for comment in new if is_within(comment.path, selection)]


def _may_have_comments(path: str) -> bool:
    """A script without an ending can name its language in its first line."""
    return bool(languages_of(path)) or has_grammar(path) or "." not in path.rpartition("/")[2]


def _comments(reader: CommentReader, path: str, text: Text | None) -> Iterator[Comment]:
    if text is None or not reader.may_have_any(text):
        return
    document = open_document(path, text)
    for found in reader.directives_in(path, document):
        statement, place = "", ("", "")
        if found.reach in (Extent.LINE, Extent.NEXT_LINE):
            anchor = document.site(text.line_span(found.target)).anchor
            statement, place = anchor.statement, (anchor.symbol, anchor.block)
        if found.reach is not Extent.END:
            codes = frozenset(found.codes)
            yield Comment(path, found.line, found.text, found.source, codes, statement, place)


def unexcused(new: Sequence[C], old: list[C], key: Callable[[C], Hashable]) -> list[C]:
    """Each of `old` excuses one comment that hides no more than it did, and is then removed."""
    waiting = defaultdict(list)
    for comment in sorted(old, key=lambda comment: (not comment.codes, len(comment.codes))):
        waiting[key(comment)].append(comment)
    left = []
    for comment in new:
        earlier = waiting[key(comment)]
        fits = (e for e in earlier if not e.codes or (comment.codes and comment.codes <= e.codes))
        if fit := next(fits, None):
            earlier.remove(fit)
        else:
            left.append(comment)
    old[:] = [comment for comments in waiting.values() for comment in comments]
    return left
