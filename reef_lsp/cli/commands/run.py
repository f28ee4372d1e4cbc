"""`reef run`."""

from pathlib import Path

import click

from reef_lsp.agents.contract import Contract
from reef_lsp.cli import terminal, work_options
from reef_lsp.cli.commands.apply import applied, how_to_apply
from reef_lsp.cli.session import Session
from reef_lsp.model.errors import ReefError


@click.command()
@click.argument("task")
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
def run(
    task: str,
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
    """Have a worker fix findings in a copy of the tree. Only fresh checks accept its patch."""
    from reef_lsp.agents.folder import is_run, runs_home  # `reef --help` does without these
    from reef_lsp.agents.run import Request, govern, new_id
    from reef_lsp.agents.workers.autofix import Autofix

    session, id_ = Session(), new_id()
    chosen = work_options.chosen_worker(session, worker, worker_command, timeout) or Autofix()
    folder = out or runs_home(session.workspace.root) / id_
    named = session.targets(findings)
    request = Request(task, named, codes, chosen, contract, out, sandbox, id_, attempts=attempts)
    try:
        outcome = govern(session.workspace, request, terminal.say)
    except (KeyboardInterrupt, SystemExit):
        if is_run(folder):
            terminal.aside(
                f"The run is unfinished, and nothing was applied. Its log is in {folder}"
            )
        raise
    terminal.aside(f"The run is recorded in {folder}")
    if not outcome.has_answer:
        raise ReefError(outcome.reason)
    if outcome.verdict != "accepted":
        if apply:
            terminal.aside("Nothing was applied, as the patch was not accepted.")
        return terminal.NO
    if not apply:
        terminal.aside(
            f"Nothing was applied. To do that: {how_to_apply(outcome.id, outcome.folder)}"
        )
        return terminal.FINE
    return terminal.FINE if applied(session, outcome.folder) else terminal.NO
