"""Routes that hang on an app or router: Express's and Hono's."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.index.extract.guards import distinct
from reef_lsp.index.extract.javascript.handlers import Handlers
from reef_lsp.index.extract.javascript.imports import Imports
from reef_lsp.index.extract.javascript.nodes import arguments, callee, dotted, name_of, string_of
from reef_lsp.index.extract.javascript.receivers import Receivers, is_method
from reef_lsp.index.extract.routers import Middleware, Mount, Router
from reef_lsp.index.extract.source import Source
from reef_lsp.index.file_facts import Route, Wiring
from reef_lsp.index.project.wiring import joined

HINT = re.compile(
    rb"\.(?:get|post|put|patch|delete|head|options|all|on|route)\s*(?:<[^()]{0,300}>)?\(\s*"
    rb"(?:[\"'`][/*]|\[|/)|Router\b|Hono\b|express\b|(?:app|router)\.(?:get|post|put|patch|delete)"
)
_EVENT = re.compile(
    rb"\.(?:get|post|put|patch|delete|head|options|all|on|use|route|basePath)\s*[(<]"
    rb"|(?:express|Router|Hono|[fF]astify)(?:[\"']\))?\s*[(<]"
)
_MAX_MIDDLEWARE = 200  # on one router; each is tried against each route
_MAX_MOUNTS = 1000
_PREFIX = re.compile(r"(?:path|prefix|url|base)$", re.IGNORECASE)
_MOUNTED = re.compile(r"(?:rout(?:er|es?)|^require)$", re.IGNORECASE)


class _Declared(NamedTuple):
    router: Router
    method: str
    path: str
    name: Node  # of the method that is called, which tells the links of a chain apart
    call: Node
    stack: list[Node]


class Routes:
    def __init__(self, source: Source, handlers: Handlers, receivers: Receivers) -> None:
        self._source = source
        self._handlers = handlers
        self._receivers = receivers
        self._declared: list[_Declared] = []
        self._foreign: list[tuple[Node, Mount]] = []  # what is mounted, and not known as a router
        self._chains: set[Router] = set()  # what `route(path)` returns, whose methods take no path

    def __iter__(self) -> Iterator[Route]:
        source = self._source
        for node in dict.fromkeys(source.find(_EVENT)):
            if node.type in ("call_expression", "new_expression"):
                self._call(node)
        for router, method, path, name, call, stack in self._declared:
            handler = self._handlers.read(stack[-1])
            own = (*self._handlers.middleware(stack[:-1]), *handler.guards)
            framework = router.framework or self._receivers.guess(handler.function)
            last = call.child_by_field_name("arguments")
            for whole, outer, root in router.places(path, name.start_byte):
                # Unlike Flask, these serve a router's "/" at its prefix, with no slash.
                whole_path = (whole.rstrip("/") if path == "/" else whole) or "/"
                guards, span = distinct((*outer, *own)), source.span(name, last)
                yield Route(
                    method,
                    whole_path,
                    span,
                    framework,
                    handler.name,
                    guards,
                    router.name,
                    root=root,
                    conduct=self._handlers.conduct_of(handler.function),
                )

    def wiring(self, imports: Imports) -> Wiring:
        """Call it after reading the routes."""
        borrowed, mounts = {}, []
        for node, mount in self._foreign:
            if found := imports.borrowed(node):
                name = name_of(self._source, node)
                name = found.module if name == "require" else name
                borrowed[name] = found
                mounts += mount.attachments(name)
        return Wiring(borrowed, mounts=tuple(mounts))

    def _call(self, call: Node) -> None:
        receivers, function = self._receivers, callee(call)
        if receivers.creates(call) or function is None:
            return
        name, receiver = (function.child_by_field_name(one) for one in ("property", "object"))
        if name is None or receiver is None:
            return
        method, given = self._source.text(name), arguments(call)
        router = receivers.known(receiver) or receivers.presumed(receiver, method, call, given)
        if router is None or not given:
            return
        if method == "use":
            self._use(router, given, name.start_byte)
        elif method == "basePath" or (method == "route" and len(given) == 1):
            router = self._branch(router, method, given[0], name.start_byte)
        elif method == "route":
            self._mount(given[1], Mount(router, self._path(given[0]), (), name.start_byte))
        elif method == "on" and len(given) > 2:
            for one in self._handlers.flat(given[:1]):
                if verb := string_of(self._source, one):
                    self._declare(router, verb.upper(), name, call, given[1:])
        elif is_method(method) and not self._declare(router, method.upper(), name, call, given):
            return
        receivers.returns(call, router)

    def _mount(self, node: Node, mount: Mount) -> None:
        if child := self._receivers.known(node):
            child.mounts.append(mount)
        elif len(self._foreign) < _MAX_MOUNTS:
            self._foreign.append((node, mount))

    def _path(self, node: Node) -> str:
        path = self._handlers.path(node)
        return f"{{{name_of(self._source, node) or '…'}}}" if path is None else path

    def _branch(self, parent: Router, method: str, path: Node, byte: int) -> Router:
        if method == "basePath" and not parent.name:  # `new Hono().basePath(…)` is one router
            parent.prefix = joined(parent.prefix, self._path(path))
            return parent
        child = Router(parent.framework, parent.name)
        child.mounts.append(Mount(parent, self._path(path).rstrip("/"), (), byte))
        if method == "route":
            self._chains.add(child)
        return child

    def _declare(
        self, router: Router, method: str, name: Node, call: Node, given: list[Node]
    ) -> bool:
        handlers = self._handlers
        if router in self._chains:
            paths, stack = [""], handlers.flat(given)
            if method == "ALL":
                router.middleware.append(Middleware(handlers.middleware(stack), call.end_byte))
                return True
        elif before := self._link_before(router, call, given):
            paths, stack = [before.path], handlers.flat(given)
        elif len(given) > 1 and self._receivers.is_route(router, call, given):
            paths, stack = list(map(self._path, handlers.flat(given[:1]))), handlers.flat(given[1:])
        else:
            return False  # `app.get("port")` reads a setting
        method = "ANY" if method == "ALL" else method
        self._declared += (_Declared(router, method, p, name, call, stack) for p in paths if stack)
        return True

    def _link_before(self, router: Router, call: Node, given: list[Node]) -> _Declared | None:
        """Hono lets a link of a chain leave out the path of the link before it."""
        last = self._declared[-1] if self._declared else None
        is_pathless = self._handlers.path(given[0]) is None
        is_chained = last and last.router is router and last.call.start_byte == call.start_byte
        return last if is_chained and router.framework == "hono" and is_pathless else None

    def _use(self, router: Router, given: list[Node], byte: int) -> None:
        handlers, paths = self._handlers, [""]
        first = handlers.flat(given[:1])
        is_text = first and handlers.path(first[0]) is not None
        if is_text or (len(given) > 1 and _PREFIX.search(dotted(self._source, given[0]))):
            paths, given = list(map(self._path, first)), given[1:]
        is_hono = (router.framework or self._receivers.guess(None)) == "hono"
        names: tuple[str, ...] = ()
        for node in handlers.flat(given):
            for path in paths:
                self._mount(node, Mount(router, path, names, byte))
            if not (self._receivers.known(node) or _MOUNTED.search(name_of(self._source, node))):
                names += handlers.middleware([node])
        if len(router.middleware) >= _MAX_MIDDLEWARE:
            self._source.is_cut_short = True
            return
        for path in paths if names else ():
            is_exact = is_hono and bool(path) and not path.endswith("*")
            router.middleware.append(Middleware(names, byte + 1, path.rstrip("*"), is_exact))
