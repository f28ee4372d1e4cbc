"""An HTTP client that goes only where it is sent, and reads only so much."""

from collections.abc import AsyncIterator

import httpx2

from reef_lsp.agents.policy.endpoints import is_loopback
from reef_lsp.agents.workers.tool.link import MAX_REPLY_BYTES
from reef_lsp.model.errors import ReefError


def client_for(url: str, key: str) -> httpx2.AsyncClient:
    # Uncompressed, or a small reply could unpack past the limit.
    headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {key}"} if key else {})
    return httpx2.AsyncClient(
        headers=headers,
        follow_redirects=False,
        trust_env=not is_loopback(url),  # a proxy has no business with this machine's own servers
        timeout=httpx2.Timeout(None, connect=30),  # the worker's deadline bounds the rest
        event_hooks={"response": [_bound]},
    )


async def _bound(response: httpx2.Response) -> None:
    if response.headers.get("Content-Encoding", "identity") != "identity":
        raise ReefError("its reply is compressed, which was not asked for")
    if isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_REPLY_BYTES:
                raise ReefError(f"its reply is larger than {MAX_REPLY_BYTES >> 20} MB")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
