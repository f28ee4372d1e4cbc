"""`/events`: the workspace's chain as it grows, whichever process adds to it."""

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp import evidence
from reef_lsp.engine import Chain, ack_id_of
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.streams import Batch, Event, resumed_after, stream

_AT_ONCE = 1000
_INTERNAL = ("anchor", "lookAlikes", "signature", "format", "algorithm")


async def events(request: Request) -> Response:
    daemon, after = daemon_of(request), resumed_after(request)
    chain = daemon.workspace.chain
    if after is None:
        after = await daemon.call(daemon.records, chain.length)
    return stream(request, _Follower(chain, after).read_on)


class _Follower:
    def __init__(self, chain: Chain, after: int) -> None:
        self._chain = chain
        self._after = after

    def read_on(self) -> Batch:
        length, start = self._chain.length(), self._after
        if length < start:
            self._after = 0
            cause = "the chain is shorter than the last id, so its events start again"
            return Batch([Event(0, "reset", {"kind": "reset", "cause": cause})])
        if length == start:
            return Batch()
        events = [_event(n + 1, data) for n, data in self._chain.records_from(start, _AT_ONCE)]
        self._after = events[-1].id if events else start
        return Batch(events)


def _event(id_: int, data: bytes) -> Event:
    try:
        record = msgspec.json.decode(data, type=evidence.Record)
    except (ValueError, TypeError, RecursionError):
        return Event(id_, "damaged", {"id": id_, "kind": "damaged", "cause": "Run `reef verify`."})
    fields = {
        "id": id_,
        "kind": record.kind,
        "at": record.provenance.at,
        "subject": record.subject,
        "by": record.actor and record.actor.id,
        "content": record.content,
        "evidenceId": record.id,
    }
    if record.kind == "ack" and isinstance(record.content, dict):
        content = {key: value for key, value in record.content.items() if key not in _INTERNAL}
        fields |= {"ackId": ack_id_of(record), "content": content}
    return Event(id_, record.kind, fields)
