"""Read the schema of a running database. Its URL is never stored or shown."""

import os
from pathlib import Path

from reef_lsp.model.database import Schema
from reef_lsp.model.errors import ReefError


def url_from_environment() -> str | None:
    return os.environ.get("REEF_DATABASE_URL") or os.environ.get("DATABASE_URL") or None


def read_schema(url: str, root: Path) -> Schema:
    raise ReefError("this kind of database cannot be read")
