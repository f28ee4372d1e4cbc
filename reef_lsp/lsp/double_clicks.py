"""A double click sends a command twice. The second gets the answer of the first."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any

from reef_lsp.model.errors import ReefError

_SECONDS = 2.0


class DoubleClicks:
    def __init__(self) -> None:
        self._running: dict[str, asyncio.Future[Any]] = {}
        self._last: tuple[str, float, Any] = "", 0.0, None  # that went well, and when

    async def run(self, key: str, command: Callable[[], Awaitable[Any]]) -> Any:
        """`key` is the command with its arguments."""
        if key not in self._running:
            self._running[key] = asyncio.ensure_future(self._run(key, command))
        return await asyncio.shield(self._running[key])

    async def _run(self, key: str, command: Callable[[], Awaitable[Any]]) -> Any:
        (last_key, at, result), asked_at = self._last, time.monotonic()
        try:
            # Tried again all the same, as someone may have undone the first in between.
            result = await command()
            self._last = key, time.monotonic(), result
        except ReefError:
            if key != last_key or asked_at - at > _SECONDS:
                raise
        finally:
            del self._running[key]
        return result
