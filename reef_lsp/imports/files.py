"""The workspace's paths and configuration files, as resolvers look at them."""

import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from functools import cached_property
from typing import Any

Table = dict[str, Any]

_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*+[]}])")


class Files:
    def __init__(self, paths: Collection[str], read: Callable[[str], str | None]) -> None:
        self._given = paths
        self._read = read
        self._tables: dict[str, Table] = {}

    @cached_property
    def paths(self) -> Collection[str]:
        is_hashed = isinstance(self._given, AbstractSet | Mapping)
        return self._given if is_hashed else frozenset(self._given)

    def first(self, candidates: Iterable[str]) -> str | None:
        return next(filter(self.paths.__contains__, candidates), None)

    def folders_with(self, *names: str) -> list[str]:
        """Shallowest first. This looks at every path, so it is a last resort."""
        split = (path.rpartition("/") for path in self.paths if path.endswith(names))
        folders = {folder for folder, _, name in split if name in names}
        return sorted(folders, key=lambda folder: (folder.count("/"), folder))

    def table(self, path: str) -> Table:
        """A TOML or JSON file, which may have comments. One that is broken says nothing."""
        if path not in self._tables:
            text = self._read(path) if path in self.paths else None
            self._tables[path] = _parse(path, text.removeprefix("\ufeff")) if text else {}
        return self._tables[path]


def _parse(path: str, text: str) -> Table:
    try:
        if path.endswith(".toml"):
            import tomllib

            return tomllib.loads(text)
        for noise in (_COMMENT, _TRAILING_COMMA):
            text = noise.sub(r"\1", text)
        return table_at(json.loads(text))
    except (ValueError, RecursionError):
        return {}


def table_at(value: object, *keys: str) -> Table:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]


def join(folder: str, *relative: str) -> str:
    """The workspace's root is the empty path."""
    path = posixpath.normpath(posixpath.join(folder, *relative))
    return "" if path == "." else path


def below(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def upwards(folder: str) -> Iterator[str]:
    while folder:
        yield folder
        folder = folder_of(folder)
    yield ""
