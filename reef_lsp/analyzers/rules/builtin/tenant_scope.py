"""A query on a tenant table with no tenant scope."""

import re
from collections.abc import Iterator

from reef_lsp.analyzers.rules.builtin.rule import Hit, Rule
from reef_lsp.model.database import Table
from reef_lsp.model.project import ProjectFacts
from reef_lsp.model.report import Related, Severity, Tag
from reef_lsp.model.tenancy import Query, UsedTable, used_tables

# Such code works on every tenant's rows by design.
_MAINTENANCE = re.compile(r"(^|/)(migrations?|alembic|seeds?)(/|\.\w+$)")


def _find(project: ProjectFacts) -> Iterator[Hit]:
    for used in used_tables(project):
        if used.tenant_column:
            yield from (_hit(used, query) for query in used.queries if _is_unscoped(used, query))


def _is_unscoped(used: UsedTable, query: Query) -> bool:
    use = query.use
    if use.partial or query.names(used.tenant_column) or _MAINTENANCE.search(query.path):
        return False
    if use.operation == "insert":
        if not use.columns:
            return False  # it sets them all, or Reef cannot see which
    elif query.names("user_id"):
        return False  # one person's rows, as in "which tenants am I in?"
    table = used.table
    # Policies bind Supabase's clients, but a table's owner only if they are forced.
    return not (
        table and _has_policies(table) and (table.row_security_forced or use.via == "supabase")
    )


def _has_policies(table: Table) -> bool:
    conditions = {(policy.using or policy.check).lower() for policy in table.policies}
    return bool(table.security_doubt or (table.row_security and conditions - {"true", ""}))


def _hit(used: UsedTable, query: Query) -> Hit:
    column, table, operation = used.tenant_column, used.table, query.use.operation
    verb = "set" if operation == "insert" else "filter on"
    message = f"This {operation} on `{used.name}` does not {verb} its tenant column `{column}`"
    scoped = [other for other in used.queries if other.names(column)]
    related = [Related(path, use.span, f"This one uses `{column}`") for path, use in scoped[:2]]
    if scoped:
        message += f", unlike {len(scoped)} of the {len(used.queries)} queries on that table"
    if table and _has_policies(table):
        message += ". Its row-level security is not forced, so it does not bind the table's owner"
    for origin in (c.origin for c in (table.columns if table else ()) if c.name == column):
        related += [Related(origin.path, origin.span, "The tenant column")] if origin else []
    return Hit(query.path, query.use.span, message, tuple(related))


MISSING_TENANT_SCOPE = Rule(
    "auth/missing-tenant-scope",
    Severity.WARN,
    True,
    "A query on a table with a tenant column does not use that column.",
    _find,
    (Tag.SECURITY,),
)
