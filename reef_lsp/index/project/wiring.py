"""Routes as they are served: with the prefixes and guards that other files give them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from reef_lsp.index.file_facts import Attachment, Route
from reef_lsp.index.project.checks import Checks
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.guards import is_guard
from reef_lsp.index.project.middleware import Sites
from reef_lsp.index.project.naming import is_test
from reef_lsp.index.project.origins import Name, Origins

_MAX_PLACES = 16
_MAX_STEPS = 200


class Served(NamedTuple):
    route: Route
    files: tuple[str, ...]  # the others that have a part in it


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
        self._definition = Origins(project, self._offered).imported
        self._checks = Checks(project)
        self._sites = Sites(project, self._checks)
        self._mounts: dict[Name, list[tuple[str, Attachment]]] = defaultdict(list)
        self._mounted: set[Name] = set()  # by the names under which they are mounted
        for path, facts in sorted(project.files.items()):
            for mount in () if is_test(path) else facts.wiring.mounts:
                if defined := self._definition(path, mount.name):
                    self._mounts[defined].append((path, mount))
                    self._mounted.add(Name(path, mount.name))

    def is_followed_include(self, path: str, route: Route) -> bool:
        return Name(path, route.handler) in self._mounted

    def served(self, path: str, route: Route) -> list[Served]:
        """One for each place where its router is mounted."""
        found: list[Served] = []
        pending = [(Name(path, route.root), self._with_views(path, route), tuple[Name, ...]())]
        for _ in range(_MAX_STEPS):
            if not pending or len(found) >= _MAX_PLACES:
                break
            router, inner, seen = pending.pop()
            outer = [] if router in seen else list(self._outwards(router, inner))
            pending += ((root, each, (*seen, router)) for root, each in reversed(outer))
            found += [] if outer else [inner]
        return [self._judged(path, each) for each in dict.fromkeys(found) or [Served(route, ())]]

    def _judged(self, path: str, served: Served) -> Served:
        """With the guards that are known by what they do, less those that only sound like one."""
        checks, route, files = self._checks, served.route, list(served.files)
        named = [
            (p, n) for p in dict.fromkeys((path, *files)) for n in checks.known(p, route.guards)
        ]
        demoted = {name for where, name in named if checks.is_null_check(where, name)}
        names = [name for name in route.guards if name not in demoted]
        proven = [each for each in named if checks.guards(*each)]
        handler = None if route.conduct else checks.definition(path, route.handler)
        where, conduct = (handler[0].path, handler[1]) if handler else (path, route.conduct)
        if conduct:
            is_guarded = bool(proven) or any(map(is_guard, names))
            found_in = checks.in_handler(where, conduct)
            proven += ((where, n) for n in found_in if not (is_guarded and n == conduct.asks))
        covers = list(self._sites.covers(path, route, served.files))
        files += (cover.path for cover in covers)
        sure = [(cover.path, cover.name) for cover in covers if cover.is_sure]
        proven += sure
        site_guards = tuple(name for _, name in sure)
        route = replace(route, site_guards=site_guards, may_have_middleware=len(sure) < len(covers))
        for where, name in (*proven, *(each for each in named if each[1] in demoted)):
            found = checks.definition(where, name)
            files += [where, found[0].path] if found else [where]
        own = tuple(dict.fromkeys(name for _, name in proven))
        route = replace(route, guards=tuple(dict.fromkeys((*names, *own))), proven=own)
        return Served(route, tuple(sorted(set(files) - {path})))

    def _with_views(self, path: str, route: Route) -> Served:
        guards, files = list(route.guards), list[str]()
        names = [Name(path, name) for name in route.borrows]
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
                    n for each in view.borrows if (n := Name(defined.path, each)) not in names
                )
                route = replace(route, partial=False) if name == (path, route.handler) else route
        return Served(replace(route, guards=tuple(dict.fromkeys(guards))), tuple(files))

    def _outwards(self, router: Name, inner: Served) -> Iterator[tuple[Name, Served]]:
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
            outer = (name for name in step.guards if Name(path, name) not in self._mounted)
            guards = tuple(dict.fromkeys((*outer, *route.guards)))
            served = Served(replace(route, path=whole, guards=guards), (*inner.files, path))
            yield Name(path, step.root), served

    def _ends(self, router: Name) -> list[Attachment]:
        return [e for e in self._project.files[router.path].wiring.routers if e.name == router.name]

    def _offered(self, path: str, name: str) -> str | None:
        facts = self._project.files[path]
        wiring = facts.wiring
        roots = {route.root for route in facts.routes} | {mount.root for mount in wiring.mounts}
        roots -= wiring.borrowed.keys()
        if name in roots or name in wiring.views or self._ends(Name(path, name)):
            return name
        return roots.pop() if name == "default" and len(roots) == 1 else None
