"""What stands before all of a site's routes: Next.js's middleware and Django's `MIDDLEWARE`.

It guards a route if it turns strangers away and covers the path, by `config.matcher` and its own
`if`s. Where that cannot be told, it is not listed and the route is `partial`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.index.file_facts import ACTION, Route, SiteMiddleware
from reef_lsp.index.project.checks import Checks
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.guards import is_marked_open
from reef_lsp.index.project.naming import is_test, shared_depth

# Libraries' own, which refuse whoever is not signed in.
_REFUSING = re.compile(
    r"\w*(?:LoginRequired|RequireLogin)Middleware|withAuth|authMiddleware|withMiddlewareAuthRequired"
)
_UNKNOWN = re.compile(r"auth", re.IGNORECASE)
_PARAMETER = re.compile(r"(/?):\w+(\((?:[^()]|\([^()]*\))*\))?([*+?]?)")
_SECONDS = 0.1


class Cover(NamedTuple):
    path: str
    name: str
    is_sure: bool  # or else it may be a guard of this route, and Reef cannot tell


class Sites:
    def __init__(self, project: ProjectFacts, checks: Checks) -> None:
        self._project, self._checks = project, checks
        self._declared = {
            path: facts.wiring.middleware
            for path, facts in sorted(project.files.items())
            if facts.wiring.middleware and not is_test(path)
        }

    def covers(self, path: str, route: Route, files: tuple[str, ...]) -> Iterator[Cover]:
        """A server action can be called through any page, so no matcher can be relied on."""
        if route.framework == "next" and route.method != ACTION:
            for where, declared in self._declared.items():
                folder = where.removesuffix(where.rpartition("/")[2])
                if path.startswith((f"{folder}app/", f"{folder}pages/")) and where[-3:] != ".py":
                    yield from (c for each in declared for c in self._cover(where, each, route))
        elif route.framework == "django" and not is_marked_open(route):
            yield from self._django(path, route, files)

    def _django(self, path: str, route: Route, files: tuple[str, ...]) -> Iterator[Cover]:
        """Of several settings, any may be in use."""
        settings = [where for where in self._declared if where.endswith(".py")]
        depth = max((shared_depth(path, where) for where in settings), default=0)
        nearest = [where for where in settings if shared_depth(path, where) == depth]
        imports = (one for each in (path, *files) for one in self._project.files[each].imports)
        # REST framework takes its views out of Django's `LoginRequiredMiddleware`.
        may_be_api = any(one.module.startswith("rest_framework") for one in imports)
        for where in nearest:
            for each in self._declared[where]:
                is_in_all = all(each in self._declared[other] for other in nearest)
                is_sure = is_in_all and not (may_be_api and each.name == "LoginRequiredMiddleware")
                for cover in self._cover(where, each, route):
                    yield cover._replace(is_sure=cover.is_sure and is_sure)

    def _cover(self, where: str, middleware: SiteMiddleware, route: Route) -> Iterator[Cover]:
        name, checks = middleware.name, self._checks
        address = "/" + re.sub(r"\[+[^/]*\]|<[^/]*>", "x", route.path).lstrip("/")
        if middleware.matchers and not any(_matches(one, address) for one in middleware.matchers):
            return
        conditions = list(checks.conditions(where, name))
        for only, exempt in ((each.only, each.exempt) for each in conditions):
            if _is_under(address, exempt) or (only and not _is_under(address, only)):
                return
        if checks.denies(where, name) or _REFUSING.fullmatch(middleware.wrapper or name):
            is_clear = not (middleware.is_unclear or any(each.is_unclear for each in conditions))
            yield Cover(where, name, is_clear)
        elif route.framework == "next" and not checks.definition(where, name):
            yield from [Cover(where, name, False)] if _UNKNOWN.search(middleware.wrapper) else ()


def _is_under(address: str, prefixes: tuple[str, ...]) -> bool:
    return any(address == "/" if one == "/" else f"{address}/".startswith(one) for one in prefixes)


def _matches(matcher: str, address: str) -> bool:
    """In the notation of path-to-regexp, where a group is a regular expression."""
    import regex  # slow to import, and it can give up on a pattern that runs away

    def parameter(found: re.Match[str]) -> str:
        return f"(?:{found[1]}{found[2] or '[^/]+'}){found[3]}"

    pattern = re.sub(r"\(\?:", "(?\0", matcher)
    pattern = _PARAMETER.sub(parameter, pattern).replace("(?\0", "(?:")
    try:
        return regex.fullmatch(f"(?:{pattern})/?", address, timeout=_SECONDS) is not None
    except (regex.error, TimeoutError):
        return False
