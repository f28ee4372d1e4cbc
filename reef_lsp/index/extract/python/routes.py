"""Routes that hang on an app, router or blueprint: Flask's and FastAPI's."""

import re
from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from reef_lsp.index.extract.conduct import Conducts
from reef_lsp.index.extract.guards import checks_in, distinct
from reef_lsp.index.extract.python.definitions import Module
from reef_lsp.index.extract.python.nodes import (
    Call,
    call_of,
    decorators_of,
    dotted,
    members_of,
    name_of,
    string_of,
)
from reef_lsp.index.extract.python.views import METHODS, Views
from reef_lsp.index.extract.routers import Middleware, Mount, Router, Routers
from reef_lsp.index.extract.source import first_part
from reef_lsp.index.file_facts import Attachment, Route

_DECLARING = (*METHODS, "route", "api_route", "websocket")
_DECORATOR = re.compile(rb"@[\w.]{1,100}\.(?:%s)\(" % "|".join(_DECLARING).encode())
_ADDITION = re.compile(rb"\.add_(?:url_rule|api_route|resource)\(")
_CREATION = re.compile(rb"(?:Flask|Quart|Blueprint|FastAPI|Router)\(")
_MOUNT = re.compile(rb"\.(?:register_blueprint|include_router|mount|add_middleware)\(")
_HOOK = re.compile(rb"\.(?:before_request|before_app_request|middleware)\b")
_MOCKS = re.compile(r"mock|^(?:responses|respx|httpretty|pook|patch)$", re.IGNORECASE)
_OTHERS = ("quart", "sanic", "bottle", "ninja")  # which declare routes in the same way
_FRAMEWORKS = ("fastapi", "flask", *_OTHERS)


def has_routes(module: Module) -> bool:
    """Or a router that other modules add them to."""
    is_web = any(one.module.startswith(_FRAMEWORKS) for one in module.imports)
    signs = (_DECORATOR, _ADDITION, *((_CREATION, _MOUNT) if is_web else ()))
    return any(sign.search(module.source.data) for sign in signs)


def _less_routes(decorators: Iterable[str]) -> list[str]:
    return [name for name in decorators if name.rpartition(".")[2] not in _DECLARING]


