"""What an order may start. Asked when it is placed, and again when its turn comes."""

from pathlib import Path

from msgspec.structs import replace

from reef_lsp.agents.fleet.runner import FleetRequest, run_fleet
from reef_lsp.agents.run import Request, govern
from reef_lsp.agents.worker import Worker
from reef_lsp.agents.workers.catalog import AUTOFIX, worker_named, worker_names
from reef_lsp.engine import Workspace
from reef_lsp.model.errors import ReefError
from reef_lsp.system.process import Cancellation
from reef_lsp.web.job_queue import QueuedJob


class Untrusted(ReefError):
    pass


def worker_for(workspace: Workspace, name: str) -> Worker:
    """Trust is checked against the very settings that the worker is built from."""
    snapshot = workspace.snapshot()
    settings = snapshot.settings
    is_foreign = name != AUTOFIX and name in worker_names(settings)
    if is_foreign and not snapshot.trusted:
        raise Untrusted(
            f"the worker `{name}` comes from this project's settings, which are not trusted",
            "Run `reef trust` in a terminal. No request can grant trust.",
        )
    return worker_named(name, settings)


def carry_out(root: Path, order: QueuedJob, cancellation: Cancellation) -> bool:
    """True if it came to its end, so that its folder says all there is to say."""
    workspace = Workspace(root, consent=False)
    if order.kind == "run":
        worker = worker_for(workspace, order.worker or AUTOFIX)
        run = Request(order.task, order.findings, order.codes, worker, id=order.id)
        return govern(workspace, run, _unprinted, cancellation).seal is not None
    if order.resumes:
        resumed = FleetRequest(id=order.id)
        return run_fleet(workspace, resumed, _unprinted, cancellation).seal is not None
    snapshot = workspace.snapshot()
    usual = snapshot.settings.agents.worker if snapshot.trusted else None
    worker = worker_for(workspace, order.worker or usual or AUTOFIX)
    fleet = FleetRequest(order.task, order.findings, order.codes, worker, id=order.id)
    fleet = replace(fleet, jobs=order.jobs or fleet.jobs)
    return run_fleet(workspace, fleet, _unprinted, cancellation).seal is not None


def _unprinted(line: str) -> None:
    """Readers take each line from the folder."""
