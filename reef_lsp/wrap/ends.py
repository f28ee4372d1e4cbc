"""The editor and the server, as things that can be written to from any thread."""

import contextlib
import itertools
import os
import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import IO, Any

from reef_lsp.wrap.frames import Frame, Json, RequestId

# Sets this process's requests and commands apart from the server's, and from other wrappers'.
OWN_PREFIX = f"reef.wrap.{os.urandom(4).hex()}."

PUBLISH = "textDocument/publishDiagnostics"
ERROR, WARNING, INFO = 1, 2, 3


class End:
    def __init__(self, stream: IO[bytes], on_hang_up: Callable[[], None]) -> None:
        self._stream = stream
        self._on_hang_up = on_hang_up
        self._lock = threading.Lock()
        self._numbers = itertools.count(1)
        self._waiting: dict[RequestId | None, Callable[[Any], None]] = {}

    def write(self, frame: Frame) -> None:
        try:
            with self._lock:
                self._stream.write(frame.header)
                self._stream.write(frame.body)
                self._stream.flush()
        except (OSError, ValueError):
            self._on_hang_up()

    def close(self) -> None:
        with self._lock, contextlib.suppress(OSError):
            self._stream.close()

    def notify(self, method: str, params: Json) -> None:
        self.write(Frame.of({"method": method, "params": params}))

    def tell(self, message: str, kind: int = INFO) -> None:
        self.notify("window/showMessage", {"type": kind, "message": message})

    def request(
        self, method: str, params: Json | None, on_result: Callable[[Any], None] = lambda _: None
    ) -> None:
        """`on_result` is called on a reading thread, with False if the request is refused."""
        request_id = f"{OWN_PREFIX}{next(self._numbers)}"
        self._waiting[request_id] = on_result
        message = {"id": request_id, "method": method} | ({"params": params} if params else {})
        self.write(Frame.of(message))

    def ask(self, method: str, params: Json, seconds: float) -> Any:
        """The result; a false value if there is none in time."""
        results = SimpleQueue[Any]()
        self.request(method, params, results.put)
        try:
            return results.get(timeout=seconds)
        except Empty:
            return None

    def takes(self, frame: Frame) -> bool:
        """Does it answer a request of Reef's own? Then the other end must not see it."""
        on_result = self._waiting.pop(frame.id, None) if frame.method is None else None
        if on_result:
            on_result(frame.message.get("result", False))
        return on_result is not None
