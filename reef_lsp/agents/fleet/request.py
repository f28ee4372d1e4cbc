"""What a fleet is asked to do, and the subtasks that this comes to."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct, field

from reef_lsp.agents.contract import Contract
from reef_lsp.agents.fleet.plan import Plan
from reef_lsp.agents.run import new_id
from reef_lsp.agents.worker import Usage, Worker
from reef_lsp.agents.workers import catalog
from reef_lsp.agents.workers.command import CommandWorker
from reef_lsp.model.finding import Finding
from reef_lsp.settings.schema import Settings

MOST_SUBTASKS = 100


class FleetRequest(Struct, frozen=True):
    task: str = ""
    findings: Sequence[str] = ()  # with neither these nor codes, every open finding
    codes: Sequence[str] = ()
    worker: Worker | None = None  # for what has no safe fix; else the one in the settings
    contract: Contract = field(default_factory=Contract)  # of each subtask, and of their sum
    out: Path | None = None  # an unfinished fleet there is resumed
    sandbox: bool = False
    id: str = field(default_factory=lambda: new_id("fleet"))
    plan: Plan | None = None
    planner: str | None = None  # the model worker that writes a plan from `task`
    jobs: int = min(4, os.cpu_count() or 1)
    most_subtasks: int = MOST_SUBTASKS  # for each worker; beyond that, files share a subtask
    attempts: int = 1  # for each subtask


class Route(Struct, frozen=True):
    """A worker, in a form that outlasts the process."""

    name: str
    command: tuple[str, ...] | None = None
    timeout: float | None = None

    def worker(self, settings: Settings) -> Worker:
        if self.command:
            return catalog.command_worker(self.command, self.timeout)
        return catalog.worker_named(self.name, settings)


def route_to(worker: Worker, settings: Settings) -> Route:
    own = worker.settings if isinstance(worker, CommandWorker) else None
    if own and own != settings.workers.get(worker.name):
        return Route(worker.name, own.command, own.timeout)
    return Route(worker.name)


def key_of(finding: Finding) -> str:
    """Names a finding in any store, for as long as its code stays the same."""
    return f"{finding.source}:{finding.match_id}"


class Subtask(Struct, frozen=True):
    id: str
    task: str
    targets: tuple[str, ...]  # keys
    route: Route | None  # None: the fleet's own worker
    why: str  # it goes to that worker, or to none
    contract: Contract = field(default_factory=Contract)
    depends_on: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    is_checkable: bool = True  # false if no analyzer here could confirm a fix

    @property
    def waits_for(self) -> tuple[str, ...]:
        return (*self.depends_on, *self.after)


class Orders(Struct, frozen=True):
    """All that it takes to carry a fleet out, or on."""

    id: str
    task: str
    author: str  # of the plan
    subtasks: tuple[Subtask, ...]  # each comes after all that it waits for
    contract: Contract  # of the combined patch
    route: Route | None
    sandbox: bool
    usage: Usage | None = None  # of the planner
    attempts: int = 1
