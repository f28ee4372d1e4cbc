"""The facts of a JavaScript or TypeScript file."""

from msgspec.structs import replace
from tree_sitter import Node

from reef_lsp.index.extract.conduct import Conducts, with_conducts
from reef_lsp.index.extract.javascript.definitions import Definitions
from reef_lsp.index.extract.javascript.exports import Exports
from reef_lsp.index.extract.javascript.handlers import Handlers
from reef_lsp.index.extract.javascript.imports import Imports, directives
from reef_lsp.index.extract.javascript.next import next_routes, server_actions
from reef_lsp.index.extract.javascript.next_middleware import next_middleware
from reef_lsp.index.extract.javascript.nodes import FUNCTIONS, arguments
from reef_lsp.index.extract.javascript.receivers import Receivers
from reef_lsp.index.extract.javascript.routes import HINT, Routes
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.builders import builder_uses
from reef_lsp.index.extract.tables.drizzle_schema import drizzle_models
from reef_lsp.index.extract.tables.models import model_uses
from reef_lsp.index.file_facts import FileFacts, Wiring


def read(source: Source) -> FileFacts:
    definitions, imports = Definitions(source), Imports(source)
    exports, values = Exports(source, definitions, imports), definitions.values
    conducts = Conducts(source, values, lambda n: n in values or bool(imports.origin_of(n)))
    handlers = Handlers(source, values, conducts)
    routes = list(next_routes(source.path, exports, imports, handlers))
    routes += server_actions(source, exports, handlers) if b"use server" in source.data else ()
    wiring = Wiring()
    if HINT.search(source.data):
        hung = Routes(source, handlers, Receivers(source, handlers, imports, values))
        routes += hung
        wiring = hung.wiring(imports)
    functions = {
        name: value
        for name, value in {**exports.values, **values}.items()
        if any(each.type in FUNCTIONS for each in (value, *_wrapped(value)))
    }
    middleware = next_middleware(source, exports, imports)
    if middleware and "default" in functions:
        functions[middleware.name] = functions.pop("default")
    models = tuple(drizzle_models(source, values))
    facts = FileFacts(
        symbols=definitions.symbols,
        imports=imports.found,
        exports=tuple(exports.found.values()),
        routes=tuple(routes),
        table_uses=(*builder_uses(source, values, may_be_knex=True), *model_uses(source, models)),
        models=models,
        directives=directives(source),
        wiring=replace(wiring, middleware=(middleware,) if middleware else ()),
    )
    return with_conducts(facts, conducts, functions, imports.origin_of)


def _wrapped(value: Node) -> list[Node]:
    """As in `cache(async () => …)`."""
    return arguments(value) if value.type == "call_expression" else []
