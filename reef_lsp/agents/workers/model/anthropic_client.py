"""Anthropic's Messages API."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import anthropic
import httpx2

from reef_lsp.agents.workers.model.client import (
    Answer,
    Endpoint,
    Offer,
    Rejected,
    ToolCall,
    ToolResult,
    tokens,
)

_INPUTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class AnthropicClient:
    def __init__(self, endpoint: Endpoint, system: str, offers: Sequence[Offer]) -> None:
        self._endpoint = endpoint
        self._messages: list[Any] = []
        self._thoughts: dict[int, dict[str, Any]] = {}  # the API wants these back unchanged
        self._inputs: dict[str, int] = {}
        self._options: dict[str, Any] = {"system": system} if system else {}
        if offers:
            self._options["tools"] = [
                {"name": it.name, "description": it.description, "input_schema": it.schema}
                for it in offers
            ]

    def say(self, text: str) -> None:
        self._messages.append({"role": "user", "content": text})

    async def ask(self, answer: Answer) -> None:
        settings = self._endpoint.settings
        self._thoughts, self._inputs = {}, {}
        async with anthropic.AsyncAnthropic(
            api_key=self._endpoint.key or "none",  # or the SDK would look for other credentials
            base_url=settings.address,
            max_retries=settings.retries,
            http_client=anthropic.DefaultAsyncHttpxClient(
                follow_redirects=False, trust_env=self._endpoint.is_remote
            ),
        ) as client:
            try:
                stream = await client.messages.create(
                    model=settings.model or "",
                    max_tokens=settings.max_tokens,
                    messages=self._messages,
                    stream=True,
                    **self._options,
                )
            except anthropic.APIStatusError as error:
                raise Rejected(error.status_code, error.message) from None
            except anthropic.APIConnectionError as error:
                raise Rejected(None, str(error.__cause__ or "") or error.message) from None
            with suppress(anthropic.APIError, httpx2.HTTPError, json.JSONDecodeError):
                async with stream:
                    async for event in stream:
                        self._take(event, answer)

    def keep(self, answer: Answer, results: Sequence[ToolResult]) -> None:
        blocks = list(self._thoughts.values())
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
                self._thoughts[event.index] = block.to_dict()
        elif event.type == "content_block_delta":
            self._extend(event.index, event.delta, answer)
        elif event.type == "message_delta":
            answer.hit_limit = event.delta.stop_reason == "max_tokens"
            self._count(event.usage, answer)
        elif event.type == "message_stop":
            answer.is_whole = True

    def _extend(self, index: int, delta: Any, answer: Answer) -> None:
        if delta.type == "text_delta":
            answer.text += answer.grown(delta.text)
        elif delta.type == "input_json_delta" and index in answer.calls:
            answer.calls[index].arguments += answer.grown(delta.partial_json)
        elif delta.type in ("thinking_delta", "signature_delta") and index in self._thoughts:
            part, thought = delta.type.removesuffix("_delta"), self._thoughts[index]
            thought[part] = thought.get(part, "") + answer.grown(getattr(delta, part))

    def _count(self, usage: object, answer: Answer) -> None:
        """Each figure is a running total."""
        for name in _INPUTS:
            if (reported := tokens(getattr(usage, name, None))) is not None:
                self._inputs[name] = reported
                answer.input_tokens = sum(self._inputs.values())
        if (reported := tokens(getattr(usage, "output_tokens", None))) is not None:
            answer.output_tokens = reported
