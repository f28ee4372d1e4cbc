"""Facts as readers see them, and what the index keeps of a file or a database."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.database import Schema


class FactSource(StrEnum):
    CODE = "tree-sitter"
    MIGRATIONS = "migrations"
    DATABASE = "database"


class FactProvenance(Struct, frozen=True, array_like=True, gc=False):
    source: FactSource
    indexed_at: str
    file_hash: str | None  # a live database has no file
    freshness: Freshness


class Fact(Struct, frozen=True, array_like=True, gc=False):
    kind: str
    subject: str  # a path, or for a live database `db:` and the name of a table or a function
    value: dict[str, Any]
    provenance: FactProvenance


class Words(Struct, frozen=True, array_like=True, gc=False):
    """What a file can be found by. Each is a list of stems, with spaces between them."""

    folder: str
    name: str
    defined: str
    body: str


class IndexedFile(Struct, frozen=True, array_like=True, gc=False):
    """One version of a file that has been read."""

    path: str
    digest: str
    version: str  # of the code that read it
    indexed_at: str
    problem: str  # why some or all of its facts are missing
    length: int  # in words
    id: int = 0  # in the store, where no number is used twice


class Extracted(Struct, frozen=True, array_like=True, gc=False):
    entry: IndexedFile
    facts: bytes  # its `FileFacts`, packed: that is cheap to pass between processes and to store
    words: Words


class KnownSchema(Struct, frozen=True):
    schema: Schema
    inputs: dict[str, str]  # the digest of each migration
    version: str
    indexed_at: str
