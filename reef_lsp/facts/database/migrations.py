"""Fold SQL migrations, in order, into the schema that they build."""

from collections.abc import Mapping

from reef_lsp.facts.database.layout import is_migration
from reef_lsp.model.database import Schema
from reef_lsp.tree.text import Text

__all__ = ["fold", "is_migration"]


def fold(files: Mapping[str, Text]) -> Schema:
    return Schema(problems=dict.fromkeys(files, "not read"))
