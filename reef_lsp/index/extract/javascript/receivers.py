"""Tells a router from the many other things that have a `get`, such as maps and HTTP clients."""

import re

from tree_sitter import Node

from reef_lsp.index.extract.javascript.handlers import Handlers
from reef_lsp.index.extract.javascript.imports import Imports
from reef_lsp.index.extract.javascript.nodes import FUNCTIONS, bare, callee, dotted, holder, name_of
from reef_lsp.index.extract.routers import Router, Routers
from reef_lsp.index.extract.source import MAX_DEPTH, Source

_METHODS = frozenset(("get", "post", "put", "patch", "delete", "head", "options", "all"))
_FRAMEWORKS = {
    "hono": ("hono", "@hono/"),
    "express": ("express",),
    "fastify": ("fastify",),
    "koa": ("koa", "@koa/"),
}
_ROUTER = re.compile(r"(?:^|[._$])(?:app|router|routes?|server|fastify)\d*$|(?:App|Router|Routes)$")
_CLIENT = re.compile(
    r"axios|https?$|client|request|agent|fetch|cache|map$|mock|nock|store|^(?:cy|rest|ky|got|\$)$",
    re.IGNORECASE,
)
_CLIENT_PACKAGES = ("axios", "ky", "got", "supertest", "superagent", "msw", "nock", "wretch")
_CLIENT_MAKERS = re.compile(r"(?:axios|ky|got)\.\w+|\w*Map|request(?:\.agent)?|supertest|\w+Client")
_PARAMETER = re.compile(r"\(?\s*_?(req|request|c|ctx|context)\b|\(\s*_\w*\b[^,]*,\s*(res)")
_DATA = re.compile(r"(?:data|body|payload|params|config|options|opts|headers)$", re.IGNORECASE)
_TARGETS = ("name", "left", "property")


def is_method(name: str) -> bool:
    return name in _METHODS


class Receivers:
    def __init__(
        self, source: Source, handlers: Handlers, imports: Imports, values: dict[str, Node]
    ) -> None:
        self._source = source
        self._handlers = handlers
        self._modules = imports.modules
        self._values = values
        self._routers = Routers()
        self._results: dict[int, Router] = {}  # by the id of the call that returns it
        imported = (name for name, starts in _FRAMEWORKS.items() if imports.mentions(*starts))
        self._framework = next(imported, "")

    def creates(self, call: Node) -> bool:
        function = callee(call)
        made = self._source.text(function)[-40:] if function else ""
        if made.endswith("Hono"):
            framework = "hono"
        elif made in ("express", "require('express')", 'require("express")'):
            framework = "express"
        elif made in ("fastify", "Fastify"):
            framework = "fastify"
        elif re.fullmatch(r"(?:.*\.)?(?:Promise|Koa)?Router", made):
            framework = "koa" if self._framework == "koa" else "express"
        else:
            return False
        self.returns(call, Router(framework))
        return True

    def returns(self, call: Node, router: Router) -> None:
        self._results[call.id] = router
        user = holder(call)
        if user and user.type.endswith(("_declarator", "assignment_expression", "_definition")):
            target = next(filter(None, map(user.child_by_field_name, _TARGETS)), None)
            if name := dotted(self._source, target):
                is_field = user.type.endswith("_definition")
                is_declared = user.type == "variable_declarator"
                self._routers.bind(
                    f"this.{name}" if is_field else name, router, call if is_declared else None
                )
            # `const app = module.exports = express()`
            if user.type == "assignment_expression":
                self.returns(user, router)

    def known(self, node: Node) -> Router | None:
        node = bare(node) or node
        return self._results.get(node.id) or self._routers.get(dotted(self._source, node), node)

    def presumed(self, receiver: Node, method: str, call: Node, given: list[Node]) -> Router | None:
        """A router that is imported or passed in is known only by its name and how it is used."""
        name = dotted(self._source, receiver)
        if not name or not given or self._is_client(name):
            return None
        is_named = _ROUTER.search(name) is not None
        if is_method(method):
            is_router = self._is_declaration(call, given, is_named)
        else:
            is_path = (self._handlers.path(given[0]) or "").startswith(("/", "*"))
            is_router = method != "on" and (is_named or (is_path and bool(self._framework)))
        return self._routers.bind(name, Router("")) if is_router else None

    def is_route(self, router: Router, call: Node, given: list[Node]) -> bool:
        """Each call on a presumed router must look the part: a test may call its client `app`."""
        return bool(router.framework) or self._is_declaration(call, given, is_named=True)

    def guess(self, handler: Node | None) -> str:
        by_parameter = "hono" if self._parameter(handler) == "c" else "express"
        return self._framework or by_parameter

    def _is_client(self, name: str) -> bool:
        if self._modules.get(name, "").partition("/")[0] in _CLIENT_PACKAGES:
            return True
        value = self._values.get(name)
        if value and _CLIENT_MAKERS.fullmatch(name_of(self._source, value)):
            return True
        return _CLIENT.search(name.rpartition(".")[2]) is not None and not _ROUTER.search(name)

    def _is_declaration(self, call: Node, given: list[Node], is_named: bool) -> bool:
        paths = self._handlers.flat(given[:1])
        path = self._handlers.path(paths[0]) if paths else None
        if len(given) < 2 or not path or not (path[0] in "/*" or (is_named and path[0] == "{")):
            return False
        last = given[-1]
        function = self._handlers.read(last).function
        if self._parameter(function):
            return True
        is_callable = last.type in ("identifier", "member_expression", "call_expression", "array")
        if last.type not in FUNCTIONS and (
            not is_callable or _DATA.search(dotted(self._source, last))
        ):
            return False
        return (is_named or bool(self._framework)) and not self._is_result_used(call)

    def _parameter(self, function: Node | None) -> str:
        field = function.child_by_field_name if function else lambda _: None
        found = _PARAMETER.match(self._source.text(field("parameters") or field("parameter"))[:200])
        return (found[1] or found[2]) if found else ""

    def _is_result_used(self, call: Node) -> bool:
        """A request gives a response to wait for; declaring a route gives nothing of interest."""
        node = call
        for _ in range(MAX_DEPTH):
            parent = node.parent
            if parent is None or parent.type != "member_expression" or parent.parent is None:
                kinds = ("expression_statement", "arrow_function", "export_statement", "ERROR")
                return parent is not None and parent.type not in kinds
            if self._source.field(parent, "property") not in (*_METHODS, "use", "route", "listen"):
                return True
            node = parent.parent
        return False
