"""Statements that make, rename and drop tables, indexes and schemas."""

from msgspec.structs import replace

from reef_lsp.index.sql import definitions
from reef_lsp.index.sql.cursor import Cursor, Kind, Name, Unreadable, schema_called
from reef_lsp.index.sql.dialect import Dialect
from reef_lsp.index.sql.draft import Draft, DraftTable, spelling
from reef_lsp.model.index.database import Column, qualified


def create_table(draft: Draft, sql: Cursor) -> None:
    virtual = sql.words[1].key == "VIRTUAL"
    careful = sql.take("IF NOT EXISTS") or draft.tentative
    name = sql.name()
    there = draft.tables.get(
        spelling(qualified(draft.schema_of(name), name.name), draft.tables) or ""
    )
    if careful and there and there.series in (None, draft.series):
        return
    if sql.key() not in ("(", "AS", "LIKE", "PARTITION", "USING", "OF", "SELECT", "WITH", "ENGINE"):
        raise Unreadable("its columns are missing")
    table = DraftTable(draft.schema_of(name), name.name, sql.origin(), draft.series)
    table.security_doubt = draft.secures_new_tables
    if sql.take("PARTITION OF"):
        for parent in _known(draft, [sql.name()]):
            table.inherit([parent])
            _copy_indexes(parent, table)
        draft.add(table)
        return
    if virtual:
        sql.until(("(",))
    items = sql.group().items() if sql.sees("(") else [sql.until()] if sql.sees("LIKE") else []
    draft.add(table)
    # Constraints come second, since they may name columns that follow them.
    for item in sorted(items, key=definitions.is_constraint):
        if not (virtual and item.key(1) == "="):
            _read_item(draft, table, item)
    _read_options(draft, table, sql)


def _read_item(draft: Draft, table: DraftTable, item: Cursor) -> None:
    if item.take("LIKE"):
        for model in _known(draft, [item.name()]):
            table.columns += model.all_columns()
            wanted = {"ALL", "INDEXES"} & {word.key for word in item.words}
            if wanted or item.script.dialect is Dialect.MYSQL:
                _copy_indexes(model, table)
    elif definitions.is_constraint(item):
        definitions.read_constraint(draft, table, item)
    else:
        definitions.read_column(draft, table, item)


def _copy_indexes(model: DraftTable, table: DraftTable) -> None:
    for name, index in list(model.indexes.items()):
        columns, unique = index.columns, index.unique
        if name == model.primary:
            definitions.add_primary_key(table, None, columns, table.origin)
        else:
            ending = "key" if name.endswith("_key") else "idx"
            definitions.add_index(table, None, columns, table.origin, ending, unique=unique)


def _read_options(draft: Draft, table: DraftTable, sql: Cursor) -> None:
    while sql:
        if sql.take("INHERITS"):
            table.inherit(_known(draft, [item.name() for item in sql.group().items()]))
        elif sql.take("SELECT", "AS TABLE"):
            table.columns = table.columns or _selected(draft, table, sql)
            return
        elif sql.key() in ("CREATE", "ALTER"):
            raise Unreadable("a semicolon is missing after it")
        else:
            sql.skip()


def _selected(draft: Draft, table: DraftTable, sql: Cursor) -> list[Column]:
    """The columns of CREATE TABLE AS. Only those taken straight from a table have a type."""
    whole = sql.words[sql.at - 1].key == "TABLE"
    items = [] if whole else sql.until(("FROM",)).items()
    named = (whole or sql.take("FROM")) and not sql.sees("(")
    source = draft.table(sql.name()) if named else None
    known = {column.name: column.type for column in source.all_columns()} if source else {}
    types = dict(known) if whole else {}
    for item in items:
        item.at = len(item.words) - 1
        if item.sees("*"):
            types |= known
        elif item.words[-1].kind in (Kind.PLAIN, Kind.QUOTED):
            name = item.identifier()
            types[name] = known.get(name, "")
    return [Column(name, kind, origin=table.origin) for name, kind in types.items()]


