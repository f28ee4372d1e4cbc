"""Servers on the loopback interface that answer from a script, in each provider's protocol."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Turn:
    """A streamed answer. A call is a name and its arguments; a string is sent as it is."""

    calls: tuple = ()
    text: str = ""
    usage: bool = True
    cut: str | None = None  # "closed", "dropped" or "error", after all its calls were sent
    stop: str | None = None  # "length", "refusal" or "context"
    thought: str = ""


def calls(*pairs, **options):
    return Turn(pairs, **options)


HANG = Raw(0)
FINISH = calls(("finish", {"summary": "All done"}))


class Loopback:
    def __init__(self, *script):
        self.script, self.requests = list(script), []
        self._ending = threading.Event()
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append({"path": self.path, "headers": self.headers, "body": body})
                outer._answer(self, body)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._ending.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def results(self):
        """What the model was told about each of its calls."""
        return [text for _, text in _results(_history(self.requests[-1]["body"]))]

    def _answer(self, handler, body):
        step = self.script.pop(0) if self.script else Raw(400, "the script has ended")
        step = step() if callable(step) else step
        if step is HANG:
            self._ending.wait()
            return
        if isinstance(step, Turn):
            step = _streamed(step, handler.path, body, len(self.requests))
        data = (step.body if isinstance(step.body, str) else json.dumps(step.body)).encode()
        handler.send_response(step.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (usual | step.headers).items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(data)


def _streamed(turn, path, body, number):
    if not _is_answered(_history(body)):
        return Raw(400, {"error": {"message": "a tool call has no result"}})
    pairs = [
        (f"id_{number}_{at}", name, given if isinstance(given, str) else json.dumps(given))
        for at, (name, given) in enumerate(turn.calls)
    ]
    speak = {"messages": _anthropic, "chat/completions": _chat, "responses": _responses}
    speak = speak[path.removeprefix("/v1/")]
    headers = {"Content-Type": "text/event-stream"}
    if turn.cut == "dropped":
        headers["Content-Length"] = 10**6
    return Raw(200, "".join(speak(turn, pairs)), headers)


def _history(body):
    """The messages, and their parts."""
    messages = body.get("messages") or body["input"]
    lists = (each.get(key) for each in messages for key in ("content", "tool_calls"))
    return [*messages, *(part for parts in lists if isinstance(parts, list) for part in parts)]


def _results(history):
    names = ("tool_call_id", "tool_use_id", "call_id")
    return [
        (each[name], each.get("content", each.get("output")))
        for each in history
        for name in names
        if name in each and each.get("type") != "function_call"
    ]


def _is_answered(history):
    """Both providers refuse a history in which calls and results do not pair up."""
    kinds = ("function", "tool_use", "function_call")
    asked = [each.get("call_id") or each["id"] for each in history if each.get("type") in kinds]
    return asked == [call for call, _ in _results(history)]


def _anthropic(turn, pairs):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    def usage(**figures):
        return {"usage": figures} if turn.usage else {}

    message = {"id": "msg", "type": "message", "role": "assistant", "model": "m-1", "content": []}
    start = usage(input_tokens=70, cache_read_input_tokens=30, output_tokens=1)
    yield event("message_start", message=message | start)
    yield event("ping")
    if turn.thought:
        block = {"type": "thinking", "thinking": turn.thought, "signature": "sealed"}
        yield event("content_block_start", index=99, content_block=block)
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": turn.text})
    yield event("content_block_stop", index=0)
    for index, (call, name, arguments) in enumerate(pairs, 1):
        block = {"type": "tool_use", "id": call, "name": name, "input": {}}
        yield event("content_block_start", index=index, content_block=block)
        for piece in (arguments[:7], arguments[7:]):
            delta = {"type": "input_json_delta", "partial_json": piece}
            yield event("content_block_delta", index=index, delta=delta)
        yield event("content_block_stop", index=index)
    if turn.cut == "error":
        yield event("error", error={"type": "overloaded_error", "message": "Overloaded"})
    if not turn.cut:
        reasons = {"length": "max_tokens", "context": "model_context_window_exceeded"}
        usual = turn.stop or ("tool_use" if pairs else "end_turn")
        stop = {"stop_reason": reasons.get(turn.stop, usual)}
        if turn.stop == "refusal":
            stop["stop_details"] = {"type": "refusal", "explanation": "Not this"}
        yield event("message_delta", delta=stop, **usage(output_tokens=10))
        yield event("message_stop")


def _chat(turn, pairs):
    def chunk(**fields):
        head = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m-1"}
        return f"data: {json.dumps(head | fields)}\n\n"

    def delta(reason=None, **fields):
        return chunk(choices=[{"index": 0, "delta": fields, "finish_reason": reason}])

    yield delta(role="assistant", content=turn.text)
    for piece in filter(None, (turn.thought[:3], turn.thought[3:])):
        yield delta(reasoning_content=piece)
    if turn.stop == "refusal":
        yield delta(refusal="Not this")
    for index, (call, name, arguments) in enumerate(pairs):
        start = {"id": call, "type": "function", "function": {"name": name, "arguments": ""}}
        start |= {"extra_content": {"signature": "sealed"}} if turn.thought else {}
        yield delta(tool_calls=[{"index": index, **start}])
        for piece in (arguments[:7], arguments[7:]):
            yield delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
    if turn.cut == "error":
        yield f"data: {json.dumps({'error': {'message': 'Overloaded'}})}\n\n"
    if not turn.cut:
        yield delta("length" if turn.stop == "length" else "tool_calls" if pairs else "stop")
        if turn.usage:
            usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
            yield chunk(choices=[], usage=usage)
        yield "data: [DONE]\n\n"


def _responses(turn, pairs):
    def event(kind, **fields):
        return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"

    part = {"type": "output_text", "text": turn.text, "annotations": []}
    if turn.stop == "refusal":
        part = {"type": "refusal", "refusal": "Not this"}
    summary = [{"type": "summary_text", "text": turn.thought}]
    items = [{"type": "reasoning", "id": "rs", "summary": summary, "encrypted_content": "sealed"}]
    items = items * bool(turn.thought)
    items += [{"type": "message", "id": "msg", "role": "assistant", "content": [part]}]
    items += [
        {
            "type": "function_call",
            "id": f"fc_{call}",
            "call_id": call,
            "name": name,
            "arguments": it,
        }
        for call, name, it in pairs
    ]
    response = {"id": "resp", "object": "response", "model": "m-1", "output": []}
    yield event("response.created", response=response | {"status": "in_progress"})
    yield event("response.output_text.delta", output_index=0, delta=turn.text)
    for index, item in enumerate(items):
        yield event("response.output_item.done", output_index=index, item=item)
    if turn.cut == "error":
        error = {"code": "server_error", "message": "Overloaded"}
        yield event("response.failed", response=response | {"status": "failed", "error": error})
    if not turn.cut:
        response |= {"output": items, "status": "completed"}
        if turn.stop == "length":
            details = {"reason": "max_output_tokens"}
            response |= {"status": "incomplete", "incomplete_details": details}
        if turn.usage:
            response["usage"] = {"input_tokens": 100, "output_tokens": 10}
        yield event(f"response.{response['status']}", response=response)
