"""What git's history shows about files that are not on the disk. In doubt, it shows nothing."""

import os
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

from reef_lsp.files import git
from reef_lsp.files.listing import by_repository
from reef_lsp.files.paths import is_within, to_os
from reef_lsp.files.tree import FileTree

# Each option rules out a setting that would change the answer, read a blob, or run a program.
_LOG = (
    *("-c", "log.follow=false", "-c", "log.diffMerges=separate", "log", "--no-show-signature"),
    *("--no-renames", "--ignore-submodules=none", "--relative", "--format=", "--name-only", "-z"),
)
_PATHS_AT_ONCE = 200


def deleted(tree: FileTree, missing: Collection[str]) -> set[str]:
    """Those that the index or the history of HEAD has, by themselves or as part of a submodule.

    A file that git never had may be on someone else's disk. A shallow clone knows of fewer.
    """
    found = set(missing) & tree.listing.deleted
    for prefix, paths in by_repository(tree.listing, set(missing) - found).items():
        folder = tree.file(prefix)
        if commit := git.head(folder):
            tops = sorted({_topmost_missing(folder, path) for path in paths})
            tracked = _ever_tracked(folder, commit, git.is_shallow(folder), tuple(tops))
            found |= {prefix + path for path in paths if is_within(path, tracked)}
    return found


def may_have_gone_to_a_submodule(tree: FileTree, path: str) -> bool:
    """Has one that is not checked out changed along with this file, or since?"""
    links = {
        # A nested one moves only together with the one that holds it.
        min((each for each in tree.listing.submodules if is_within(link, [each])), default=link)
        for link in tree.listing.absent_submodules
    }
    if not links:
        return False
    last = git.ask(tree.root, *_LOG, "-1", "--min-parents=1", "--", *map(to_os, (path, *links)))
    changed = git.paths_in(last)
    return not links.isdisjoint(changed) if changed else last is None or git.is_shallow(tree.root)


def _topmost_missing(folder: Path, path: str) -> str:
    """It may have been a submodule, which no longer path matches."""
    while (parent := path.rpartition("/")[0]) and not os.path.lexists(folder / to_os(parent)):
        path = parent
    return path


@lru_cache(maxsize=16)
def _ever_tracked(folder: Path, commit: str, _is_shallow: bool, paths: tuple[str, ...]) -> set[str]:
    found: set[str] = set()
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        batch = map(to_os, paths[start : start + _PATHS_AT_ONCE])
        options = "--root", "-m", "--full-history", "--diff-filter=A"
        found.update(git.paths_in(git.ask(folder, *_LOG, *options, commit, "--", *batch)))
    return found
