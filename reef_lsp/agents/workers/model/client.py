"""A conversation with a model, in terms that every provider shares."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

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


class Answer(Struct):
    """Filled in while it streams, so that a cut one still has the usage that was reported."""

    text: str = ""
    calls: dict[int, ToolCall] = {}
    is_whole: bool = False
    hit_limit: bool = False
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


class Rejected(Exception):
    """The provider answered with an error, also after the SDK's own retries."""

    def __init__(self, status: int | None, said: str) -> None:
        super().__init__(said)
        self.status = status  # None: it could not be reached


class ModelClient(Protocol):
    def __init__(self, endpoint: Endpoint, system: str, offers: Sequence[Offer]) -> None: ...

    def say(self, text: str) -> None: ...

    async def ask(self, answer: Answer) -> None:
        """Raises Rejected. A stream that breaks off leaves `answer` not whole."""

    def keep(self, answer: Answer, results: Sequence[ToolResult]) -> None: ...


def usage_of(provider: str, answers: Sequence[Answer]) -> Usage:
    """Adds up what was reported, and estimates nothing."""
    inputs = [each.input_tokens for each in answers if each.input_tokens is not None]
    outputs = [each.output_tokens for each in answers if each.output_tokens is not None]
    model = next((each.model for each in reversed(answers) if each.model), None)
    if not (inputs or outputs):
        return Usage(model=model)
    is_all = len(inputs) == len(outputs) == len(answers) and all(a.is_whole for a in answers)
    return Usage(
        provider if is_all else f"{provider} (partial)",
        model,
        sum(inputs) if inputs else None,
        sum(outputs) if outputs else None,
    )


def tokens(reported: object) -> int | None:
    """The SDKs pass on whatever a server sends."""
    return reported if type(reported) is int and 0 <= reported < 2**40 else None
