"""What git's index holds for the workspace."""

import hashlib
import os
from functools import cached_property
from pathlib import Path

from reef_lsp.files import git
from reef_lsp.files.paths import REEF_FOLDER, from_os
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError

NAME = "to come"  # of the commit, in messages
_COMPARE = ("diff-index", "--cached", "--relative", "--no-renames", "--ignore-submodules=none")


class StagedFiles:
    def __init__(self, root: Path) -> None:
        self._root = root
        empty = git.line(root, "hash-object", "-t", "tree", "--no-filters", "--stdin")
        if empty is None or git.ask(root, "rev-parse", "--git-dir") is None:
            remedy = "Leave it out, or run `git init`."
            raise ReefError("--staged-acks needs a git repository", remedy)
        self.entries = {entry.path: entry for _, entry in self._since(empty)}
        # Git's letter for each: A if it is new, D if it is gone, and so on.
        self.changes = {entry.path: how for how, entry in self._since(git.head(root) or empty)}

    @cached_property
    def ignored_settings(self) -> list[str]:
        """A developer may keep .reef/ out of git. No commit has it then, and it still counts."""
        others = (
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--",
            REEF_FOLDER,
        )
        return git.paths_in(self._ask(*others))

    def content(self, path: str) -> bytes:
        return next(git.contents(self._root, NAME, [self.entries[path]]))[2]

    def equal(self, tree: FileTree, listed: set[str]) -> bool:
        """Does the working tree have just what is staged? `listed` are the files to be checked."""
        own = (file for file in (self._root / REEF_FOLDER).rglob("*") if not file.is_dir())
        paths = {*tree.paths, *(from_os(file.relative_to(self._root).as_posix()) for file in own)}
        return (
            listed == tree.listing.members
            and paths <= self.entries.keys()
            and all(_is_saved(entry, tree) for entry in self.entries.values())
        )

    def _since(self, tree: str) -> list[tuple[str, git.TreeEntry]]:
        answer = self._ask(*_COMPARE, "--ita-invisible-in-index", "-z", tree)
        fields, found = answer.split(b"\0"), []
        for head, path in zip(fields[::2], git.paths_in(b"\0".join(fields[1::2])), strict=False):
            _, mode, _, name, how = head.split()
            if how == b"U":
                remedy = "Resolve it, and stage the file."
                raise ReefError(f"{path} has a merge conflict, so no commit can be made", remedy)
            found.append((how.decode(), git.TreeEntry(path, int(mode, 8), name)))
        return found

    def _ask(self, *arguments: str) -> bytes:
        # For `git commit -a` and `git commit PATH`, git gives a hook another index.
        answer = git.ask(self._root, *arguments, index=os.environ.get("GIT_INDEX_FILE"))
        if answer is None:
            raise ReefError("git cannot say what is staged", "Make `git diff --cached` work here.")
        return answer


def _is_saved(entry: git.TreeEntry, tree: FileTree) -> bool:
    """Not by asking git, which would run the repository's filters."""
    data = tree.data(entry.path)
    if data is None or tree.is_executable(entry.path) != bool(entry.mode & 0o100):
        return False
    algorithm = "sha1" if len(entry.name) == 40 else "sha256"
    blob = hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False)
    return blob.hexdigest().encode() == entry.name
