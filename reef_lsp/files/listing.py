"""Which files a workspace has, by git's ignore rules, with or without git."""

import contextlib
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct, field

from reef_lsp.files import git
from reef_lsp.files.paths import REEF_FOLDER, from_os, to_os

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_CLOSED = re.compile(r"could not open directory '(.*)': (Permission denied|Input/output error)")
NEVER_ENTERED = frozenset({".git", ".hg", ".svn", REEF_FOLDER, "node_modules", "__pycache__"})
_ALL_FILES = ("--stage", "--cached", "--deleted", "--others", "--exclude-standard")

_Rules = list[tuple[str, "GitIgnoreSpec"]]  # each with its folder, the innermost first


class Listing(Struct, frozen=True, dict=True):
    paths: tuple[str, ...]  # sorted
    elsewhere: frozenset[str] = frozenset()  # not here, and not deleted, as in a sparse checkout
    closed: tuple[tuple[str, str], ...] = ()  # folders that could not be read, each with why
    walked: bool = False  # git had nothing to say
    deleted: frozenset[str] = frozenset()  # in git's index, and not on the disk
    submodules: frozenset[str] = frozenset()  # those that are checked out
    absent_submodules: frozenset[str] = frozenset()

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
        return folders_above(self.paths)

    @cached_property
    def folders_by_name(self) -> Mapping[str, Sequence[str]]:
        return _by_name(self.folders)


class Answer(Struct, frozen=True):
    """What git said of one repository, in paths that are relative to it."""

    prefix: str
    tracked: list[str]  # also those that are not on the disk
    links: list[str]
    untracked: list[str]


def folders_above(paths: Iterable[str]) -> frozenset[str]:
    found: set[str] = set()
    level = {path.rpartition("/")[0] for path in paths}
    while level := level - found - {""}:
        found |= level
        level = {folder.rpartition("/")[0] for folder in level}
    return frozenset(found)


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for path in paths:
        grouped[path.rpartition("/")[2]].append(path)
    return dict(grouped)


class _Notes(Struct):
    """What a listing says beside its paths, in the system's spelling."""

    elsewhere: set[str] = field(default_factory=set)
    closed: dict[str, str] = field(default_factory=dict)
    walked: bool = False
    deleted: set[str] = field(default_factory=set)
    submodules: set[str] = field(default_factory=set)
    absent_submodules: set[str] = field(default_factory=set)
    answers: list[Answer] = field(default_factory=list)


def list_files(root: Path, exclude: Sequence[str] = ()) -> Listing:
    """One call of git for each repository. Other checkouts than submodules are left out."""
    return list_with_answers(root, exclude)[0]


def list_with_answers(root: Path, exclude: Sequence[str]) -> tuple[Listing, list[Answer]]:
    notes = _Notes()
    paths = without(map(from_os, _list(root, "", notes)), exclude)
    causes = {from_os(folder): cause for folder, cause in notes.closed.items()}
    listing = Listing(
        paths,
        frozenset(map(from_os, notes.elsewhere)),
        tuple((folder, causes[folder]) for folder in without(causes, exclude)),
        notes.walked,
        frozenset(without(map(from_os, notes.deleted), ())),
        frozenset(map(from_os, notes.submodules)),
        frozenset(map(from_os, notes.absent_submodules)),
    )
    return listing, notes.answers


def by_repository(listing: Listing, paths: Iterable[str]) -> dict[str, list[str]]:
    """Paths as their own repository knows them, by its prefix: "", or a submodule's `lib/`."""
    prefixes = sorted((f"{each}/" for each in listing.submodules), key=len, reverse=True)
    grouped = defaultdict(list)
    for path in paths:
        prefix = next(filter(path.startswith, prefixes), "")
        grouped[prefix].append(path.removeprefix(prefix))
    return grouped


def ignored_among(root: Path, listing: Listing, paths: Collection[str]) -> set[str]:
    """Those that the ignore rules name. They need not exist."""
    found = set()
    for prefix, own in by_repository(listing, paths).items():
        folder, names = root / to_os(prefix), [os.fsencode(to_os(path)) for path in own]
        ignored = None if listing.walked else git.ignored(folder, names)
        if ignored is None:
            ignored = {name for name in names if _would_be_skipped(folder, os.fsdecode(name))}
        found |= {prefix + from_os(os.fsdecode(name)) for name in ignored}
    return found


def without(paths: Iterable[str], exclude: Sequence[str]) -> tuple[str, ...]:
    """Sorted, less Reef's own folder and what the patterns match."""
    own = f"/{REEF_FOLDER}/"
    kept = {path for path in paths if REEF_FOLDER not in path or own not in f"/{path}"}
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


