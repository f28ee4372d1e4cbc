"""The Chat Completions API, of OpenAI and of the servers that are compatible with it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx2
import openai

from reef_lsp.agents.workers.model.client import (
    Answer,
    Endpoint,
    Offer,
    Rejected,
    ToolCall,
    ToolResult,
    tokens,
)


class OpenAIClient:
    def __init__(self, endpoint: Endpoint, system: str, offers: Sequence[Offer]) -> None:
        self._endpoint = endpoint
        self._messages: list[Any] = [{"role": "system", "content": system}] if system else []
        self._options: dict[str, Any] = {"stream_options": {"include_usage": True}}
        if offers:
            self._options["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": it.name,
                        "description": it.description,
                        "parameters": it.schema,
                    },
                }
                for it in offers
            ]

    def say(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    async def ask(self, answer: Answer) -> None:
        settings = self._endpoint.settings
        async with openai.AsyncOpenAI(
            api_key=self._endpoint.key or "none",  # or the SDK would take OPENAI_API_KEY
            base_url=settings.address,
            max_retries=settings.retries,
            http_client=openai.DefaultAsyncHttpxClient(
                follow_redirects=False, trust_env=self._endpoint.is_remote
            ),
        ) as client:
            # OpenAI has retired the older name, and other servers know only that.
            is_openai = client.base_url.host.endswith((".openai.com", ".azure.com"))
            limit = "max_completion_tokens" if is_openai else "max_tokens"
            self._options[limit] = settings.max_tokens
            try:
                stream = await client.chat.completions.create(
                    model=settings.model or "",
                    messages=self._messages,
                    stream=True,
                    **self._options,
                )
            except openai.APIStatusError as error:
                raise Rejected(error.status_code, error.message) from None
            except openai.APIConnectionError as error:
                raise Rejected(None, str(error.__cause__ or "") or error.message) from None
            with suppress(openai.APIError, httpx2.HTTPError, json.JSONDecodeError):
                async with stream:
                    async for chunk in stream:
                        _take(chunk, answer)

    def keep(self, answer: Answer, results: Sequence[ToolResult]) -> None:
        message: dict[str, Any] = {"role": "assistant", "content": answer.text}
        if results:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": json.dumps(call.echo)},
                }
                for call in (result.call for result in results)
            ]
        self._messages.append(message)
        self._messages += [
            {"role": "tool", "tool_call_id": result.call.id, "content": result.text}
            for result in results
        ]


def _take(chunk: Any, answer: Answer) -> None:
    answer.model = chunk.model or answer.model
    if chunk.usage:
        answer.input_tokens = tokens(chunk.usage.prompt_tokens)
        answer.output_tokens = tokens(chunk.usage.completion_tokens)
    for choice in (chunk.choices or ())[:1]:
        if choice.delta:
            answer.text += answer.grown(choice.delta.content or choice.delta.refusal)
            for piece in choice.delta.tool_calls or ():
                _extend(piece, answer)
        if choice.finish_reason:
            answer.is_whole, answer.hit_limit = True, choice.finish_reason == "length"


def _extend(piece: Any, answer: Answer) -> None:
    # Some servers number no call, or each one 0, so a new id also starts a new call.
    index = piece.index or 0
    known = [at for at, call in answer.calls.items() if piece.id and call.id == piece.id]
    if index in answer.calls and piece.id and answer.calls[index].id not in ("", piece.id):
        index = known[0] if known else max(answer.calls) + 1
    call = answer.calls.setdefault(index, ToolCall())
    call.id = call.id or piece.id or ""
    if piece.function:
        call.name = call.name or piece.function.name or ""
        call.arguments += answer.grown(piece.function.arguments)
