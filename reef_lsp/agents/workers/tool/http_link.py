"""Plain HTTP: a tool is `POST URL/NAME`, with its arguments as a JSON object."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from reef_lsp.agents.workers.tool.link import RemoteTool, Reply
from reef_lsp.agents.workers.tool.web_client import client_for


class HttpLink:
    def __init__(self, url: str, key: str, names: Sequence[str]) -> None:
        self._url = url
        self._key = key
        self._names = names

    async def tools(self) -> list[RemoteTool]:
        """Such a server does not describe itself."""
        schema = {"type": "object", "properties": {}, "additionalProperties": True}
        return [RemoteTool(name, f"The project's tool {name}.", schema) for name in self._names]

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Reply:
        parts = urlsplit(self._url)
        url = parts._replace(path=f"{parts.path.rstrip('/')}/{quote(tool, safe='')}").geturl()
        async with client_for(url, self._key) as client:
            response = await client.post(
                url,
                content=msgspec.json.encode(arguments),
                headers={"Content-Type": "application/json"},
            )
        if response.is_redirect:
            return Reply(f"HTTP {response.status_code}: a redirect is not followed", True)
        if not response.is_success:
            return Reply(f"HTTP {response.status_code}: {response.text}", True)
        return Reply(response.text)
