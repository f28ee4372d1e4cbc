"""LSP's base protocol: messages as the bytes that came, parsed only as far as anyone asks."""

import contextlib
import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import IO, Any

import msgspec

Json = dict[str, Any]
RequestId = int | str

_HEADER = re.compile(rb"[\w-]+:")
_LENGTH = re.compile(rb"content-length:\s*(\d{1,10})\s*$", re.IGNORECASE)


class _Head(msgspec.Struct):
    method: str | None = None
    id: RequestId | None = None


_decode_head = msgspec.json.Decoder(_Head).decode


class Frame:
    """What is not a message, such as a server's banner, is a frame with no method and no id."""

    def __init__(self, header: bytes, body: bytes) -> None:
        self.header = header
        self.body = body
        head = self._head()
        self.method, self.id = head.method, head.id

    @classmethod
    def of(cls, message: Json) -> "Frame":
        body = json.dumps({"jsonrpc": "2.0", **message}, separators=(",", ":")).encode()
        return cls(b"Content-Length: %d\r\n\r\n" % len(body), body)

    @cached_property
    def message(self) -> Json:
        # Not with msgspec, which refuses half of a surrogate pair. A buffer can hold one.
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(message := json.loads(self.body.decode(errors="replace")), dict):
                return message
        return {}

    @property
    def params(self) -> Json:
        params = self.message.get("params")
        return params if isinstance(params, dict) else {}

    def with_field(self, name: str, value: object) -> "Frame":
        """Itself, if it has that value already."""
        return self if self.message.get(name) == value else Frame.of(self.message | {name: value})

    def _head(self) -> _Head:
        with contextlib.suppress(ValueError, RecursionError):
            return _decode_head(self.body)
        with contextlib.suppress(ValueError):
            return msgspec.convert(self.message, _Head)
        return _Head()


def read_frames(stream: IO[bytes]) -> Iterator[Frame]:
    """Every byte of the stream is in one of them."""
    header, length = b"", None
    with contextlib.suppress(OSError):
        while line := stream.readline():
            header += line
            if found := _LENGTH.search(line):
                length = int(found[1])
            elif not (line.strip() if length is not None else _HEADER.match(line)):
                yield Frame(header, stream.read(length or 0))
                header, length = b"", None
    if header:
        yield Frame(header, b"")


def field(value: object, *names: str) -> Any:
    """A nested field; None if any part of it is missing or is no object."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value
