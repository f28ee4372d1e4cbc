"""The columns and constraints that CREATE TABLE lists and ALTER TABLE adds."""

from msgspec.structs import replace

from reef_lsp.index.sql.cursor import Cursor, Kind, Unreadable
from reef_lsp.index.sql.dialect import Dialect
from reef_lsp.index.sql.draft import Draft, DraftTable
from reef_lsp.index.sql.type_names import SERIALS, type_name
from reef_lsp.model.index.database import Column, ForeignKey, Origin, TableIndex, qualified

_AFTER_TYPE = {
    *("CONSTRAINT", "NOT", "NULL", "DEFAULT", "PRIMARY", "UNIQUE", "REFERENCES", "CHECK", "AS"),
    *("COLLATE", "GENERATED", "AUTO_INCREMENT", "AUTOINCREMENT", "COMMENT", "ON", "FIRST"),
    *("AFTER", "CHARSET", "STORAGE", "COMPRESSION", "INVISIBLE", "UNINDEXED"),
}
_AFTER_KEY = {"ASC", "DESC", "NULLS", "COLLATE"}
_CONSTRAINTS = ("PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "CHECK", "EXCLUDE USING", "EXCLUDE (")
_SIZED_TYPES = {"VARCHAR", "CHAR", "CHARACTER", "NVARCHAR", "VARBINARY", "NUMERIC", "DECIMAL"}


def is_constraint(item: Cursor) -> bool:
    if item.key() in ("KEY", "INDEX", "FULLTEXT", "SPATIAL"):
        # These start an index in MySQL, and are ordinary names of columns elsewhere.
        if item.script.dialect is Dialect.MYSQL and item.key(1) in ("KEY", "INDEX", "("):
            return True
        listed = item.key(2) == "(" and not item.key(3).isdigit()
        if item.script.dialect is Dialect.MYSQL:
            return listed or item.key(2) == "USING"
        return listed and item.key(1) not in {*_SIZED_TYPES, "GEOMETRY", "GEOGRAPHY", "CHECK", "AS"}
    return item.sees("CONSTRAINT") or any(map(item.sees, _CONSTRAINTS))


def read_column(draft: Draft, table: DraftTable, item: Cursor) -> None:
    name = item.identifier()
    origin, serial = item.origin(), item.key().lower() in SERIALS
    kind = type_name(item.until(_AFTER_TYPE)).partition(" character set")[0]
    column = Column(name, kind, nullable=not serial, origin=origin)
    table.put(column)
    label = None
    while item:
        if item.take("CONSTRAINT"):
            label = item.identifier()
            continue
        if item.take("NOT NULL", "AS IDENTITY"):
            table.put(replace(column, nullable=False))
        elif item.take("PRIMARY KEY"):
            add_primary_key(table, label, (name,), origin)
        elif item.take("UNIQUE"):
            add_index(table, label, (name,), origin, "key", unique=True)
        elif item.take("REFERENCES"):
            _read_reference(draft, table, label, (name,), item)
        elif place := item.take("FIRST", "AFTER"):
            _place(table, name, item.identifier() if place == "AFTER" else None)
        else:
            item.skip()
        label = None


def read_constraint(draft: Draft, table: DraftTable, item: Cursor) -> None:
    label = None
    if item.take("CONSTRAINT") and not any(map(item.sees, _CONSTRAINTS)):
        label = item.identifier()
    kind = item.expect(
        *("PRIMARY KEY", "FOREIGN KEY", "UNIQUE", "CHECK", "EXCLUDE", "NOT NULL"),
        *("KEY", "INDEX", "FULLTEXT", "SPATIAL"),
    )
    if kind in ("CHECK", "NOT NULL"):
        return
    item.take("KEY", "INDEX", "NULLS NOT DISTINCT", "NULLS DISTINCT")
    if item.take("USING INDEX"):
        index = table.indexes.pop(item.identifier(), None)
        if index is None:
            raise Unreadable("no migration makes the index that it uses")
        label, columns = label or index.name, index.columns
    else:
        if item.key() not in ("(", "USING"):
            own = item.identifier()
            label = label or own
        item.until(("(",))
        columns = table.spelled(map(index_key, item.group().items()))
    if kind == "PRIMARY KEY":
        add_primary_key(table, label, columns, item.origin())
    elif kind == "FOREIGN KEY":
        item.expect("REFERENCES")
        _read_reference(draft, table, label, columns, item)
    else:
        ending = {"UNIQUE": "key", "EXCLUDE": "excl"}.get(kind, "idx")
        add_index(table, label, columns, item.origin(), ending, unique=kind == "UNIQUE")


def index_key(item: Cursor) -> str:
    """A column's name, or an expression as it was written."""
    key = item.until(_AFTER_KEY | {"WITH"})
    words = key.words
    prefix = item.script.dialect is Dialect.MYSQL and key.key(1) == "(" and key.key(2).isdigit()
    if prefix or all(word.kind is not Kind.SIGN for word in words[:2]):
        return key.identifier()
    return key.written()


def add_index(
    table: DraftTable,
    name: str | None,
    columns: tuple[str, ...],
    origin: Origin | None,
    ending: str,
    *,
    unique: bool,
) -> None:
    name = name or table.free_name(columns, ending)
    table.indexes[name] = TableIndex(name, columns, unique, origin)


def add_primary_key(
    table: DraftTable, name: str | None, columns: tuple[str, ...], origin: Origin | None
) -> None:
    table.indexes.pop(table.primary or "", None)
    table.primary = name or table.free_name((), "pkey")
    add_index(table, table.primary, columns, origin, "pkey", unique=True)
    table.columns = [replace(c, nullable=False) if c.name in columns else c for c in table.columns]


def _read_reference(
    draft: Draft, table: DraftTable, name: str | None, columns: tuple[str, ...], item: Cursor
) -> None:
    written = item.name()
    target = draft.table(written)
    place = (target.schema, target.name) if target else (draft.schema_of(written), written.name)
    references = item.group().identifiers() if item.sees("(") else ()
    name = name or table.free_name(columns, "fkey")
    table.foreign_keys[name] = ForeignKey(
        name, columns, qualified(*place), references, item.origin()
    )


def _place(table: DraftTable, name: str, after: str | None) -> None:
    moved = [column for column in table.columns if column.name == name]
    rest = [column for column in table.columns if column.name != name]
    before = table.column(after) if after else None
    at = rest.index(before) + 1 if before in rest else len(rest) if after else 0
    table.columns = [*rest[:at], *moved, *rest[at:]]
