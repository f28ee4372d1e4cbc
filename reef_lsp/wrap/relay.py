"""Pass every message on in order, and hand the worker those that bear on diagnostics."""

import threading
from collections.abc import Callable
from queue import Queue

from reef_lsp.lsp.common import DRAFT_SUFFIX
from reef_lsp.lsp.common.lapses import LAPSE_MARK, without_lapse
from reef_lsp.system.child import Child
from reef_lsp.wrap.ends import OWN_PREFIX, End
from reef_lsp.wrap.frames import Frame, RequestId, field, read_frames
from reef_lsp.wrap.handshake import CODE_ACTION, ON_DISK, RESOLVE, Handshake
from reef_lsp.wrap.worker import Worker

_EXECUTE = "workspace/executeCommand"
_NOTED = frozenset(
    {
        "shutdown",
        "textDocument/didOpen",
        "textDocument/didChange",
        "textDocument/didClose",
        "notebookDocument/didOpen",
        "notebookDocument/didChange",
        "notebookDocument/didSave",
        "notebookDocument/didClose",
        "workspace/didChangeWorkspaceFolders",
        _EXECUTE,
        *ON_DISK,
    }
)
_PULLS = frozenset({"textDocument/diagnostic", "workspace/diagnostic"})
_ANSWERS_EDITED = _PULLS | {"initialize", CODE_ACTION, RESOLVE}
_EDITED = frozenset({"textDocument/publishDiagnostics", "workspace/applyEdit"})
_BACKLOG = 1000  # messages; beyond it the server waits, as it would for a slow editor


class Relay:
    """Each method that reads or writes runs on a thread of its own, until its stream ends."""

    def __init__(
        self,
        server: Child,
        editor_input: int,
        editor_output: int,
        handshake: Handshake,
        end: Callable[[], None],
    ) -> None:
        self._from_editor = open(editor_input, "rb")  # noqa: SIM115
        self._from_server = server.output
        self._editor = End(open(editor_output, "wb"), end)  # noqa: SIM115
        self._server = End(server.input, end)
        self._end = end
        self._handshake = handshake
        self._is_greeted = threading.Event()
        self._asked: dict[RequestId, Frame] = {}
        self._outgoing: Queue[Frame | None] = Queue(_BACKLOG)
        self.worker = Worker(self._editor, self._server, self._handshake)

    def editor_process(self) -> int | None:
        """Waits for `initialize` to be answered."""
        self._is_greeted.wait()
        return self._handshake.editor_process

    def read_editor(self) -> None:
        try:
            for frame in read_frames(self._from_editor):
                if self._editor.takes(frame):
                    continue
                if self._is_for_reef(frame):
                    self.worker.serve(frame)
                else:
                    self._note(frame)  # first, or the server's reply could overtake the news
                    self._server.write(_as_the_server_said_it(frame))
        finally:
            self._end()
            self._server.close()

    def read_server(self) -> None:
        """Never waits for the worker, which may be waiting for the server."""
        try:
            for frame in read_frames(self._from_server):
                if not self._server.takes(frame):
                    self._outgoing.put(frame)
        finally:
            self._outgoing.put(None)

    def write_editor(self) -> None:
        try:
            while frame := self._outgoing.get():
                self._pass_on(frame)
            self.worker.finish()
        finally:
            self._end()

    def _is_for_reef(self, frame: Frame) -> bool:
        if frame.method == _EXECUTE:
            return str(frame.params.get("command")).startswith(OWN_PREFIX)
        if frame.method == RESOLVE and OWN_PREFIX in str(field(frame.params, "command", "command")):
            return True
        return _is_about_draft(frame) or not self._handshake.server_answers(frame.method)

    def _note(self, frame: Frame) -> None:
        if frame.method == "initialize":
            self._handshake.params = frame.params
        if frame.id is not None and frame.method in _ANSWERS_EDITED:
            self._asked[frame.id] = frame
        if frame.method in _NOTED or frame.method in _PULLS:
            self.worker.note(frame)

    def _pass_on(self, frame: Frame) -> None:
        request = self._request_behind(frame)
        if request and request.method == "initialize":
            self._editor.write(self._handshake.answered(frame))
            self._is_greeted.set()
            self.worker.wake()
        elif request or frame.method in _EDITED:
            self.worker.edit(frame, request)
        elif frame.method == "client/registerCapability":
            self._editor.write(self._handshake.registered(frame))
        else:
            self._editor.write(frame)

    def _request_behind(self, frame: Frame) -> Frame | None:
        """The noted request that it answers, in whole or in part."""
        if frame.method is None and frame.id is not None:
            return self._asked.pop(frame.id, None)
        if frame.method != "$/progress":
            return None
        pulls = [request for request in list(self._asked.values()) if request.method in _PULLS]
        token = frame.params.get("token", "") if pulls else ""
        return next((r for r in pulls if r.params.get("partialResultToken") == token), None)


def _is_about_draft(frame: Frame) -> bool:
    """The server would take the reason for code."""
    if frame.method is None or DRAFT_SUFFIX.encode() not in frame.body:
        return False
    return str(field(frame.params, "textDocument", "uri")).endswith(DRAFT_SUFFIX)


def _as_the_server_said_it(frame: Frame) -> Frame:
    """A server may know the diagnostics in a request for code actions only by their messages."""
    if frame.method != CODE_ACTION or LAPSE_MARK.encode() not in frame.body:
        return frame
    context = frame.params.get("context")
    if not isinstance(context, dict) or not isinstance(context.get("diagnostics"), list):
        return frame
    restored = [
        each | {"message": without_lapse(each["message"])}
        if isinstance(field(each, "message"), str)
        else each
        for each in context["diagnostics"]
    ]
    return frame.with_field(
        "params", frame.params | {"context": context | {"diagnostics": restored}}
    )
