"""Reads one file's facts from its syntax, with no look at any other file."""

from reef_lsp.files.text import Text
from reef_lsp.index.extract.tables.prisma_schema import prisma_models
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.syntax.languages import language_name

VERSION = 5  # raise it when a file would give other facts, so that stored ones are read again


def has_facts(path: str) -> bool:
    """Judged by name alone, so a script that only its first line marks does not count."""
    return language_name(path) is not None or path.endswith(".prisma")


def extract(path: str, text: Text) -> FileFacts:
    """Any text will do: `problem` says why facts may be missing."""
    if path.endswith(".prisma"):
        return FileFacts("prisma", models=tuple(prisma_models(text)))
    language = language_name(path, text.content)
    if language is None:
        return FileFacts()
    # Imported late: a command that finds everything in the store never pays for tree-sitter.
    from reef_lsp.index.extract.reading import read

    return read(path, language, text)
