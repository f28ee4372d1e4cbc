"""Which files a workspace has, by git's ignore rules, with or without git."""

import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from reef_lsp.tree import git
from reef_lsp.tree.paths import REEF_FOLDER, from_os

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_NEVER_ENTERED = frozenset({".git", ".hg", ".svn", REEF_FOLDER, "node_modules", "__pycache__"})


class Listing(Struct, frozen=True):
    paths: tuple[str, ...]  # sorted
    elsewhere: frozenset[str] = frozenset()  # tracked files that a sparse checkout leaves out


def list_files(root: Path, exclude: Sequence[str] = ()) -> Listing:
    elsewhere: set[str] = set()
    paths = without(map(from_os, _list(root, "", elsewhere)), exclude)
    return Listing(paths, frozenset(map(from_os, elsewhere)))


def without(paths: Iterable[str], exclude: Sequence[str]) -> tuple[str, ...]:
    """Sorted, less Reef's own folder and what the patterns match."""
    kept = {path for path in paths if f"/{REEF_FOLDER}/" not in f"/{path}"}
    if exclude:
        kept -= set(patterns(exclude).match_files(kept))
    return tuple(sorted(kept))


def patterns(lines: Sequence[str]) -> "GitIgnoreSpec":
    """Patterns in the syntax of `.gitignore`. As in git, a malformed one matches nothing."""
    from pathspec import GitIgnoreSpec  # slow to import, and most commands have no pattern

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line], backend="simple")
        except ValueError:
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, lines), backend="simple")


def _list(root: Path, prefix: str, elsewhere: set[str]) -> Iterator[str]:
    folder = root / prefix
    answer = git.ask(folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
    entries = [e for e in os.fsdecode(answer or b"").split("\0") if e and e[2:] != "./"]
    # Git also lists nothing in a folder that an outer repository ignores.
    if not entries:
        yield from _walk(root, prefix, [])
    for entry in _less_environments(entries):
        name = prefix + entry[2:].rstrip("/")
        try:
            mode = os.lstat(f"{root}/{name}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            if entry[0] == "S":
                elsewhere.add(name)
            continue
        except OSError:
            mode = stat.S_IFREG  # listed, so that whoever reads it reports the cause
        if not stat.S_ISDIR(mode):
            yield name
        elif os.path.exists(root / name / ".git"):
            yield from _list(root, f"{name}/", elsewhere)


def _less_environments(entries: Sequence[str]) -> Iterator[str]:
    """Installed packages are not the project's code, even if nobody told git to ignore them."""
    marks = (e for e in entries if e.startswith("?") and e.endswith("/pyvenv.cfg"))
    environments = tuple(mark.removesuffix("pyvenv.cfg") for mark in marks)
    for entry in entries:
        is_installed = entry.startswith(environments) or "/node_modules/" in f"/{entry[2:]}"
        if not (entry.startswith("?") and is_installed):
            yield entry


def _walk(root: Path, prefix: str, outer: list[tuple[str, "GitIgnoreSpec"]]) -> Iterator[str]:
    pending = [(prefix, outer)]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(root / folder)}
            if ".gitignore" in entries and entries[".gitignore"].is_file():
                lines = os.fsdecode(Path(entries[".gitignore"]).read_bytes())
                rules = [(folder, patterns(lines.removeprefix("\ufeff").splitlines())), *rules]
        except OSError:
            continue
        if folder and "pyvenv.cfg" in entries:
            continue
        for name, entry in entries.items():
            if not entry.is_dir(follow_symlinks=False):
                if name != ".git" and not _is_ignored(folder + name, rules):
                    yield folder + name
            elif name not in _NEVER_ENTERED and not _is_ignored(f"{folder}{name}/", rules):
                pending.append((f"{folder}{name}/", rules))


def _is_ignored(name: str, rules: list[tuple[str, "GitIgnoreSpec"]]) -> bool:
    for folder, spec in rules:
        verdict = spec.check_file(name.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False
