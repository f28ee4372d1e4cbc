"""Read a worker's key from the environment."""

import os
import re

from reef_lsp.model.errors import ReefError
from reef_lsp.settings.workers import WorkerSettings


class MissingKey(ReefError):
    pass


def key_of(name: str, worker: WorkerSettings) -> str:
    """Empty if the worker sends none."""
    variable = worker.key_variable
    key = os.environ.get(variable, "").strip() if variable else ""
    if variable and not key:
        raise MissingKey(
            f"the worker {name} has no key: {variable} is not set",
            'Set it, or set `api-key-env = ""` if the server wants no key.',
        )
    if not (key.isascii() and key.isprintable()):
        raise MissingKey(f"{variable} holds characters that no key has", "Set it again.")
    return key


def require_variable_name(name: str, worker: WorkerSettings) -> None:
    if not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", worker.key_variable):
        raise ReefError(
            f"`workers.{name}.api-key-env` is not the name of a variable",
            "Keep the key itself in the environment, never in the settings.",
        )
