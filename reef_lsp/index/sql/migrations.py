"""Fold SQL migrations, in order, into the schema that they build."""

from collections.abc import Mapping

from reef_lsp.files.text import Text
from reef_lsp.index.sql.cursor import Script
from reef_lsp.index.sql.dialect import guess
from reef_lsp.index.sql.draft import Draft
from reef_lsp.index.sql.layout import in_order, is_migration, is_snapshot, series
from reef_lsp.model.index.database import Schema

__all__ = ["fold", "is_migration"]

_MOST_PROBLEMS_SHOWN = 10


def fold(files: Mapping[str, Text]) -> Schema:
    if not files:
        return Schema()
    from reef_lsp.index.sql.statements import run  # loads sqlglot

    scripts: dict[str, list[str]] = {}
    for path, text in files.items():
        scripts.setdefault(series(path), []).append(text.content)
    dialects = {folder: guess(contents) for folder, contents in scripts.items()}
    draft, problems = Draft(), {}
    for path in in_order(files):
        draft.series = None if is_snapshot(path) else series(path)
        script = Script(path, files[path].content, dialects[series(path)])
        if found := list(run(draft, script)):
            more = len(found) - _MOST_PROBLEMS_SHOWN
            found[_MOST_PROBLEMS_SHOWN:] = [f"and {more} more"] if more > 0 else []
            problems[path] = "; ".join(found)
    return draft.finish(problems)
