"""The folders in which an analyzer is configured, with their configuration and executables."""

import contextlib
import fnmatch
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.pinned import Install
from reef_lsp.analyzers.selection import FileSelection
from reef_lsp.files import disk
from reef_lsp.files.globs import with_braces_expanded
from reef_lsp.files.listing import Listing, list_files, patterns
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.settings.definition import ConfigFile, Definition
from reef_lsp.system import programs


class Packages:
    """A package is a folder ("" is the root) in which the analyzer is started."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._tree = setup.tree
        self._definition = it = setup.definition
        self._names = [*(file.name for file in config_files(it)), *it.other_config_files]
        self._executables: dict[str, str | None] = {}
        self.selection = FileSelection(it)
        self._pinned = Install(it) if it.packages else None
        self.install = self._pinned if setup.trusted else None

    @cached_property
    def program(self) -> str:
        """Of two, the one that the project names, or else the one that it has."""
        it, root = self._definition, self._setup.tools_root
        own, other = it.executable or (it.command or ("",))[0], it.other_program
        if it.executable or not other:
            return own
        if any(other in word for word in it.packages or (*self.marked.values(), *it.args)):
            return other
        finders = () if it.packages else (executables.in_project, executables.find)
        folder = min(self.marked, default="")
        return next((n for find in finders for n in (own, other) if find(n, root, folder)), own)

    @cached_property
    def marked(self) -> dict[str, str]:
        found = marked_folders(self._tree, config_files(self._definition))
        found = {f: path for f, path in found.items() if f not in self._setup.ceded}
        if self._definition.only_with:
            found = self._in_use(found)
        if self._definition.one_package:
            return {"": found[""]} if "" in found else {}
        if self.selection.is_everything:
            return found
        return {f: path for f, path in found.items() if not f or f in self._kept.folders}

    @cached_property
    def folders(self) -> list[str]:
        it = self._definition
        # A configuration that the settings name overrides those in the folders.
        if self.has_config_arg and (self.named_files or not it.finds_nested_config):
            return self._with_modules({""})
        if it.finds_nested_config and it.needs_config and self.marked:  # only the outermost
            return [f for f in self.marked if not any(_below(g, [f]) for g in self.marked)]
        if it.finds_nested_config:  # so only another executable makes a package
            near = marked_folders(self._tree, [ConfigFile(f.name) for f in config_files(it)])
            own = (f for f in near if self.preferred(f) != self.preferred(f.rpartition("/")[0]))
            return sorted({"", *own})
        covers_root = not self.marked or (self._setup.listed and not it.needs_config)
        return self._with_modules({*self.marked, ""} if covers_root else {*self.marked})

    def _with_modules(self, folders: set[str]) -> list[str]:
        modules = marked_folders(self._tree, list(map(ConfigFile, self._definition.module_files)))
        inner = (m for m in modules if any(not f or m.startswith(f"{f}/") for f in folders))
        return sorted({*folders, *inner})

    def owner(self, path: str) -> str | None:
        """The nearest package above a file."""
        folder = path.rpartition("/")[0]
        if folder not in self._owners:
            self._owners[folder] = self.owner(folder)
        return self._owners[folder]

    def inside(self, folder: str) -> list[str]:
        """The packages below one, relative to it."""
        return _below(folder, self.folders)

    def left_out(self, folder: str) -> list[str]:
        """What `exclude` in the settings takes out of a package, relative to it."""
        return _below(folder, self._excluded)

    def executable(self, package: str) -> str | None:
        if self._definition.bundled and not self._setup.trusted:
            return executables.bundled()
        return self.preferred(package)

    def preferred(self, package: str) -> str | None:
        """The executable that a trusted workspace gets."""
        if self._pinned and not os.path.dirname(self.program):
            own, it = self._pinned.program(self.program), self._definition
            # A command of the project's may start with a shell, and only use the packages.
            if not (it.is_own_command and self._pinned.is_ready) or os.path.exists(own):
                return own
        if package not in self._executables:
            self._executables[package] = self._find(package)
        return self._executables[package]

    def python(self, package: str) -> str | None:
        """That of the project's environment, whose packages a type checker has to see."""
        if self._pinned and self._pinned.python:
            return self._pinned.python
        # An executable that the settings choose has its own, whichever one is activated.
        activated = not self._definition.executable
        return executables.in_project("python", self._setup.tools_root, package, activated)

    def has_option(self, *options: str) -> bool:
        return any(argument.partition("=")[0] in options for argument in self._definition.args)

    @property
    def has_config_arg(self) -> bool:
        return self.has_option(*self._definition.config_args)

    def is_named_as_config(self, path: str) -> bool:
        return any(is_named(path, name) for name in self._names)

    @cached_property
    def named_files(self) -> list[Path]:
        """The files that its command line names, and those in a folder of configuration."""
        it, found = self._definition, []
        words = [*(it.command or ()), *it.args]
        if it.is_own_command:  # as in `sh -c`
            words += [part.strip("'\"") for word in words for part in word.split()]
        for place in map(self._tree.file, {"", *self.marked}):
            for before, word in zip(("", *words), words, strict=False):
                option, _, name = (
                    word.partition("=") if word.startswith("-") else (before, "", word)
                )
                file = Path(os.path.normpath(place / os.path.expanduser(name)))
                if os.path.isfile(file):
                    found.append(file)
                elif name and option in it.config_args and not place.is_relative_to(file):
                    found += _files_under(file)
        return sorted(set(found))

    @cached_property
    def outer_files(self) -> list[Path]:
        """Configuration that the listing lacks, or may lack."""
        names = user_files(self._definition.user_config_files, os.environ, sys.platform)
        user = [Path(file) for file in map(os.path.expanduser, names) if os.path.isfile(file)]
        return [*self._in([self._tree.root, *self._tree.root.parents]), *user, *self.named_files]

    def config_files(self, folder: str | None = None) -> list[Path]:
        """Those that bear on a folder, or on any."""
        if folder is not None:
            inner = self._in(executables.upwards(self._tree.root, folder))
        else:
            names = {name.rpartition("/")[2] for name in self._names}
            listed = (path for name in names for path in self._tree.listing.by_name.get(name, ()))
            ignored = (path for path in self._tree.unlisted if path.rpartition("/")[2] in names)
            inner = self._in(map(self._tree.file, self.folders))
            inner += map(self._tree.file, filter(self.is_named_as_config, [*listed, *ignored]))
        return sorted({*inner, *self.outer_files})

    def mentions(self, pattern: str, folder: str | None = None) -> bool:
        """Does an argument, or the text of `config_files`, match a regular expression?"""
        texts = [" ".join(self._definition.args), *map(self._own_text, self.config_files(folder))]
        return any(re.search(pattern, text) for text in texts)

    def _in_use(self, found: dict[str, str]) -> dict[str, str]:
        """For an analyzer with no configuration of its own. To list it is to depend on it."""
        it = self._definition
        own = [path for path in self._tree.paths if path.endswith(it.only_with)] if found else []
        able = {f: path for f, path in found.items() if _below(f, own)}
        used = {
            folder: path
            for folder, path in able.items()
            for place in executables.upwards(self._tree.root, folder)
            if f'"{it.usage.npm}' in text_of(place / "package.json")
        }
        return used or (able if self._setup.listed else {})

    def _own_text(self, file: Path) -> str:
        """Less other tools' tables."""
        entries = config_files(self._definition)
        own = "|".join(re.escape(f.section[5:]) for f in entries if f.section.startswith("tool."))
        other = rf"(?m)^\[+tool\.(?!\W*(?:{own})\b).*(?:\n(?![ \t]*\[).*)*"
        return re.sub(other, "", text_of(file)) if own else text_of(file)

    def _in(self, folders: Iterable[Path]) -> list[Path]:
        found: list[Path] = []
        for folder in folders:
            for name in self._names:
                if name.endswith("/"):
                    found += _files_under(folder / name)
                elif "*" in name:
                    found += folder.glob(name) if folder.is_relative_to(self._tree.root) else []
                elif os.path.isfile(f"{folder}/{name}"):
                    found.append(folder / name)
        return found

    def _find(self, package: str) -> str | None:
        it, root = self._definition, self._setup.tools_root
        if it.bundled and not it.executable:  # never one that merely is on PATH
            own, bundled = (
                executables.in_project(self.program, root, package),
                executables.bundled(),
            )
            return own if own and not (bundled and os.path.samefile(own, bundled)) else bundled
        # A script in a copy of the tree has to find that copy, if it looks beside itself.
        in_copy, is_name = self._tree.root / self.program, not os.path.dirname(self.program)
        if it.is_own_command and not is_name and (script := programs.which(str(in_copy))):
            return script
        places = (up / f for up in executables.upwards(root, package) for f in it.installed_in)
        own_copies = filter(None, (programs.which(self.program, p) for p in places if is_name))
        return next(own_copies, None) or executables.find(self.program, root, package)

    @cached_property
    def _owners(self) -> dict[str, str | None]:
        return {"": None} | {folder: folder for folder in self.folders}

    @cached_property
    def _kept(self) -> Listing:
        if self.selection.is_everything:
            return self._tree.listing
        return Listing(tuple(filter(self.selection.keeps, self._tree.paths)))

    @cached_property
    def _excluded(self) -> list[str]:
        if not self._setup.settings.exclude and self.selection.is_everything:
            return []
        found, listing = set(), self._kept
        for path in set(list_files(self._tree.root).paths) - listing.members:
            top = path
            while (above := top.rpartition("/")[0]) and above not in listing.folders:
                top = above
            found.add(top)
        return sorted(found)


