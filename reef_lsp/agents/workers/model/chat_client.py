"""The Chat Completions API, which the servers that are compatible with OpenAI speak."""

import json
from collections.abc import Sequence
from typing import Any

import openai

from reef_lsp.agents.workers.model.client import (
    Answer,
    Ending,
    Endpoint,
    Offer,
    ToolCall,
    ToolResult,
    read_stream,
    tokens,
)

_ENDINGS = {"length": Ending.TOO_LONG, "content_filter": Ending.REFUSED}
# Servers add these, and without them refuse a later turn, or lose the model's thread.
_REASONING = ("reasoning_content", "reasoning")
_SIGNATURE = "extra_content"


class ChatClient:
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
        async with openai.AsyncOpenAI(**self._endpoint.options(openai)) as client:
            # OpenAI has retired the older name, and other servers know only that.
            is_openai = client.base_url.host.endswith((".openai.com", ".azure.com"))
            limit = "max_completion_tokens" if is_openai else "max_tokens"
            self._options[limit] = settings.max_tokens
            request = client.chat.completions.create(
                model=settings.model or "", messages=self._messages, stream=True, **self._options
            )
            await read_stream(openai, request, _take, answer)

    def keep(self, answer: Answer, results: Sequence[ToolResult]) -> None:
        message: dict[str, Any] = {"role": "assistant", "content": answer.text, **answer.extras}
        if results:
            message["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": call.name, "arguments": json.dumps(call.echo)},
                    **call.extras,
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
        if delta := choice.delta:
            answer.text += answer.grown(delta.content)
            answer.cause += answer.grown(delta.refusal)
            for name in _REASONING:
                if isinstance(more := getattr(delta, name, None), str):
                    answer.extras[name] = answer.extras.get(name, "") + answer.grown(more)
            answer.extras |= _signature(delta)
            for piece in delta.tool_calls or ():
                _extend(piece, answer)
        if choice.finish_reason:
            usual = Ending.REFUSED if answer.cause else Ending.WHOLE
            answer.ending = _ENDINGS.get(choice.finish_reason, usual)


def _signature(piece: object) -> dict[str, Any]:
    value = getattr(piece, _SIGNATURE, None)
    return {_SIGNATURE: value} if value else {}


def _extend(piece: Any, answer: Answer) -> None:
    # Some servers number no call, or each one 0, so a new id also starts a new call.
    index = piece.index or 0
    known = [at for at, call in answer.calls.items() if piece.id and call.id == piece.id]
    if index in answer.calls and piece.id and answer.calls[index].id not in ("", piece.id):
        index = known[0] if known else max(answer.calls) + 1
    call = answer.calls.setdefault(index, ToolCall())
    call.id = call.id or piece.id or ""
    call.extras |= _signature(piece)
    if piece.function:
        call.name = call.name or piece.function.name or ""
        call.arguments += answer.grown(piece.function.arguments)
