"""Routes as they are served: with the prefixes and guards that other files give them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from reef_lsp.index.file_facts import Attachment, ImportedName, Route
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.naming import is_test

_MAX_PLACES = 16
_MAX_STEPS = 200
_MAX_RENAMES = 5


class Served(NamedTuple):
    route: Route
    files: tuple[str, ...]  # the others that have a part in it


class _Name(NamedTuple):
    path: str
    name: str


def joined(*pieces: str) -> str:
    path = ""
    for piece in filter(None, pieces):
        path = f"{path.rstrip('/')}/{piece.lstrip('/')}"
    return path


def served_routes(project: ProjectFacts) -> Iterator[tuple[str, Route]]:
    """Each with the file that declares it. An `include` gives way to what it includes."""
    wires = Wires(project)
    for path, facts in sorted(project.files.items()):
        for route in facts.routes:
            if not wires.is_followed_include(path, route):
                yield from ((path, served.route) for served in wires.served(path, route))


class Wires:
    def __init__(self, project: ProjectFacts) -> None:
        self._project = project
        self._definitions: dict[_Name, _Name | None] = {}
        self._mounts: dict[_Name, list[tuple[str, Attachment]]] = defaultdict(list)
        self._mounted: set[_Name] = set()  # by the names under which they are mounted
        for path, facts in sorted(project.files.items()):
            for mount in () if is_test(path) else facts.wiring.mounts:
                if defined := self._definition(path, mount.name):
                    self._mounts[defined].append((path, mount))
                    self._mounted.add(_Name(path, mount.name))

    def is_followed_include(self, path: str, route: Route) -> bool:
        return _Name(path, route.handler) in self._mounted

    def served(self, path: str, route: Route) -> list[Served]:
        """One for each place where its router is mounted."""
        found: list[Served] = []
        pending = [(_Name(path, route.root), self._with_views(path, route), tuple[_Name, ...]())]
        for _ in range(_MAX_STEPS):
            if not pending or len(found) >= _MAX_PLACES:
                break
            router, inner, seen = pending.pop()
            outer = [] if router in seen else list(self._outwards(router, inner))
            pending += ((root, each, (*seen, router)) for root, each in reversed(outer))
            found += [] if outer else [inner]
        return [
            Served(each, tuple(sorted(set(files) - {path}))) for each, files in dict.fromkeys(found)
        ] or [Served(route, ())]

    def _with_views(self, path: str, route: Route) -> Served:
        guards, files = list(route.guards), list[str]()
        names = [_Name(path, name) for name in route.borrows]
        for name in names:
            defined = self._definition(*name)
            view = (
                self._project.files[defined.path].wiring.views.get(defined.name)
                if defined
                else None
            )
            if defined and view and len(names) < _MAX_STEPS:
                guards += view.guards
                files.append(defined.path)
                names += (
                    n for each in view.borrows if (n := _Name(defined.path, each)) not in names
                )
                route = replace(route, partial=False) if name == (path, route.handler) else route
        return Served(replace(route, guards=tuple(dict.fromkeys(guards))), tuple(files))

    def _outwards(self, router: _Name, inner: Served) -> Iterator[tuple[_Name, Served]]:
        """Up to the module that made an imported router, or else to those that mount it."""
        defined = self._definition(*router)
        steps = (
            [(defined.path, e) for e in self._ends(defined)]
            if defined
            else self._mounts.get(router, ())
        )
        route = inner.route
        for path, step in steps[:_MAX_PLACES]:
            rest = route.path
            if step.replaces_prefix:
                own = next((end.prefix.rstrip("/") for end in self._ends(router)), "")
                rest = rest.removeprefix(own)
            whole = joined(step.prefix, rest) or "/"
            if rest == "/" and route.framework in ("express", "hono"):
                whole = whole.rstrip("/") or "/"
            # In `app.use("/api", admin)`, only the module behind the name tells it from a guard.
            outer = (name for name in step.guards if _Name(path, name) not in self._mounted)
            guards = tuple(dict.fromkeys((*outer, *route.guards)))
            served = Served(replace(route, path=whole, guards=guards), (*inner.files, path))
            yield _Name(path, step.root), served

    def _ends(self, router: _Name) -> list[Attachment]:
        return [e for e in self._project.files[router.path].wiring.routers if e.name == router.name]

    def _definition(self, path: str, name: str) -> _Name | None:
        """Where a router or view is defined that a file has from another."""
        key = _Name(path, name)
        if key not in self._definitions:
            borrowed = self._project.files[path].wiring.borrowed.get(name)
            self._definitions[key] = (
                self._search(path, borrowed, _MAX_RENAMES) if borrowed else None
            )
        return self._definitions[key]

    def _search(self, start: str, borrowed: ImportedName, renames: int) -> _Name | None:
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
                return _Name(path, own)
            if renames and (renamed := self._project.files[path].wiring.borrowed.get(name)):
                return self._search(path, renamed, renames - 1)
            for one, targets in self._project.links(path):
                if name in one.names or (one.reexport and "*" in one.names):
                    waiting += (target for target in targets if target not in waiting)
        return None

    def _offered(self, path: str, name: str) -> str | None:
        facts = self._project.files[path]
        wiring = facts.wiring
        roots = {route.root for route in facts.routes} | {mount.root for mount in wiring.mounts}
        roots -= wiring.borrowed.keys()
        if name in roots or name in wiring.views or self._ends(_Name(path, name)):
            return name
        return roots.pop() if name == "default" and len(roots) == 1 else None


def _module_name(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").rpartition("/")[2]