def config_files(definition: Definition) -> list[ConfigFile]:
    return [ConfigFile(f) if isinstance(f, str) else f for f in definition.config_files]


def user_files(names: Iterable[str], env: Mapping[str, str], platform: str) -> list[str]:
    """`~/.config` stands for each folder in which programs keep such files on this system."""
    folders = [env.get("XDG_CONFIG_HOME") or "~/.config"]
    if platform == "darwin":
        folders += ["~/.config", "~/Library/Application Support"]
    elif platform == "win32":
        folders += ["~/.config", *filter(None, map(env.get, ("APPDATA", "LOCALAPPDATA")))]
    return list(dict.fromkeys(n.replace("~/.config", f) for n in names for f in folders))


def is_named(path: str, name: str) -> bool:
    if name.endswith("/"):
        return f"/{name}" in f"/{path}"
    if "*" in name:
        return fnmatch.fnmatchcase(path.rpartition("/")[2], name)
    return f"/{path}".endswith(f"/{name}")


def matcher(globs: Sequence[str]) -> Callable[[str], bool]:
    """For patterns as in `.gitignore`, with `{a,b}`. Plain names and endings take a short cut."""
    with contextlib.suppress(ValueError):
        globs = with_braces_expanded(globs)
    if not all(re.fullmatch(r"\*|\*\.[\w.+-]+|[\w-]*\.[\w.-]+", glob) for glob in globs):
        return patterns(globs).match_file
    endings = tuple(glob[1:] if glob.startswith("*") else f"/{glob}" for glob in globs)
    return lambda path: f"/{path}".endswith(endings)


