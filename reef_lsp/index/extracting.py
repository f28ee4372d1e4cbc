"""Read files and migrations. Nothing here touches the store."""

import os
import posixpath
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import msgspec

from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.index import extract
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.index.inputs import VERSION
from reef_lsp.index.search.words import words_of
from reef_lsp.index.sql.migrations import fold
from reef_lsp.model import clock
from reef_lsp.model.index.database import Schema
from reef_lsp.model.index.fact import Extracted, IndexedFile, KnownSchema

CHANGED_MEANWHILE = "it changed while it was being read"
_OUTSIDE = "it is a link to a file outside the workspace"
_decoder = msgspec.msgpack.Decoder(FileFacts)


def extract_all(tree: FileTree, paths: Sequence[str]) -> list[Extracted]:
    """Less the files that cannot be read, or are no longer what `tree` saw."""
    extract = partial(_extract, tree, _outside(tree, paths), clock.now())
    return [file for file in map(extract, paths) if file]


def unpack(packed: bytes) -> FileFacts | None:
    """None for what was damaged, or stored by another release in another shape."""
    try:
        return _decoder.decode(packed)
    except (msgspec.DecodeError, UnicodeError, TypeError):
        return None


def fold_migrations(tree: FileTree, digests: Mapping[str, str]) -> KnownSchema:
    texts, problems, inputs = {}, {}, dict(digests)
    outside = _outside(tree, digests)
    for path in digests:
        if (text := tree.text(path)) is None:
            problems[path] = tree.problem(path) or CHANGED_MEANWHILE
            inputs[path] = ""  # so that it is read again as soon as it can be
        elif path not in outside:
            texts[path] = text
    schema = fold(texts) if texts else Schema()
    schema = msgspec.structs.replace(schema, problems={**schema.problems, **problems})
    return KnownSchema(schema, inputs, VERSION, clock.now())


def _outside(tree: FileTree, paths: Collection[str]) -> set[str]:
    """Following links is slow, so it is done once for each folder, and for files that are links."""
    folders = {folder: tree.file(folder) for folder in set(map(posixpath.dirname, paths))}
    linked = {folder for folder, file in folders.items() if os.path.realpath(file) != str(file)}
    return {
        path
        for path in paths
        if posixpath.dirname(path) in linked or os.path.islink(tree.file(path))
        if not (tree.is_buffer(path) or tree.is_inside(path))
    }


def _extract(tree: FileTree, outside: set[str], now: str, path: str) -> Extracted | None:
    digest, text = tree.digest(path), tree.text(path)
    if digest is None or text is None:
        return None
    if path in outside:
        facts, text = FileFacts(problem=_OUTSIDE), Text("")
    else:
        facts = extract.extract(path, text) if extract.has_facts(path) else FileFacts()
    # As git judges it. A stray zero in code that gave facts does not count.
    is_binary = "\0" in text.content[:8000] and not facts.symbols
    if is_binary and not facts.problem:
        facts = msgspec.structs.replace(facts, problem="it is not text")
    words = words_of(path, facts, b"" if is_binary else text.utf8)
    entry = IndexedFile(path, digest, VERSION, now, facts.problem, words.body.count(" "))
    return Extracted(entry, msgspec.msgpack.encode(facts), words)
