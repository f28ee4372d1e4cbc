"""Tables as Drizzle defines them."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import FUNCTIONS, arguments, bare, entries, name_of
from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.tables.chains import chain_around, literal
from reef_lsp.index.extract.tables.names import declared_name
from reef_lsp.index.file_facts import TableModel

_MAKER = re.compile(r"(?:pg|mysql|sqlite|singlestore|gel|mssql)(?:Table|View|MaterializedView)")
_PATTERN = re.compile(r"`([\w.]*)\$\{\w+\}(\w*)`")
_UNCHANGED = re.compile(r"\(?(\w+)(?:: *string)?\)? *=> *\1")


def drizzle_models(source: Source, values: dict[str, Node]) -> Iterator[TableModel]:
    if b"Table" not in source.data and b"drizzle" not in source.data:
        return
    for name, value in values.items():
        links = chain_around(source, value).links if value.type == "call_expression" else []
        given = links[0].arguments if links else []
        is_whole = len(given) > 1 or (given and "view" in links[0].name.lower())
        around = _around_name(source, value, links[0].name, values) if is_whole else None
        declared = around and declared_name(source, given[0], values)
        if around and declared and value.parent:
            table = declared.join(around)
            body = given[1] if len(given) > 1 else None
            if body and body.type in FUNCTIONS:
                body = bare(body.child_by_field_name("body"))
            columns = [key and _column(source, key, one) for key, _, one in entries(source, body)]
            span, known = source.span(value.parent), tuple(filter(None, columns))
            yield TableModel(name, table, "drizzle", span, known, not (known and all(columns)))


def _around_name(
    source: Source, call: Node, maker: str, values: dict[str, Node]
) -> tuple[str, str] | None:
    """What `pgTableCreator` or `pgSchema` puts before and after a name. None if it is no table."""
    if _MAKER.fullmatch(maker):
        return "", ""
    receiver = chain_around(source, call).receiver
    made = values.get(receiver or maker)
    if made is None:
        is_custom = maker.lower().endswith("table") and b"drizzle" in source.data
        return ("", "") if is_custom and not receiver else None
    first = next(iter(arguments(made)), None)
    if name_of(source, made).endswith("TableCreator"):
        if pattern := _PATTERN.search(source.text(first)):
            return pattern[1], pattern[2]
        if _UNCHANGED.fullmatch(source.text(first)):
            return "", ""
        source.computed_tables.add(source.line_at(made.start_byte))
        return None
    is_schema = name_of(source, made).endswith("Schema") and maker in ("table", "view")
    schema = is_schema and first and declared_name(source, first, values)
    return (f"{schema}.", "") if schema else None


def _column(source: Source, key: str, value: Node) -> str:
    links = chain_around(source, value).links if value.type == "call_expression" else []
    return (links and literal(source, next(iter(links[0].arguments), None))) or key
