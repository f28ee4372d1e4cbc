"""Server-sent events, each stream read from a stored record at its reader's own pace."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Sequence

from msgspec import Struct
from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.replies import Refusal, encoded

_POLL_SECONDS = 0.15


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

    def read() -> tuple[list[ServerSentEvent], bool]:
        batch = read_on()
        return list(map(_framed, batch.events)), batch.is_last

    async def events() -> AsyncIterator[ServerSentEvent]:
        yield ServerSentEvent(comment="connected", sep="\n")
        is_last = False
        while not (is_last or daemon.stopping.is_set()):
            framed, is_last = await daemon.call(daemon.records, read)
            for event in framed:
                yield event
            if not (framed or is_last):
                await asyncio.sleep(_POLL_SECONDS)

    return EventSourceResponse(events(), sep="\n")


def _framed(event: Event) -> ServerSentEvent:
    # A name comes from a stored record, and a line end in it would end the stream.
    name = re.sub(r"[^A-Za-z0-9_.-]", "_", event.name)
    return ServerSentEvent(encoded(event.data).decode(), id=str(event.id), event=name, sep="\n")
