"""Tables as Drizzle defines them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import FUNCTIONS, arguments, bare, entries, name_of
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.chains import chain_around, literal
from reef_lsp.index.file_facts import TableModel

_MAKER = re.compile(r"(?:pg|mysql|sqlite|singlestore|gel|mssql)(?:Table|View|MaterializedView)")
_PATTERN = re.compile(r"`([\w.]*)\$\{\w+\}(\w*)`")


def drizzle_models(source: Source, values: dict[str, Node]) -> Iterator[TableModel]:
    if b"Table" not in source.data and b"drizzle" not in source.data:
        return
    for name, value in values.items():
        links = chain_around(source, value).links if value.type == "call_expression" else []
        given = links[0].arguments if links else []
        declared = literal(source, given[0]) if given else None
        table = declared and _table(source, value, links[0].name, declared, values)
        if table and value.parent and (len(given) > 1 or "view" in links[0].name.lower()):
            body = given[1] if len(given) > 1 else None
            if body and body.type in FUNCTIONS:
                body = bare(body.child_by_field_name("body"))
            columns = [key and _column(source, key, one) for key, _, one in entries(source, body)]
            span, known = source.span(value.parent), tuple(filter(None, columns))
            yield TableModel(name, table, "drizzle", span, known, not (known and all(columns)))


def _table(source: Source, call: Node, maker: str, name: str, values: dict[str, Node]) -> str:
    """`pgTableCreator` may add to each name, and `pgSchema` puts it in a schema."""
    if _MAKER.fullmatch(maker):
        return name
    receiver = chain_around(source, call).receiver
    made = values.get(receiver or maker)
    if made is None:
        is_custom = maker.lower().endswith("table") and b"drizzle" in source.data
        return name if is_custom and not receiver else ""
    first = next(iter(arguments(made)), None)
    if name_of(source, made).endswith("TableCreator"):
        pattern = _PATTERN.search(source.text(first))
        return f"{pattern[1]}{name}{pattern[2]}" if pattern else name
    is_schema = name_of(source, made).endswith("Schema") and maker in ("table", "view")
    return f"{literal(source, first)}.{name}" if is_schema and literal(source, first) else ""


def _column(source: Source, key: str, value: Node) -> str:
    links = chain_around(source, value).links if value.type == "call_expression" else []
    return (links and literal(source, next(iter(links[0].arguments), None))) or key
