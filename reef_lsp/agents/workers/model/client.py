"""A conversation with a model, in terms that every provider shares."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from enum import Enum, auto
from types import ModuleType
from typing import Any, Protocol

import httpx2
import msgspec
from msgspec import Struct

from reef_lsp.agents.policy.endpoints import is_loopback
from reef_lsp.agents.worker import Usage
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.workers import WorkerSettings

MAX_ANSWER = 4_000_000  # characters; a server may ignore the limit in tokens


class Offer(Struct, frozen=True):
    """A tool that the model may ask for."""

    name: str
    description: str
    schema: Mapping[str, Any]


class ToolCall(Struct):
    id: str = ""
    name: str = ""
    arguments: str = ""  # JSON, if the model got it right
    extras: dict[str, Any] = {}  # what the provider wants back with it

    @property
    def parsed(self) -> dict[str, Any]:
        """Raises ValueError."""
        try:
            return msgspec.json.decode(self.arguments.strip() or "{}", type=dict[str, Any])
        except (msgspec.MsgspecError, RecursionError) as error:
            raise ValueError(error) from error

    @property
    def echo(self) -> dict[str, Any]:
        """The arguments, to send back: servers refuse a history with broken JSON in it."""
        try:
            return self.parsed
        except ValueError:
            return {}


class Ending(Enum):
    BROKEN = auto()
    WHOLE = auto()
    TOO_LONG = auto()  # for `max-tokens`
    CONTEXT_FULL = auto()
    REFUSED = auto()


class Answer(Struct):
    """Filled in while it streams, so that a cut one still has the usage that was reported."""

    text: str = ""
    calls: dict[int, ToolCall] = {}
    extras: dict[Any, Any] = {}  # what the provider wants back unchanged, such as the reasoning
    ending: Ending = Ending.BROKEN
    cause: str = ""  # of an error or a refusal, in the provider's words
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    size: int = 0

    def grown(self, piece: str | None) -> str:
        self.size += len(piece or "")
        if self.size > MAX_ANSWER:
            raise ReefError("the model's answer does not end", "Check the server.")
        return piece or ""


class ToolResult(Struct, frozen=True):
    call: ToolCall
    text: str
    is_error: bool = False


class Endpoint(Struct, frozen=True):
    settings: WorkerSettings
    key: str

    @property
    def is_remote(self) -> bool:
        """Only then may the environment's proxy be used."""
        return not is_loopback(self.settings.address or "")

    def options(self, sdk: ModuleType) -> dict[str, Any]:
        """For either SDK's client."""
        return {
            "api_key": self.key or "none",  # or the SDK would look for other credentials
            "base_url": self.settings.address,
            "max_retries": self.settings.retries,
            "http_client": sdk.DefaultAsyncHttpxClient(
                follow_redirects=False, trust_env=self.is_remote
            ),
        }


class Rejected(Exception):
    """The provider answered with an error, also after the SDK's own retries."""

    def __init__(self, status: int | None, said: str) -> None:
        super().__init__(said)
        self.status = status  # None: it could not be reached


class ModelClient(Protocol):
    def __init__(self, endpoint: Endpoint, system: str, offers: Sequence[Offer]) -> None: ...

    def say(self, text: str) -> None: ...

    async def ask(self, answer: Answer) -> None:
        """Raises Rejected. A stream that breaks off leaves `answer` broken."""

    def keep(self, answer: Answer, results: Sequence[ToolResult]) -> None: ...


async def read_stream(
    sdk: ModuleType, request: Awaitable[Any], take: Callable[[Any, Answer], None], answer: Answer
) -> None:
    try:
        stream = await request
    except sdk.APIStatusError as error:
        raise Rejected(error.status_code, error.message) from None
    except sdk.APIConnectionError as error:
        raise Rejected(None, str(error.__cause__ or "") or error.message) from None
    try:
        async with stream:
            async for event in stream:
                take(event, answer)
    except (sdk.APIConnectionError, httpx2.HTTPError, json.JSONDecodeError):
        pass
    except sdk.APIError as error:  # such as an overload, which can come after HTTP 200
        answer.ending, answer.cause = Ending.BROKEN, error.message


def usage_of(provider: str, answers: Sequence[Answer]) -> Usage:
    """Adds up what was reported, and estimates nothing."""
    inputs = [each.input_tokens for each in answers if each.input_tokens is not None]
    outputs = [each.output_tokens for each in answers if each.output_tokens is not None]
    model = next((each.model for each in reversed(answers) if each.model), None)
    if not (inputs or outputs):
        return Usage(model=model)
    broke_off = any(each.ending is Ending.BROKEN for each in answers)
    is_all = len(inputs) == len(outputs) == len(answers) and not broke_off
    return Usage(
        provider if is_all else f"{provider} (partial)",
        model,
        sum(inputs) if inputs else None,
        sum(outputs) if outputs else None,
    )


def tokens(reported: object) -> int | None:
    """The SDKs pass on whatever a server sends."""
    return reported if type(reported) is int and 0 <= reported < 2**40 else None
