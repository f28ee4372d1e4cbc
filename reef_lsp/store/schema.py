"""The tables, and the migrations that bring an older store up to them.

No model is bound to a database, as one process can hold several stores.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence

from peewee import (
    SQL,
    AutoField,
    BlobField,
    BooleanField,
    CompositeKey,
    IntegerField,
    Model,
    SqliteDatabase,
    TextField,
)
from playhouse.sqlite_ext import RowIDField, SearchField, VirtualModel, VirtualTableSchemaManager


class SourceRow(Model):
    id = AutoField()
    source = TextField()
    imported = BooleanField()
    category = TextField()
    last_run = BlobField(null=True)  # JSON; null once an imported source is forgotten

    class Meta:
        table_name = "channel"


class CoverageRow(Model):
    source_key = IntegerField(column_name="channel")  # the id of a SourceRow
    path = TextField()
    body = BlobField()  # JSON

    class Meta:
        table_name = "coverage"
        primary_key = CompositeKey("source_key", "path")
        without_rowid = True


class FlaggedRow(Model):
    """One source's unresolved findings in one version of a file."""

    source_key = IntegerField(column_name="channel")  # the id of a SourceRow
    path = TextField()
    digest = TextField()
    seen_again_at = TextField()  # of the last run, if that found them all as they were
    ids = TextField()  # with spaces between
    entries = BlobField()  # JSON, deflated
    anchors = BlobField()  # empty until they are first needed. They can be made again

    class Meta:
        table_name = "flagged"
        primary_key = CompositeKey("source_key", "path", "digest")


class ResolvedRow(Model):
    id = TextField(primary_key=True)
    source_key = IntegerField(column_name="channel")  # the id of a SourceRow
    path = TextField()
    digest = TextField()
    code_digest = TextField()  # finds it when its code is back
    created_at = TextField()
    last_seen_at = TextField()
    resolved_at = TextField(null=True)
    seen = BlobField(column_name="sighting")  # JSON

    class Meta:
        table_name = "finding"


class TextRow(Model):
    """A file as it was analyzed, so that its findings can follow later edits."""

    digest = TextField(primary_key=True)
    deflated = BlobField()

    class Meta:
        table_name = "text"


class ChainRow(Model):
    sequence = IntegerField(primary_key=True)
    record = BlobField()  # both in the wire format
    link = BlobField()

    class Meta:
        table_name = "chain"


class ProposalRow(Model):
    id = TextField(primary_key=True)
    ack = BlobField()  # JSON

    class Meta:
        table_name = "proposal"


class CacheRow(Model):
    """Anything here can be worked out again."""

    name = TextField(primary_key=True)
    key = TextField()
    value = BlobField()

    class Meta:
        table_name = "cache"


class IndexedRow(Model):
    """A file in the index. Its facts and its words are under the same id."""

    id = AutoField()
    path = TextField(constraints=[SQL("UNIQUE")])
    digest = TextField()
    version = TextField()
    indexed_at = TextField()
    problem = TextField()
    length = IntegerField()

    class Meta:
        table_name = "indexed"


class FactsRow(Model):
    id = AutoField()
    facts = BlobField()  # MessagePack

    class Meta:
        table_name = "facts"


class WordsRow(VirtualModel):
    """A full-text table."""

    rowid = RowIDField()
    folder = SearchField()
    name = SearchField()
    defined = SearchField()
    body = SearchField()

    class Meta:
        table_name = "words"
        extension_module = "fts5"
        arguments = ("tokenize = 'ascii'", "columnsize = 0")


class OccurrenceRow(VirtualModel):
    """SQLite's view of each word in `words`."""

    term = TextField()
    doc = IntegerField()
    col = TextField()

    class Meta:
        table_name = "occurrence"
        extension_module = SQL("fts5vocab(words, instance)")


class OldFactsRow(Model):
    """The facts about one subject that one refresh no longer found."""

    id = AutoField()
    subject = TextField()
    facts = BlobField()  # MessagePack

    class Meta:
        table_name = "old_facts"


class IndexNoteRow(Model):
    """What the index knows of the whole workspace: its schemas, and when it last changed."""

    name = TextField(primary_key=True)
    value = BlobField()  # MessagePack

    class Meta:
        table_name = "index_note"


# Named, as peewee would name each after its class.
SourceRow.add_index(
    SourceRow.source,
    SourceRow.imported,
    SourceRow.category,
    unique=True,
    name="channelrow_source_imported_category",
)
ResolvedRow.add_index(
    ResolvedRow.source_key,
    ResolvedRow.resolved_at,
    ResolvedRow.path,
    name="findingrow_channel_resolved_at_path",
)
OldFactsRow.add_index(OldFactsRow.subject, name="old_facts_subject")

TABLES: Sequence[type[Model]] = (
    *(SourceRow, CoverageRow, FlaggedRow, ResolvedRow, TextRow, ChainRow, ProposalRow, CacheRow),
    *(IndexedRow, FactsRow, WordsRow, OccurrenceRow, OldFactsRow, IndexNoteRow),
)

FIRST_VERSION = 2
LAST_POSSIBLE_VERSION = 999  # a greater number is damage, and not the mark of a newer Reef


def _to_algorithm_2(database: SqliteDatabase) -> None:
    """No table changes. The version keeps out an older Reef, which would misread the anchors."""


def _pack_by_file(database: SqliteDatabase) -> None:
    """Unresolved findings had a row each, beside the resolved ones."""
    VirtualTableSchemaManager(FlaggedRow, database).create_all(safe=True)
    unresolved = "FROM finding WHERE resolved_at IS NULL"
    entry = "CAST(sighting AS BLOB), created_at, last_seen_at"
    files = defaultdict[tuple[object, ...], dict[str, bytes]](dict)
    for row in database.execute_sql(f"SELECT channel, path, digest, id, {entry} {unresolved}"):
        files[row[:3]][row[3]] = b'[%b,"%b","%b"]' % (row[4], row[5].encode(), row[6].encode())
    for file, entries in files.items():
        packed = " ".join(entries), zlib.compress(b"[%b]" % b",".join(entries.values()), 1)
        database.execute_sql("INSERT INTO flagged VALUES (?, ?, ?, '', ?, ?, x'')", file + packed)
    database.execute_sql(f"DELETE {unresolved}")


# The first entry turns version 2 into version 3, and so on. Never edit one that was released.
# A new store needs none of them, so change the models too.
MIGRATIONS: Sequence[Callable[[SqliteDatabase], None]] = (_to_algorithm_2, _pack_by_file)


def current_version() -> int:
    return FIRST_VERSION + len(MIGRATIONS)


def upgrade(database: SqliteDatabase, version: int) -> None:
    """Call inside a transaction. Version 0 is an empty file."""
    if version:
        for migration in MIGRATIONS[max(version - FIRST_VERSION, 0) :]:
            migration(database)
    for table in TABLES:
        VirtualTableSchemaManager(table, database).create_all(safe=True)
    database.pragma("user_version", current_version())
