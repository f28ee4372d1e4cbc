"""Workspace paths: relative, with `/`, and valid Unicode even where the file's name is not.

A byte that is not UTF-8 is written as `\\xff`, so that any path can go into JSON and SQLite.
"""

import os
import re
from collections.abc import Collection
from pathlib import Path

REEF_FOLDER = ".reef"

_NEEDS_ESCAPE = re.compile(r"[\udc80-\udcff]|\\(?=x(?:[89a-f][0-9a-f]|5c))")
_ESCAPE = re.compile(r"\\x([89a-f][0-9a-f]|5c)")


def from_os(name: str) -> str:
    if name.isascii() and "\\" not in name:
        return name
    name = name.replace(os.sep, "/")
    return _NEEDS_ESCAPE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", name)


def to_os(path: str) -> str:
    if "\\" not in path:
        return path
    return _ESCAPE.sub(lambda match: os.fsdecode(bytes.fromhex(match[1])), path)


def relative_to(root: Path, path: Path) -> str | None:
    """The workspace path of an absolute one ("." for the root), or None if it lies outside.

    A link to a file is a file of its own, so only the folders are resolved at first.
    """
    path = Path(os.path.normpath(path))
    for spelling in (Path(os.path.realpath(path.parent), path.name), Path(os.path.realpath(path))):
        if spelling.is_relative_to(root):
            return from_os(spelling.relative_to(root).as_posix())
    return None


def is_within(path: str, selection: Collection[str] | None) -> bool:
    """Is `path` one of the selected files, or in a selected folder? None selects everything."""
    if selection is None or "." in selection:
        return True
    while path and path not in selection:
        path = path.rpartition("/")[0]
    return bool(path)


def find_root(start: Path) -> Path:
    """The nearest folder upwards with `.reef/`, else the git root, else `start`."""
    start = Path(os.path.realpath(start))
    for marker, is_there in ((REEF_FOLDER, os.path.isdir), (".git", os.path.exists)):
        for folder in (start, *start.parents):
            if is_there(folder / marker):
                return folder
    return start
