"""Server-sent events, each stream read from a stored record at its reader's own pace."""

import asyncio
import contextlib
import re
import time
from collections.abc import AsyncIterator, Callable, Sequence

from msgspec import Struct
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse

from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.replies import Refusal, encoded

_POLL_SECONDS = 0.15
_QUIET_SECONDS = 15  # then a comment goes out, so that a proxy keeps the connection


class Event(Struct, frozen=True):
    id: int  # its place in the record, from 1
    name: str
    data: object


class Batch(Struct, frozen=True):
    events: Sequence[Event] = ()
    is_last: bool = False


def resumed_after(request: Request) -> int | None:
    given = request.headers.get("last-event-id") or request.query_params.get("after")
    if given and not re.fullmatch(r"[0-9]{1,15}", given):
        raise Refusal(400, "Last-Event-ID is not the id of an event", "Send 0 to get them all.")
    return int(given) if given else None


def stream(request: Request, read_on: Callable[[], Batch]) -> Response:
    """`read_on` gives what has come since it was last called. It may block."""
    daemon = daemon_of(request)

    def read() -> tuple[bytes, bool]:
        batch = read_on()
        return b"".join(map(_framed, batch.events)), batch.is_last

    async def chunks() -> AsyncIterator[bytes]:
        yield b": connected\n\n"
        sent_at = time.monotonic()
        while not daemon.stopping.is_set():
            data, is_last = await daemon.call(daemon.records, read)
            if data or time.monotonic() - sent_at > _QUIET_SECONDS:
                yield data or b": waiting\n\n"
                sent_at = time.monotonic()
            if is_last:
                return
            if not data:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(daemon.stopping.wait(), _POLL_SECONDS)

    headers = {"X-Accel-Buffering": "no"}
    return StreamingResponse(chunks(), headers=headers, media_type="text/event-stream")


def _framed(event: Event) -> bytes:
    # A name comes from a stored record, and a line end in it would forge an event.
    name = re.sub(r"[^A-Za-z0-9_.-]", "_", event.name).encode()
    return b"id: %d\nevent: %s\ndata: %s\n\n" % (event.id, name, encoded(event.data))
