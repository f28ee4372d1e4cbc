"""Apps, routers and blueprints, and where one that is mounted on another ends up."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.index.extract.guards import distinct
from reef_lsp.index.extract.source import ancestors, holds
from reef_lsp.index.file_facts import Attachment
from reef_lsp.index.project.wiring import joined
from reef_lsp.syntax.language import kinds

_MAX_PLACES = 16
_MAX_STEPS = 200
_ANY_ROUTE = "/{any}"
_FUNCTIONS = kinds("""function_definition function_declaration function_expression arrow_function
    method_definition""")


class Middleware(NamedTuple):
    names: tuple[str, ...]
    since: int = 0  # it covers what is added after this byte
    path: str = ""
    is_exact: bool = False

    def covers(self, path: str, byte: int) -> bool:
        if byte < self.since or not self.path:
            return byte >= self.since
        wanted, given = _segments(self.path), _segments(path)
        if len(given) < len(wanted) or (self.is_exact and len(given) > len(wanted)):
            return False
        return all(a == b or a[0] in ":*" for a, b in zip(wanted, given, strict=False))


class Place(NamedTuple):
    path: str
    guards: tuple[str, ...]
    root: str


class Mount(NamedTuple):
    parent: "Router"
    prefix: str
    guards: tuple[str, ...] = ()
    byte: int = 0
    replaces_prefix: bool = False  # as Flask's `url_prefix` does

    def attachments(self, name: str) -> list[Attachment]:
        """If what it mounts is in another file."""
        return [
            Attachment(name, at.root, at.prefix, (*at.guards, *self.guards), self.replaces_prefix)
            for at in self.parent.attachments(name, self.prefix, self.byte)
        ]


@dataclass(eq=False)
class Router:
    framework: str
    name: str = ""
    prefix: str = ""
    middleware: list[Middleware] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)

    def places(self, path: str, byte: int) -> list[Place]:
        """Each whole path of a route that is added at `byte`, with the guards on the way to it."""
        found: list[Place] = []
        pending: list[tuple[Router, str, int, tuple[str, ...], tuple[Router, ...]]]
        pending = [(self, path, byte, (), ())]
        for _ in range(_MAX_STEPS):
            if not pending or len(found) >= _MAX_PLACES:
                break
            router, path, byte, inner, seen = pending.pop()
            own = [
                name for one in router.middleware if one.covers(path, byte) for name in one.names
            ]
            guards, seen = (*own, *inner), (*seen, router)
            mounts = [mount for mount in router.mounts if mount.parent not in seen]
            if not mounts:
                found.append(Place(joined(router.prefix, path), guards, router.name))
            for mount in reversed(mounts[:_MAX_PLACES]):
                whole = joined(mount.prefix, "" if mount.replaces_prefix else router.prefix, path)
                pending.append((mount.parent, whole, mount.byte, (*mount.guards, *guards), seen))
        return found or [Place(joined(self.prefix, path), (), self.name)]

    def attachments(self, name: str, prefix: str = "", byte: int = 0) -> list[Attachment]:
        """For routes that another file declares, and that come in at `prefix`."""
        return [
            Attachment(name, root, path.removesuffix(_ANY_ROUTE), distinct(guards))
            for path, guards, root in self.places(joined(prefix, _ANY_ROUTE), byte)
        ]


class Routers:
    """By name. Two functions may each have an `app` of their own."""

    def __init__(self) -> None:
        self._bound: dict[str, list[tuple[Node | None, Router]]] = {}

    def bind(self, name: str, router: Router, node: Node | None = None) -> Router:
        is_local = node is not None and "." not in name
        around = ancestors(node) if node and is_local else ()
        scope = next((outer for outer in around if outer.type in _FUNCTIONS), None)
        router.name = router.name or name
        self._bound.setdefault(name, []).append((scope, router))
        return router

    def get(self, name: str, use: Node) -> Router | None:
        bound = self._bound.get(name, [])[-_MAX_STEPS:]
        local = [router for scope, router in bound if scope and holds(scope, use)]
        return next(reversed(local or [router for scope, router in bound if not scope]), None)


def _segments(path: str) -> list[str]:
    return [segment for segment in path.split("/") if segment]
