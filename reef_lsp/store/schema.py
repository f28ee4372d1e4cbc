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


class ChannelRow(Model):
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


TABLES = (ChannelRow, CoverageRow, FindingRow, TextRow, ChainRow, ProposalRow, CacheRow)

Migration = Callable[[SqliteDatabase], None]

# The first entry turns version 1 into version 2, and so on. Never edit one that was released.
MIGRATIONS: Sequence[Migration] = ()


def current_version() -> int:
    return len(MIGRATIONS) + 1


def upgrade(database: SqliteDatabase, version: int) -> None:
    """Call inside a transaction. Version 0 is an empty file."""
    if version == 0:
        for table in TABLES:
            SchemaManager(table, database).create_all()
    else:
        for migration in MIGRATIONS[version - 1 :]:
            migration(database)
    database.pragma("user_version", current_version())
