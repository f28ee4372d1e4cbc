"""A fleet from its request to its seal, or on from where it was interrupted."""

import contextlib
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp import __version__
from reef_lsp.agents.acceptance.criteria import Criterion
from reef_lsp.agents.acceptance.judge import Judge
from reef_lsp.agents.copies.original import capture
from reef_lsp.agents.fleet import folder as fleet_folder
from reef_lsp.agents.fleet import pending
from reef_lsp.agents.fleet.folder import FORMAT, LEDGER, RUNS, Planned
from reef_lsp.agents.fleet.ledger import Ledger
from reef_lsp.agents.fleet.merge_check import FleetVerdict, check_merged
from reef_lsp.agents.fleet.planning import orders_for, own_route
from reef_lsp.agents.fleet.request import FleetRequest, Orders, Route, key_of
from reef_lsp.agents.fleet.scheduler import Scheduler, route_of
from reef_lsp.agents.journal import require_empty
from reef_lsp.agents.patch import Change
from reef_lsp.agents.patch_files import write_patch
from reef_lsp.agents.run import Request, admitted
from reef_lsp.agents.worker import Worker
from reef_lsp.engine import Workspace
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.evidence import Ref
from reef_lsp.evidence.log import SECRET_VARIABLE
from reef_lsp.files import git
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding
from reef_lsp.system.process import Cancellation, Cancelled

__all__ = ["FleetOutcome", "FleetRequest", "FleetVerdict", "run_fleet"]

_INTERRUPTED = "interrupted"


class FleetOutcome(Struct, frozen=True):
    id: str
    folder: Path
    verdict: FleetVerdict
    reason: str = ""
    criteria: Sequence[Criterion] = ()  # of the combined patch
    changes: Sequence[Change] = ()
    head: str | None = None  # None if the fleet was cancelled, and so not sealed
    seal: str | None = None
    has_answer: bool = True  # false if an analyzer or the machine failed a subtask

    @property
    def may_apply(self) -> bool:
        return self.verdict in (FleetVerdict.ACCEPTED, FleetVerdict.PARTIAL)


def run_fleet(
    workspace: Workspace,
    request: FleetRequest,
    on_line: Callable[[str], None],
    cancellation: Cancellation | None = None,
) -> FleetOutcome:
    """Raises ReefError, with nothing recorded, for a request that cannot start."""
    root, cancellation = workspace.root, cancellation or Cancellation()
    folder = (request.out or fleet_folder.fleets_home(root) / request.id).absolute()
    try:
        with cancellation.applied(), contextlib.ExitStack() as stack:
            resumed = _resumed(workspace, request, folder)
            orders = resumed or orders_for(workspace, request)
            orders = replace(orders, attempts=max(orders.attempts, request.attempts))
            workers, targets = _workers(workspace, orders), _targets(workspace, orders)
            judge = Judge(stack.enter_context(capture(workspace, [folder])))
            judge.before()
            if not resumed:
                pending.keep(root, folder, request, orders)
            secrets = judge.original.secrets
            ledger = stack.enter_context(Ledger(folder, orders.id, on_line, secrets))
            if resumed:
                _note_resumption(ledger, orders)
            elif ledger.length:
                raise ReefError(f"another fleet has taken {folder}", "Give `--out` a new folder.")
            else:
                _note_plan(ledger, orders, git.head(root))
            scheduler = Scheduler(workspace, orders, workers, targets, judge, ledger, cancellation)
            outcome = _to_its_end(scheduler, request.jobs)
    except Cancelled:
        return FleetOutcome(request.id, folder, FleetVerdict.CANCELLED, "it was cancelled")
    pending.drop(root, outcome.id)
    content = {"verdict": outcome.verdict.value, "seal": outcome.seal, "head": outcome.head}
    workspace.chain.append([record_of("fleet", Ref("fleet", outcome.id), content)])
    return outcome


