"""The facts of a Python file."""

from reef_lsp.model.code import FileFacts, Route
from reef_lsp.syntax.extraction.python.definitions import Module
from reef_lsp.syntax.extraction.python.django import Patterns, has_patterns
from reef_lsp.syntax.extraction.python.routes import ADDITION, DECORATOR, Routes
from reef_lsp.syntax.extraction.source import Source
from reef_lsp.syntax.extraction.tables.builders import builder_uses


def read(source: Source) -> FileFacts:
    module, routes = Module(source), list[Route]()
    if DECORATOR.search(source.data) or ADDITION.search(source.data):
        routes += Routes(module)
    if has_patterns(module):
        routes += Patterns(module)
    return FileFacts(
        symbols=module.symbols,
        imports=module.imports,
        exports=module.exports,
        routes=tuple(sorted(routes, key=lambda route: route.span)),
        table_uses=tuple(builder_uses(source, module.values, may_be_knex=False)),
    )
