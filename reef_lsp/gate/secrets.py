"""Read keys from the environment, and keep them out of whatever is recorded or sent on."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote

from reef_lsp.model.errors import ReefError
from reef_lsp.settings.workers import WorkerSettings

MARK = "[key withheld]"
_ALWAYS = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "REEF_EVIDENCE_SECRET", "REEF_DAEMON_TOKEN")
_SHORTEST = 8  # local servers take a dummy such as "none", which is also a word in code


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


class Secrets:
    def __init__(self, workers: Iterable[WorkerSettings]) -> None:
        names = {*_ALWAYS, *(worker.key_variable for worker in workers)}
        keys = [key for name in names if len(key := os.environ.get(name, "").strip()) >= _SHORTEST]
        forms = {
            form
            for key in keys
            for form in (key, quote(os.fsencode(key), safe=""), json.dumps(key)[1:-1])
        }
        self._forms = sorted(forms, key=len, reverse=True)

    def withheld(self, text: str) -> str:
        """Also valid Unicode, which a record must be. Cut a text after this, never before."""
        for form in self._forms:
            text = text.replace(form, MARK)
        return text.encode(errors="replace").decode()

    def withheld_in(self, value: object) -> object:
        if isinstance(value, str):
            return self.withheld(value)
        if isinstance(value, Mapping):
            return {self.withheld(key): self.withheld_in(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.withheld_in(each) for each in value]
        return value

    def are_added(self, before: str, after: str) -> bool:
        return any(after.count(form) > before.count(form) for form in (MARK, *self._forms))
