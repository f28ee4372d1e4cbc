"""A database's schema, as its migrations or the database itself describe it."""

from collections.abc import Mapping

from msgspec import Struct, field

from reef_lsp.model.report import Span


def qualified(schema: str, name: str) -> str:
    """The default schema, `public` or `main`, is the empty string."""
    return f"{schema}.{name}" if schema else name


class Origin(Struct, frozen=True, gc=False):
    """The statement in a migration that made something so. A live database gives none."""

    path: str
    span: Span


class Column(Struct, frozen=True, gc=False):
    name: str
    type: str
    nullable: bool = True
    primary_key: bool = False
    origin: Origin | None = None


class TableIndex(Struct, frozen=True, gc=False):
    name: str
    columns: tuple[str, ...]
    unique: bool = False
    origin: Origin | None = None


class ForeignKey(Struct, frozen=True, gc=False):
    name: str
    columns: tuple[str, ...]
    table: str
    references: tuple[str, ...] = ()
    origin: Origin | None = None


class RowPolicy(Struct, frozen=True, gc=False):
    name: str
    command: str = "ALL"
    roles: tuple[str, ...] = ()
    using: str = ""
    check: str = ""
    origin: Origin | None = None


class Table(Struct, frozen=True):
    name: str
    schema: str = ""
    columns: tuple[Column, ...] = ()
    indexes: tuple[TableIndex, ...] = ()
    foreign_keys: tuple[ForeignKey, ...] = ()
    policies: tuple[RowPolicy, ...] = ()
    row_security: bool = False
    row_security_origin: Origin | None = None
    origin: Origin | None = None
    security_doubt: Origin | None = None  # a statement, not followed, that may have changed these
    row_security_forced: bool = False  # it binds the table's owner too

    @property
    def security_unread(self) -> bool:
        return self.security_doubt is not None


class DatabaseFunction(Struct, frozen=True, gc=False):
    name: str
    schema: str = ""
    arguments: str = ""
    returns: str = ""
    security_definer: bool = False
    origin: Origin | None = None
    uses: tuple[tuple[str, str], ...] = ()  # each table in its body, with the operation


class Schema(Struct, frozen=True):
    tables: tuple[Table, ...] = ()
    functions: tuple[DatabaseFunction, ...] = ()
    problems: Mapping[str, str] = field(default_factory=dict)  # by path: what could not be read
    # By path: sound SQL that puts its statements together as it runs, which Reef cannot follow.
    unfollowed: Mapping[str, str] = field(default_factory=dict)
