"""The schema while migrations are changing it."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from msgspec.structs import replace

from reef_lsp.index.sql.cursor import Name
from reef_lsp.model.index.database import (
    Column,
    DatabaseFunction,
    ForeignKey,
    Origin,
    RowPolicy,
    Schema,
    Table,
    TableIndex,
    qualified,
)

_LONGEST_NAME = 63


@dataclass(eq=False)
class DraftTable:
    schema: str
    name: str
    origin: Origin | None
    series: str | None  # of the migrations that made it; None for a snapshot
    columns: list[Column] = field(default_factory=list)
    indexes: dict[str, TableIndex] = field(default_factory=dict)
    foreign_keys: dict[str, ForeignKey] = field(default_factory=dict)
    policies: dict[str, RowPolicy] = field(default_factory=dict)
    primary: str | None = None  # the name of its primary key's index
    ancestors: list["DraftTable"] = field(default_factory=list)  # whose columns it inherits
    row_security: bool = False
    row_security_origin: Origin | None = None
    security_doubt: Origin | None = None
    row_security_forced: bool = False

    def inherit(self, parents: Iterable["DraftTable"]) -> None:
        line = (each for parent in parents for each in (*parent.ancestors, parent))
        self.ancestors = [each for each in dict.fromkeys(line) if each is not self]

    def column(self, name: str) -> Column | None:
        found = spelling(name, [column.name for column in self.columns])
        return next((column for column in self.columns if column.name == found), None)

    def put(self, column: Column, instead_of: str | None = None) -> None:
        names = [other.name for other in self.columns]
        old = instead_of or column.name
        if old in names:
            self.columns[names.index(old)] = column
        else:
            self.columns.append(column)

    def spelled(self, names: Iterable[str]) -> tuple[str, ...]:
        known = [column.name for column in self.columns]
        return tuple(spelling(name, known) or name for name in names)

    def key_columns(self) -> tuple[str, ...]:
        key = self.indexes.get(self.primary or "")
        return key.columns if key else ()

    def all_columns(self) -> list[Column]:
        inherited = [column for parent in self.ancestors for column in parent.columns]
        key = self.spelled(self.key_columns())
        columns = {column.name: column for column in [*inherited, *self.columns]}
        return [replace(column, primary_key=name in key) for name, column in columns.items()]

    def free_name(self, columns: Iterable[str], ending: str) -> str:
        """What PostgreSQL would call a constraint or index, as a later DROP uses that name."""
        first, second = (
            self.name,
            "_".join(column.partition("(")[0] or "expr" for column in columns),
        )
        label, number = ending, 0
        while True:
            while len(first) + len(second) + len(label) + 1 + bool(second) > _LONGEST_NAME:
                longer = len(first) > len(second)
                first, second = (first[:-1], second) if longer else (first, second[:-1])
            name = "_".join(filter(None, (first, second, label)))
            if name not in self.indexes and name not in self.foreign_keys:
                return name
            number += 1
            label = f"{ending}{number}"

    def drop_policies_naming(self, word: str) -> None:
        pattern = re.compile(rf"\b{re.escape(word)}\b", re.IGNORECASE)
        self.policies = {
            name: policy
            for name, policy in self.policies.items()
            if not pattern.search(f"{policy.using} {policy.check}")
        }


def spelling(name: str, known: Collection[str]) -> str | None:
    """The known name that is meant: SQLite and MySQL ignore case."""
    if name in known:
        return name
    lower = name.lower()
    return next((other for other in known if other.lower() == lower), None)


class Draft:
    def __init__(self) -> None:
        self.tables: dict[str, DraftTable] = {}  # by qualified name
        self.functions: dict[tuple[str, str, tuple[str, ...]], DatabaseFunction] = {}
        self.securing: set[str] = set()  # functions whose bodies change row-level security
        self.secures_new_tables: Origin | None = None  # an event trigger that calls one of them
        self.unfollowed: dict[str, str] = {}
        self.search_path = [""]
        self.series: str | None = None
        self.tentative = False  # inside a DO block, whose conditions mostly say "if not there yet"
        self._elsewhere: list[DraftTable] = []  # of other series, whose names were used again

    def schema_of(self, name: Name) -> str:
        return self.search_path[0] if name.schema is None else name.schema

    def table(self, name: Name) -> DraftTable | None:
        """None for one that no migration made, such as Supabase's `auth.users`."""
        for schema in [*self.search_path, ""] if name.schema is None else [name.schema]:
            if found := spelling(qualified(schema, name.name), self.tables):
                return self.tables[found]
        # The search path may have been set outside the migrations.
        others = [table for table in self.tables.values() if table.name == name.name]
        return others[0] if name.schema is None and len(others) == 1 else None

    def add(self, table: DraftTable) -> None:
        key = qualified(table.schema, table.name)
        old = self.tables.get(key)
        if old and old.series not in (None, self.series):
            self._elsewhere.append(old)
        self.tables[key] = table

    def drop(self, table: DraftTable, *, cascade: bool) -> None:
        self.tables = {
            key: other
            for key, other in self.tables.items()
            if other is not table and table not in other.ancestors
        }
        if cascade:
            self.change_references(table, lambda _: None)
            for other in self.tables.values():
                other.drop_policies_naming(table.name)

    def move(self, table: DraftTable, schema: str, name: str) -> None:
        self.change_references(table, lambda key: replace(key, table=qualified(schema, name)))
        del self.tables[qualified(table.schema, table.name)]
        table.schema, table.name = schema, name
        self.add(table)

    def change_references(
        self, table: DraftTable, change: Callable[[ForeignKey], ForeignKey | None]
    ) -> None:
        target = qualified(table.schema, table.name)
        for other in self.tables.values():
            for name, key in list(other.foreign_keys.items()):
                if key.table == target:
                    if changed := change(key):
                        other.foreign_keys[name] = changed
                    else:
                        del other.foreign_keys[name]

    def doubt_security(self, texts: Collection[str], cause: Origin | None) -> None:
        """Unread code changed the security of the tables that it names, or else of any."""
        named = [table for key, table in self.tables.items() if {key, table.name} & {*texts}]
        for table in named or self.tables.values():
            table.security_doubt = cause

    def finish(self, problems: Mapping[str, str]) -> Schema:
        tables = [*self._elsewhere, *self.tables.values()]
        tables.sort(key=lambda table: (table.schema, table.name))
        functions = (self.functions[key] for key in sorted(self.functions))
        return Schema(
            tuple(map(self._finished, tables)), tuple(functions), problems, self.unfollowed
        )

    def _finished(self, table: DraftTable) -> Table:
        keys = []
        for _, key in sorted(table.foreign_keys.items()):
            target = self.tables.get(key.table)
            to = target.spelled(key.references or target.key_columns()) if target else ()
            keys.append(
                replace(key, columns=table.spelled(key.columns), references=to or key.references)
            )
        return Table(
            table.name,
            table.schema,
            tuple(table.all_columns()),
            tuple(index for _, index in sorted(table.indexes.items())),
            tuple(keys),
            tuple(policy for _, policy in sorted(table.policies.items())),
            table.row_security,
            table.row_security_origin,
            table.origin,
            table.security_doubt,
            table.row_security_forced,
        )
