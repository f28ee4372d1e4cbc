"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from typing import Any

import anthropic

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

_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_ENDINGS = {
    "max_tokens": Ending.TOO_LONG,
    "model_context_window_exceeded": Ending.CONTEXT_FULL,
    "refusal": Ending.REFUSED,
}


class AnthropicClient:
    def __init__(self, endpoint: Endpoint, system: str, offers: Sequence[Offer]) -> None:
        self._endpoint = endpoint
        self._messages: list[Any] = []
        self._stop_reason = ""
        self._inputs: dict[str, int] = {}
        self._options: dict[str, Any] = {"system": system} if system else {}
        if offers:
            # Each turn repeats the last one's prompt. A single question would only pay to store it.
            self._options["cache_control"] = {"type": "ephemeral"}
            self._options["tools"] = [
                {"name": it.name, "description": it.description, "input_schema": it.schema}
                for it in offers
            ]

    def say(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    async def ask(self, answer: Answer) -> None:
        settings = self._endpoint.settings
        self._inputs, self._stop_reason = {}, ""
        async with anthropic.AsyncAnthropic(**self._endpoint.options(anthropic)) as client:
            request = client.messages.create(
                model=settings.model or "",
                max_tokens=settings.max_tokens,
                messages=self._messages,
                stream=True,
                **self._options,
            )
            await read_stream(anthropic, request, self._take, answer)

    def keep(self, answer: Answer, results: Sequence[ToolResult]) -> None:
        blocks = list(answer.extras.values())
        if answer.text.strip() or not results:
            blocks.append({"type": "text", "text": answer.text.strip() or "(nothing)"})
        blocks += [
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.echo}
            for call in (result.call for result in results)
        ]
        self._messages.append({"role": "assistant", "content": blocks})
        if results:
            content = [
                {
                    "type": "tool_result",
                    "tool_use_id": result.call.id,
                    "content": result.text,
                    "is_error": result.is_error,
                }
                for result in results
            ]
            self._messages.append({"role": "user", "content": content})

    def _take(self, event: Any, answer: Answer) -> None:
        if event.type == "message_start":
            answer.model = event.message.model
            self._count(event.message.usage, answer)
        elif event.type == "content_block_start":
            block = event.content_block
            if block.type == "tool_use":
                given = json.dumps(block.input) if block.input else ""
                answer.calls[event.index] = ToolCall(block.id, block.name, given)
            elif block.type == "text":
                answer.text += answer.grown(block.text)
            elif block.type in ("thinking", "redacted_thinking"):
                answer.extras[event.index] = block.to_dict()
        elif event.type == "content_block_delta":
            self._extend(event.index, event.delta, answer)
        elif event.type == "message_delta":
            self._stop_reason = event.delta.stop_reason or self._stop_reason
            if details := event.delta.stop_details:
                answer.cause = details.explanation or details.category or ""
            self._count(event.usage, answer)
        elif event.type == "message_stop":
            answer.ending = _ENDINGS.get(self._stop_reason, Ending.WHOLE)

    def _extend(self, index: int, delta: Any, answer: Answer) -> None:
        if delta.type == "text_delta":
            answer.text += answer.grown(delta.text)
        elif delta.type == "input_json_delta" and index in answer.calls:
            answer.calls[index].arguments += answer.grown(delta.partial_json)
        elif delta.type in ("thinking_delta", "signature_delta") and index in answer.extras:
            part, thought = delta.type.removesuffix("_delta"), answer.extras[index]
            thought[part] = thought.get(part, "") + answer.grown(getattr(delta, part))

    def _count(self, usage: object, answer: Answer) -> None:
        """Each figure is a running total."""
        for name in _INPUTS:
            if (reported := tokens(getattr(usage, name, None))) is not None:
                self._inputs[name] = reported
                answer.input_tokens = sum(self._inputs.values())
        if (reported := tokens(getattr(usage, "output_tokens", None))) is not None:
            answer.output_tokens = reported
