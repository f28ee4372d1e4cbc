"""The schema of a SQLite file, which keeps it as the statements that would build it again."""

import os
from pathlib import Path
from urllib.parse import unquote

from reef_lsp.index.sql.cursor import Script
from reef_lsp.index.sql.dialect import Dialect
from reef_lsp.index.sql.draft import Draft
from reef_lsp.index.sql.statements import run
from reef_lsp.model.errors import ReefError
from reef_lsp.model.index.database import Schema
from reef_lsp.store.foreign import definitions_in


def read(location: str, root: Path) -> Schema:
    """`location` is the URL less its scheme."""
    draft, problems = Draft(), {}
    for name, definition in definitions_in(_file(location, root)):
        if found := list(run(draft, Script("", definition, Dialect.SQLITE))):
            problems[name] = "; ".join(found)
    return draft.finish(problems)


def _file(location: str, root: Path) -> Path:
    path = location.partition("?")[0].removeprefix("//")
    # To SQLAlchemy `sqlite:///a.db` is relative, to others absolute; Prisma starts at its schema.
    names = [path.removeprefix("/"), path] if location.startswith("///") else [path]
    for name in [*names, *map(unquote, names)]:
        for folder in (root, root / "prisma"):
            if os.path.isfile(folder / name):
                return folder / name
    raise ReefError(
        "the SQLite file that the database URL names does not exist",
        "Give its path in REEF_DATABASE_URL, absolute or relative to the workspace.",
    )
