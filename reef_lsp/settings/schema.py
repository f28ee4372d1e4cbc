"""The keys of `.reef/config.toml`."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from reef_lsp.model.ack import Scope
from reef_lsp.settings.rules import RuleSettings
from reef_lsp.settings.workers import AgentSettings, WorkerSettings

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Word = Annotated[str, Meta(min_length=1)]


class AnalyzerSettings(Struct, frozen=True, rename="kebab"):
    enabled: bool = True
    args: tuple[str, ...] = ()
    executable: Word | None = None
    timeout: Seconds = 300
    inputs: tuple[str, ...] = ()  # patterns of further files whose change makes results stale
    # For a command of the project's own:
    command: Annotated[tuple[str, ...], Meta(min_length=1)] | None = None
    format: Literal["sarif", "lines"] = "sarif"
    pattern: Word | None = None
    columns: Literal["code-points", "bytes", "utf-16"] = "code-points"
    files: tuple[str, ...] | None = None
    ok_exit_codes: tuple[int, ...] = (0, 1)


class AckSettings(Struct, frozen=True, rename="kebab"):
    scope: dict[str, Scope] = field(default_factory=dict)  # by rule pattern
    renamed: dict[str, Word] = field(default_factory=dict)  # "source:old" to the new rule
    allow_agents: bool = False  # an ack through MCP holds at once, and is not only proposed


class Policy(Struct, frozen=True, rename="kebab"):
    """Each list holds rule patterns: `S602`, `S6*` or `ruff:S6*`."""

    forbid: tuple[str, ...] = ()
    must_expire: tuple[str, ...] = ()
    max_days: Annotated[int, Meta(gt=0)] | None = None
    require_signatures: bool = False
    forbid_new_comments: bool = False


class Settings(Struct, frozen=True, rename="kebab"):
    detect: bool = True
    exclude: tuple[str, ...] = ()
    analyzers: dict[str, AnalyzerSettings] = field(default_factory=dict)
    acks: AckSettings = field(default_factory=AckSettings)
    policy: Policy = field(default_factory=Policy)
    rules: RuleSettings = field(default_factory=RuleSettings)
    agents: AgentSettings = field(default_factory=AgentSettings)
    workers: dict[str, WorkerSettings] = field(default_factory=dict)
