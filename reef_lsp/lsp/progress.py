"""A progress indicator for one refresh, with a way to cancel it."""

import asyncio
import uuid

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from reef_lsp.lsp.client import Client
from reef_lsp.system.process import Cancellation


class Progress:
    """Shows nothing until a source really runs: most refreshes find nothing to do."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._running: list[str] = []
        self._asking: asyncio.Task[None] | None = None
        self._is_shown = False
        self._has_ended = False
        self.token = f"reef/{uuid.uuid4()}"
        self.cancellation = Cancellation()

    @property
    def is_running(self) -> bool:
        return bool(self._running)

    def update(self, source: str, done: bool) -> None:
        self._running = [name for name in self._running if name != source]
        if not done:
            self._running.append(source)
        if self._is_shown and self._running:
            self._send(types.WorkDoneProgressReport(message=self._message, cancellable=True))
        elif self._asking is None and self._client.capability("window.work_done_progress"):
            self._asking = self._client.spawn(self._begin())

    def end(self) -> None:
        self._has_ended = True
        if self._is_shown:
            self._is_shown = False
            self._send(types.WorkDoneProgressEnd())

    async def _begin(self) -> None:
        params = types.WorkDoneProgressCreateParams(self.token)
        try:
            await self._client.ask(types.WINDOW_WORK_DONE_PROGRESS_CREATE, params)
        except JsonRpcException:
            return
        self._is_shown = True
        self._send(types.WorkDoneProgressBegin("Reef", message=self._message, cancellable=True))
        if self._has_ended:  # the client keeps the token until it is ended
            self.end()

    @property
    def _message(self) -> str:
        return ", ".join(self._running)

    def _send(self, value: object) -> None:
        self._client.notify(types.PROGRESS, types.ProgressParams(self.token, value))
