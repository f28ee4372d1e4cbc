"""Look into a SQLite file that is not Reef's, and leave it and its folder as they are."""

import contextlib
import sqlite3
from pathlib import Path

from reef_lsp.model.errors import ReefError

_BUSY_SECONDS = 5
_DEFINITIONS = r"""
    SELECT name, sql FROM sqlite_master
    WHERE type IN ('table', 'index') AND sql IS NOT NULL AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
    ORDER BY type DESC, name
"""


def definitions_in(file: Path) -> list[tuple[str, str]]:
    """The name and the CREATE statement of each table, then of each index."""
    try:
        file = file.resolve()
        with file.open("rb") as stream:
            logs_ahead = stream.read(20)[18:] == b"\2\2"
        # Even a reader would make `-wal` and `-shm` files. Without them, nobody is writing.
        idle = logs_ahead and not Path(f"{file}-wal").exists()
        address = f"{file.as_uri()}?mode=ro{'&immutable=1' * idle}"
        with contextlib.closing(sqlite3.connect(address, uri=True, timeout=_BUSY_SECONDS)) as db:
            return db.execute(_DEFINITIONS).fetchall()
    except (OSError, sqlite3.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ReefError(
            f"the SQLite file could not be read: {cause}",
            "Check that the database URL names a SQLite database, and that nothing locks it.",
        ) from None
