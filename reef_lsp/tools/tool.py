"""What a tool is, and the arguments that many share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from reef_lsp.engine import Json, Snapshot, Workspace
from reef_lsp.files.paths import to_os, workspace_paths_of
from reef_lsp.model.errors import ReefError, explain
from reef_lsp.settings.reading import nearest
from reef_lsp.system.process import Cancelled

A = TypeVar("A", bound="Arguments")
R = TypeVar("R", bound="Reading")
T = TypeVar("T")


class Selection(Struct, frozen=True):
    """An empty list means all."""

    files: Sequence[str] = ()
    sources: Sequence[str] = ()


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

    @property
    def requires_fresh(self) -> bool:
        return self.freshness_policy == "require_fresh"

    def reads_findings(self) -> Selection | None:
        """Of which files and sources. `require_fresh` runs the analyzers on those first."""
        return None


class FindingsReading(Reading, frozen=True, kw_only=True):
    def reads_findings(self) -> Selection | None:
        return Selection()


@dataclass(frozen=True)
class _Described(Generic[A]):
    name: str
    description: str
    arguments: type[A]

    def parse(self, arguments: Mapping[str, object]) -> A:
        known = [field.encode_name for field in msgspec.structs.fields(self.arguments)]
        given = {k: value for k, value in arguments.items() if value is not None or k not in known}
        try:
            return msgspec.convert(given, self.arguments)
        except (msgspec.ValidationError, UnicodeError) as error:
            cause = f"bad arguments for {self.name}: {error}"
            raise ReefError(cause, f"It takes {', '.join(known)}.") from error


@dataclass(frozen=True)
class Tool(_Described[A]):
    """One that needs the workspace itself, as a rule to change it."""

    call: Callable[[Workspace, A], Json]
    read_only: bool = False


@dataclass(frozen=True)
class SnapshotTool(_Described[R]):
    """One that only reads. A snapshot is all that it gets."""

    answer: Callable[[Snapshot, R], Json]
    read_only: ClassVar[bool] = True

    def call(self, workspace: Workspace, asked: R) -> Json:
        return self.answer(snapshot_for(workspace, [asked]), asked)


AnyTool = Tool[Any] | SnapshotTool[Any]


def tool_named(name: str, tools: Mapping[str, AnyTool]) -> AnyTool:
    if name not in tools:
        raise ReefError(f"there is no tool called `{name}`", nearest(name, tools))
    return tools[name]


def snapshot_for(workspace: Workspace, readings: Sequence[Reading]) -> Snapshot:
    """One for all of them, taken after one run on whatever they require to be fresh."""
    wanted = [it for each in readings if each.requires_fresh and (it := each.reads_findings())]
    if not wanted:
        return workspace.snapshot()
    files = [file for each in wanted for file in each.files] if all(w.files for w in wanted) else []
    sources = {name for each in wanted for name in each.sources}
    paths = workspace_paths(workspace, files)
    return workspace.run(paths, sources if all(each.sources for each in wanted) else None)


def explained(error: Exception) -> str:
    """What a caller is told about a tool that failed."""
    said = "the call was cancelled" if isinstance(error, Cancelled) else str(explain(error))
    return said.encode(errors="backslashreplace").decode()


def workspace_path(workspace: Workspace | Snapshot, path: str) -> str:
    """A tool's path is relative to the workspace, or absolute."""
    return _spellings(workspace.root, path)[0]


def _spellings(root: Path, path: str) -> list[str]:
    inside = [] if "\0" in path else workspace_paths_of(root, root / to_os(path))
    if not inside:
        raise ReefError(f"{path} is outside the workspace", "Give a path relative to its root.")
    return inside


def workspace_paths(workspace: Workspace | Snapshot, paths: Sequence[str]) -> list[str] | None:
    return [each for path in paths for each in _spellings(workspace.root, path)] or None
