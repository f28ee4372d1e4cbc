"""Where a name is defined that a file has from another, through re-exports."""

from collections.abc import Callable
from typing import NamedTuple

from reef_lsp.index.file_facts import ImportedName
from reef_lsp.index.project.facts import ProjectFacts

_MAX_RENAMES = 5


class Name(NamedTuple):
    path: str
    name: str


class Origins:
    def __init__(self, project: ProjectFacts, offered: Callable[[str, str], str | None]) -> None:
        """`offered` is asked with a path and a name, and says what that file itself calls it."""
        self._project = project
        self._offered = offered
        self._known: dict[Name, Name | None] = {}

    def imported(self, path: str, name: str) -> Name | None:
        key = Name(path, name)
        if key not in self._known:
            borrowed = self._project.files[path].wiring.borrowed.get(name)
            self._known[key] = self._search(path, borrowed, _MAX_RENAMES) if borrowed else None
        return self._known[key]

    def own_or_imported(self, path: str, name: str) -> Name | None:
        own = self._offered(path, name)
        return Name(path, own) if own else self.imported(path, name)

    def _search(self, start: str, borrowed: ImportedName, renames: int) -> Name | None:
        *outer, name = borrowed.name.split(".")
        waiting = [
            target
            for one, targets in self._project.links(start)
            if one.module == borrowed.module
            for target in targets
            if not outer or outer[-1] == _module_name(target)
        ]
        for path in waiting:
            if path not in self._project.files:
                continue
            if own := self._offered(path, name):
                return Name(path, own)
            if renames and (renamed := self._project.files[path].wiring.borrowed.get(name)):
                return self._search(path, renamed, renames - 1)
            for one, targets in self._project.links(path):
                if name in one.names or (one.reexport and "*" in one.names):
                    waiting += (target for target in targets if target not in waiting)
        return None


def _module_name(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2]
