"""The keys of `[workers.NAME]` and `[agents]`."""

import os
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import force_setattr

_Seconds = Annotated[float, Meta(gt=0, le=86_400)]
_Word = Annotated[str, Meta(min_length=1)]
_Absolute = Annotated[str, Meta(pattern="^[/~]")]
_KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}


class WorkerSettings(Struct, frozen=True, rename="kebab"):
    kind: Literal["command", "model", "tool"] = "command"
    command: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    timeout: _Seconds = 1800
    env: tuple[str, ...] = ()  # names of variables that it gets in the sandbox too
    readable: tuple[_Absolute, ...] = ()  # further files and folders that it sees in the sandbox
    api_key_env: str | None = None  # the variable's name; empty for a server that wants no key
    # For a model:
    provider: Literal["anthropic", "openai"] | None = None
    api: Literal["responses", "chat"] | None = None  # for "openai"; by default, as the server needs
    model: _Word | None = None
    base_url: _Word | None = None
    max_turns: Annotated[int, Meta(gt=0, le=1000)] = 40
    max_tokens: Annotated[int, Meta(gt=0)] = 8192  # of one answer
    retries: Annotated[int, Meta(ge=0, le=10)] = 3
    tools: tuple[_Word, ...] = ()  # names of tool workers, whose tools the model may call
    # For tools:
    protocol: Literal["mcp", "http"] = "mcp"
    url: _Word | None = None
    allow_tools: tuple[_Word, ...] = ()
    call: _Word | None = None
    arguments: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.kind == "command" and self.command is None and (self.provider or self.url):
            force_setattr(self, "kind", "model" if self.provider else "tool")

    @property
    def address(self) -> str | None:
        """Of the model's API. The variable is the one that the provider's SDK would read."""
        return self.base_url or os.environ.get(f"{self.provider}_BASE_URL".upper()) or None

    @property
    def key_variable(self) -> str:
        """Empty if it sends no key."""
        if self.api_key_env is None:
            return _KEY_VARIABLES.get(self.provider or "", "")
        return self.api_key_env


class AllowedCommand(Struct, frozen=True, rename="kebab"):
    """One `[agents.allow.NAME]`."""

    command: tuple[_Word, ...] = ()  # its first words; by default, NAME
    options: tuple[_Word, ...] = ()  # `-q`; `-k=` takes a value; `--junit=PATH` takes a path
    paths: bool = True  # may paths in the copy follow?


class AgentSettings(Struct, frozen=True, rename="kebab"):
    worker: str | None = None  # for findings that have no safe fix
    sandbox: bool = False
    allow: dict[str, AllowedCommand] = field(default_factory=dict)
    allow_stdio: bool = False  # may a tool worker start its own MCP server?
    command_timeout: _Seconds = 300
    test_command: _Word | tuple[_Word, ...] | None = None  # judges a task that has no targets
