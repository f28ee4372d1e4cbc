"""The tools of the concurrency model: a coalescing job, and calls to and from worker threads."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import TypeVar

from reef_lsp.lsp.client import Client, explain
from reef_lsp.system.process import Cancellation

T = TypeVar("T")


class Job:
    """Runs one pass at a time. All wakes during a pass are answered by the next."""

    def __init__(self, client: Client, one_pass: Callable[[], Awaitable[None]]) -> None:
        self._client = client
        self._one_pass = one_pass
        self._next: asyncio.Event | None = None
        self._task: asyncio.Task[None] | None = None
        self._is_stopped = False

    @property
    def is_busy(self) -> bool:
        return self._task is not None

    def wake(self) -> asyncio.Event:
        """The event is set once a pass that began after this call has ended."""
        done = self._next = self._next or asyncio.Event()
        if self._is_stopped:
            done.set()
        elif self._task is None:
            self._task = self._client.spawn(self._run())
        return done

    def stop(self) -> None:
        self._is_stopped = True
        if self._task:
            self._task.cancel()
        if self._next:
            self._next.set()

    async def _run(self) -> None:
        while done := self._next:
            self._next = None
            try:
                await self._one_pass()
            except Exception as error:
                self._client.complain(explain(error))
            finally:
                done.set()
        self._task = None


async def in_thread(work: Callable[[], T], cancellation: Cancellation | None = None) -> T:
    """If the caller is cancelled, the processes that `work` started end with it."""
    scope = cancellation or Cancellation()

    def run() -> T:
        with scope.applied():
            return work()

    try:
        return await asyncio.to_thread(run)
    except asyncio.CancelledError:
        scope.cancel()
        raise


def on_loop(callback: Callable[..., object]) -> Callable[..., None]:
    """A version of `callback` that any thread may call."""
    loop = asyncio.get_running_loop()

    def call(*arguments: object) -> None:
        with contextlib.suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(callback, *arguments)

    return call
