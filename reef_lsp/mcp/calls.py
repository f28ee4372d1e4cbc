"""Tool calls, each on a thread of its own, so that a slow one holds up no other."""

import asyncio
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path

from reef_lsp.engine import Json, Workspace
from reef_lsp.system.process import Cancellation
from reef_lsp.tools import registry

_MOST_AT_ONCE = 32
_GRACE_SECONDS = 1.0  # for calls to finish a write, or to remove their temporary files


class Calls:
    def __init__(self, start: Path) -> None:
        self._start = start
        self._workspace: Workspace | None = None
        self._opening = threading.Lock()
        self._everything = Cancellation()
        self._slots = asyncio.Semaphore(_MOST_AT_ONCE)
        self._threads: set[threading.Thread] = set()

    async def call(self, name: str, arguments: Mapping[str, object]) -> Json:
        """Cancelling it ends the analyzers that it started."""
        outcome: Future[Json] = Future()
        outcome.set_running_or_notify_cancel()
        this_call = Cancellation()

        def work() -> None:
            try:
                with self._everything.applied(), this_call.applied():
                    outcome.set_result(registry.call(self._open(), name, arguments))
            except Exception as error:
                outcome.set_exception(error)
            finally:
                self._threads.discard(thread)

        # Not a pool's thread, which the process would wait for after its client has gone.
        thread = threading.Thread(target=work, name=f"reef-{name[:40]}", daemon=True)
        async with self._slots:
            self._threads.add(thread)
            thread.start()
            try:
                return await asyncio.wrap_future(outcome)
            finally:
                this_call.cancel()

    def stop(self) -> None:
        self._everything.cancel()
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in filter(threading.Thread.is_alive, self._threads.copy()):
            thread.join(max(deadline - time.monotonic(), 0))

    def _open(self) -> Workspace:
        """At the first call, so that a store which cannot be opened is an error the agent sees."""
        with self._opening:
            if self._workspace is None:
                self._workspace = Workspace(self._start, consent=False, for_agent=True)
            return self._workspace