def marked_folders(tree: FileTree, files: Sequence[ConfigFile]) -> dict[str, str]:
    """Each folder that has one of the files, with the first that it has."""
    files = [each for file in files for each in _matching(file, tree)]
    # The root is always looked at, since people keep a configuration there that git ignores.
    candidates = {""}
    for file in files:
        name, listing = file.name.rstrip("/"), tree.listing
        named = listing.by_name if name == file.name else listing.folders_by_name
        paths = named.get(name.rpartition("/")[2], ())
        candidates |= {p.removesuffix(name).rstrip("/") for p in paths if is_named(p, name)}
    found = {}
    for folder in sorted(candidates):
        for file in files:
            path = f"{folder}/{file.name}" if folder else file.name
            if _is_there(os.path.join(tree.root, to_os(path)), file):
                found[folder] = path
                break
    return found


def _matching(file: ConfigFile, tree: FileTree) -> list[ConfigFile]:
    """With the names that its `*` stands for."""
    if "*" not in file.name:
        return [file]
    return [replace(file, name=n) for n in sorted(fnmatch.filter(tree.listing.by_name, file.name))]


def text_of(file: str | Path) -> str:
    """Empty if it cannot be read: the analyzer will say why."""
    try:
        return Text.decode(disk.read(file)).content
    except (OSError, ValueError):
        return ""


def _is_there(path: str, file: ConfigFile) -> bool:
    if not os.path.lexists(path):  # with its `/`, only a folder does
        return False
    pattern = file.contains
    if "." in file.section:  # TOML can spell a table in many ways
        keys = r"""[ \t]*\.[ \t]*["']?""".join(map(re.escape, file.section.split(".")))
        pattern = rf"^[ \t]*\[*[ \t]*{keys}\b(?!-)"
    elif file.section:
        pattern = rf"^\[{re.escape(file.section)}\]"
    return not pattern or bool(re.search(pattern, text_of(path), re.MULTILINE))


def _files_under(folder: Path) -> Iterator[Path]:
    for place, below, names in os.walk(folder):
        below[:] = sorted(set(below) - {".git", "node_modules", "__pycache__"})
        yield from (Path(place, name) for name in sorted(names))


def _below(folder: str, paths: Iterable[str]) -> list[str]:
    prefix = f"{folder}/" if folder else ""
    return [path.removeprefix(prefix) for path in paths if path and path.startswith(prefix)]
