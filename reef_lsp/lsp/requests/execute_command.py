"""`workspace/executeCommand`."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec
from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from reef_lsp.lsp.client import explain
from reef_lsp.lsp.commands import acks, checks
from reef_lsp.lsp.state import State

COMMANDS: dict[str, Callable[..., Awaitable[Any]]] = {
    "reef.ack": acks.ack,
    # The same command, under a name that tells a client to ask for the options too.
    "reef.ackWithOptions": acks.ack,
    "reef.submitDraft": acks.submit_draft,
    "reef.unack": acks.unack,
    "reef.renew": acks.renew,
    "reef.approve": acks.approve,
    "reef.toggleAcks": acks.toggle,
    "reef.recheck": checks.recheck,
    "reef.verify": checks.verify,
    "reef.trust": checks.trust,
}
_DECISIONS = {acks.ack, acks.submit_draft, acks.unack, acks.renew, acks.approve}


async def handle(state: State, params: types.ExecuteCommandParams) -> Any:
    # Helix hides a command's error, so each is shown as well.
    try:
        arguments = _arguments(params)
        if COMMANDS[params.command] not in _DECISIONS:
            return await COMMANDS[params.command](state, *arguments)
        key = f"{params.command} {arguments}"
        if key not in state.deciding:  # else this is the second half of a double click
            state.deciding[key] = asyncio.ensure_future(_decide(state, params.command, arguments))
            state.deciding[key].add_done_callback(lambda _: state.deciding.pop(key))
        return await asyncio.shield(state.deciding[key])
    except JsonRpcException as error:
        state.client.complain(error.message)
        raise
    except Exception as error:
        message = explain(error)
        state.client.complain(message)
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed) from error


async def _decide(state: State, name: str, arguments: list[Any]) -> Any:
    last, asked_at = state.last_command, time.monotonic()
    try:
        last.note(name, arguments, await COMMANDS[name](state, *arguments))
    except Exception as error:
        if not last.excuses(name, arguments, asked_at, error):
            raise
    return last.result


def _arguments(params: types.ExecuteCommandParams) -> list[Any]:
    """Checked against the annotations of the command's function."""
    if params.command not in COMMANDS:
        raise JsonRpcInvalidParams(f"there is no command {params.command!r}")
    signature = inspect.signature(COMMANDS[params.command])
    try:
        _, *given = signature.bind(None, *(params.arguments or ())).arguments.items()
        return [msgspec.convert(v, signature.parameters[name].annotation) for name, v in given]
    except (TypeError, msgspec.ValidationError) as error:
        usage = ", ".join(list(signature.parameters)[1:])
        raise JsonRpcInvalidParams(f"{params.command} takes [{usage}]: {error}") from error
