"""OpenAI's Responses API. The service is asked to store nothing, so each turn is sent again."""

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

_INCOMPLETE = {"max_output_tokens": Ending.TOO_LONG, "content_filter": Ending.REFUSED}


class ResponsesClient:
    def __init__(self, endpoint: Endpoint, system: str, offers: Sequence[Offer]) -> None:
        self._endpoint = endpoint
        self._items: list[Any] = []
        self._options: dict[str, Any] = {"instructions": system} if system else {}
        if offers:
            self._options["include"] = ["reasoning.encrypted_content"]
            self._options["tools"] = [
                {
                    "type": "function",
                    "name": it.name,
                    "description": it.description,
                    "parameters": it.schema,
                    "strict": False,  # which would make every argument required
                }
                for it in offers
            ]

    def say(self, text: str) -> None:
        self._items.append({"role": "user", "content": text})

    async def ask(self, answer: Answer) -> None:
        settings = self._endpoint.settings
        async with openai.AsyncOpenAI(**self._endpoint.options(openai)) as client:
            request = client.responses.create(
                model=settings.model or "",
                input=self._items,
                max_output_tokens=settings.max_tokens,
                store=False,
                stream=True,
                **self._options,
            )
            await read_stream(openai, request, _take, answer)

    def keep(self, answer: Answer, results: Sequence[ToolResult]) -> None:
        """The items go back in their order, less the calls that got no result."""
        for index, item in answer.extras.items():
            if (call := answer.calls.get(index)) is None:
                self._items.append(item)
            elif any(result.call is call for result in results):
                self._items.append(item | {"call_id": call.id, "arguments": json.dumps(call.echo)})
        self._items += [
            {"type": "function_call_output", "call_id": result.call.id, "output": result.text}
            for result in results
        ]


def _take(event: Any, answer: Answer) -> None:
    if event.type.endswith(".delta"):
        answer.grown(event.delta)
    elif event.type == "error":
        answer.cause = event.message
    elif event.type in ("response.completed", "response.incomplete", "response.failed"):
        _conclude(event.response, answer)


def _conclude(response: Any, answer: Answer) -> None:
    """The last event repeats the whole answer."""
    answer.model = response.model
    if response.usage:
        answer.input_tokens = tokens(response.usage.input_tokens)
        answer.output_tokens = tokens(response.usage.output_tokens)
    for index, item in enumerate(response.output or ()):
        answer.extras[index] = item.to_dict(warnings=False)
        if item.type == "function_call":
            answer.calls[index] = ToolCall(item.call_id, item.name, item.arguments or "")
        for part in item.content if item.type == "message" else ():
            answer.text += getattr(part, "text", None) or ""
            answer.cause += getattr(part, "refusal", None) or ""
    if response.error:
        answer.cause = f"{response.error.code}: {response.error.message}"
    elif details := response.incomplete_details:
        answer.ending = _INCOMPLETE.get(details.reason, Ending.BROKEN)
        answer.cause = answer.cause or details.reason or ""
    elif response.status == "completed":
        answer.ending = Ending.REFUSED if answer.cause else Ending.WHOLE
