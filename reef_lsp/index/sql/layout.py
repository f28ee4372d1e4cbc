"""Which SQL files describe the schema, and the order in which they are applied."""

import re
from collections.abc import Collection

_MIGRATION_FOLDER = re.compile(
    r"(.*[-_.])?(migrations?|migrate)([-_.].*)?|drizzle|flyway|changelogs?|deploy|initdb(\.d)?"
    r"|docker-entrypoint-initdb\.d"
)
_SCHEMA_FOLDERS = {"schema", "schemas", "ddl"}
_SQL_FOLDERS = {"db", "database", "sql", "supabase"}
_NOT_APPLIED = {
    *("down", "downgrade", "downgrades", "revert", "rollback", "rollbacks", "undo", "verify"),
    *("test", "tests", "__tests__", "testdata", "fixtures", "queries", "seeds", "node_modules"),
}
_BACK = "down|downgrade|rollback|revert|undo"
_DOWN = re.compile(rf"(.*\.|[\d_-]*)({_BACK})|({_BACK})[_-].*|u\d[\d._]*__.*|\d+\.undo\..*")
_PERHAPS_DOWN = re.compile(rf"(.*)([-_])({_BACK})\.sql")
_SCHEMA_NAME = re.compile(r"(.*[-_.])?(schemas?|structure|ddl)([-_.].*)?|init|(create_)?tables")
_NUMBERED = re.compile(r"v?\d+([-_.].*)?")
_FLYWAY = re.compile(r"[vb](\d[\d._]*)__.*|r__.*")
_SEED = re.compile(r"seeds?|quer(y|ies)")

Order = tuple[tuple[int, int, str], ...]


def is_migration(path: str) -> bool:
    if path[-4:].lower() != ".sql":
        return False
    *folders, name = path[:-4].lower().split("/")
    if _DOWN.fullmatch(name) or _SEED.fullmatch(name) or not _NOT_APPLIED.isdisjoint(folders):
        return False
    return (
        _is_step(path)
        or bool(_SCHEMA_NAME.fullmatch(name))
        or not (_SCHEMA_FOLDERS | _SQL_FOLDERS).isdisjoint(folders)
    )


def is_snapshot(path: str) -> bool:
    """A whole schema, such as `schema.sql`: what migrations start from, or a dump of their work."""
    return not _is_step(path)


def series(path: str) -> str:
    """The folder of the migrations that this one belongs with."""
    *folders, name = path.split("/")
    own_folder = folders and _NUMBERED.fullmatch(folders[-1]) and not _NUMBERED.fullmatch(name)
    return "/".join(folders[:-1] if own_folder else folders)


def in_order(paths: Collection[str]) -> list[str]:
    """Snapshots come first: migrations then build on a base, and overwrite a dump."""
    names = {path.lower() for path in paths}
    ups = [path for path in paths if not _undoes(path.lower(), names)]
    return sorted(ups, key=lambda path: (_is_step(path), _rank(path), path))


def _undoes(path: str, others: Collection[str]) -> bool:
    """`7_scale_down.sql` is a down migration only beside `7_scale.sql` or `7_scale_up.sql`."""
    name = _PERHAPS_DOWN.fullmatch(path)
    return bool(name and any(f"{name[1]}{up}.sql" in others for up in ("", f"{name[2]}up")))


def _is_step(path: str) -> bool:
    *folders, name = path[:-4].lower().split("/")
    if name in ("schema", "structure"):
        return bool(folders and _NUMBERED.fullmatch(folders[-1]))
    return (
        any(map(_MIGRATION_FOLDER.fullmatch, folders))
        or bool(_NUMBERED.fullmatch(name) or _FLYWAY.fullmatch(name))
        or name.endswith((".up", "_up"))
    )


def _rank(path: str) -> tuple[bool, list[Order]]:
    *folders, name = path[:-4].lower().split("/")
    flyway = _FLYWAY.fullmatch(name)
    if flyway and flyway[1]:
        name = "v" + flyway[1].replace("_", ".")  # V1__ comes before V1_1__ and V1.2__
    repeatable = bool(flyway and not flyway[1])
    # Within a snapshot's folder, the file that makes the tables precedes those that alter them.
    base = is_snapshot(path) and _SCHEMA_NAME.fullmatch(name)
    return repeatable, [*map(_natural, folders), () if base else _natural(name)]


def _natural(name: str) -> Order:
    parts = re.findall(r"([0-9]+)|([^0-9]+)", name)
    return tuple((0, int(digits), "") if digits else (1, 0, rest) for digits, rest in parts)
