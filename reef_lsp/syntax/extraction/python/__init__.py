"""The facts of a Python file."""

from reef_lsp.model.code import FileFacts
from reef_lsp.syntax.extraction.python.definitions import Module
from reef_lsp.syntax.extraction.source import Source


def read(source: Source) -> FileFacts:
    module = Module(source)
    return FileFacts(symbols=module.symbols, imports=module.imports, exports=module.exports)
