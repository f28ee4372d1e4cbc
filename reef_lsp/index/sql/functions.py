"""Statements about functions and procedures."""

import re

from msgspec.structs import replace

from reef_lsp.index.extract.tables.sql import tokens_of, uses_in
from reef_lsp.index.sql.cursor import Cursor, Kind, schema_called
from reef_lsp.index.sql.draft import Draft
from reef_lsp.index.sql.type_names import type_name
from reef_lsp.model.index.database import DatabaseFunction

CHANGES_SECURITY = re.compile(r"\brow\s+level\s+security\b|\bcreate\s+policy\b", re.IGNORECASE)
_AFTER_RESULT = {
    *("LANGUAGE", "AS", "IMMUTABLE", "STABLE", "VOLATILE", "SECURITY", "EXTERNAL", "STRICT"),
    *("CALLED", "RETURNS", "SET", "PARALLEL", "COST", "ROWS", "LEAKPROOF", "NOT", "WINDOW"),
    *("BEGIN", "RETURN", "SUPPORT", "DETERMINISTIC", "READS", "NO", "CONTAINS", "MODIFIES", "SQL"),
    "COMMENT",
}
_QUERIES = ("select", "insert", "update", "delete", "with")
_SECOND_WORDS_OF_TYPES = {"PRECISION", "VARYING", "WITH", "WITHOUT", "ARRAY"}

Key = tuple[str, str, tuple[str, ...]]


def create_function(draft: Draft, sql: Cursor) -> None:
    sql.take("IF NOT EXISTS")
    name = sql.name()
    origin = sql.origin()
    arguments, types = read_arguments(sql.group())
    returns, definer = "", False
    while sql:
        if sql.take("RETURNS TABLE"):
            returns = f"table({read_arguments(sql.group())[0]})"
        elif not sql.sees("RETURNS NULL") and sql.take("RETURNS"):
            returns = type_name(sql.until(_AFTER_RESULT), sized=False)
        elif sql.take("SECURITY DEFINER"):
            definer = True
        else:
            sql.skip()
    schema = draft.schema_of(name)
    function = DatabaseFunction(name.name, schema, arguments, returns, definer, origin, _uses(sql))
    draft.functions[schema, name.name, types] = function
    if any(CHANGES_SECURITY.search(word.text) for word in sql.words):
        draft.securing.add(name.name.upper())


def _uses(sql: Cursor) -> tuple[tuple[str, str], ...]:
    body = " ".join(word.text for word in sql.words)
    statements = (tokens_of(each) for each in re.sub(r"--[^\n]*", "", body).split(";"))
    found = []
    for tokens in statements:
        start = next((at for at, token in enumerate(tokens) if token.lower() in _QUERIES), None)
        found += uses_in(tokens[start:]) if start is not None else []
    return tuple(dict.fromkeys((use.table, use.operation) for use in found))


def alter_function(draft: Draft, sql: Cursor) -> None:
    keys, changes = _named(draft, sql), sql.until()
    for key in keys:
        function, changes.at = draft.functions.pop(key), 0
        while changes:
            if changes.take("RENAME TO"):
                function = replace(function, name=changes.identifier())
            elif changes.take("SET SCHEMA"):
                function = replace(function, schema=schema_called(changes.identifier()))
            elif rights := changes.take("SECURITY DEFINER", "SECURITY INVOKER"):
                function = replace(function, security_definer=rights.endswith("DEFINER"))
            else:
                changes.skip()
        draft.functions[function.schema, function.name, key[2]] = function


def drop_function(draft: Draft, sql: Cursor) -> None:
    sql.take("IF EXISTS")
    for item in sql.items():
        for key in _named(draft, item):
            del draft.functions[key]
            if sql.words[-1].key == "CASCADE":
                for table in draft.tables.values():
                    table.drop_policies_naming(key[1])


def read_arguments(group: Cursor) -> tuple[str, tuple[str, ...]]:
    """How they are shown, less defaults; and the types that tell overloads apart."""
    shown, types = [], []
    for item in group.items():
        mode = item.take("INOUT", "IN OUT", "IN", "OUT", "VARIADIC").lower()
        rest = item.until(("DEFAULT", "="))
        named = len(rest.words) > 1 and rest.words[1].kind is not Kind.SIGN
        name = rest.identifier() if named and rest.key(1) not in _SECOND_WORDS_OF_TYPES else ""
        kind = type_name(rest, sized=False)
        shown.append(" ".join(filter(None, (mode if mode != "in" else "", name, kind))))
        if mode != "out":
            types.append(kind)
    return ", ".join(shown), tuple(types)


def _named(draft: Draft, sql: Cursor) -> list[Key]:
    name = sql.name()
    types = read_arguments(sql.group())[1] if sql.sees("(") else None
    return [
        key
        for key in draft.functions
        if key[:2] == (draft.schema_of(name), name.name) and types in (None, key[2])
    ]
