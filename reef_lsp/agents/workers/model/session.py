"""Ask a provider until an answer is whole, and keep count of what it reports."""

import asyncio
import functools
import pkgutil
import re
from collections.abc import Callable, Sequence
from urllib.parse import urlsplit

from reef_lsp.agents.actions import cut
from reef_lsp.agents.deadline import Deadline
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.worker import Usage
from reef_lsp.agents.workers.keys import key_of
from reef_lsp.agents.workers.model.client import (
    Answer,
    Ending,
    Endpoint,
    ModelClient,
    Offer,
    Rejected,
    usage_of,
)
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.settings.workers import WorkerSettings

_FIRST_PAUSE = 0.5  # seconds
_CLIENTS = {
    "messages": "anthropic_client:AnthropicClient",
    "responses": "responses_client:ResponsesClient",
    "chat": "chat_client:ChatClient",
}
# How Anthropic, OpenAI, vLLM and llama.cpp word it.
_CONTEXT_FULL = re.compile(r"prompt is too long|context[ _](?:length|window|size|limit)", re.I)


def client_type(settings: WorkerSettings) -> type[ModelClient]:
    provider = settings.provider
    try:
        kind: type[ModelClient] = pkgutil.resolve_name(f"{__package__}.{_CLIENTS[_api(settings)]}")
    except ImportError as error:
        raise ReefError(
            f"the provider {provider} needs the package `{provider}`: {error}",
            f"Install Reef with its `{provider}` extra: in its folder, "
            f"`pip install '.[{provider}]'`.",
        ) from error
    return kind


def _api(settings: WorkerSettings) -> str:
    if settings.provider == "anthropic":
        return "messages"
    host = urlsplit(settings.address or "https://api.openai.com").hostname or ""
    return settings.api or ("responses" if host.endswith(".openai.com") else "chat")


class Session:
    def __init__(self, name: str, settings: WorkerSettings, deadline: Deadline) -> None:
        self._name = name
        self._endpoint = Endpoint(settings, key_of(name, settings))
        self._provider = settings.provider or ""
        self._deadline = deadline
        self._secrets = Secrets(worker=settings)
        self._answers: list[Answer] = []

    @property
    def usage(self) -> Usage:
        return usage_of(self._provider, self._answers)

    def open(self, system: str, offers: Sequence[Offer]) -> ModelClient:
        return client_type(self._endpoint.settings)(self._endpoint, system, offers)

    def ask(self, client: ModelClient, on_cut: Callable[[], None] = lambda: None) -> Answer:
        """Nothing in an answer that broke off is acted on: it is asked for again."""
        tries = self._endpoint.settings.retries + 1
        for attempt in range(tries):
            answer = self._deadline.wait(functools.partial(self._once, client, attempt))
            cause = answer.cause and f": {self._safe(answer.cause)}"
            if answer.ending in (Ending.WHOLE, Ending.TOO_LONG):
                return answer
            if answer.ending is Ending.REFUSED:
                raise ReefError(
                    f"the model of {self._name} refused the task{cause}",
                    "Reword the task, or use another `model`.",
                )
            if answer.ending is Ending.CONTEXT_FULL or _CONTEXT_FULL.search(cause):
                raise self._context_full(cause)
            on_cut()
        raise ReefError(
            f"the answer to {self._name} broke off, in {counted(tries, 'attempt')}{cause}",
            "Try again later, or raise `retries`."
            if cause
            else "Check that `base-url` names the provider's API, or try again later.",
        )

    def too_long(self) -> ReefError:
        limit = self._endpoint.settings.max_tokens
        return ReefError(
            f"the answer to {self._name} is too long, and was cut off at {limit:,} tokens",
            f"Raise `max-tokens` in [workers.{self._name}].",
        )

    def _context_full(self, cause: str) -> ReefError:
        return ReefError(
            f"the context window of {self._name}'s model is full{cause}",
            "Give it fewer findings at once, as `reef fleet` does, or lower `max-tokens`.",
        )

    async def _once(self, client: ModelClient, attempt: int) -> Answer:
        if attempt:
            await asyncio.sleep(_FIRST_PAUSE * 2 ** (attempt - 1))
        answer = Answer()
        self._answers.append(answer)
        try:
            await client.ask(answer)
        except Rejected as rejection:
            self._answers.pop()
            raise self._explained(rejection) from None
        except ReefError:
            raise
        except Exception as error:  # the SDKs do not check the shape of what a server sends
            raise ReefError(
                f"the answer to {self._name} is not in {self._provider}'s format: "
                f"{self._safe(f'{type(error).__name__}: {error}')}",
                "Check `provider` and `base-url`.",
            ) from None
        finally:
            answer.model = self._safe(answer.model) if isinstance(answer.model, str) else None
        return answer

    def _explained(self, rejection: Rejected) -> ReefError:
        said, status = self._safe(str(rejection)), rejection.status
        if status is None:
            return ReefError(f"{self._name} cannot reach its model: {said}", "Check `base-url`.")
        if status in (400, 413) and _CONTEXT_FULL.search(said):
            return self._context_full(f": {said}")
        if status in (401, 403):
            remedy = f"Check the key in {self._endpoint.settings.key_variable or '`api-key-env`'}."
        elif status == 429 or status >= 500:
            remedy = "Try again later, or raise `retries`."
        elif status < 400:
            remedy = "Redirects are not followed. Set `base-url` to the right address."
        else:
            remedy = "Check `model`, `max-tokens` and `base-url`."
        return ReefError(f"the provider refused {self._name} with HTTP {status}: {said}", remedy)

    def _safe(self, text: str) -> str:
        return cut(" ".join(self._secrets.withheld(text).split()), 400)
