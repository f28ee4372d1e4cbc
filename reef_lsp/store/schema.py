"""The tables, and the migrations that bring an older store up to them.

No model is bound to a database, as one process can hold several stores.
"""

from collections.abc import Callable, Sequence

from peewee import (
    AutoField,
    BlobField,
    BooleanField,
    CompositeKey,
    IntegerField,
    Model,
    SchemaManager,
    SqliteDatabase,
    TextField,
)


class SourceRow(Model):
    id = AutoField()
    source = TextField()
    imported = BooleanField()
    category = TextField()
    last_run = BlobField(null=True)  # JSON; null once an imported source is forgotten

    class Meta:
        table_name = "channel"
        indexes = ((("source", "imported", "category"), True),)


class CoverageRow(Model):
    channel = IntegerField()
    path = TextField()
    body = BlobField()  # JSON

    class Meta:
        table_name = "coverage"
        primary_key = CompositeKey("channel", "path")
        without_rowid = True


class FindingRow(Model):
    id = TextField(primary_key=True)
    channel = IntegerField()
    path = TextField()
    digest = TextField()
    code_digest = TextField()  # finds a resolved finding whose code is back
    created_at = TextField()
    last_seen_at = TextField()
    resolved_at = TextField(null=True)
    sighting = BlobField()  # JSON

    class Meta:
        table_name = "finding"
        indexes = ((("channel", "resolved_at", "path"), False),)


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
    path = TextField()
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


class WordsRow(Model):
    """A full-text table."""

    rowid = AutoField()
    folder = TextField()
    name = TextField()
    defined = TextField()
    body = TextField()

    class Meta:
        table_name = "words"


class OccurrenceRow(Model):
    """SQLite's view of each word in `words`."""

    term = TextField()
    doc = IntegerField()
    col = TextField()

    class Meta:
        table_name = "occurrence"
        primary_key = False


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


# Those of version 1. A new store gets the others from the migrations, as an old one does.
TABLES = (SourceRow, CoverageRow, FindingRow, TextRow, ChainRow, ProposalRow, CacheRow)

Migration = Callable[[SqliteDatabase], None]


def _add_facts(database: SqliteDatabase) -> None:
    for statement in (
        "CREATE TABLE indexed (id INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE,"
        " digest TEXT NOT NULL, version TEXT NOT NULL, indexed_at TEXT NOT NULL,"
        " problem TEXT NOT NULL, length INTEGER NOT NULL)",
        "CREATE TABLE facts (id INTEGER PRIMARY KEY, facts BLOB NOT NULL)",
        "CREATE VIRTUAL TABLE words USING fts5(folder, name, defined, body,"
        " tokenize = 'ascii', columnsize = 0)",
        "CREATE VIRTUAL TABLE occurrence USING fts5vocab(words, instance)",
        "CREATE TABLE old_facts (id INTEGER PRIMARY KEY, subject TEXT NOT NULL,"
        " facts BLOB NOT NULL)",
        "CREATE INDEX old_facts_subject ON old_facts (subject)",
        "CREATE TABLE index_note (name TEXT PRIMARY KEY, value BLOB NOT NULL)",
    ):
        database.execute_sql(statement)


# The first entry turns version 1 into version 2, and so on. Never edit one that was released.
MIGRATIONS: Sequence[Migration] = (_add_facts,)


def current_version() -> int:
    return len(MIGRATIONS) + 1


def upgrade(database: SqliteDatabase, version: int) -> None:
    """Call inside a transaction. Version 0 is an empty file."""
    if version == 0:
        for table in TABLES:
            SchemaManager(table, database).create_all()
    for migration in MIGRATIONS[max(version, 1) - 1 :]:
        migration(database)
    database.pragma("user_version", current_version())
