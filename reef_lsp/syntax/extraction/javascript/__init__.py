"""The facts of a JavaScript or TypeScript file."""

from reef_lsp.model.code import FileFacts
from reef_lsp.syntax.extraction.javascript.definitions import Definitions
from reef_lsp.syntax.extraction.javascript.exports import Exports
from reef_lsp.syntax.extraction.javascript.imports import Imports, directives
from reef_lsp.syntax.extraction.source import Source


def read(source: Source) -> FileFacts:
    definitions, imports = Definitions(source), Imports(source)
    exports = Exports(source, definitions, imports)
    return FileFacts(
        symbols=definitions.symbols,
        imports=imports.found,
        exports=tuple(exports.found.values()),
        directives=directives(source),
    )
