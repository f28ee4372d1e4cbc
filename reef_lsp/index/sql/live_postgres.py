"""The schema of a running PostgreSQL, from its catalog alone: no row of a table is read."""

from collections import defaultdict

from reef_lsp.index.sql.cursor import Cursor, Script, schema_called
from reef_lsp.index.sql.dialect import Dialect
from reef_lsp.index.sql.functions import read_arguments
from reef_lsp.index.sql.postgres_connection import Query, read_only
from reef_lsp.index.sql.tokens import statements
from reef_lsp.index.sql.type_names import postgres_type
from reef_lsp.model.index.database import (
    Column,
    DatabaseFunction,
    ForeignKey,
    RowPolicy,
    Schema,
    Table,
    TableIndex,
    qualified,
)

# Leaves out PostgreSQL's own objects, and those of extensions.
_OWN = """n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND NOT EXISTS
    (SELECT FROM pg_depend WHERE classid = o.tableoid AND objid = o.oid AND deptype = 'e')"""
_NAMES = """ARRAY(SELECT a.attname::text FROM unnest({}) WITH ORDINALITY k(number, place)
    JOIN pg_attribute a ON a.attrelid = {} AND a.attnum = k.number ORDER BY k.place)"""
_TABLES = f"""SELECT o.oid, n.nspname, o.relname, o.relrowsecurity, o.relforcerowsecurity
    FROM pg_class o JOIN pg_namespace n ON n.oid = o.relnamespace
    WHERE o.relkind IN ('r', 'p') AND {_OWN}"""
_COLUMNS = """SELECT a.attrelid, a.attname, format_type(a.atttypid, a.atttypmod), NOT a.attnotnull,
        EXISTS (SELECT FROM pg_constraint k
            WHERE k.conrelid = a.attrelid AND k.contype = 'p' AND a.attnum = ANY (k.conkey))
    FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
    WHERE c.relkind IN ('r', 'p') AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum"""
_INDEXES = """SELECT i.indrelid, c.relname, i.indisunique,
        ARRAY(SELECT coalesce(a.attname::text, pg_get_indexdef(i.indexrelid, place, true))
            FROM generate_series(1, i.indnkeyatts) place LEFT JOIN pg_attribute a
                ON a.attrelid = i.indrelid AND a.attnum = i.indkey[place - 1] ORDER BY place)
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid ORDER BY c.relname"""
_FOREIGN_KEYS = f"""SELECT f.conrelid, f.conname, {_NAMES.format("f.conkey", "f.conrelid")},
        n.nspname, c.relname, {_NAMES.format("f.confkey", "f.confrelid")}
    FROM pg_constraint f JOIN pg_class c ON c.oid = f.confrelid
        JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE f.contype = 'f' ORDER BY f.conname"""
_POLICIES = """SELECT polrelid, polname, polcmd::text,
        ARRAY(SELECT CASE r WHEN 0 THEN 'public' ELSE pg_get_userbyid(r)::text END
            FROM unnest(polroles) r),
        pg_get_expr(polqual, polrelid, true), pg_get_expr(polwithcheck, polrelid, true)
    FROM pg_policy ORDER BY polname"""
_FUNCTIONS = f"""SELECT n.nspname, o.proname, pg_get_function_identity_arguments(o.oid),
        pg_get_function_result(o.oid), o.prosecdef
    FROM pg_proc o JOIN pg_namespace n ON n.oid = o.pronamespace
    WHERE o.prokind IN ('f', 'p') AND {_OWN}"""
_COMMANDS = {"*": "ALL", "r": "SELECT", "a": "INSERT", "w": "UPDATE", "d": "DELETE"}


def read(location: str) -> Schema:
    with read_only(location) as query:
        tables, functions = _tables(query), query(_FUNCTIONS)
    found = [
        DatabaseFunction(name, schema_called(schema), _arguments(given), _result(result), definer)
        for schema, name, given, result, definer in functions
    ]
    return Schema(
        tuple(sorted(tables, key=lambda table: (table.schema, table.name))),
        tuple(sorted(found, key=lambda each: (each.schema, each.name, each.arguments))),
    )


def _tables(query: Query) -> list[Table]:
    columns, indexes = defaultdict(list), defaultdict(list)
    keys, policies = defaultdict(list), defaultdict(list)
    for table, name, kind, nullable, primary in query(_COLUMNS):
        columns[table].append(Column(name, postgres_type(kind), nullable, primary))
    for table, name, unique, names in query(_INDEXES):
        indexes[table].append(TableIndex(name, tuple(names), unique))
    for table, name, names, schema, target, references in query(_FOREIGN_KEYS):
        place = qualified(schema_called(schema), target)
        keys[table].append(ForeignKey(name, tuple(names), place, tuple(references)))
    for table, name, command, roles, using, check in query(_POLICIES):
        policies[table].append(
            RowPolicy(name, _COMMANDS[command], tuple(sorted(roles)), using or "", check or "")
        )
    return [
        Table(
            name,
            schema_called(schema),
            tuple(columns[table]),
            tuple(indexes[table]),
            tuple(keys[table]),
            tuple(policies[table]),
            secured,
            row_security_forced=forced,
        )
        for table, schema, name, secured, forced in query(_TABLES)
    ]


def _arguments(written: str) -> str:
    script = Script("", written, Dialect.POSTGRES)
    words = [word for part in statements(written, Dialect.POSTGRES) for word in part]
    return read_arguments(Cursor(script, words))[0]


def _result(written: str | None) -> str:
    if written and written.startswith("TABLE("):
        return f"table({_arguments(written.removeprefix('TABLE(')[:-1])})"
    return postgres_type((written or "").replace("SETOF ", "setof "), sized=False)
