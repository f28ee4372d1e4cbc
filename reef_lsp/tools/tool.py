"""What a tool is, and the arguments that many share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Generic, Literal, TypeVar

from msgspec import Meta, Struct

from reef_lsp.engine.findings.view import View
from reef_lsp.engine.json import Json
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files.paths import from_os, relative_to, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.system.process import Cancelled

A = TypeVar("A", bound="Arguments")
T = TypeVar("T")


class Arguments(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, rename="camel"):
    pass


class Paged(Arguments, frozen=True, kw_only=True):
    limit: Annotated[int, Meta(ge=1)] = 100
    cursor: Annotated[str, Meta(pattern=r"^[0-9]{1,12}$")] | None = None

    def page(self, name: str, items: Sequence[T], as_json: Callable[[T], Any]) -> Json:
        start = int(self.cursor or 0)
        end = start + self.limit
        more = str(end) if end < len(items) else None
        return {name: list(map(as_json, items[start:end])), "total": len(items), "nextCursor": more}


class Reading(Paged, frozen=True, kw_only=True):
    freshness_policy: Literal["prefer_fresh", "require_fresh", "allow_stale"] = "prefer_fresh"

    def view(
        self, workspace: Workspace, paths: Sequence[str] | None = None, sources: Sequence[str] = ()
    ) -> View:
        if self.freshness_policy == "require_fresh":
            return workspace.check(paths, sources)
        return workspace.view(paths)


@dataclass(frozen=True)
class Tool(Generic[A]):
    name: str
    description: str
    arguments: type[A]
    handler: Callable[[Workspace, A], Json]
    read_only: bool = True


def explained(error: Exception) -> str:
    """What a caller is told about a tool that failed."""
    if isinstance(error, Cancelled):
        said = "the call was cancelled"
    elif isinstance(error, ReefError):
        said = str(error)
    elif isinstance(error, OSError):
        about = f"{from_os(str(error.filename))}: " if error.filename else ""
        said = f"{about}{error.strerror or error}"
    else:
        said = f"Reef itself failed: {type(error).__name__}: {error}\n  This is a bug."
    return said.encode(errors="backslashreplace").decode()


def workspace_path(workspace: Workspace, path: str) -> str:
    """A tool's path is relative to the workspace, or absolute."""
    inside = (
        None if "\0" in path else relative_to(workspace.root, Path(workspace.root, to_os(path)))
    )
    if inside is None:
        raise ReefError(f"{path} is outside the workspace", "Give a path relative to its root.")
    return inside


def workspace_paths(workspace: Workspace, paths: Sequence[str]) -> list[str] | None:
    return [workspace_path(workspace, path) for path in paths] or None
