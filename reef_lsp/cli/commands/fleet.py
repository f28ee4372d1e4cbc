"""`reef fleet`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from reef_lsp.agents.contract import Contract
from reef_lsp.cli import terminal, work_options
from reef_lsp.cli.commands.apply import applied, how_to_apply
from reef_lsp.cli.session import Session
from reef_lsp.model.errors import ReefError

if TYPE_CHECKING:
    from reef_lsp.agents.fleet.runner import FleetOutcome


@click.command()
@click.argument("task", default="")
@click.option("--plan", metavar="FILE", type=click.Path(path_type=Path), help="TOML or JSON.")
@click.option("--planner", metavar="NAME", help="A model worker that writes the plan from TASK.")
@click.option("--jobs", type=click.IntRange(1, 256), metavar="N", help="How many run at once.")
@click.option(
    "--max-subtasks",
    type=click.IntRange(1),
    metavar="N",
    help="For each worker; beyond it, files share a subtask. Default: 100.",
)
@click.option(
    "--resume",
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Carry on with an interrupted fleet. Default: the latest.",
)
@work_options.findings
@work_options.codes
@work_options.worker
@work_options.worker_command
@work_options.timeout
@work_options.contract
@work_options.attempts
@work_options.out
@work_options.sandbox
@work_options.apply
def fleet(
    task: str,
    plan: Path | None,
    planner: str | None,
    jobs: int | None,
    max_subtasks: int | None,
    resume: str | None,
    findings: tuple[str, ...],
    codes: tuple[str, ...],
    worker: str | None,
    worker_command: str | None,
    timeout: float | None,
    contract: Contract,
    attempts: int,
    out: Path | None,
    sandbox: bool,
    apply: bool,
) -> int:
    """Split work into governed runs, under one ledger, and check their patches as a whole."""
    from reef_lsp.agents.fleet.folder import fleets_home, is_fleet
    from reef_lsp.agents.fleet.plan import read_plan
    from reef_lsp.agents.fleet.runner import FleetRequest, run_fleet  # not for `reef --help`

    session = Session()
    request = FleetRequest(
        task,
        session.targets(findings),
        codes,
        work_options.chosen_worker(session, worker, worker_command, timeout),
        contract,
        out if resume is None else _to_resume(session, resume, out),
        sandbox,
        plan=read_plan(plan) if plan else None,
        planner=planner,
        attempts=attempts,
    )
    request = replace(
        request, jobs=jobs or request.jobs, most_subtasks=max_subtasks or request.most_subtasks
    )
    folder = request.out or fleets_home(session.workspace.root) / request.id
    try:
        outcome = run_fleet(session.workspace, request, terminal.say)
    except (KeyboardInterrupt, SystemExit):
        if is_fleet(folder):
            terminal.aside(
                f"The fleet in {folder} is unfinished. `reef fleet --resume` carries on with it."
            )
        raise
    terminal.aside(f"The fleet is recorded in {folder}")
    is_delivered = _deliver(session, outcome, apply)
    if not outcome.has_answer:
        raise ReefError("a subtask could not be run or checked", "Its line above says why.")
    is_fine = is_delivered and outcome.verdict in ("accepted", "unneeded")
    return terminal.FINE if is_fine else terminal.NO


def _to_resume(session: Session, typed: str, out: Path | None) -> Path:
    from reef_lsp.agents.fleet import pending
    from reef_lsp.agents.fleet.folder import is_fleet

    if typed and out and Path(typed).resolve() != out.resolve():
        raise ReefError("--resume and --out name different folders", "Give one of them.")
    folder = Path(typed) if typed else out or pending.latest(session.workspace.root)
    if not is_fleet(folder):
        raise ReefError(f"{folder} holds no fleet", "`--resume` alone takes the latest.")
    return folder


def _deliver(session: Session, outcome: "FleetOutcome", apply: bool) -> bool:
    """False if the patch should have been applied, and could not be."""
    if not outcome.may_apply:
        terminal.aside("Your tree is untouched, as there is no accepted patch.")
    elif not apply:
        command = how_to_apply(outcome.id, outcome.folder)
        terminal.aside(f"Your tree is untouched. To apply the patch: {command}")
    else:
        return applied(session, outcome.folder)
    return True