def drop_table(draft: Draft, sql: Cursor) -> None:
    sql.take("IF EXISTS")
    for table in _known(draft, [item.name() for item in sql.items()]):
        draft.drop(table, cascade=sql.words[-1].key == "CASCADE")


def rename_tables(draft: Draft, sql: Cursor) -> None:
    for item in sql.items():
        table = draft.table(item.name())
        item.expect("TO")
        new = item.name()
        if table:
            draft.move(table, table.schema if new.schema is None else new.schema, new.name)


def create_index(draft: Draft, sql: Cursor) -> None:
    sql.take("CONCURRENTLY")
    careful = sql.take("IF NOT EXISTS") or draft.tentative
    name = None if sql.sees("ON") else sql.name().name
    origin = sql.origin()
    sql.until(("ON",))
    sql.expect("ON ONLY", "ON")
    table = draft.table(sql.name())
    sql.until(("(",))
    keys = [definitions.index_key(item) for item in sql.group().items()]
    if table and not (careful and name in table.indexes):
        unique = sql.words[1].key == "UNIQUE"
        definitions.add_index(table, name, table.spelled(keys), origin, "idx", unique=unique)


def alter_index(draft: Draft, sql: Cursor) -> None:
    sql.take("IF EXISTS")
    old = sql.name()
    if sql.take("RENAME TO") and (table := _indexed(draft, old)):
        rename_constraint(table, old.name, sql.identifier())


def drop_index(draft: Draft, sql: Cursor) -> None:
    sql.take("CONCURRENTLY")
    sql.take("IF EXISTS")
    for item in sql.items():
        name = item.name()
        if table := draft.table(item.name()) if item.take("ON") else _indexed(draft, name):
            drop_constraint(table, name.name, keys=False)


def rename_constraint(table: DraftTable, old: str, new: str) -> None:
    if found := spelling(old, table.indexes):
        table.indexes[new] = replace(table.indexes.pop(found), name=new)
        table.primary = new if table.primary == found else table.primary
    elif found := spelling(old, table.foreign_keys):
        table.foreign_keys[new] = replace(table.foreign_keys.pop(found), name=new)


def drop_constraint(table: DraftTable, name: str, *, keys: bool = True) -> None:
    """MySQL may give a foreign key and its index one name; `keys` says that the key is meant."""
    if keys and (found := spelling(name, table.foreign_keys)):
        del table.foreign_keys[found]
    # MySQL names an index after its column, where Reef has given it PostgreSQL's name.
    elif found := spelling(name, table.indexes) or spelling(
        f"{table.name}_{name}_key", table.indexes
    ):
        del table.indexes[found]


def alter_schema(draft: Draft, sql: Cursor) -> None:
    old = schema_called(sql.identifier())
    if sql.take("RENAME TO"):
        new = schema_called(sql.identifier())
        for table in [table for table in draft.tables.values() if table.schema == old]:
            draft.move(table, new, table.name)
        for key in [key for key in draft.functions if key[0] == old]:
            draft.functions[new, key[1], key[2]] = replace(draft.functions.pop(key), schema=new)


def drop_schema(draft: Draft, sql: Cursor) -> None:
    sql.take("IF EXISTS")
    gone = {schema_called(name) for name in sql.identifiers()}
    for table in [table for table in draft.tables.values() if table.schema in gone]:
        draft.drop(table, cascade=True)
    draft.functions = {key: kept for key, kept in draft.functions.items() if key[0] not in gone}


def _known(draft: Draft, names: list[Name]) -> list[DraftTable]:
    return [table for name in names if (table := draft.table(name))]


def _indexed(draft: Draft, index: Name) -> DraftTable | None:
    owners = [table for table in draft.tables.values() if spelling(index.name, table.indexes)]
    in_schema = [table for table in owners if table.schema == draft.schema_of(index)]
    return next(iter(in_schema or (owners if index.schema is None else [])), None)
