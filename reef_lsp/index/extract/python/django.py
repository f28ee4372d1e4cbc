"""Django's URL patterns and middleware."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.guards import distinct
from reef_lsp.index.extract.python.definitions import Module
from reef_lsp.index.extract.python.nodes import (
    Call,
    call_of,
    decorators_of,
    dotted,
    elements,
    string_of,
)
from reef_lsp.index.extract.python.views import Views
from reef_lsp.index.extract.routers import Mount, Router
from reef_lsp.index.extract.source import ancestors
from reef_lsp.index.file_facts import Attachment, Import, ImportedName, Route

_PATTERN = re.compile(rb"(?:path|url|\.register)\(")
_ONLY = {"require_GET": ["GET"], "require_POST": ["POST"], "require_safe": ["GET", "HEAD"]}
_VIEWS = ("identifier", "attribute", "call", "lambda", "list", "tuple")


def has_patterns(module: Module) -> bool:
    if "urlpatterns" in module.values:
        return True
    return any(
        one.module in ("django.urls", "django.conf.urls", "rest_framework.routers")
        and not {"path", "re_path", "url", "DefaultRouter", "SimpleRouter"}.isdisjoint(one.names)
        for one in module.imports
    )


def listed_middleware(module: Module) -> Iterator[Import]:
    """Each entry of the setting `MIDDLEWARE`, as the import that Django makes of it."""
    for entry in elements(module.values.get("MIDDLEWARE")):
        package, _, name = (string_of(module.source, entry) or "").rpartition(".")
        if package:
            yield Import(package, module.source.span(entry), (name,))


class Patterns:
    def __init__(self, module: Module) -> None:
        self._source = module.source
        self._views = Views(module)
        self._module = module
        # These three are filled as the routes are read.
        self.mounts: list[Attachment] = []
        self.borrowed: dict[str, ImportedName] = {}
        self.imports: list[Import] = []
        self._lists: dict[str, Router] = {}  # by the name of the variable
        self._inline: dict[int, Router] = {}  # by the id of the pattern that includes the list

    def __iter__(self) -> Iterator[Route]:
        calls = [call_of(self._source, node) for node in self._source.find(_PATTERN)]
        patterns = [call for call in calls if call and self._is_pattern(call)]
        owners = {call.node.id: self._owner(call) for call in patterns}
        ends = [call for call in patterns if not self._includes(call, owners[call.node.id])]
        for call in ends:
            yield from self._routes(call, self._owner(call))

    def _is_pattern(self, call: Call) -> bool:
        view = call.argument(1, "view")
        if view is None or view.type not in _VIEWS:
            return False
        if call.last_name == "register":
            is_router = "router" in call.name.lower()
            return is_router and string_of(self._source, call.argument(0, "prefix")) is not None
        return call.name.removeprefix("django.").removeprefix("urls.") in ("path", "re_path", "url")

    def _owner(self, call: Call) -> Router:
        """The list, or REST framework's router, that the pattern is in."""
        name = ""
        if call.last_name == "register":
            name = call.name.rpartition(".")[0]
        for outer in () if name else ancestors(call.node):
            around = call_of(self._source, outer) if outer.type == "call" else None
            if around and self._is_pattern(around):
                return self._inline.setdefault(outer.id, Router("django"))
            if around and around.last_name in ("append", "extend", "insert"):
                name = around.name.rpartition(".")[0]
                break
            if outer.type in ("assignment", "augmented_assignment"):
                name = self._source.field(outer, "left")
                break
        return self._lists.setdefault(name, Router("django", name))

    def _includes(self, call: Call, owner: Router) -> bool:
        """Mounts the patterns of this file that it includes, if there are any."""
        included = self._inline.get(call.node.id)
        if included is None and (target := self._included(call)):
            included = self._lists.get(dotted(self._source, target).removesuffix(".urls"))
        if included:
            included.name = included.name or owner.name
            included.mounts.append(Mount(owner, self._path(call)))
        return included is not None

    def _included(self, call: Call) -> Node | None:
        inner = call_of(self._source, call.argument(1, "view"))
        target = inner.argument(0, "arg") if inner and inner.last_name == "include" else None
        return target.named_child(0) if target and target.type == "tuple" else target

    def _path(self, call: Call) -> str:
        path = self._views.path(call.argument(0, "route"))
        return path if call.last_name == "path" else path.removeprefix("^").removesuffix("$")

    def _routes(self, call: Call, owner: Router) -> Iterator[Route]:
        source, views = self._source, self._views
        handler, guards = views.unwrap(call.argument(1, "view"))
        if target := self._included(call):
            handler, guards = f"include({string_of(source, target) or dotted(source, target)})", []
            self._mount(handler, target, Mount(owner, self._path(call)))
        view = views.named(handler)
        guards += views.view_guards(view) if view else ()
        borrows = views.borrowed_by(view, [handler])
        span, path = source.span(call.node), self._path(call)
        for method in self._methods(view, guards):
            for whole, _, root in owner.places(path, 0):
                yield Route(
                    method,
                    whole or "/",
                    span,
                    "django",
                    handler,
                    distinct(guards),
                    owner.name,
                    view is None,
                    root,
                    borrows,
                )

    def _mount(self, name: str, target: Node, mount: Mount) -> None:
        """What is included is a module, by its name or imported, or a list or router in one."""
        if module := string_of(self._source, target):
            self.imports.append(Import(module, self._source.span(target), ("urlpatterns",)))
            found: ImportedName | None = ImportedName(module, "")
        else:
            written = dotted(self._source, target)
            found = self._module.borrowed(re.sub(r"(?<=router)\.urls$", "", written))
        if found:
            is_module = not found.name or found.name.endswith("urls")
            inner = f"{found.name}.urlpatterns".lstrip(".") if is_module else found.name
            self.borrowed[name] = ImportedName(found.module, inner)
            self.mounts += mount.attachments(name)

    def _methods(self, view: Node | None, guards: list[str]) -> list[str]:
        for decorator in decorators_of(view) if view else ():
            call = call_of(self._source, decorator)
            if call and call.last_name in ("require_http_methods", "api_view"):
                return self._views.methods(call.argument(0, "http_method_names")) or ["GET"]
        names = (name.rpartition(".")[2] for name in guards)
        return next((_ONLY[name] for name in names if name in _ONLY), ["ANY"])
