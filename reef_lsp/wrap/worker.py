"""The thread that does Reef's part, one message after another, and keeps its failures to itself."""

import contextlib
import gc
import threading
import time
from collections.abc import Callable
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from reef_lsp.model.errors import explain
from reef_lsp.wrap.ends import WARNING, End
from reef_lsp.wrap.frames import Frame
from reef_lsp.wrap.handshake import Handshake

if TYPE_CHECKING:
    from reef_lsp.wrap.session import WrapSession

_TICK_SECONDS = 0.15
_PATIENCE_SECONDS = 10.0  # after that, Reef is taken to hang, and other messages overtake it


class Worker:
    def __init__(self, editor: End, server: End, handshake: Handshake) -> None:
        self._editor = editor
        self._server = server
        self._handshake = handshake
        self._jobs = SimpleQueue[Callable[[], object]]()
        self._is_awake = threading.Event()
        self._overdue: threading.Event | None = None
        self._has_failed = False
        self._cleanup = contextlib.ExitStack()

    def wake(self) -> None:
        """Not before `initialize` is answered, which the engine's imports would slow down."""
        self._is_awake.set()

    def note(self, frame: Frame) -> None:
        """Of the editor's, which is also on its way to the server."""
        self._jobs.put(lambda: self._session.note(frame))

    def serve(self, frame: Frame) -> None:
        """Of the editor's, which the server never sees."""
        if frame.id is None:
            self.note(frame)
        else:
            nothing = Frame.of({"id": frame.id, "result": None})
            self._send(lambda: self._session.answer(frame), nothing)

    def edit(self, frame: Frame, request: Frame | None) -> None:
        """Of the server's. Returns once the editor has it, unless that takes too long."""
        if not self._is_awake.is_set():
            self._editor.write(frame)
            return
        is_behind = self._overdue is not None and not self._overdue.is_set()
        sent = self._send(lambda: self._session.edit(frame, request), frame)
        if is_behind or not sent.wait(_PATIENCE_SECONDS):
            self._overdue = sent

    def finish(self) -> None:
        """Wait for the messages that others have overtaken."""
        if self._overdue:
            self._overdue.wait()

    def stop(self) -> None:
        self._cleanup.close()

    def run(self) -> None:
        self._is_awake.wait()
        next_tick = 0.0
        while True:
            if time.monotonic() >= next_tick:
                self._safely(lambda: self._session.tick())  # noqa: PLW0108 (opening it may fail too)
                next_tick = time.monotonic() + _TICK_SECONDS
            with contextlib.suppress(Empty):
                self._safely(self._jobs.get(timeout=max(next_tick - time.monotonic(), 0)))

    def _send(self, make: Callable[[], Frame | None], fallback: Frame) -> threading.Event:
        sent = threading.Event()

        def job() -> None:
            frame: Frame | None = fallback
            try:
                frame = make()
            finally:
                if frame:
                    self._editor.write(frame)
                sent.set()
            self._session.after_sending()

        self._jobs.put(job)
        return sent

    def _safely(self, job: Callable[[], object]) -> None:
        try:
            job()
        except Exception as error:
            if not self._has_failed:
                self._has_failed = True
                cause = explain(error).cause
                self._editor.tell(f"Reef passed a message on as it came. {cause}", WARNING)

    @cached_property
    def _session(self) -> "WrapSession":
        from reef_lsp.wrap.session import WrapSession

        gc.freeze()  # so that a collection need not walk all that the imports made
        return WrapSession(
            self._editor, self._server, self._handshake, self._cleanup, self._jobs.put
        )
