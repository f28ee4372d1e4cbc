"""What the engine lends to the rules, which may import neither the facts nor the index."""

from collections.abc import Callable
from dataclasses import dataclass

from reef_lsp.files.tree import FileTree
from reef_lsp.model.project import ProjectFacts
from reef_lsp.store.store import Store


@dataclass(frozen=True)
class Services:
    project: Callable[[FileTree], ProjectFacts]
    facts_version: str
    is_input: Callable[[str], bool]  # can this file change the project's facts?
    is_migration: Callable[[str], bool]
    store: Store  # only for its cache
