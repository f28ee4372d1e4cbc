"""What a worker is given, and what it hands back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.engine import Workspace
from reef_lsp.model.finding import Finding
from reef_lsp.settings.schema import Settings


class Usage(Struct, frozen=True, rename="camel"):
    """Only ever what a provider reported. Without figures, `source` says why there are none."""

    source: str = "not available"  # or "pending key", or the provider
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None

    def plus(self, later: "Usage") -> "Usage":
        if self.input_tokens is None and self.output_tokens is None:
            return later
        return replace(
            self,
            input_tokens=(self.input_tokens or 0) + (later.input_tokens or 0),
            output_tokens=(self.output_tokens or 0) + (later.output_tokens or 0),
        )


class Note(Protocol):
    def __call__(self, kind: str, summary: str, content: Mapping[str, object] = ...) -> None:
        """Put an event on the run's chain. It is on disk when this returns."""


class Assignment(Struct, frozen=True):
    task: str
    targets: Sequence[Finding]
    findings_file: Path  # the targets as JSON, outside the copy
    copy: Workspace  # of the tree, under the original settings
    settings: Settings
    note: Note
    sandbox: bool = False
    allowed_paths: Sequence[str] = ()  # patterns; none means any path
    attempt: int = 1
    rejected_patch: Path | None = None  # of the attempt before, outside the copy


class Effort(Struct, frozen=True):
    """A worker's own account. Acceptance does not rely on it."""

    summary: str
    failure: str | None = None  # why it could not finish
    usage: Usage = Usage()


class Worker(Protocol):
    @property
    def name(self) -> str: ...

    def work(self, assignment: Assignment) -> Effort: ...
