"""Read the schema of a running database. Its URL is never stored or shown."""

import os
import re
from pathlib import Path

from reef_lsp.model.errors import ReefError
from reef_lsp.model.index.database import Schema

# SQLAlchemy adds a driver, as in `postgresql+asyncpg`. One letter is a Windows drive.
_SCHEME = re.compile(r"(?:jdbc:)?([a-z][a-z0-9]+)(?:\+\w+)?:", re.IGNORECASE)


def url_from_environment() -> str | None:
    values = (os.environ.get(name, "").strip() for name in ("REEF_DATABASE_URL", "DATABASE_URL"))
    return next(filter(None, values), None)


def read_schema(url: str, root: Path) -> Schema:
    scheme = _SCHEME.match(url)
    kind, rest = (scheme[1].lower(), url[scheme.end() :]) if scheme else ("", url)
    if kind in ("postgres", "postgresql"):
        from reef_lsp.index.sql import live_postgres

        return live_postgres.read(rest)
    if kind in ("sqlite", "sqlite3", "file") or not (kind or re.search("[=@]", url)):
        from reef_lsp.index.sql import live_sqlite

        return live_sqlite.read(rest, root)
    raise ReefError(
        "the database URL is for neither PostgreSQL nor SQLite",
        "Set REEF_DATABASE_URL to postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE, "
        "or leave it and DATABASE_URL unset to read the migrations alone.",
    )
