"""Keep the values of the environment's secrets out of whatever is recorded."""

import os
import re

from reef_lsp.settings.schema import Settings

_NAME = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEY|TOKEN|PASS|AUTH|PAT|DSN)(?:$|_)", re.I
)
_NOT_ITSELF = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|URL|USER|TYPE|MODE|ENABLED)$|^GIT_CONFIG_KEY", re.I
)
_URL_PASSWORD = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")
_SHORTEST = 6  # a shorter value turns up in other text by chance
_WORD = re.compile(r"[A-Za-z]{,15}")


class Secrets:
    def __init__(self, settings: Settings | None = None) -> None:
        keys = {worker.key_variable for worker in settings.workers.values()} if settings else ()
        names: dict[str, str] = {}
        for name, value in os.environ.items():
            is_secret = name in keys or (_NAME.search(name) and not _NOT_ITSELF.search(name))
            parts = value.splitlines() if is_secret else _URL_PASSWORD.findall(value)
            names |= {part.strip(): name for part in parts if len(part.strip()) >= _SHORTEST}
        self._names = dict(sorted(names.items(), key=lambda item: -len(item[0])))
        self.longest = max(map(len, self._names), default=0)

    def hidden(self, text: str) -> str:
        for value, name in self._names.items():
            text = text.replace(value, f"[{name}]")
        return text

    def hidden_in(self, data: bytes) -> bytes:
        return os.fsencode(self.hidden(os.fsdecode(data)))

    def gained(self, before: bytes, after: bytes) -> list[str]:
        """The names of those that only `after` holds, less plain words such as `postgres`."""
        values = (
            (os.fsencode(v), name) for v, name in self._names.items() if not _WORD.fullmatch(v)
        )
        return sorted({name for value, name in values if value in after and value not in before})
