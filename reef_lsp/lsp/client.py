"""The editor at the other end: what it supports, what it asked for, and how to reach it."""

import asyncio
import logging
from collections.abc import Coroutine, Mapping
from typing import Any

import msgspec
from lsprotocol import types
from pygls.protocol import JsonRPCProtocol

from reef_lsp.files.text import Unit
from reef_lsp.model import errors

_log = logging.getLogger(__name__)


class Options(msgspec.Struct, frozen=True, rename="camel"):
    show_acks: bool = False
    mute: frozenset[str] = frozenset()


class Client:
    def __init__(self, protocol: JsonRPCProtocol) -> None:
        self._protocol = protocol
        self._tasks: set[asyncio.Task[None]] = set()
        self.capabilities = types.ClientCapabilities()
        self.process: int | None = None
        self.unit = Unit.UTF16
        self.options = Options()

    def introduce(self, capabilities: types.ClientCapabilities) -> None:
        self.capabilities = capabilities
        offered = self.capability("general.position_encodings") or ()
        known = {unit.value: unit for unit in Unit}
        self.unit = next((known[name] for name in offered if name in known), Unit.UTF16)

    def capability(self, name: str) -> Any:
        """By its dotted name; None if the client left out any part of it."""
        value: Any = self.capabilities
        for part in name.split("."):
            value = value and getattr(value, part)
        return value

    def configure(self, settings: object) -> None:
        """Takes the options bare, or under the key `reef`. Others' keys may stand beside them."""
        if isinstance(settings, Mapping) and settings:
            try:
                self.options = msgspec.convert(settings.get("reef", settings) or {}, Options)
            except msgspec.ValidationError as error:
                self.warn(f"Reef ignores the editor's settings for it: {error}")

    def notify(self, method: str, params: object) -> None:
        self._protocol.notify(method, params)

    async def ask(self, method: str, params: object) -> Any:
        """The answer as plain JSON. Raises JsonRpcException if the client refuses."""
        return await asyncio.wrap_future(self._protocol.send_request(method, params))

    def tell(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.notify(types.WINDOW_SHOW_MESSAGE, types.ShowMessageParams(kind, message))

    def warn(self, message: str) -> None:
        self.tell(message, types.MessageType.Warning)

    def complain(self, message: str) -> None:
        self.tell(f"Reef: {message}", types.MessageType.Error)

    def spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run something that no request waits for. Its failure is shown, not lost."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._reap)
        return task

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and isinstance(error := task.exception(), Exception):
            self.complain(explain(error))


def explain(error: Exception) -> str:
    """One line, since some editors show no more. A fault of Reef's own goes to the log in full."""
    said = errors.explain(error)
    if isinstance(said, errors.Bug):
        _log.error("internal error", exc_info=error)
        return sentences(said.cause, "The server's log has the details.")
    return sentences(said.cause, said.remedy)


def sentences(cause: str, remedy: str) -> str:
    return " ".join(f"{cause.rstrip('.')}. {remedy}".split())
