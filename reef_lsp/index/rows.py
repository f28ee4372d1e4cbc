"""A file's facts and a schema, as the single facts that readers are given."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec
import xxhash

from reef_lsp.index.file_facts import FileFacts, Import, Route, Symbol, TableModel, TableUse
from reef_lsp.model.index.database import Origin, Schema, Table, qualified
from reef_lsp.model.index.fact import Fact, FactProvenance

Value = dict[str, Any]

CODE_KINDS = ("symbol", "imports", "exports", "route", "db_usage")
SCHEMA_KINDS = (
    "db_table",
    "db_column",
    "db_index",
    "db_foreign_key",
    "db_rls",
    "db_policy",
    "db_function",
)
ID_PREFIX = "fact_"
DATABASE_PREFIX = "db:"  # of a subject in a live database, which could pass for a folder
# A function whose body grew is still the function that it was.
_INCIDENTAL = ("endLine", "resolved")
_OF_THE_MODEL = ("table", "via", "partial", "definedIn")  # which another file has a say in


def subject_tag(subject: str) -> str:
    """How the id of each fact about it begins, so that an id leads to its subject."""
    return ID_PREFIX + xxhash.xxh3_64_hexdigest(subject.encode())[:8]


def fact_id(fact: Fact) -> str:
    """The same on every machine, and for as long as refreshes find the fact as it was."""
    is_modelled = fact.kind == "db_usage" and "model" in fact.value and fact.value["via"] != "rpc"
    left_out = _OF_THE_MODEL if is_modelled else _INCIDENTAL
    value = {key: item for key, item in fact.value.items() if key not in left_out}
    content = msgspec.json.encode((fact.subject, fact.provenance.source, fact.kind, value))
    return subject_tag(fact.subject) + xxhash.xxh3_64_hexdigest(content)


def of_file(
    path: str, facts: FileFacts, origin: FactProvenance, kind: str | None = None
) -> list[Fact]:
    return [
        Fact(each, path, value, origin)
        for each, values in _VALUES.items()
        if kind in (None, each)
        for value in values(facts)
    ]


def of_schema(schema: Schema, provenance: Callable[[str | None], FactProvenance]) -> list[Fact]:
    """`provenance` is asked with the path of a fact's migration, if it has one."""

    def fact(kind: str, owner: str, origin: Origin | None, value: Value) -> Fact:
        if origin is None:
            return Fact(kind, DATABASE_PREFIX + owner, value, provenance(None))
        return Fact(kind, origin.path, value | {"line": origin.span.line}, provenance(origin.path))

    facts = [
        fact(kind, qualified(table.schema, table.name), origin or table.origin, value)
        for table in schema.tables
        for kind, origin, value in _table_values(table)
    ]
    for function in schema.functions:
        value = {
            "name": function.name,
            "schema": function.schema,
            "arguments": function.arguments,
            "returns": function.returns,
            "securityDefiner": function.security_definer,
        }
        name = qualified(function.schema, function.name)
        facts.append(fact("db_function", name, function.origin, value))
    return facts


def symbol_value(symbol: Symbol) -> Value:
    return {
        "name": symbol.name,
        "kind": symbol.kind,
        "line": symbol.span.line,
        "column": symbol.span.column,
        "endLine": symbol.end_line,
        "container": symbol.container,
        "signature": symbol.signature,
    }


def import_value(each: Import) -> Value:
    return {
        "module": each.module,
        "names": list(each.names),
        "line": each.span.line,
        "column": each.span.column,
        "typeOnly": each.type_only,
        "reexport": each.reexport,
    }


def route_value(route: Route) -> Value:
    return {
        "method": route.method,
        "path": route.path,
        "line": route.span.line,
        "framework": route.framework,
        "handler": route.handler,
        "guards": list(route.guards),
        "partial": route.partial,
    }


def use_value(use: TableUse) -> Value:
    return {
        "table": use.table,
        "operation": use.operation,
        "line": use.span.line,
        "column": use.span.column,
        "via": use.via,
        "columns": list(use.columns),
        "partial": use.partial or use.is_guess,
        **({"model": use.model, "definedIn": use.defined_in or None} if use.model else {}),
    }


def _model_value(model: TableModel) -> Value:
    schema, _, name = model.table.rpartition(".")
    return {
        "name": name,
        "schema": schema,
        "columns": list(model.columns),
        "rowSecurity": None,
        "line": model.span.line,
        "model": model.name,
        "via": model.via,
        "partial": model.partial,
    }


_VALUES: dict[str, Callable[[FileFacts], Iterator[Value]]] = {
    "symbol": lambda facts: map(symbol_value, facts.symbols),
    "imports": lambda facts: map(import_value, facts.imports),
    "exports": lambda facts: (
        {"name": each.name, "kind": each.kind, "line": each.span.line} for each in facts.exports
    ),
    "route": lambda facts: map(route_value, facts.routes),
    "db_usage": lambda facts: map(use_value, facts.table_uses),
    "db_table": lambda facts: map(_model_value, facts.models),
}


def _table_values(table: Table) -> Iterator[tuple[str, Origin | None, Value]]:
    of = {"table": table.name, "schema": table.schema}
    yield (
        "db_table",
        table.origin,
        {
            "name": table.name,
            "schema": table.schema,
            "columns": [column.name for column in table.columns],
            "rowSecurity": table.row_security,
        },
    )
    for column in table.columns:
        details = {"type": column.type, "nullable": column.nullable}
        key = {"primaryKey": column.primary_key}
        yield "db_column", column.origin, {"name": column.name, **of, **details, **key}
    for index in table.indexes:
        shape = {"columns": list(index.columns), "unique": index.unique}
        yield "db_index", index.origin, {"name": index.name, **of, **shape}
    for link in table.foreign_keys:
        target = {"referencesTable": link.table, "referencesColumns": list(link.references)}
        value = {"name": link.name, **of, "columns": list(link.columns), **target}
        yield "db_foreign_key", link.origin, value
    security = {"enabled": table.row_security, "partial": table.security_unread}
    yield "db_rls", table.row_security_origin, of | security
    for policy in table.policies:
        terms = {"roles": list(policy.roles), "using": policy.using, "check": policy.check}
        value = {"name": policy.name, **of, "command": policy.command, **terms}
        yield "db_policy", policy.origin, value
