"""Tables whose row-level security is off, or on without a policy.

Off is flagged if the table has policies, another table of its schema has it on, a migration turns
it off, or the table is in `public` in a project that uses Supabase.
"""

import re
from collections import defaultdict
from collections.abc import Iterator

from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.model.index.database import Origin, Table, qualified
from reef_lsp.model.report import Severity, Tag
from reef_lsp.rules.builtin.rule import Hit, Rule

_BOOKKEEPING = re.compile(r"_*(\w+_)?migrations|flyway_schema_history|alembic_version")
_MOST_NAMED = 5
_SUPABASE_MODULE = re.compile(r"(npm:|jsr:|https://esm\.sh/)?@supabase/.*|supabase")


def _disabled(project: ProjectFacts) -> Iterator[Hit]:
    tables = project.schema.tables
    has_client = bool(tables) and _queries_supabase(project)
    for table in tables:
        place = table.row_security_origin or table.origin
        settled = table.row_security or table.security_doubt
        if place and not settled and not _BOOKKEEPING.fullmatch(table.name):
            supabase = has_client or "supabase" in place.path.split("/")
            if reason := _why_it_should_be_on(table, tables, supabase=supabase):
                name = qualified(table.schema, table.name)
                yield Hit(place.path, place.span, f"`{name}` has row-level security off, {reason}")


def _queries_supabase(project: ProjectFacts) -> bool:
    """A project that only queries in other ways may have its client for files or logins."""
    ways = {use.via for facts in project.files.values() for use in facts.table_uses}
    if ways:
        return "supabase" in ways
    imports = (one for facts in project.files.values() for one in facts.imports)
    return any(_SUPABASE_MODULE.fullmatch(one.module) for one in imports)


def _why_it_should_be_on(table: Table, tables: tuple[Table, ...], *, supabase: bool) -> str:
    if table.policies:
        return "so its policies do nothing"
    if supabase and not table.schema:
        return (
            "and this project uses Supabase, which serves that schema to anyone with its public key"
        )
    others = [other for other in tables if other.schema == table.schema and other is not table]
    if secured := sum(other.row_security for other in others):
        return f"unlike {secured} of the {len(others) + 1} tables in its schema"
    return "because this statement turns it off" if table.row_security_origin else ""


def _without_policy(project: ProjectFacts) -> Iterator[Hit]:
    for table in project.schema.tables:
        place = table.row_security_origin
        if place and table.row_security and not (table.policies or table.security_doubt):
            yield Hit(
                place.path,
                place.span,
                f"`{qualified(table.schema, table.name)}` has row-level security on but no "
                "policy, so only roles that bypass it can read or write any row",
            )


def _unchecked(project: ProjectFacts) -> Iterator[Hit]:
    """Where the other two rules keep quiet because they cannot know."""
    doubts: dict[Origin, list[str]] = defaultdict(list)
    for table in project.schema.tables:
        if table.security_doubt and not (table.row_security and table.policies):
            doubts[table.security_doubt].append(f"`{qualified(table.schema, table.name)}`")
    for place, names in doubts.items():
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        yield Hit(
            place.path,
            place.span,
            "Reef cannot follow this statement, so it has not checked the row-level security of "
            f"{', '.join(names[:_MOST_NAMED])}{more}",
        )


UNCHECKED = Rule(
    "db/rls-unchecked",
    Severity.INFO,
    True,
    "A migration sets row-level security with SQL that it puts together as it runs.",
    _unchecked,
)
DISABLED = Rule(
    "db/rls-disabled",
    Severity.WARN,
    True,
    "A table has row-level security off, in a project that uses it or Supabase.",
    _disabled,
    (Tag.SECURITY,),
)
WITHOUT_POLICY = Rule(
    "db/rls-without-policy",
    Severity.WARN,
    True,
    "A table has row-level security on, and no policy.",
    _without_policy,
    (Tag.SECURITY,),
)
