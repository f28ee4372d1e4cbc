"""What the routes share, and the event loop's way to whatever blocks."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.engine import Workspace
from reef_lsp.system.process import Cancellation, Cancelled
from reef_lsp.web.job_queue import JobQueue
from reef_lsp.web.replies import reply
from reef_lsp.web.run_store import FLEETS, RUNS, RunStore
from reef_lsp.web.view_cache import ViewCache

T = TypeVar("T")


class Daemon:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.view_cache = ViewCache(workspace)
        self.orders = JobQueue(workspace.root)
        self.runs = RunStore(RUNS, workspace, self.orders)
        self.fleets = RunStore(FLEETS, workspace, self.orders)
        self.stopping = asyncio.Event()
        self._cancellation = Cancellation()
        # Apart, so that slow analyzers hold up neither the page nor the streams.
        self.tools = ThreadPoolExecutor(8, "reef-tool")
        self.views = ThreadPoolExecutor(4, "reef-view")
        self.records = ThreadPoolExecutor(4, "reef-record")

    async def call(self, pool: ThreadPoolExecutor, work: Callable[[], T]) -> T:
        def cancellable() -> T:
            if self._cancellation.cancelled:
                raise Cancelled
            with self._cancellation.applied():
                return work()

        return await asyncio.get_running_loop().run_in_executor(pool, cancellable)

    async def answer(self, pool: ThreadPoolExecutor, work: Callable[[], object]) -> Response:
        return await self.call(pool, lambda: reply(work()))

    def stop(self) -> None:
        """Ends the streams and the analyzers. Detached work goes on."""
        self.stopping.set()
        self._cancellation.cancel()

    def close(self) -> None:
        """Waits for what is being written."""
        self.stop()
        for pool in (self.tools, self.views, self.records):
            pool.shutdown(cancel_futures=True)


def daemon_of(request: Request) -> Daemon:
    daemon: Daemon = request.app.state.daemon
    return daemon
