"""A double click sends a command twice, and the second finds its work done."""

import time
from typing import Any

from reef_lsp.engine import NeedsConsent
from reef_lsp.model.errors import ReefError

_SECONDS = 2.0
_FAIL_TWICE = ("submitDraft", "unack", "renew", "approve")


class LastCommand:
    """A repeat is still tried, as someone may have undone the first. Only its error is spared."""

    def __init__(self) -> None:
        self._key: object = None
        self._at = 0.0
        self.result: Any = None

    def note(self, name: str, arguments: object, result: Any) -> None:
        self._key = (name, arguments) if name.endswith(_FAIL_TWICE) else None
        self._at, self.result = time.monotonic(), result

    def excuses(self, name: str, arguments: object, asked_at: float, error: Exception) -> bool:
        is_repeat = self._key == (name, arguments) and asked_at - self._at < _SECONDS
        return is_repeat and isinstance(error, ReefError) and not isinstance(error, NeedsConsent)
