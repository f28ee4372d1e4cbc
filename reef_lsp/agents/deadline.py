"""The time that a worker has, which also ends a wait on the network when the run is cancelled."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from reef_lsp.model.errors import ReefError
from reef_lsp.system import process

T = TypeVar("T")
_POLL_SECONDS = 0.1


class OutOfTime(ReefError):
    pass


class Deadline:
    def __init__(self, worker: str, seconds: float) -> None:
        self._worker = worker
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        """Raises once there is none, or the run was cancelled."""
        process.raise_if_cancelled()
        if (left := self._end - time.monotonic()) <= 0:
            raise OutOfTime(
                f"{self._worker} timed out after {self._seconds:g} seconds",
                f"Raise `timeout` under [workers.{self._worker}].",
            )
        return left

    def wait(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        self.left()
        return asyncio.run(self._watch(work))

    async def _watch(self, work: Callable[[], Coroutine[Any, Any, T]]) -> T:
        task = asyncio.create_task(work())
        try:
            while not task.done():
                await asyncio.wait([task], timeout=min(self.left(), _POLL_SECONDS))
            return task.result()
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)
