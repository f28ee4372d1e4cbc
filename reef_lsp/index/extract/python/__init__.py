"""The facts of a Python file."""

from reef_lsp.index.extract.python.definitions import Module
from reef_lsp.index.extract.python.django import Patterns, has_patterns
from reef_lsp.index.extract.python.routes import Routes, has_routes
from reef_lsp.index.extract.python.wiring import wiring_of
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.builders import builder_uses
from reef_lsp.index.file_facts import Attachment, FileFacts, ImportedName, Route


def read(source: Source) -> FileFacts:
    module, routes = Module(source), list[Route]()
    imports, routers, mounts = module.imports, list[Attachment](), list[Attachment]()
    included: dict[str, ImportedName] = {}
    if has_routes(module):
        declared = Routes(module)
        routes, routers, mounts = list(declared), declared.routers(), declared.mounts()
    if has_patterns(module):
        patterns = Patterns(module)
        routes += patterns
        mounts += patterns.mounts
        imports, included = (*imports, *patterns.imports), patterns.borrowed
    return FileFacts(
        symbols=module.symbols,
        imports=imports,
        exports=module.exports,
        routes=tuple(sorted(routes, key=lambda route: route.span)),
        table_uses=tuple(builder_uses(source, module.values, may_be_knex=False)),
        wiring=wiring_of(module, routes, routers, mounts, included),
    )