def _list(root: Path, prefix: str, notes: _Notes) -> Iterator[str]:
    folder = root / prefix
    done = git.insist(folder, "ls-files", "-z", "-t", *_ALL_FILES)
    entries = [e for e in os.fsdecode(done.stdout).split("\0") if e] if done else []
    if len(entries) == 1 and entries[0].endswith("./"):
        entries = []  # the folder itself, as an outer repository sees it
    # Git also lists nothing in a folder that an outer repository ignores.
    if done is None or not (entries or os.path.exists(folder / ".git")):
        notes.walked = notes.walked or not prefix
        yield from _walk(root, prefix, notes)
        return
    for name, cause in _CLOSED.findall(os.fsdecode(done.stderr)):
        notes.closed[prefix + name] = cause
    untracked, tracked, links, doubtful = [], set[str](), set[str](), {}
    for entry in entries:
        if entry[0] == "?":
            untracked.append(entry[2:])
            continue
        name = entry.partition("\t")[2]
        (links if entry.startswith("160000", 2) else tracked).add(name)
        if entry[0] in "SR":  # git skips it, or could not find it
            doubtful[name] = notes.elsewhere if entry[0] == "S" else notes.deleted
    said = (list(map(from_os, names)) for names in (tracked, links, untracked))
    notes.answers.append(Answer(from_os(prefix), *said))
    for name, kind in doubtful.items():
        if name in tracked and _is_missing(f"{folder}/{name}"):
            tracked.remove(name)
            kind.add(prefix + name)
    for name in untracked if tracked else ():
        while name := name.rpartition("/")[0]:
            tracked.discard(name)  # a folder has taken the file's place
    yield from (prefix + name for name in (*tracked, *_own_files(untracked)))
    if links:
        yield from _list_submodules(root, prefix, links, notes)


def _list_submodules(root: Path, prefix: str, links: set[str], notes: _Notes) -> Iterator[str]:
    folder = root / prefix
    declared = _declared_submodules(folder)
    for name in links:
        if not os.path.exists(folder / name / ".git"):
            notes.absent_submodules.add(prefix + name)
            if not os.path.islink(folder / name) and os.path.isdir(folder / name):
                yield from _walk(root, f"{prefix}{name}/", notes)  # its files may have been copied
        elif not os.path.islink(folder / name) and (declared is None or name in declared):
            notes.submodules.add(prefix + name)
            yield from _list(root, f"{prefix}{name}/", notes)


def _is_missing(file: str) -> bool:
    try:
        os.lstat(file)
    except OSError as error:  # with any other, it is listed, and whoever reads it names the cause
        return isinstance(error, (FileNotFoundError, NotADirectoryError))
    return False


def _declared_submodules(folder: Path) -> set[str] | None:
    """`git add` also records a stray checkout as a link. None if the two cannot be told apart."""
    top = next((f for f in (folder, *folder.parents) if os.path.exists(f / ".git")), folder)
    if not os.path.exists(top / ".gitmodules"):
        return None if git.ask(top, "ls-files", ".gitmodules") else set()
    answer = git.ask(top, "config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$")
    if answer is None:
        return None
    paths = (entry.partition("\n")[2] for entry in os.fsdecode(answer).split("\0") if entry)
    return {os.path.relpath(top / path, folder).replace(os.sep, "/") for path in paths}


def _own_files(untracked: Sequence[str]) -> Iterator[str]:
    """Installed packages are not the project's code, even if nobody told git to ignore them.

    Nor is another checkout, which git names with a closing `/`.
    """
    marks = (name for name in untracked if name.endswith("/pyvenv.cfg"))
    environments = tuple(mark.removesuffix("pyvenv.cfg") for mark in marks)
    for name in untracked:
        if not (name.startswith(environments) or "/node_modules/" in f"/{name}" or name[-1] == "/"):
            yield name


def _walk(root: Path, prefix: str, notes: _Notes) -> Iterator[str]:
    pending: list[tuple[str, _Rules]] = [(prefix, [])]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(root / folder)}
            if ".gitignore" in entries:
                rules = _with_rules_of(root, folder, rules)
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                notes.closed[folder or "."] = error.strerror or str(error)
            continue
        if folder and "pyvenv.cfg" in entries:
            continue
        for name, entry in entries.items():
            if not entry.is_dir(follow_symlinks=False):
                if name != ".git" and not _is_ignored(folder + name, rules):
                    yield folder + name
            elif name not in NEVER_ENTERED and not _is_ignored(f"{folder}{name}/", rules):
                pending.append((f"{folder}{name}/", rules))


def _would_be_skipped(root: Path, name: str) -> bool:
    """By a walk, which goes by the `.gitignore` files alone."""
    rules: _Rules = []
    reached = ""
    for part in re.findall(r"[^/]+/?", name):
        with contextlib.suppress(OSError):
            rules = _with_rules_of(root, reached, rules)
        if _is_ignored(reached := reached + part, rules):
            return True
    return False


def _with_rules_of(root: Path, folder: str, rules: _Rules) -> _Rules:
    file = root / folder / ".gitignore"
    if not file.is_file():
        return rules
    lines = os.fsdecode(file.read_bytes()).removeprefix("\ufeff").splitlines()
    return [(folder, patterns(lines)), *rules]


def _is_ignored(name: str, rules: _Rules) -> bool:
    for folder, spec in rules:
        verdict = spec.check_file(name.removeprefix(folder)).include
        if verdict is not None:
            return verdict
    return False
