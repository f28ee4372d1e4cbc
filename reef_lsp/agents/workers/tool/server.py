"""One tool server, behind the gate."""

from collections.abc import Callable, Coroutine, Mapping
from typing import Any, TypeVar

import msgspec

from reef_lsp.agents.actions import Actions, cut, sha256
from reef_lsp.agents.deadline import Deadline, OutOfTime
from reef_lsp.agents.policy.action import Call
from reef_lsp.agents.policy.endpoints import require_sound
from reef_lsp.agents.workers.keys import key_of, require_variable_name
from reef_lsp.agents.workers.tool.link import RemoteTool, Transport
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.workers import WorkerSettings
from reef_lsp.system.process import Cancelled

T = TypeVar("T")


def require_complete(name: str, settings: WorkerSettings) -> None:
    if bool(settings.url) == bool(settings.command):
        raise ReefError(
            f"[workers.{name}] needs either a `url` or a `command`",
            "A `command` starts an MCP server on stdio.",
        )
    if settings.command and settings.protocol == "http":
        raise ReefError(f'[workers.{name}] needs a `url` for `protocol = "http"`', "Add one.")
    if not settings.allow_tools:
        raise ReefError(f"[workers.{name}] allows no tool", "Name them in `allow-tools`.")
    require_variable_name(name, settings)
    if settings.url:
        require_sound(settings.url, f"workers.{name}.url", has_secret=bool(settings.key_variable))


class Server:
    def __init__(self, name: str, settings: WorkerSettings, actions: Actions) -> None:
        require_complete(name, settings)
        self._name = name
        self._settings = settings
        self._actions = actions
        self._key = key_of(name, settings)

    def tools(self) -> list[RemoteTool]:
        """Those that are allowed."""
        self._actions.gate.admit(Call(self._name, None))
        tools = self._wait(lambda link: link.tools())
        return [tool for tool in tools if tool.name in self._settings.allow_tools]

    def call(self, tool: str, arguments: Mapping[str, Any]) -> str:
        sent: Any = self._actions.secrets.withheld_in(arguments)
        digest = sha256(msgspec.json.encode(sent, order="sorted"))
        self._actions.gate.admit(Call(self._name, tool, digest))
        reply = self._wait(lambda link: link.call(tool, sent))
        text = self._actions.secrets.withheld(reply.text)
        data = text.encode()
        content = {"ok": not reply.is_error, "bytes": len(data), "replyDigest": sha256(data)}
        outcome = "reported an error" if reply.is_error else "answered"
        self._actions.note("result", f"{tool} of {self._name} {outcome}", content)
        if reply.is_error:
            raise ReefError(f"{tool} of {self._name} failed: {cut(text, 1000)}")
        return text

    def _wait(self, request: Callable[[Transport], Coroutine[Any, Any, T]]) -> T:
        link = self._link()
        seconds = min(self._settings.timeout, self._actions.deadline.left())
        try:
            return Deadline(self._name, seconds).wait(lambda: request(link))
        except Cancelled:
            raise
        except OutOfTime as error:
            self._actions.deadline.left()
            raise ReefError(error.cause, error.remedy) from None  # only this server's time is up
        except Exception as error:
            said = cut(self._actions.secrets.withheld(_cause_of(error)), 400)
            key = "url" if self._settings.url else "command"
            raise ReefError(
                f"the tool server {self._name} gave no answer: {said}",
                f"Check `{key}` and `protocol` under [workers.{self._name}].",
            ) from None

    def _link(self) -> Transport:
        settings, url = self._settings, self._settings.url or ""
        if settings.protocol == "http":
            from reef_lsp.agents.workers.tool.http_link import HttpLink

            return HttpLink(url, self._key, settings.allow_tools)
        from reef_lsp.agents.sandbox import stdio
        from reef_lsp.agents.workers.tool.mcp_link import McpLink, over_http

        if command := settings.command:
            self._actions.has_run_code = True
            return McpLink(lambda: stdio.transport(self._actions.executor(settings), command))
        return McpLink(lambda: over_http(url, self._key))


def _cause_of(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return " ".join(str(error).split()) or type(error).__name__
