"""The workers that a workspace has."""

from collections.abc import Sequence

from reef_lsp.agents.worker import Worker
from reef_lsp.agents.workers.autofix import Autofix
from reef_lsp.agents.workers.command import CommandWorker
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.reading import SETTINGS_FILE, nearest
from reef_lsp.settings.schema import Settings
from reef_lsp.settings.workers import WorkerSettings

AUTOFIX = Autofix.name


def worker_names(settings: Settings) -> list[str]:
    return list(dict.fromkeys([AUTOFIX, *settings.workers]))


def worker_named(name: str, settings: Settings) -> Worker:
    chosen = settings.workers.get(name)
    if name == AUTOFIX:
        if chosen:
            cause = f"{SETTINGS_FILE}: `{name}` is the name of Reef's own worker"
            raise ReefError(cause, f"Give [workers.{name}] another name.")
        return Autofix()
    if chosen is None:
        remedy = f"{nearest(name, worker_names(settings))} Others go under [workers.NAME]."
        raise ReefError(f"there is no worker called `{name}`", remedy)
    if chosen.kind == "model":
        from reef_lsp.agents.workers import model  # their libraries are slow to import

        return model.build(name, chosen)
    if chosen.kind == "tool":
        from reef_lsp.agents.workers import tool

        return tool.build(name, chosen)
    if not chosen.command:
        cause = f"{SETTINGS_FILE}: `workers.{name}` has no `command`"
        raise ReefError(cause, 'For example: command = ["./agent.sh"]')
    return CommandWorker(name, chosen)


def command_worker(words: Sequence[str], timeout: float | None = None) -> Worker:
    """For a command that a person has typed."""
    timeout = timeout or WorkerSettings().timeout
    return CommandWorker("command", WorkerSettings(command=tuple(words), timeout=timeout))
