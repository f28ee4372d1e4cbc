"""The facts of a Python file."""

import re

from msgspec.structs import replace
from tree_sitter import Node

from reef_lsp.index.extract.conduct import Conducts, with_conducts
from reef_lsp.index.extract.python.definitions import Module
from reef_lsp.index.extract.python.django import Patterns, has_patterns, listed_middleware
from reef_lsp.index.extract.python.models import table_models
from reef_lsp.index.extract.python.nodes import members_of
from reef_lsp.index.extract.python.queries import model_queries
from reef_lsp.index.extract.python.routes import Routes, has_routes
from reef_lsp.index.extract.python.wiring import wiring_of
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.builders import builder_uses
from reef_lsp.index.file_facts import Attachment, FileFacts, ImportedName, Route, SiteMiddleware

# What of a class runs for each request, if it is a middleware, a dependency or a mixin.
_ENTRIES = ("process_view", "process_request", "dispatch", "has_permission", "__call__")
_ENTRY = re.compile(rb"def (?:%s)\(" % "|".join(_ENTRIES).encode())


def read(source: Source) -> FileFacts:
    module, routes = Module(source), list[Route]()
    imports, routers, mounts = module.imports, list[Attachment](), list[Attachment]()
    functions = _functions(module)
    conducts = Conducts(source, module.values, lambda n: n in functions or bool(module.borrowed(n)))
    included: dict[str, ImportedName] = {}
    if has_routes(module):
        declared = Routes(module, conducts)
        routes, routers, mounts = list(declared), declared.routers(), declared.mounts()
    if has_patterns(module):
        patterns = Patterns(module)
        routes += patterns
        mounts += patterns.mounts
        imports, included = (*imports, *patterns.imports), patterns.borrowed
    middleware = list(listed_middleware(module))
    included |= {one.names[0]: ImportedName(one.module, one.names[0]) for one in middleware}
    wiring = wiring_of(module, routes, routers, mounts, included)
    facts = FileFacts(
        symbols=module.symbols,
        imports=(*imports, *middleware),
        exports=module.exports,
        routes=tuple(sorted(routes, key=lambda route: route.span)),
        table_uses=(
            *builder_uses(source, module.values, may_be_knex=False),
            *model_queries(source),
        ),
        models=tuple(table_models(module)),
        wiring=replace(wiring, middleware=tuple(SiteMiddleware(m.names[0]) for m in middleware)),
    )
    return with_conducts(facts, conducts, functions, module.borrowed)


def _functions(module: Module) -> dict[str, Node]:
    source, found = module.source, {}
    for node in module.definitions:
        if source.data[node.start_byte - 1 : node.start_byte] not in b"\r\n":
            continue  # it is indented
        entry: Node | None = node
        if node.type == "class_definition":
            has_entry = _ENTRY.search(source.data, node.start_byte, node.end_byte)
            members = members_of(source, node) if has_entry else {}
            entry = next(filter(None, map(members.get, _ENTRIES)), None)
        if entry:
            found[source.field(node, "name")] = entry
    return found
