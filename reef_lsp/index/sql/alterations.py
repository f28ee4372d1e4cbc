"""ALTER TABLE."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from reef_lsp.index.sql import definitions
from reef_lsp.index.sql.cursor import Cursor, Unreadable, schema_called
from reef_lsp.index.sql.dialect import Dialect
from reef_lsp.index.sql.draft import Draft, DraftTable
from reef_lsp.index.sql.tables import drop_constraint, rename_constraint
from reef_lsp.index.sql.type_names import type_name

_WORD = re.compile(r"\w+")
# Actions that change nothing that Reef records.
_IGNORED = {
    *("OWNER", "ENABLE", "DISABLE", "FORCE", "NO", "SET", "RESET", "VALIDATE", "CLUSTER", "OF"),
    *("REPLICA", "ATTACH", "DETACH", "INHERIT", "NOT", "OPTIONS", "ENGINE", "AUTO_INCREMENT"),
    *("CONVERT", "DEFAULT", "CHARACTER", "CHARSET", "COLLATE", "COMMENT", "ALGORITHM", "LOCK"),
    *("ROW_FORMAT", "ORDER", "PARTITION", "REORGANIZE", "REMOVE", "KEY_BLOCK_SIZE"),
}


def alter_table(draft: Draft, sql: Cursor) -> None:
    sql.take("IF EXISTS")
    sql.take("ONLY")
    table = draft.table(sql.name())
    if table is None:
        return
    sql.take("*")
    if not sql:
        raise Unreadable("it ends too early")
    for action in sql.items():
        if switch := action.take("ENABLE ROW LEVEL SECURITY", "DISABLE ROW LEVEL SECURITY"):
            table.row_security = switch.startswith("ENABLE")
            table.row_security_origin = sql.script.origin(sql.words[0].start, action.words[-1].end)
            if not table.row_security:
                table.security_doubt = None
        elif force := action.take("FORCE ROW LEVEL SECURITY", "NO FORCE ROW LEVEL SECURITY"):
            table.row_security_forced = force.startswith("FORCE")
        elif action.take("SET SCHEMA"):
            draft.move(table, schema_called(action.identifier()), table.name)
        elif verb := action.take(*_ACTIONS):
            _ACTIONS[verb](draft, table, action)
        elif action.key() not in _IGNORED:
            raise Unreadable("Reef does not know this change to a table")


def _add(draft: Draft, table: DraftTable, action: Cursor) -> None:
    if action.sees("PARTITION ("):
        return
    if not action.take("COLUMN") and definitions.is_constraint(action):
        definitions.read_constraint(draft, table, action)
        return
    careful = action.take("IF NOT EXISTS") or draft.tentative
    for item in action.group().items() if action.sees("(") else [action.until()]:
        there = table.column(Cursor(item.script, item.words).identifier())
        if not (careful and there):
            definitions.read_column(draft, table, item)


def _drop(draft: Draft, table: DraftTable, action: Cursor) -> None:
    if action.take("PRIMARY KEY"):
        table.indexes.pop(table.primary or "", None)
        return
    kinds = ["COLUMN", "CONSTRAINT", "FOREIGN KEY", "CHECK"]
    if action.key(1) not in ("CASCADE", "RESTRICT") and len(action.words) > action.at + 1:
        kinds += ["INDEX", "KEY", "PARTITION"]  # alone, each is the name of a column
    kind = action.take(*kinds)
    action.take("IF EXISTS")
    name = action.identifier()
    if kind in ("", "COLUMN"):
        _drop_column(draft, table, name, action)
    elif kind != "PARTITION":
        drop_constraint(table, name, keys=kind not in ("INDEX", "KEY"))


def _drop_column(draft: Draft, table: DraftTable, written: str, action: Cursor) -> None:
    column = table.column(written)
    if column is None:
        return
    name = column.name
    draft.change_references(
        table, lambda key: None if name in (key.references or table.key_columns()) else key
    )
    table.columns.remove(column)
    table.foreign_keys = {
        n: key for n, key in table.foreign_keys.items() if name not in key.columns
    }
    for index in list(table.indexes.values()):
        rest = tuple(key for key in index.columns if name not in _WORD.findall(key) and key != name)
        if rest and action.script.dialect is Dialect.MYSQL:
            table.indexes[index.name] = replace(index, columns=rest)
        elif rest != index.columns:
            del table.indexes[index.name]
    if action.sees("CASCADE"):
        table.drop_policies_naming(name)


def _rename(draft: Draft, table: DraftTable, action: Cursor) -> None:
    if action.take("TO", "AS") or len(action.words) == action.at + 1:
        new = action.name()
        draft.move(table, table.schema if new.schema is None else new.schema, new.name)
        return
    kind = "" if action.key(1) == "TO" else action.take("COLUMN", "CONSTRAINT", "INDEX", "KEY")
    old = action.identifier()
    action.expect("TO")
    if kind in ("", "COLUMN"):
        _rename_column(draft, table, old, action.identifier())
    else:
        rename_constraint(table, old, action.identifier())


def _rename_column(draft: Draft, table: DraftTable, old: str, new: str) -> None:
    column = table.column(old)
    if column is None:
        return

    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new if name == column.name else name for name in names)

    table.put(replace(column, name=new), instead_of=column.name)
    for name, index in table.indexes.items():
        table.indexes[name] = replace(index, columns=renamed(index.columns))
    for name, key in table.foreign_keys.items():
        table.foreign_keys[name] = replace(key, columns=renamed(key.columns))
    draft.change_references(table, lambda key: replace(key, references=renamed(key.references)))


def _alter(draft: Draft, table: DraftTable, action: Cursor) -> None:
    if not action.take("COLUMN") and action.sees("CONSTRAINT"):
        return
    column = table.column(action.identifier())
    if column is None:
        return
    if change := action.take("SET NOT NULL", "DROP NOT NULL"):
        table.put(replace(column, nullable=change.startswith("DROP")))
    elif action.take("SET DATA TYPE", "TYPE"):
        table.put(replace(column, type=type_name(action.until(("USING", "COLLATE")))))


def _redefine(draft: Draft, table: DraftTable, action: Cursor) -> None:
    """MySQL's MODIFY, and its CHANGE, which gives the old name first."""
    action.take("COLUMN")
    old = action.identifier() if action.words[0].key == "CHANGE" else None
    definition = action.until()
    new = Cursor(action.script, definition.words).identifier()
    _rename_column(draft, table, old or new, new)
    definitions.read_column(draft, table, definition)


_ACTIONS: dict[str, Callable[[Draft, DraftTable, Cursor], None]] = {
    "ADD": _add,
    "DROP": _drop,
    "RENAME": _rename,
    "ALTER": _alter,
    "MODIFY": _redefine,
    "CHANGE": _redefine,
}
