"""Keep the values of the environment's secrets out of whatever is recorded."""

import os
import re
from collections.abc import Mapping

from reef_lsp.evidence.log import SECRET_VARIABLE

_NAME = re.compile(
    r"SECRET|PASSW|PASSPHRASE|CREDENTIAL|APIKEY|(?:^|_)(?:KEY|TOKEN|PASS|AUTH|PAT|DSN)(?:$|_)", re.I
)
_NOT_ITSELF = re.compile(
    r"_(?:FILE|PATH|DIR|SOCK|URL|USER|TYPE|MODE|ENABLED)$|^GIT_CONFIG_KEY", re.I
)
_URL_PASSWORD = re.compile(r"://[^/@\s:]*:([^/@\s]+)@")
_SHORTEST = 6  # a shorter value turns up in other text by chance


class Secrets:
    def __init__(self, environment: Mapping[str, str] = os.environ) -> None:
        names: dict[str, str] = {}
        for name, value in environment.items():
            is_secret = _NAME.search(name) and not _NOT_ITSELF.search(name)
            parts = value.splitlines() if is_secret else _URL_PASSWORD.findall(value)
            shortest = 3 if name == SECRET_VARIABLE else _SHORTEST
            names |= {part.strip(): name for part in parts if len(part.strip()) >= shortest}
        self._names = dict(sorted(names.items(), key=lambda item: -len(item[0])))
        self.longest = max(map(len, self._names), default=0)

    def hidden(self, text: str) -> str:
        for value, name in self._names.items():
            text = text.replace(value, f"[{name}]")
        return text

    def hidden_in(self, data: bytes) -> bytes:
        return os.fsencode(self.hidden(os.fsdecode(data)))

    def gained(self, before: bytes, after: bytes) -> list[str]:
        """The names of those that only `after` holds."""
        values = ((os.fsencode(value), name) for value, name in self._names.items())
        return sorted({name for value, name in values if value in after and value not in before})
