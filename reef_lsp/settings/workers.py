"""The keys of `[workers.NAME]` and `[agents]`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

_Seconds = Annotated[float, Meta(gt=0, le=86_400)]


class WorkerSettings(Struct, frozen=True, rename="kebab"):
    kind: Literal["command", "model", "tool"] = "command"
    command: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    timeout: _Seconds = 1800
    env: tuple[str, ...] = ()  # names of variables that it gets in the sandbox too


class AgentSettings(Struct, frozen=True, rename="kebab"):
    worker: str | None = None  # for findings that have no safe fix
    sandbox: bool = False
