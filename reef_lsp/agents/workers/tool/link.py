"""What the protocols have in common."""

from collections.abc import Mapping
from typing import Any, Protocol

from msgspec import Struct

MAX_REPLY_BYTES = 8 * 1024 * 1024


class RemoteTool(Struct, frozen=True):
    name: str
    description: str
    schema: Mapping[str, Any]


class Reply(Struct, frozen=True):
    text: str
    is_error: bool = False


class Transport(Protocol):
    async def tools(self) -> list[RemoteTool]: ...

    async def call(self, tool: str, arguments: Mapping[str, Any]) -> Reply: ...
