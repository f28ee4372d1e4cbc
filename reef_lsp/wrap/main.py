"""Start the server, relay between it and the editor, and end both together."""

import contextlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Sequence

from reef_lsp.system import child
from reef_lsp.system.os_calls import ENDING_SIGNALS, is_running

_GRACE_SECONDS = 1.5  # for the server to end by itself, and again once it has been asked to
_LAST_WORDS_SECONDS = 5.0
_EDITOR_POLL_SECONDS = 0.5
_SWITCH_SECONDS = 0.0002  # how long the worker can keep a message from passing; Python's is 5 ms


def serve(command: Sequence[str], source: str | None, actions_on_request: bool) -> int:
    """Returns the server's exit code."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    with child.running(command) as server:
        # Only now, so that the server starts meanwhile.
        from reef_lsp.wrap.handshake import Handshake
        from reef_lsp.wrap.relay import Relay

        is_over = threading.Event()
        handshake = Handshake(command, source, actions_on_request)
        relay = Relay(server, *_take_standard_streams(), handshake, is_over.set)
        _pass_on_signals(server, is_over.set)
        _start(relay.read_editor)
        _start(relay.read_server)
        _start(relay.worker.run)
        writing = _start(relay.write_editor)
        _start(lambda: _end_with_editor(relay.editor_process, is_over.set))
        _start(lambda: _end_server(server, is_over))
        code = server.wait()
    writing.join(_LAST_WORDS_SECONDS)
    relay.worker.stop()
    return code


def _start(work: Callable[[], object]) -> threading.Thread:
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def _take_standard_streams() -> tuple[int, int]:
    """Keep them from a stray `print`, and from child processes."""
    source, sink = os.dup(0), os.dup(1)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return source, sink


def _pass_on_signals(server: child.Child, end: Callable[[], None]) -> None:
    def pass_on(number: int, _frame: object) -> None:
        with contextlib.suppress(OSError, ValueError):
            server.signal(number)
        end()

    for number in (*ENDING_SIGNALS, signal.SIGINT):
        signal.signal(number, pass_on)


def _end_server(server: child.Child, is_over: threading.Event) -> None:
    is_over.wait()
    server.end(_GRACE_SECONDS)


def _end_with_editor(editor_process: Callable[[], int | None], end: Callable[[], None]) -> None:
    """Input does not end with the editor if one of its children has inherited the pipe."""
    # From inside a container the editor cannot be seen at all, and then there is nothing to watch.
    if (editor := editor_process()) and is_running(editor):
        while is_running(editor):
            time.sleep(_EDITOR_POLL_SECONDS)
        end()
