"""Libraries that name tables and columns in code: Drizzle and Prisma."""

import re
from collections.abc import Collection, Iterator

from msgspec.structs import replace
from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import (
    FUNCTIONS,
    arguments,
    bare,
    dotted,
    entries,
    name_of,
)
from reef_lsp.index.extract.source import Source, parts
from reef_lsp.index.extract.tables.chains import Chain, Columns, chain_around
from reef_lsp.index.file_facts import TableModel, TableUse
from reef_lsp.syntax.language import kinds

_PRISMA_OPERATIONS = {
    "find": "select",
    "count": "select",
    "aggregate": "select",
    "groupBy": "select",
    "create": "insert",
    "upsert": "insert",
    "update": "update",
    "delete": "delete",
}
_MODEL_CALL = re.compile(
    rb"\.(find|count|aggregate|groupBy|create|upsert|update|delete)"
    rb"(?:Many|First|Unique)?(?:OrThrow|AndReturn)?\("
)
_MODEL = re.compile(
    r"(?:.*\.)?(\w*[pP]risma\w*|db|tx|trx)\.(query\.)?([a-z]\w*)\.([a-z]+(?:By)?)(\w*)"
)
_BUILDER_CALL = re.compile(rb"\.(?:from|insert|update|delete)\((?=\s*[\w.]+\s*\))")
_NEEDS = {
    "from": ("select", "selectDistinct", "selectDistinctOn"),
    "insert": ("values",),
    "update": ("set",),
}
_OPERATORS = kinds(
    """eq ne gt gte lt lte like ilike notLike notIlike inArray notInArray isNull isNotNull
    between notBetween arrayContains arrayContained arrayOverlaps"""
)
_KNEX_TABLE = re.compile(r"[A-Z_]+(?:\.|$)")  # a constant that holds a string
_FIELD_FILTERS = kinds(
    """equals in notIn not lt lte gt gte contains startsWith endsWith mode search has hasEvery
    hasSome isEmpty path some every none"""
)
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")


def model_uses(source: Source, models: Collection[TableModel]) -> Iterator[TableUse]:
    """Where another file defines the model, the table's name is a guess until that is read."""
    own = {model.name: model.table for model in models}
    return (replace(use, table=own.get(use.model, use.table)) for use in _uses(source))


def _uses(source: Source) -> Iterator[TableUse]:
    for node in source.find(_MODEL_CALL):
        found = _MODEL.fullmatch(name_of(source, node)) if node.type == "call_expression" else None
        if found and found[2]:
            yield _drizzle_query(source, node, found[3])
        elif found and (use := _prisma(source, node, found)):
            yield use
    for node in source.find(_BUILDER_CALL):
        if node.type == "call_expression":
            yield from _drizzle(source, chain_around(source, node))


def _prisma(source: Source, call: Node, found: re.Match[str]) -> TableUse | None:
    client, _, model, verb, variant = found.groups()
    given = next(iter(arguments(call)), None)
    options = {name: value for name, _, value in entries(source, given)}
    is_sure = (
        "prisma" in client.lower() or (verb == "find" and variant) or {"where", "data"} & {*options}
    )
    if verb not in _PRISMA_OPERATIONS or not is_sure or (verb == "find" and not variant):
        return None
    operation, columns = _PRISMA_OPERATIONS[verb], Columns(source)
    columns.is_partial = given is not None and (given.type != "object" or "" in options)
    for key in ("data", "create") if operation == "insert" else ("where",):
        if value := options.get(key):
            columns.keys(value, groups=("AND", "OR", "NOT"))
    for name, inner in columns.values:
        inside = [key for key, _, _ in entries(source, inner)]
        if "_".join(inside) == name:  # a compound key: `orgId_slug: {orgId, slug}`
            columns.names += inside
        elif not {*inside} <= _FIELD_FILTERS:  # a relation: `org: {slug}` narrows by `orgId`
            columns.names.append(f"{name}Id")
    return TableUse(
        model, operation, source.span(call), "prisma", columns.of(model), columns.is_partial, model
    )


def _table_name(name: str) -> str:
    return _HUMP.sub("_", name.rpartition(".")[2]).lower().removesuffix("_table")


def _drizzle(source: Source, chain: Chain) -> Iterator[TableUse]:
    start = next((one for one in chain.links if one.name in (*_NEEDS, "delete")), None)
    table = dotted(source, start.arguments[0]) if start and start.arguments else ""
    if not (start and table and _is_drizzle(source, chain, start.name)) or _KNEX_TABLE.match(table):
        return
    operation, columns = "select" if start.name == "from" else start.name, Columns(source)
    tables = [(table, operation)]
    for name, given in chain.links:
        if name == "values":
            columns.keys(next(iter(given), None))
        elif name in ("where", "having") and given:
            _conditions(source, given[0], columns)
        elif name.endswith("Join") and len(given) == 2:
            tables.append((dotted(source, given[0]), "select"))
            _conditions(source, given[1], columns)
    # Without `$dynamic`, a builder takes `where` only once.
    is_open = chain.is_open and operation != "insert" and not chain.has("where")
    partial = columns.is_partial or is_open or chain.has("$dynamic")
    for name, does in tables:
        if name:
            own = columns.of(name)
            yield TableUse(
                _table_name(name),
                does,
                source.span(chain.node),
                "drizzle",
                own,
                partial,
                name,
            )


def _is_drizzle(source: Source, chain: Chain, start: str) -> bool:
    is_named = re.search(r"(?:\bdb|\btx|\btrx|Db|drizzle)$", chain.receiver) is not None
    is_imported = b"drizzle" in source.data
    # Knex's chains look alike, but name their columns in strings and objects.
    filters = [link.arguments[:1] for link in chain.links if "where" in link.name.lower()]
    if any(one.type in ("string", "object") for first in filters for one in first):
        return False
    if b"knex" in source.data and not is_imported:
        return False
    if start == "delete":
        return (is_named or is_imported) and (chain.has("where") or (is_named and is_imported))
    return (is_named or is_imported) and chain.has(*_NEEDS[start])


def _drizzle_query(source: Source, call: Node, model: str) -> TableUse:
    given, columns = next(iter(arguments(call)), None), Columns(source)
    options = {name: value for name, _, value in entries(source, given)}
    columns.is_partial = given is not None and (given.type != "object" or "" in options)
    if where := options.get("where"):
        _conditions(source, where, columns)
    own = tuple(dict.fromkeys(name.rpartition(".")[2] for name in columns.names))
    return TableUse(
        _table_name(model), "select", source.span(call), "drizzle", own, columns.is_partial, model
    )


def _conditions(source: Source, condition: Node, columns: Columns) -> None:
    pending = [condition]
    while pending:
        node = pending.pop()
        called = name_of(source, node).rpartition(".")[2] if node.type == "call_expression" else ""
        if called in ("and", "or", "not"):
            pending += reversed(arguments(node))
        elif called in _OPERATORS:
            columns.names += (
                name for one in arguments(node) if "." in (name := dotted(source, one))
            )
        elif node.type in FUNCTIONS and (body := bare(node.child_by_field_name("body"))):
            pending.append(body)
        elif node.type == "object":
            columns.keys(node, groups=("AND", "OR", "NOT"))
        elif node.type == "ternary_expression":
            pending += parts(node)[1:]
        elif node.type != "undefined":
            columns.is_partial = True
