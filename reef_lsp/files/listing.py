"""Which files a workspace has, by git's ignore rules, with or without git."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field

from reef_lsp.files import git
from reef_lsp.files.paths import REEF_FOLDER, from_os

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_CLOSED = re.compile(r"could not open directory '(.*)': (Permission denied|Input/output error)")
NEVER_ENTERED = frozenset({".git", ".hg", ".svn", REEF_FOLDER, "node_modules", "__pycache__"})


class Listing(Struct, frozen=True, dict=True):
    paths: tuple[str, ...]  # sorted
    elsewhere: frozenset[str] = frozenset()  # tracked files that a sparse checkout leaves out
    closed: tuple[tuple[str, str], ...] = ()  # folders that could not be read, each with why
    walked: bool = False  # git had nothing to say, here or in a repository inside
    deleted: frozenset[str] = frozenset()  # tracked files, which are listed once they are back

    @cached_property
    def members(self) -> frozenset[str]:
        return frozenset(self.paths)

    @cached_property
    def by_name(self) -> Mapping[str, Sequence[str]]:
        """The paths with each base name."""
        return _by_name(self.paths)

    @cached_property
    def folders(self) -> frozenset[str]:
        """All that lead to a file, but the root."""
        found: set[str] = set()
        level = {path.rpartition("/")[0] for path in self.paths}
        while level := level - found - {""}:
            found |= level
            level = {folder.rpartition("/")[0] for folder in level}
        return frozenset(found)

    @cached_property
    def folders_by_name(self) -> Mapping[str, Sequence[str]]:
        return _by_name(self.folders)


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for path in paths:
        grouped[path.rpartition("/")[2]].append(path)
    return dict(grouped)


class _Missing(Struct):
    elsewhere: set[str] = field(default_factory=set)
    closed: dict[str, str] = field(default_factory=dict)
    walked: bool = False
    deleted: set[str] = field(default_factory=set)


def list_files(root: Path, exclude: Sequence[str] = ()) -> Listing:
    missing = _Missing()
    paths = without(map(from_os, _list(root, "", missing)), exclude)
    causes = {from_os(folder): cause for folder, cause in missing.closed.items()}
    closed = tuple((folder, causes[folder]) for folder in without(causes, exclude))
    elsewhere, deleted = (frozenset(map(from_os, s)) for s in (missing.elsewhere, missing.deleted))
    return Listing(paths, elsewhere, closed, missing.walked, deleted)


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
        except (ValueError, re.error):
            return False
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, lines), backend="simple")


def _list(root: Path, prefix: str, missing: _Missing) -> Iterator[str]:
    folder = root / prefix
    done = git.call(folder, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
    entries = [
        e for e in os.fsdecode(done.stdout if done else b"").split("\0") if e and e[2:] != "./"
    ]
    for name, cause in _CLOSED.findall(os.fsdecode(done.stderr if done else b"")):
        missing.closed[prefix + name] = cause
    # Git also lists nothing in a folder that an outer repository ignores.
    if not entries:
        missing.walked = True
        yield from _walk(root, prefix, missing)
    for entry in _less_environments(entries):
        name = prefix + entry[2:].rstrip("/")
        try:
            mode = os.lstat(f"{root}/{name}").st_mode
        except (FileNotFoundError, NotADirectoryError):
            (missing.elsewhere if entry[0] == "S" else missing.deleted).add(name)
            continue
        except OSError:
            mode = stat.S_IFREG  # listed, so that whoever reads it reports the cause
        if not stat.S_ISDIR(mode):
            yield name
        elif os.path.exists(root / name / ".git"):
            yield from _list(root, f"{name}/", missing)


def _less_environments(entries: Sequence[str]) -> Iterator[str]:
    """Installed packages are not the project's code, even if nobody told git to ignore them."""
    marks = (e for e in entries if e.startswith("?") and e.endswith("/pyvenv.cfg"))
    environments = tuple(mark.removesuffix("pyvenv.cfg") for mark in marks)
    for entry in entries:
        is_installed = entry.startswith(environments) or "/node_modules/" in f"/{entry[2:]}"
        if not (entry.startswith("?") and is_installed):
            yield entry


def _walk(root: Path, prefix: str, missing: _Missing) -> Iterator[str]:
    pending: list[tuple[str, list[tuple[str, GitIgnoreSpec]]]] = [(prefix, [])]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(root / folder)}
            if ".gitignore" in entries and entries[".gitignore"].is_file():
                lines = os.fsdecode(Path(entries[".gitignore"]).read_bytes())
                rules = [(folder, patterns(lines.removeprefix("\ufeff").splitlines())), *rules]
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                missing.closed[folder or "."] = error.strerror or str(error)
            continue
        if folder and "pyvenv.cfg" in entries:
            continue
        for name, entry in entries.items():
            if not entry.is_dir(follow_symlinks=False):
                if name != ".git" and not _is_ignored(folder + name, rules):
                    yield folder + name
            elif name not in NEVER_ENTERED and not _is_ignored(f"{folder}{name}/", rules):
                pending.append((f"{folder}{name}/", rules))


def _is_ignored(name: str, rules: list[tuple[str, "GitIgnoreSpec"]]) -> bool:
    for folder, spec in rules:
        verdict = spec.check_file(name.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False
