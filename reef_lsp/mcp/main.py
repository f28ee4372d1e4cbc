"""Serve on standard input and output, and end when the client does."""

import asyncio
import errno
import logging
import threading
from concurrent.futures import Future
from pathlib import Path

from mcp.server.stdio import stdio_server

from reef_lsp.mcp.calls import Calls
from reef_lsp.mcp.server import create_server
from reef_lsp.system import os_calls


def serve(start: Path) -> None:
    """The protocol has a thread of its own, so that a signal need not wait for the next line."""
    logging.basicConfig(format="reef: %(message)s")
    calls = Calls(start)
    ended: Future[None] = Future()

    def run() -> None:
        try:
            asyncio.run(_serve(calls))
        except BaseException as error:
            ended.set_exception(error)
        else:
            ended.set_result(None)

    threading.Thread(target=run, name="reef-mcp", daemon=True).start()
    try:
        os_calls.first_done([ended]).pop().result()
    except* OSError as errors:  # the client has gone, for which Windows says "invalid argument"
        gone = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)
        if errors.split(lambda each: getattr(each, "errno", None) in gone)[1]:
            raise
    finally:
        calls.stop()


async def _serve(calls: Calls) -> None:
    server = create_server(calls)
    # The transport also keeps both streams from a stray `print`, and from child processes.
    async with stdio_server() as (source, sink):
        await server.run(source, sink, server.create_initialization_options())
