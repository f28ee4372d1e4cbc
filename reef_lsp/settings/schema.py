"""The keys of `.reef/config.toml`."""

from typing import Annotated

from msgspec import Meta, Struct, field

from reef_lsp.model.ack import Scope
from reef_lsp.settings.definition import Definition, Word
from reef_lsp.settings.rules import RuleSettings
from reef_lsp.settings.workers import AgentSettings, WorkerSettings


class AckSettings(Struct, frozen=True, rename="kebab"):
    scope: dict[str, Scope] = field(default_factory=dict)  # by rule pattern
    renamed: dict[str, Word] = field(default_factory=dict)  # "source:old" to the new rule
    allow_agents: bool = False  # an ack through MCP holds at once, and is not only proposed


class Policy(Struct, frozen=True, rename="kebab"):
    """Each list holds rule patterns: `S602`, `S6*` or `SOURCE:S6*`."""

    forbid: tuple[str, ...] = ()
    must_expire: tuple[str, ...] = ()
    max_days: Annotated[int, Meta(gt=0)] | None = None
    require_signatures: bool = False
    forbid_new_comments: bool = False


class Settings(Struct, frozen=True, rename="kebab"):
    detect: bool = True
    exclude: tuple[str, ...] = ()
    analyzers: dict[str, Definition] = field(default_factory=dict)
    acks: AckSettings = field(default_factory=AckSettings)
    policy: Policy = field(default_factory=Policy)
    rules: RuleSettings = field(default_factory=RuleSettings)
    agents: AgentSettings = field(default_factory=AgentSettings)
    workers: dict[str, WorkerSettings] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Matching knows only `acks`, so a rule that an analyzer's table renames is noted there.
        for name, table in self.analyzers.items():
            for old, new in table.rules.renamed.items():
                self.acks.renamed.setdefault(f"{name}:{old}", new)
