"""Serve on standard input and output, and end when the editor does."""

import asyncio
import contextlib
import gc
import logging
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

from pygls.io_ import StdoutWriter, run_async

from reef_lsp.lsp.server import Server, create_server
from reef_lsp.system import os_calls
from reef_lsp.system.process import Cancellation

# Started only as needed. With few, slow runs in several workspaces would hold up each keystroke.
_MOST_WORKERS = 64
_SWITCH_SECONDS = 0.0005  # how long a busy thread can keep a keystroke waiting; Python's is 5 ms


class _EditorOutput(StdoutWriter):
    def write(self, data: bytes) -> None:
        # The editor has gone, which the end of input is about to tell.
        with contextlib.suppress(OSError):
            super().write(data)


def serve() -> int:
    """The exit code: as LSP has it, 0 only if the client asked for a shutdown first."""
    logging.basicConfig(format="reef: %(message)s")
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # it logs each refusal as a crash
    sys.setswitchinterval(_SWITCH_SECONDS)
    os_calls.keep_heap_small()
    source, sink = _take_standard_streams()
    server = create_server()
    server.protocol.set_writer(_EditorOutput(sink))
    gc.freeze()  # so that a collection need not walk all that the imports made
    asyncio.run(_serve(server, source))
    return 0 if server.protocol.is_shut_down else 1


def _take_standard_streams() -> tuple[int, BinaryIO]:
    """Keep them from a stray `print`, and from child processes."""
    source, sink = os.dup(0), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return source, sink


async def _serve(server: Server, source: int) -> None:
    loop, ended = asyncio.get_running_loop(), server.state.ended
    loop.set_default_executor(ThreadPoolExecutor(_MOST_WORKERS))
    os_calls.on_ending_signals(loop, ended.set)
    reader = asyncio.StreamReader()
    threading.Thread(target=_pump, args=(source, reader, loop), daemon=True).start()
    everything = Cancellation()
    with everything.applied():  # each task and worker inherits it
        reading = asyncio.create_task(_read(server, reader))
        await ended.wait()
    everything.cancel()
    reading.cancel()
    server.state.stop()


async def _read(server: Server, reader: asyncio.StreamReader) -> None:
    try:
        with contextlib.suppress(asyncio.IncompleteReadError):
            await run_async(
                threading.Event(), reader, server.protocol, error_handler=server.report_server_error
            )
    finally:
        server.state.ended.set()


def _pump(source: int, reader: asyncio.StreamReader, loop: asyncio.AbstractEventLoop) -> None:
    """On a daemon thread: pygls reads on one that would keep the process alive after a signal."""
    with contextlib.suppress(RuntimeError):  # the loop has closed
        with contextlib.suppress(OSError):
            while data := os.read(source, 1 << 20):
                loop.call_soon_threadsafe(reader.feed_data, data)
        loop.call_soon_threadsafe(reader.feed_eof)
