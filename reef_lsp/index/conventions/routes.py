"""How routes are declared and guarded."""

from collections import defaultdict
from collections.abc import Iterator

from reef_lsp.index.conventions.tally import tally
from reef_lsp.index.conventions.values import Convention, Example
from reef_lsp.index.file_facts import Route
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.guards import guards_of
from reef_lsp.index.project.naming import is_test
from reef_lsp.index.project.wiring import served_routes
from reef_lsp.model.errors import counted


def guards(project: ProjectFacts) -> Iterator[Convention]:
    routes = _routes(project)
    guarded: dict[str, list[Example]] = defaultdict(list)
    for route, place in routes:
        for guard in guards_of(route):
            guarded[guard].append(place)
    for guard, places in guarded.items():
        summary = f"`{guard}` guards {len(places)} of {counted(len(routes), 'route')}."
        yield tally("auth_guard", guard, summary, places, len(routes))


def patterns(project: ProjectFacts) -> Iterator[Convention]:
    routes = _routes(project)
    frameworks: dict[str, list[Example]] = defaultdict(list)
    prefixes: dict[str, list[Example]] = defaultdict(list)
    for route, place in routes:
        frameworks[route.framework].append(place)
        prefixes[_prefix(route.path)].append(place)
    for framework, places in frameworks.items():
        files = sorted({place.path for place in places})
        where = files[0] if len(files) == 1 else f"{len(files)} files{_common_folder(files)}"
        summary = f"{framework} declares {counted(len(places), 'route')}, in {where}."
        yield tally("route_pattern", framework, summary, places, len(routes))
    for prefix, places in prefixes.items():
        if prefix and len(places) >= max(2, len(routes) / 10):
            summary = f"{len(places)} of {len(routes)} routes lie under `{prefix}`."
            yield tally("route_pattern", prefix, summary, places, len(routes))


def _routes(project: ProjectFacts) -> list[tuple[Route, Example]]:
    return [
        (route, Example(path, route.span.line, _described(route)))
        for path, route in served_routes(project)
        if not is_test(path)
    ]


def _described(route: Route) -> str:
    guarded = f" with {', '.join(route.guards)}" if route.guards else ""
    return f"{route.method} {route.path or '/'}{guarded}"


def _prefix(path: str) -> str:
    """Its first part, and a version that follows that."""
    first, second, *_ = [*path.lstrip("^/").split("/"), ""]
    if not first[:1].isalpha():
        return ""
    return f"/{first}/{second}" if second[:1] == "v" and second[1:].isdigit() else f"/{first}"


def _common_folder(files: list[str]) -> str:
    pairs = zip(files[0].split("/"), files[-1].split("/"), strict=False)
    depth = next((at for at, (first, last) in enumerate(pairs) if first != last), 0)
    return f" under {'/'.join(files[0].split('/')[:depth])}/" if depth else ""
