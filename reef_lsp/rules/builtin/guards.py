"""A route that lacks the guard its siblings use.

Siblings hang on the same router in the same file. A route with no guard is flagged if at least two
of its siblings, and three quarters of them, have one. Outside Next.js it is also flagged if four or
more on its router share a prefix of its path and all have a guard; or, on a router of fewer than
three routes, if all the others in its folder have one, and they are eight or more.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.index.file_facts import ACTION, Route
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.guards import guards_of, is_guard, is_marked_open
from reef_lsp.index.project.naming import is_test, words_of
from reef_lsp.index.project.wiring import served_routes
from reef_lsp.model.report import Related, Severity, Tag
from reef_lsp.rules.builtin.rule import Hit, Rule

# Words of a path that those who are not signed in have to reach.
_OPEN_PATH = re.compile(
    r"\b(log ?(in|out)|sign ?(in|out|up)|register|o?auth\d?|oidc|sso|saml|callback|(web ?)?hooks?"
    r"|health\w*|ping|heartbeat|read(yz|iness)|live(z|ness)|public|static|assets|favicon|robots"
    r"|sitemap|well known|openapi|swagger|unsubscribe|csrf|(forgot|reset|recover) password"
    r"|password (reset|recovery)|(verify|confirm) email)\b"
)
# These say so only when they are the whole path: `/status`, but not `/orders/:id/status`.
_OPEN_ALONE = re.compile(
    r"(api ?)?(v \d+ ?)?(status|version|ready|live|metrics|docs|about|token|refresh|terms|privacy"
    r"|contact|pricing)"
)
_SECRET_IN_PATH = re.compile(r"[:<{\[]token\b")  # as in the link of an invitation
_WHOLE_APPS = {"app", "application", "server"}
_READS = {"GET", "ANY"}
_MOST_RELATED = 3
_SEVERAL, _MANY = 4, 8


class Placed(NamedTuple):
    path: str
    route: Route


def _find(project: ProjectFacts) -> Iterator[Hit]:
    routes = [
        Placed(path, route)
        for path, route in served_routes(project)
        if not (is_test(path) or _is_left_to_middleware(path, route))
        if not _is_open(route) and (guards_of(route) or not _may_guard_itself(project, path, route))
    ]
    families: dict[tuple[str, str], list[Placed]] = defaultdict(list)
    folders: dict[str, list[Placed]] = defaultdict(list)
    for placed in routes:
        for key in _families(placed):
            families[key].append(placed)
        folders[placed.path.rpartition("/")[0]].append(placed)
    for placed in routes:
        if guards_of(placed.route):
            continue
        family = next((families[key] for key in _families(placed) if len(families[key]) > 2), [])
        if placed.route.framework == "next":
            siblings = _telling(placed, family)
        elif family:
            siblings = _telling(placed, family) or _under_its_prefix(placed, family)
        else:
            siblings = _all_guarded(placed, folders[placed.path.rpartition("/")[0]], _MANY)
        if siblings:
            yield _hit(placed, siblings)


def _under_its_prefix(placed: Placed, family: list[Placed]) -> list[Placed]:
    """A router that serves open pages too may still guard all of `/tickets/`."""
    parts = placed.route.path.strip("/").split("/")
    for depth in range(len(parts), 0, -1):
        near = [o for o in family if o.route.path.strip("/").split("/")[:depth] == parts[:depth]]
        if siblings := _all_guarded(placed, near, _SEVERAL):
            return siblings
    return []


def _all_guarded(placed: Placed, group: list[Placed], least: int) -> list[Placed]:
    others = _others(placed, group)
    return others if len(others) >= least and all(guards_of(o.route) for o in others) else []


def _others(placed: Placed, group: list[Placed]) -> list[Placed]:
    """Several methods on one line are one decision."""
    decisions = {(other.path, other.route.span): other for other in group}
    decisions.pop((placed.path, placed.route.span), None)
    return list(decisions.values())


def _is_api(path: str) -> bool:
    return "/pages/api/" in f"/{path}" or "/route." in path


def _is_left_to_middleware(path: str, route: Route) -> bool:
    """Such a page says nothing of the pages that the middleware leaves open on purpose."""
    return bool(route.site_guards) and guards_of(route) == route.site_guards and not _is_api(path)


def _is_open(route: Route) -> bool:
    if route.method in ("HEAD", "OPTIONS") or is_marked_open(route):
        return True
    if _SECRET_IN_PATH.search(route.path):
        return True
    fixed = re.sub(r"<[^<>]*>|\{[^{}]*\}|\[[^\[\]]*\]|:\w+", " x ", route.path)
    phrase = " ".join(words_of(fixed))
    if not phrase:
        front = route.router in _WHOLE_APPS or route.handler in ("index", "home", "root")
        return (front or route.framework == "next") and route.method in _READS
    return bool(_OPEN_PATH.search(phrase) or _OPEN_ALONE.fullmatch(phrase))


def _families(placed: Placed) -> list[tuple[str, str]]:
    """Its router; or in Next.js, where each path has a file, the folders around it."""
    if placed.route.method == ACTION:
        return [(placed.path, ACTION), (placed.path.rpartition("/")[0], ACTION)]
    if placed.route.framework != "next":
        return [(placed.path, placed.route.router)]
    folders = placed.path.split("/")[:-1]
    top = max((at for at, name in enumerate(folders) if name in ("app", "pages")), default=0)
    # A page is guarded in other ways than an API: by its layout, or by what it fetches.
    kind = "api" if _is_api(placed.path) else "page"
    return [("/".join(folders[:depth]), kind) for depth in range(len(folders), top, -1)]


def _may_guard_itself(project: ProjectFacts, path: str, route: Route) -> bool:
    """Can its view, which is in another module, have a guard there? Only if that names one."""
    if not route.partial:
        return False
    name = route.handler.rpartition(".")[2]
    modules = (project.files.get(each) for _, targets in project.links(path) for each in targets)
    for facts in filter(None, modules):
        defined = [symbol.name for symbol in facts.symbols if not symbol.container]
        if name in defined:
            imported = [each for one in facts.imports for each in (one.module, *one.names)]
            return any(map(is_guard, [*imported, *defined]))
    return True


def _telling(placed: Placed, family: list[Placed]) -> list[Placed]:
    """The routes that show this one to be the odd one out, if there are such."""
    reads = [other for other in family if other.route.method in _READS]
    open_reads = sum(not guards_of(other.route) for other in reads)
    if placed.route.method not in _READS:
        groups = [family, [other for other in family if other.route.method not in _READS]]
    elif open_reads > 2 or open_reads == len(reads) > 1:
        groups = []  # it is usual here that anyone may read
    else:
        groups = [family]
    for group in groups:
        others = _others(placed, group)
        guarded = sum(bool(guards_of(other.route)) for other in others)
        if guarded >= 2 and guarded * 4 >= len(others) * 3:
            return others
    return []


def _hit(placed: Placed, siblings: list[Placed]) -> Hit:
    counts = Counter(guard for other in siblings for guard in guards_of(other.route))
    [(guard, count)] = counts.most_common(1)
    models = [other for other in siblings if guard in other.route.guards][:_MOST_RELATED]
    return Hit(
        placed.path,
        placed.route.span,
        f"{placed.route.method} {placed.route.path or '/'} has no guard, "
        f"but `{guard}` guards {count} of the {len(siblings)} routes beside it",
        tuple(
            Related(path, route.span, f"{route.method} {route.path or '/'} uses `{guard}`")
            for path, route in models
        ),
    )


MISSING_GUARD = Rule(
    "auth/missing-guard",
    Severity.WARN,
    True,
    "A route lacks the guard that its siblings use.",
    _find,
    (Tag.SECURITY,),
)
