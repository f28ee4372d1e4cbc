"""Requests to typed values, and values and errors to JSON."""

import json
from collections.abc import Mapping
from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError

T = TypeVar("T")

MAX_BODY_BYTES = 1024 * 1024


class Refusal(ReefError):
    """An error that knows its HTTP status."""

    def __init__(self, status: int, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.status = status


def encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeError:  # a lone surrogate, from a file name that is not UTF-8
        return json.dumps(value, default=msgspec.to_builtins).encode()


def reply(value: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(encoded(value), status, headers, "application/json")


def error_reply(
    status: int, cause: str, remedy: str = "", headers: Mapping[str, str] | None = None
) -> Response:
    return reply({"error": cause, "remedy": remedy}, status, headers)


def too_large() -> Refusal:
    return Refusal(
        413, f"the request's body is over {MAX_BODY_BYTES // 1024:,} KB", "Send it in parts."
    )


async def body_of(request: Request) -> dict[str, object]:
    """Counts as it reads, since a chunked body states no length. No body is an empty object."""
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) > MAX_BODY_BYTES:
            raise too_large()
    text = decode(bytes(data)).strip()
    try:
        return msgspec.json.decode(text or "{}", type=dict[str, object])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Refusal(400, f"the body is not a JSON object: {error}") from error


def parsed(fields: Mapping[str, object], kind: type[T], *, strict: bool = True) -> T:
    try:
        return msgspec.convert(fields, kind, strict=strict)
    except (msgspec.ValidationError, UnicodeError) as error:
        known = ", ".join(field.encode_name for field in msgspec.structs.fields(kind))  # type: ignore[arg-type]
        raise Refusal(400, f"bad request: {error}", f"It takes {known}.") from error


def query_of(request: Request, kind: type[T]) -> T:
    given = {name: value for name, value in request.query_params.items() if value}
    return parsed(given, kind, strict=False)
