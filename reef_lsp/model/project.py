"""The facts of a whole workspace, as conventions and rules see them."""

from collections.abc import Mapping, Sequence

from msgspec import Struct

from reef_lsp.model.code import FileFacts
from reef_lsp.model.database import Schema


class ProjectFacts(Struct, frozen=True):
    files: Mapping[str, FileFacts]
    # For each file, and each of its imports in order: the workspace's files that it loads.
    targets: Mapping[str, Sequence[tuple[str, ...]]]
    schema: Schema
