"""How the code uses the database."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from reef_lsp.index.conventions.tally import tally
from reef_lsp.index.conventions.values import Convention, Example
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.tenancy import Query, UsedTable, used_tables
from reef_lsp.model.errors import counted


def usage(project: ProjectFacts) -> Iterator[Convention]:
    tables = list(used_tables(project))
    total = sum(len(used.queries) for used in tables)
    for used in tables:
        if used.queries:
            yield _of_table(used, total)
    yield from _tenant_scopes(tables)
    secured = [
        Example(origin.path, origin.span.line, f"on for {used.name}")
        for used in tables
        if used.table and used.table.row_security and (origin := used.table.row_security_origin)
    ]
    if secured:
        known = len(project.schema.tables)
        summary = f"Row-level security is on for {len(secured)} of {counted(known, 'table')}."
        yield tally("schema_usage", "row-level security", summary, secured, known)


def _of_table(used: UsedTable, total: int) -> Convention:
    operations = Counter(query.use.operation for query in used.queries)
    counts = ", ".join(counted(number, name) for name, number in operations.most_common())
    ways = ", ".join(sorted({query.use.via for query in used.queries}))
    summary = f"`{used.name}` is used through {ways}: {counts}."
    return tally("schema_usage", used.name, summary, list(map(_example, used.queries)), total)


def _tenant_scopes(tables: list[UsedTable]) -> Iterator[Convention]:
    queries: dict[str, list[Query]] = defaultdict(list)
    for used in tables:
        if used.tenant_column:
            queries[used.tenant_column] += used.queries
    for column, found in queries.items():
        if places := [_example(query) for query in found if query.names(column)]:
            of = counted(len(found), "query")
            summary = f"`{column}` scopes {len(places)} of the {of} on tables that have it."
            yield tally("schema_usage", f"scoped by {column}", summary, places, len(found))


def _example(query: Query) -> Example:
    use = query.use
    columns = f" ({', '.join(use.columns)})" if use.columns else ""
    return Example(query.path, use.span.line, f"{use.operation} {use.table}{columns}")
