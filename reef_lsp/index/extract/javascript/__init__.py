"""The facts of a JavaScript or TypeScript file."""

from reef_lsp.index.extract.javascript.definitions import Definitions
from reef_lsp.index.extract.javascript.exports import Exports
from reef_lsp.index.extract.javascript.handlers import Handlers
from reef_lsp.index.extract.javascript.imports import Imports, directives
from reef_lsp.index.extract.javascript.next import next_routes
from reef_lsp.index.extract.javascript.receivers import Receivers
from reef_lsp.index.extract.javascript.routes import HINT, Routes
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.builders import builder_uses
from reef_lsp.index.extract.tables.models import model_uses
from reef_lsp.index.file_facts import FileFacts, Wiring


def read(source: Source) -> FileFacts:
    definitions, imports = Definitions(source), Imports(source)
    exports = Exports(source, definitions, imports)
    handlers = Handlers(source, definitions.values)
    routes = list(next_routes(source.path, exports, imports, handlers))
    wiring = Wiring()
    if HINT.search(source.data):
        hung = Routes(source, handlers, Receivers(source, handlers, imports, definitions.values))
        routes += hung
        wiring = hung.wiring(imports)
    return FileFacts(
        symbols=definitions.symbols,
        imports=imports.found,
        exports=tuple(exports.found.values()),
        routes=tuple(routes),
        table_uses=(
            *builder_uses(source, definitions.values, may_be_knex=True),
            *model_uses(source, definitions.values),
        ),
        directives=directives(source),
        wiring=wiring,
    )
