"""The files that are not as they were in the revision that a log was made from."""

import os
import re
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path

from reef_lsp.analyzers.languages import language_of
from reef_lsp.files import git
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.files.tree import FileTree

PROSE_OR_LOG = re.compile(r"(?:^|/)(?!package|requirements)[^/]*\.(?:md|rst|txt|log|sarif|json)$")
_SUBMODULE = 0o160000
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")


def differing(tree: FileTree, revisions: Sequence[str]) -> dict[str, str]:
    """Each with why. A log may also name the revisions of other repositories."""
    if not revisions:
        return {}
    for revision in revisions:
        if (paths := _since(tree, "", revision)) is not None:
            return dict.fromkeys(paths, f"the log is of revision {revision[:12]}")
    return dict.fromkeys(tree.paths, f"the log is of {revisions[0][:12]}, which git lacks here")


def _since(tree: FileTree, prefix: str, revision: str) -> list[str] | None:
    """Under one repository's folder. `git diff` would run the filters that a project configures."""
    folder = tree.root / to_os(prefix)
    listing = git.ask(folder, "ls-tree", "-r", "-z", "--end-of-options", f"{revision}^{{commit}}")
    if listing is None:
        return None
    index = git.staged(folder, None) or {}
    names = {path.removeprefix(prefix) for path in tree.paths if path.startswith(prefix)}
    changed, unequal = [], []
    for name, mode, blob in _entries(listing):
        if mode == _SUBMODULE:
            inside = {each for each in names if each.startswith(f"{name}/")}
            names -= inside
            found = _since(tree, f"{prefix}{name}/", blob.decode()) if inside else []
            changed += [prefix + each for each in inside] if found is None else found
        elif name in names:
            names.remove(name)
            if stat.S_ISLNK(mode) or not git.is_blob(tree.data(prefix + name) or b"", blob):
                if index.get(name) != blob:
                    changed.append(prefix + name)
                elif not stat.S_ISLNK(mode):
                    unequal.append(name)
    changed += [prefix + name for name in set(unequal) - _converted(folder, unequal)]
    # What else is untracked is most often the output of the job itself.
    return changed + [prefix + name for name in names if name in index or language_of(name)]


def _entries(listing: bytes) -> Iterator[tuple[str, int, bytes]]:
    for entry in filter(None, listing.split(b"\0")):
        head, _, name = entry.partition(b"\t")
        mode, _, blob = head.split()
        yield from_os(os.fsdecode(name)), int(mode, 8), blob


def _converted(folder: Path, names: Sequence[str]) -> set[str]:
    """Those that git stores in another form, as with LFS, so that only its index can speak."""
    if not names:
        return set()
    asked = b"".join(os.fsencode(to_os(name)) + b"\0" for name in names)
    answer = git.ask(folder, "check-attr", "-z", "--stdin", *_CONVERSIONS, stdin=asked) or b""
    fields = answer.split(b"\0")
    pairs = zip(fields[::3], fields[2::3], strict=False)
    return {
        from_os(os.fsdecode(n)) for n, value in pairs if value not in (b"unspecified", b"unset")
    }