def _resumed(workspace: Workspace, request: FleetRequest, folder: Path) -> Orders | None:
    """The orders of the unfinished fleet in `folder`. None if that is free for a new one."""
    if not fleet_folder.is_fleet(folder):
        require_empty(folder)
        return None
    elsewhere = "Give `--out` a new folder."
    if fleet_folder.is_running(folder):
        raise ReefError(f"the fleet in {folder} is still running", elsewhere)
    verdict = fleet_folder.verify_fleet(folder)
    if verdict.needs_secret:
        raise ReefError(f"the fleet in {folder} is keyed", f"Give its secret in {SECRET_VARIABLE}.")
    if verdict.ok:
        raise ReefError(f"the fleet in {folder} has finished", elsewhere)
    if not verdict.unfinished:
        raise ReefError(f"the fleet in {folder} does not verify: {verdict.problem}", elsewhere)
    if not verdict.logs[LEDGER].length:
        return None
    orders = pending.recall(workspace.root, fleet_folder.read_fleet(folder).id, request)
    route = own_route(request, workspace.snapshot().settings)
    return replace(
        orders,
        route=route if request.worker else orders.route or route,
        sandbox=orders.sandbox or request.sandbox,
    )


def _workers(workspace: Workspace, orders: Orders) -> dict[Route, Worker]:
    """Whatever would stop a run from starting stops the fleet, before any has started."""
    settings, workers = workspace.snapshot().settings, {}
    contract = orders.contract
    for subtask in orders.subtasks:
        contract = subtask.contract if subtask.contract.commands else contract
    for route in dict.fromkeys(route_of(subtask, orders) for subtask in orders.subtasks):
        if route:
            worker = workers[route] = route.worker(settings)
            trial = Request(orders.task, worker=worker, contract=contract, sandbox=orders.sandbox)
            admitted(workspace, trial)
    return workers


def _targets(workspace: Workspace, orders: Orders) -> dict[str, list[Finding]]:
    known = defaultdict(list)
    for finding in workspace.run().view().findings:
        known[key_of(finding)].append(finding)

    def found(key: str) -> list[Finding]:
        return [finding for finding in known[key] if not finding.source_key.imported] or known[key]

    return {s.id: [finding for key in s.targets for finding in found(key)] for s in orders.subtasks}


def _note_plan(ledger: Ledger, orders: Orders, commit: str | None) -> None:
    subtasks = [
        Planned(each.id, each.task, len(each.targets), each.depends_on, each.after)
        for each in orders.subtasks
    ]
    content = {
        "format": FORMAT,
        "reef": __version__,
        "commit": commit,
        "task": orders.task,
        "author": orders.author,
        "usage": orders.usage,
        "contract": orders.contract,
        "sandbox": orders.sandbox,
        "subtasks": subtasks,
    }
    size = f"{counted(len(subtasks), 'subtask')}, {orders.author}"
    ledger.note("plan", f"{orders.id}: {orders.task} ({size})", content)


def _note_resumption(ledger: Ledger, orders: Orders) -> None:
    """Runs that the ledger does not pin are set aside, and sealed with the rest."""
    folder = ledger.folder
    pinned = {folder / pin.folder for _, pin in fleet_folder.pins(folder)}
    unpinned = sorted(set(filter(Path.is_dir, folder.glob(f"{RUNS}/*"))) - pinned)
    for run in unpinned:
        (folder / _INTERRUPTED).mkdir(exist_ok=True)
        run.replace(tempfile.mkdtemp(prefix=f"{run.name}.", dir=folder / _INTERRUPTED))
    summary = f"{orders.id}: {counted(len(pinned), 'run')} had ended, {len(unpinned)} had not"
    ledger.note("resume", summary, {"interrupted": [run.name for run in unpinned]})


def _to_its_end(scheduler: Scheduler, jobs: int) -> FleetOutcome:
    """A fleet that is stopped or that crashes is not sealed, and so reads as unfinished."""
    ledger = scheduler.ledger
    scheduler.work(jobs)
    merged = check_merged(scheduler)
    must_apply = merged.verdict in (FleetVerdict.ACCEPTED, FleetVerdict.PARTIAL)
    secrets = scheduler.judge.original.secrets
    write_patch(ledger.folder, merged.changes, secrets, must_apply=must_apply)
    content = {"verdict": merged.verdict, "reason": merged.reason}
    ledger.note("done", f"{merged.verdict}: {merged.reason}", content)
    seal = ledger.seal(merged.verdict.value)
    return FleetOutcome(
        scheduler.orders.id,
        ledger.folder,
        merged.verdict,
        merged.reason,
        merged.criteria,
        merged.changes,
        seal.logs[LEDGER].head,
        seal.digest,
        all(ended.has_answer for ended in scheduler.ended.values()),
    )
