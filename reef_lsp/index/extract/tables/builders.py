"""Query builders that name tables and columns in strings: Supabase, Knex and Kysely."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import entries
from reef_lsp.index.extract.source import Source, first_part
from reef_lsp.index.extract.tables.chains import Chain, ChainCall, Columns, chain_around, literal
from reef_lsp.index.file_facts import TableUse
from reef_lsp.syntax.language import kinds

_TABLE_CALLS = rb"from_?|table|into|selectFrom|insertInto|updateTable|deleteFrom"
_OPENING = rb"(?:<[\w.]+>)?\((?=\s*[\"'`A-Z])"
_METHOD = re.compile(rb"\.(?:%s)%s" % (_TABLE_CALLS, _OPENING))
_KNEX_CALL = re.compile(rb"(?:knex|db|trx|tx|database)" + _OPENING)
_RPC = re.compile(rb"\.rpc(?:<[^()]{0,100}>)?\(")
_KNEX = ("knex", "db", "trx", "tx", "database")
_KYSELY = {
    "selectFrom": "select",
    "insertInto": "insert",
    "updateTable": "update",
    "deleteFrom": "delete",
}
_OPERATIONS = {
    "insert": "insert",
    "upsert": "insert",
    "update": "update",
    "increment": "update",
    "decrement": "update",
    "delete": "delete",
    "del": "delete",
    "truncate": "delete",
}
_READS = ("select", "first", "count", "pluck", "distinct", "sum", "max", "min", "avg")
_POSTGREST = kinds(
    """eq neq gt gte lt lte like ilike is is_ in in_ contains containedBy contained_by overlaps
    filter not textSearch text_search match"""
)
_WHERE = re.compile(r"(?:and|or)?(?:[wW]here|[hH]aving)\w*")
_JOIN = re.compile(r"\w*[jJ]oin")
_TABLE = re.compile(r"([\w.]+)(?:\s+as\s+(\w+))?", re.IGNORECASE)
_OPAQUE = ("modify", "$if", "$call", "joinRaw")


def builder_uses(source: Source, values: dict[str, Node], may_be_knex: bool) -> Iterator[TableUse]:
    seen = set[int]()
    for pattern in (_METHOD, _KNEX_CALL) if may_be_knex else (_METHOD,):
        for node in source.find(pattern):
            chain = chain_around(source, node) if node.type.startswith("call") else None
            if chain and chain.node.id not in seen:
                seen.add(chain.node.id)
                yield from _uses(source, chain, values, may_be_knex)
    for node in source.find(_RPC):
        name = literal(source, first_part(node.child_by_field_name("arguments")))
        if name and name.isidentifier():
            yield TableUse(name, "call", source.span(node), "rpc", (), True, name)


def _table(source: Source, node: Node, values: dict[str, Node]) -> re.Match[str] | None:
    """Its name and alias, from a string or from a constant of this file such as `TABLES.users`."""
    constant, _, key = source.text(node).partition(".")
    value = values.get(constant, node)
    members = {name: inner for name, _, inner in entries(source, value)}
    return _TABLE.fullmatch(literal(source, members.get(key, value)) or "")


def _uses(
    source: Source, chain: Chain, values: dict[str, Node], may_be_knex: bool
) -> Iterator[TableUse]:
    names = ("from", "from_", "table", "into", *_KYSELY, *_KNEX)
    start = next((link for link in chain.links if link.name in names and link.arguments), None)
    table = _table(source, start.arguments[0], values) if start else None
    via = _library(chain, start, may_be_knex) if start and table else ""
    if not (start and table and via):
        return
    written = next(
        (_OPERATIONS[one.name] for one in chain.links if one.name in _OPERATIONS), "select"
    )
    operation = _KYSELY.get(start.name, written)
    columns, tables = Columns(source), [(table, operation)]
    for link in chain.links:
        if _JOIN.fullmatch(link.name) and link.arguments:
            if joined := _table(source, link.arguments[0], values):
                tables.append((joined, "select"))
            for one in link.arguments[1:]:
                columns.named(one)
        else:
            _read_link(source, link, columns)
    # An insert takes no filters, so only its values can be elsewhere.
    partial = columns.is_partial or (chain.is_open and operation != "insert")
    for name, does in tables:
        own = tuple(
            column for column in columns.of(name[1], name[2] or "") if column.isidentifier()
        )
        yield TableUse(
            name[1].removeprefix("public."), does, source.span(chain.node), via, own, partial
        )


def _library(chain: Chain, start: ChainCall, may_be_knex: bool) -> str:
    """Empty for `Array.from("abc")`, a storage bucket or a migration's `schema.table(…)`."""
    if start.name in _KYSELY:
        return "kysely"
    if re.search(r"(?:^[A-Z]\w*Array|^Array|^Buffer|storage|schema)$", chain.receiver):
        return ""
    has_where = any(_WHERE.fullmatch(link.name) for link in chain.links)
    if not (has_where or chain.has(*_OPERATIONS, *_READS) or start.name == "knex"):
        return ""
    is_knex = start.name in _KNEX or re.search(r"(?:knex|trx)$", chain.receiver)
    if may_be_knex and (is_knex or has_where or chain.links[0].name in ("select", "insert")):
        return "knex"
    following = chain.links[chain.links.index(start) + 1 :][:1]
    is_supabase = following and following[0].name in (
        "select",
        "insert",
        "upsert",
        "update",
        "delete",
    )
    # Many Python libraries have a `table(…).select(…)`, and Supabase's alone ends in `execute()`.
    is_sure = start.name == "from" or chain.has("execute") or "supabase" in chain.receiver.lower()
    return "supabase" if is_supabase and is_sure and not has_where else ""


def _read_link(source: Source, link: ChainCall, columns: Columns) -> None:
    first = next(iter(link.arguments), None)
    if link.name in ("insert", "upsert", "values"):
        columns.keys(first)
    elif link.name in ("or", "or_") or (_WHERE.fullmatch(link.name) and link.name.endswith("Raw")):
        text = source.text(first)
        columns.names += re.findall(r"([\w.]+)\s*(?:[=<>]|\s(?i:in|is|like)\b)", text)
        columns.names += re.findall(r"(\w+)\.(?:eq|neq|in|is|gte?|lte?|i?like)\.", text)
        columns.is_partial |= literal(source, first) is None
    elif link.name in _POSTGREST or _WHERE.fullmatch(link.name):
        columns.named(first)
    elif link.name in _OPAQUE:
        columns.is_partial = True
