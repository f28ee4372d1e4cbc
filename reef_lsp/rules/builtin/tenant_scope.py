"""A query on a tenant table with no tenant scope.

It neither filters nor joins on the tenant column, or as an insert does not set it. The primary key
alone is not enough. If ten or more such queries are left, and fewer than three times as many use
the column, a query is flagged only if three in four on its table use it, or if it is the only one
in its file that does not, beside three that do.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.tenancy import Query, UsedTable, plain, used_tables
from reef_lsp.model.index.database import Table
from reef_lsp.model.report import Related, Severity, Tag
from reef_lsp.rules.builtin.rule import Hit, Rule

# Such code works on every tenant's rows by design.
_ACROSS_TENANTS = re.compile(r"(^|/)(migrations?|alembic|seeds?(_\w+)?|webhooks?)(/|\.\w+$)")
# These find one person's rows, or are how a request's tenant is found in the first place.
_IDENTIFIES = re.compile(r"userid|\w*(token|apikey|secret)(hash|sha|digest)?|keyhash")
_LOGIN = {"email", "username"}
_MANY = 10


class TenantQueries(NamedTuple):
    odd: list[Hit]  # unscoped queries that stand out
    usual: list[Hit]  # those on tables that the project does not scope this way


def _survey(project: ProjectFacts) -> TenantQueries:
    """Where many queries go without the column, something else is meant to keep tenants apart."""
    tables = [
        (
            used,
            [query for query in used.queries if _is_unscoped(used, query)],
            [query for query in used.queries if query.names(used.tenant_column)],
        )
        for used in used_tables(project)
        if used.tenant_column
    ]
    total = sum(len(unscoped) for _, unscoped, _ in tables)
    is_habit = total < _MANY or 3 * total <= sum(len(scoped) for _, _, scoped in tables)
    survey = TenantQueries([], [])
    for used, unscoped, scoped in tables:
        stands_out = is_habit or len(scoped) >= 3 * len(unscoped)
        with_it, without = (Counter(query.path for query in each) for each in (scoped, unscoped))
        for query in unscoped:
            is_odd_in_file = without[query.path] == 1 and with_it[query.path] >= 3
            hits = survey.odd if stands_out or is_odd_in_file else survey.usual
            hits.append(_hit(used, query, scoped))
    return survey


def _unchecked(project: ProjectFacts) -> Iterator[Hit]:
    if usual := _survey(project).usual:
        first = min(usual, key=lambda hit: (hit.path, hit.span))
        yield Hit(
            first.path,
            first.span,
            "Many queries on tenant tables do not use the tenant column, so Reef cannot tell "
            f"which ought to. Enable `{UNSCOPED_QUERY.code}` to list the {len(usual)} that it "
            "leaves out, of which this is the first",
        )


def _is_unscoped(used: UsedTable, query: Query) -> bool:
    use = query.use
    if use.partial or query.names(used.tenant_column) or _ACROSS_TENANTS.search(query.path):
        return False
    if use.operation == "insert":
        if not use.columns:
            return False  # it sets them all, or Reef cannot see which
    elif _identifies(used, query):
        return False
    table = used.table
    if not (table and _has_policies(table)):
        return True
    # Policies bind a table's owner only if they are forced, and never Supabase's service key.
    if use.via != "supabase":
        return not table.row_security_forced
    is_whole_table = use.operation != "insert" and "id" not in map(plain, use.columns)
    by_hand = sum(other.names(used.tenant_column) for other in used.queries)
    return is_whole_table and by_hand * 2 >= len(used.queries)


def _identifies(used: UsedTable, query: Query) -> bool:
    columns = set(map(plain, query.use.columns))
    is_login = plain(used.name) in ("user", "users") and not _LOGIN.isdisjoint(columns)
    return is_login or any(map(_IDENTIFIES.fullmatch, columns))


def _has_policies(table: Table) -> bool:
    conditions = {(policy.using or policy.check).lower() for policy in table.policies}
    return bool(table.security_doubt or (table.row_security and conditions - {"true", ""}))


def _hit(used: UsedTable, query: Query, scoped: list[Query]) -> Hit:
    column, table, operation = used.tenant_column, used.table, query.use.operation
    verb = "set" if operation == "insert" else "filter on"
    message = f"This {operation} on `{used.name}` does not {verb} its tenant column `{column}`"
    related = [Related(path, use.span, f"This one uses `{column}`") for path, use in scoped[:2]]
    if scoped:
        message += f", unlike {len(scoped)} of the {len(used.queries)} queries on that table"
    if table and _has_policies(table):
        message += (
            ". Its policies do not bind a client with the service key"
            if query.use.via == "supabase"
            else ". Its row-level security is not forced, so it does not bind the table's owner"
        )
    for origin in (c.origin for c in (table.columns if table else ()) if c.name == column):
        related += [Related(origin.path, origin.span, "The tenant column")] if origin else []
    return Hit(query.path, query.use.span, message, tuple(related))


MISSING_TENANT_SCOPE = Rule(
    "auth/missing-tenant-scope",
    Severity.WARN,
    True,
    "A query on a table with a tenant column does not use that column.",
    lambda project: _survey(project).odd,
    (Tag.SECURITY,),
)
UNCHECKED = Rule(
    "auth/tenant-scope-unchecked",
    Severity.INFO,
    True,
    "So many queries go without their tenant column that none stands out.",
    _unchecked,
)
UNSCOPED_QUERY = Rule(
    "auth/unscoped-query",
    Severity.WARN,
    False,
    "A query does not use its table's tenant column, in a project where many do not.",
    lambda project: _survey(project).usual,
    (Tag.SECURITY,),
)
