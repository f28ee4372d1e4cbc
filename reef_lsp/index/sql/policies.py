"""Statements about row-level security policies."""

from msgspec.structs import replace

from reef_lsp.index.sql.cursor import Cursor, Unreadable
from reef_lsp.index.sql.draft import Draft, DraftTable
from reef_lsp.model.index.database import RowPolicy


def create_policy(draft: Draft, sql: Cursor) -> None:
    sql.take("IF NOT EXISTS")
    name, table = _subject(draft, sql)
    policy = _with_clauses(RowPolicy(name, roles=("public",), origin=sql.origin()), sql)
    if table and not (draft.tentative and name in table.policies):
        table.policies[name] = policy


def alter_policy(draft: Draft, sql: Cursor) -> None:
    name, table = _subject(draft, sql)
    if table is None or name not in table.policies:
        return
    if sql.take("RENAME TO"):
        new = sql.identifier()
        table.policies[new] = replace(table.policies.pop(name), name=new)
    else:
        table.policies[name] = _with_clauses(table.policies[name], sql)


def drop_policy(draft: Draft, sql: Cursor) -> None:
    sql.take("IF EXISTS")
    name, table = _subject(draft, sql)
    if table:
        table.policies.pop(name, None)


def _subject(draft: Draft, sql: Cursor) -> tuple[str, DraftTable | None]:
    name = sql.identifier()
    sql.expect("ON")
    return name, draft.table(sql.name())


def _with_clauses(policy: RowPolicy, sql: Cursor) -> RowPolicy:
    while sql:
        if sql.take("AS"):
            sql.expect("PERMISSIVE", "RESTRICTIVE")
        elif sql.take("FOR"):
            command = sql.expect("ALL", "SELECT", "INSERT", "UPDATE", "DELETE")
            policy = replace(policy, command=command)
        elif sql.take("TO"):
            roles = sql.until(("USING", "WITH")).identifiers()
            policy = replace(policy, roles=tuple(sorted(roles)))
        elif sql.take("USING"):
            policy = replace(policy, using=sql.group().written())
        elif sql.take("WITH CHECK"):
            policy = replace(policy, check=sql.group().written())
        else:
            raise Unreadable("Reef does not know this clause of a policy")
    return policy
