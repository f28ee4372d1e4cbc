"""Which tables hold the rows of many customers, and the column that tells them apart.

A column such as `account_id` counts only in a schema with no plain tenant column, if two tables,
and a third of all, have it. For a table that no migration creates, a plain one counts if its model
has it, or if two queries, and most, use it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from reef_lsp.index.file_facts import TableUse
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.naming import is_test, shared_depth
from reef_lsp.index.project.tables import Tables
from reef_lsp.model.index.database import Table, qualified

_TENANT = re.compile(r"tenant|(tenant|org|organi[sz]ation|workspace|company)(id|uuid)")
# These often mean something else, so they count only where many tables have them.
_PERHAPS_TENANT = re.compile(r"(account|team|shop|store)id")


class Query(NamedTuple):
    path: str
    use: TableUse

    def names(self, column: str) -> bool:
        """Django filters on `tenant` for the column `tenant_id`."""
        endings = ("", "id") if self.use.via == "django" else ("",)
        return any(plain(column) == plain(own) + end for own in self.use.columns for end in endings)


class UsedTable(NamedTuple):
    name: str
    table: Table | None  # None if no migration makes it
    queries: list[Query]  # outside tests
    tenant_column: str  # empty if it has none


def plain(name: str) -> str:
    """`o.tenant_id` and `tenantId` name one column."""
    return name.rpartition(".")[2].replace("_", "").lower()


def used_tables(project: ProjectFacts) -> Iterator[UsedTable]:
    """The tables of the schema, then those that only queries name."""
    tables = project.schema.tables
    by_name: dict[str, list[int]] = defaultdict(list)
    for number, table in enumerate(tables):
        by_name[plain(table.name)].append(number)
    queries: dict[int | str, list[Query]] = defaultdict(list)
    defined = Tables(project)
    for path in sorted(project.files):
        for use in () if is_test(path) else defined.uses(path):
            meant = _meant(tables, _namesakes(by_name, use), path, use)
            queries[use.table if meant is None else meant].append(Query(path, use))
    common = _common_columns(tables)
    for number, table in enumerate(tables):
        column = _tenant_among((column.name for column in table.columns), common)
        name = qualified(table.schema, table.name)
        yield UsedTable(name, table, queries.pop(number, []), _unless_own_key(name, column))
    modelled = {m.table: m.columns for facts in project.files.values() for m in facts.models}
    for key, found in queries.items():
        column = _tenant_among(modelled.get(str(key), ()), set()) or _habitual_scope(found)
        yield UsedTable(str(key), None, found, _unless_own_key(str(key), column))


def _namesakes(by_name: Mapping[str, list[int]], use: TableUse) -> list[int]:
    name = plain(use.table)
    spellings = [name]
    if use.is_guess:  # a model `order` is often mapped to `orders`
        spellings += [f"{name}s", f"{name}es", f"{name.removesuffix('y')}ies"]
    return next(filter(None, map(by_name.get, spellings)), [])


def _unless_own_key(table: str, column: str) -> str:
    """`tenants.tenant_id` names a tenant, and scopes nothing."""
    owner = plain(table).replace("ies", "y").removesuffix("s")
    return "" if plain(column) == f"{owner}id" else column


def _meant(tables: tuple[Table, ...], namesakes: list[int], path: str, use: TableUse) -> int | None:
    """Of tables with one name, that of the query's schema whose migration is nearest to it."""
    schema = use.table.rpartition(".")[0].replace("public", "")

    def fit(number: int) -> tuple[bool, int]:
        origin = tables[number].origin
        return tables[number].schema == schema, shared_depth(path, origin.path) if origin else 0

    possible = [number for number in namesakes if not schema or tables[number].schema == schema]
    return max(possible, key=fit, default=None)


def _common_columns(tables: tuple[Table, ...]) -> set[str]:
    names = [plain(column.name) for table in tables for column in table.columns]
    if any(map(_TENANT.fullmatch, names)):
        return set()
    candidates = set(filter(_PERHAPS_TENANT.fullmatch, names))
    return {name for name in candidates if names.count(name) >= max(2, len(tables) / 3)}


def _tenant_among(columns: Iterable[str], common: set[str]) -> str:
    found = [name for name in columns if _TENANT.fullmatch(plain(name)) or plain(name) in common]
    return min(found, key=lambda name: not plain(name).startswith("tenant"), default="")


def _habitual_scope(queries: list[Query]) -> str:
    column = _tenant_among((name for query in queries for name in query.use.columns), set())
    scoped = sum(query.names(column) for query in queries) if column else 0
    return column if scoped >= 2 and scoped * 2 > len(queries) else ""