class Routes:
    def __init__(self, module: Module, conducts: Conducts) -> None:
        self._conducts = conducts
        self._source = source = module.source
        self._views = Views(module)
        self._routers = Routers()
        self._made: list[Router] = []
        self._foreign: list[tuple[str, Mount]] = []
        packages = {re.split(r"[._]", one.module)[0] for one in module.imports}
        self._framework = next((name for name in _FRAMEWORKS if name in packages), "")
        for node in source.find(_CREATION):
            self._create(node)
        for node in source.find(_MOUNT):
            self._mount(node)
        for node in source.find(_HOOK):
            self._hook(node)

    def __iter__(self) -> Iterator[Route]:
        for node in self._source.find(_DECORATOR):
            if node.type == "decorator" and (call := call_of(self._source, first_part(node))):
                yield from self._decorated(call, node.parent)
        for node in self._source.find(_ADDITION):
            if call := call_of(self._source, node):
                yield from self._added(call)

    def routers(self) -> list[Attachment]:
        return [each for router in self._made for each in router.attachments(router.name)]

    def mounts(self) -> list[Attachment]:
        return [each for name, mount in self._foreign for each in mount.attachments(name)]

    def _router(self, name: str, use: Node) -> Router:
        """One that is not made here is imported, or passed in."""
        return self._routers.get(name, use) or self._routers.bind(name, Router(""))

    def _create(self, node: Node) -> None:
        call, parent = call_of(self._source, node), node.parent
        name = dotted(self._source, parent.child_by_field_name("left")) if parent else ""
        if call is None or not name:
            return
        framework = "fastapi" if call.last_name.endswith(("FastAPI", "Router")) else "flask"
        framework = self._framework if self._framework in _OTHERS else framework
        prefix = self._views.path(call.keywords.get("url_prefix") or call.keywords.get("prefix"))
        guards = self._views.dependencies(call.keywords.get("dependencies"))
        router = Router(framework, name, prefix, [Middleware((*guards,))])
        self._made.append(self._routers.bind(name, router, node))

    def _mount(self, node: Node) -> None:
        source, call = self._source, call_of(self._source, node)
        if call is None or not call.arguments:
            return
        parent = self._router(call.name.rpartition(".")[0], node)
        if call.last_name == "add_middleware":
            parent.middleware.append(Middleware((name_of(source, call.arguments[0]),)))
        elif call.last_name == "mount":
            if child := self._routers.get(dotted(source, call.argument(1, "app")), node):
                # A mounted app does not run its parent's dependencies.
                child.mounts.append(Mount(Router(""), self._views.path(call.arguments[0])))
        elif name := dotted(source, call.arguments[0]):
            replaced = call.keywords.get("url_prefix")
            prefix = self._views.path(replaced or call.keywords.get("prefix"))
            guards = self._views.dependencies(call.keywords.get("dependencies"))
            mount = Mount(parent, prefix, (*guards,), replaces_prefix=replaced is not None)
            child = self._router(name, node)
            child.mounts.append(mount)
            self._foreign += [] if child.framework else [(name, mount)]

    def _hook(self, node: Node) -> None:
        source, user = self._source, node.parent
        if node.type != "attribute" or user is None:
            return
        call, names = call_of(source, user), list[str]()
        decorator = user.parent if call else user
        if decorator and decorator.type == "decorator" and (whole := decorator.parent):
            function = whole.child_by_field_name("definition")
        elif call and call.arguments:
            names.append(name_of(source, call.arguments[0]))
            function = self._views.named(names[0])
        else:
            return
        if function:
            names += [source.field(function, "name"), *self._views.function_guards(function)]
        guards = distinct(name for name in names if name != source.text(node))
        self._router(source.field(node, "object"), node).middleware.append(Middleware(guards))

    def _decorated(self, call: Call, whole: Node | None) -> Iterator[Route]:
        source, views = self._source, self._views
        definition = whole.child_by_field_name("definition") if whole else None
        owner = call.name.rpartition(".")[0]
        written = call.argument(0, "path") or call.keywords.get("rule")
        if definition is None or written is None or _MOCKS.search(owner):
            return
        router, path = self._router(owner, call.node), views.path(written)
        is_known = router.framework or call.last_name == "route"
        if not (is_known or path[:1] in ("", "/") or (self._framework and path[0] == "{")):
            return
        # A decorator above the route's own wraps a function that is already registered.
        below = [one for one in decorators_of(definition) if one.start_byte > call.node.start_byte]
        guards = _less_routes(views.decorator_names(below))
        yield from self._routes(
            call, router, path, source.field(definition, "name"), definition, guards
        )

    def _added(self, call: Call) -> Iterator[Route]:
        source, views = self._source, self._views
        router = self._router(call.name.rpartition(".")[0], call.node)
        paths = [call.argument(0, "rule") or call.keywords.get("path")]
        if call.last_name == "add_resource":
            view = call.argument(0, "resource")
            paths = [one for one in call.arguments[1:] if string_of(source, one)]
        elif call.last_name == "add_url_rule":
            view = call.argument(2, "view_func")
        else:
            view = call.argument(1, "endpoint")
        handler, guards = views.unwrap(view)
        definition = views.named(handler)
        if definition and definition.type == "function_definition":
            guards += _less_routes(views.decorator_names(decorators_of(definition)))
        for path in map(views.path, paths):
            if path.startswith("/") or (path and router.framework):
                yield from self._routes(call, router, path, handler, definition, guards)

    def _routes(
        self,
        call: Call,
        router: Router,
        path: str,
        handler: str,
        definition: Node | None,
        guards: Sequence[str],
    ) -> Iterator[Route]:
        guards = [*self._views.dependencies(call.keywords.get("dependencies")), *guards]
        framework = router.framework or self._framework or self._guess(call, path, definition)
        span, is_elsewhere = self._source.span(call.node), definition is None
        is_class = definition is not None and definition.type == "class_definition"
        members = members_of(self._source, definition) if definition and is_class else {}
        for method, own in self._by_method(call, definition):
            for whole, outer, root in router.places(path, 0):
                every = distinct((*outer, *guards, *own))
                yield Route(
                    method,
                    whole or "/",
                    span,
                    framework,
                    handler,
                    every,
                    router.name,
                    is_elsewhere,
                    root,
                    self._views.borrowed_by(definition, [handler, *every]),
                    self._conducts.of(members.get(method.lower()) if members else definition),
                )

    def _by_method(self, call: Call, definition: Node | None) -> list[tuple[str, list[str]]]:
        views = self._views
        if call.last_name in (*METHODS, "websocket"):
            methods = [call.last_name.upper()]
        else:
            methods = views.methods(call.keywords.get("methods"))
        if definition is None:
            is_class = call.last_name == "add_resource" or ".as_view(" in self._source.text(
                call.node
            )
            return [(method, []) for method in methods or ["ANY" if is_class else "GET"]]
        if definition.type == "function_definition":
            parameters = definition.child_by_field_name("parameters")
            own = [*views.dependencies(parameters), *checks_in(self._source, definition)]
            return [(method, own) for method in methods or ["GET"]]
        shared = [name for name in views.class_guards(definition) if name != call.name]
        return [
            (name.upper(), [*shared, *views.function_guards(member)])
            for name, member in members_of(self._source, definition).items()
            if name in METHODS and (not methods or name.upper() in methods)
        ] or [(method, shared) for method in methods or ["ANY"]]

    def _guess(self, call: Call, path: str, definition: Node | None) -> str:
        if call.last_name in ("route", "add_url_rule", "add_resource") or "<" in path:
            return "flask"
        is_async = definition and self._source.data.startswith(b"async", definition.start_byte)
        return "fastapi" if is_async or "{" in path or "router" in call.name else "flask"
