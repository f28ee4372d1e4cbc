"""Keep the values of the environment's secrets out of whatever is recorded or sent on."""

import json
import os
import re
from collections.abc import Mapping
from urllib.parse import quote

from reef_lsp.settings.schema import Settings
from reef_lsp.settings.workers import WorkerSettings

MARK = "[key withheld]"
_NAME = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEY|TOKEN|PASS|AUTH|PAT|DSN)(?:$|_)", re.I
)
_NOT_ITSELF = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|URL|USER|TYPE|MODE|ENABLED)$|^GIT_CONFIG_KEY", re.I
)
_REEFS_OWN = ("REEF_EVIDENCE_SECRET", "REEF_DAEMON_TOKEN")
_URL_PASSWORD = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")
_SHORTEST = 6  # a shorter value turns up in other text by chance
_SHORTEST_KEY = 8  # local servers take a dummy such as "ollama"
_WORD = re.compile(r"[A-Za-z]{,15}")


class Secrets:
    """Cut a text after they are taken out of it, never before.

    A password such as `postgres` is also a word in code. It stays out of records, and only of them.
    """

    def __init__(
        self, settings: Settings | None = None, worker: WorkerSettings | None = None
    ) -> None:
        workers = [worker, *(settings.workers.values() if settings else ())]
        keys = {*_REEFS_OWN, *(each.key_variable for each in workers if each)}
        names: dict[str, str] = {}
        telling: set[str] = set()
        for name, value in os.environ.items():
            is_secret = name in keys or (_NAME.search(name) and not _NOT_ITSELF.search(name))
            parts = value.splitlines() if is_secret else _URL_PASSWORD.findall(value)
            for part in (each for each in map(str.strip, parts) if len(each) >= _SHORTEST):
                forms = (part, quote(os.fsencode(part), safe=""), json.dumps(part)[1:-1])
                names |= dict.fromkeys(forms, name)
                if not _WORD.fullmatch(part) or (name in keys and len(part) >= _SHORTEST_KEY):
                    telling.update(forms)
        self._names = dict(sorted(names.items(), key=lambda item: -len(item[0])))
        self._telling = [value for value in self._names if value in telling]
        self.longest = max(map(len, self._names), default=0)

    def hidden(self, text: str) -> str:
        """For a record, which names the variable."""
        for value, name in self._names.items():
            text = text.replace(value, f"[{name}]")
        return text

    def hidden_in(self, data: bytes) -> bytes:
        return os.fsencode(self.hidden(os.fsdecode(data)))

    def withheld(self, text: str) -> str:
        """For a model or a tool, and so also valid Unicode."""
        for value in self._telling:
            text = text.replace(value, MARK)
        return text.encode(errors="replace").decode()

    def withheld_in(self, value: object) -> object:
        if isinstance(value, str):
            return self.withheld(value)
        if isinstance(value, Mapping):
            return {self.withheld(key): self.withheld_in(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self.withheld_in(each) for each in value]
        return value

    def are_in(self, text: str) -> bool:
        """Or the mark of one, which would overwrite the value that it stood for."""
        return any(value in text for value in (MARK, *self._telling))

    def gained(self, before: bytes, after: bytes) -> list[str]:
        """The names of those that only `after` holds."""
        values = ((os.fsencode(value), self._names[value]) for value in self._telling)
        return sorted({name for value, name in values if value in after and value not in before})
