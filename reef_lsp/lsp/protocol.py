"""JSON-RPC through pygls, with an answer for every request, however malformed.

pygls's `LanguageServer` is not used: its documents split lines at form feeds, and it keeps a
future for every notification.
"""

import json
import logging
from typing import Any, NoReturn

from lsprotocol import converters, types
from pygls import exceptions
from pygls.exceptions import JsonRpcException
from pygls.protocol import JsonRPCProtocol, JsonRPCRequestMessage
from pygls.server import JsonRPCServer

_REFUSAL = "$/reef/refusal"
_log = logging.getLogger(__name__)


class Protocol(JsonRPCProtocol):
    is_initialized = False
    is_shut_down = False

    def get_message_type(self, method: str) -> type[Any] | None:
        if method.startswith("notebookDocument/"):
            return None  # read as plain JSON, by code that `reef wrap` shares
        return types.METHOD_TO_TYPES.get(method, (None,))[0]

    def structure_message(self, data: dict[str, Any]) -> Any:
        # pygls calls this for every nested object, and cannot answer from here.
        return data

    def handle_message(self, message: Any) -> None:
        try:
            structured = self._structured(message)
        except JsonRpcException as error:
            if not isinstance(message, dict):
                self.refuse(None, error)
            elif "id" in message and "result" not in message and "error" not in message:
                self.refuse(message["id"], error)
            else:
                _log.warning("ignored a message: %s", error.message)
        else:
            super().handle_message(structured)

    def refuse(self, request_id: Any, error: JsonRpcException) -> None:
        """Answer with an error, by way of a request whose handler raises it."""
        known: Any = request_id if isinstance(request_id, int | str) else None
        super().handle_message(JsonRPCRequestMessage(known, _REFUSAL, self.VERSION, error))

    def _structured(self, message: Any) -> Any:
        if not isinstance(message, dict) or message.get("jsonrpc") != self.VERSION:
            raise exceptions.JsonRpcInvalidRequest("not a JSON-RPC 2.0 message")
        if "result" not in message and "error" not in message:
            self._admit(message)
            message.setdefault("params", None)
        try:
            return super().structure_message(message)
        except JsonRpcException as error:
            name = message.get("method", "a response")
            raise exceptions.JsonRpcInvalidParams(f"bad parameters for {name}") from error

    def _admit(self, message: dict[str, Any]) -> None:
        method = message.get("method")
        if not isinstance(method, str) or not isinstance(message.get("id", 0), int | str):
            raise exceptions.JsonRpcInvalidRequest("a request needs a method and an id")
        if method == _REFUSAL:
            raise exceptions.JsonRpcMethodNotFound.of(method)
        if method == types.EXIT:
            return
        if self.is_shut_down:
            raise exceptions.JsonRpcInvalidRequest("the server has been shut down")
        if method == types.INITIALIZE and self.is_initialized:
            raise exceptions.JsonRpcInvalidRequest("the server is already initialized")
        if method != types.INITIALIZE and not self.is_initialized:
            raise exceptions.JsonRpcServerNotInitialized("send `initialize` first")


class Connection(JsonRPCServer):
    protocol: Protocol

    def __init__(self) -> None:
        converter = converters.get_converter()
        # lsprotocol leaves out an id of null, which JSON-RPC requires where the id is not known.
        converter.register_unstructure_hook(
            types.ResponseErrorMessage,
            lambda m: {"jsonrpc": m.jsonrpc, "id": m.id, "error": converter.unstructure(m.error)},
        )
        super().__init__(Protocol, lambda: converter)
        self.feature(_REFUSAL)(_raise)

    def report_server_error(self, error: Exception, source: type[Exception]) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeDecodeError | RecursionError):
            self.protocol.refuse(None, exceptions.JsonRpcParseError("the message is not JSON"))
        elif source is not exceptions.FeatureRequestError:  # those have had their answer
            _log.error("%s %s", error, getattr(error, "data", None) or "")


def _raise(error: JsonRpcException) -> NoReturn:
    raise error
