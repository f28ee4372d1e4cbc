"""The tools of tool workers, as a model is offered them: `SERVER__TOOL`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from reef_lsp.agents.actions import Actions
from reef_lsp.agents.policy.enforce import Denied
from reef_lsp.agents.workers.model.client import Offer
from reef_lsp.agents.workers.tool.server import Server
from reef_lsp.model.errors import ReefError


class McpTools:
    def __init__(self, actions: Actions, names: Sequence[str]) -> None:
        self.offers: list[Offer] = []
        self._tools: dict[str, tuple[Server, str]] = {}
        self._servers: dict[str, Server] = {}
        for name in dict.fromkeys(names):
            settings = actions.assignment.settings.workers.get(name)
            if settings is None or settings.kind != "tool":
                raise ReefError(
                    f"`tools` names {name}, which is not a tool worker",
                    f'Add [workers.{name}] with `kind = "tool"`.',
                )
            self._servers[name] = Server(name, settings, actions)
            self._offer(name, self._servers[name])

    def has(self, name: str) -> bool:
        """Also for a tool that was not offered, so that the gate rules on it by its name."""
        return name in self._tools or name.partition("__")[0] in self._servers

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        prefix, _, rest = name.partition("__")
        server, tool = self._tools.get(name) or (self._servers[prefix], rest)
        return server.call(tool, arguments) or "It returned nothing."

    def _offer(self, prefix: str, server: Server) -> None:
        try:
            tools = server.tools()
        except Denied as denial:
            raise ReefError(f"the tools of {prefix} were denied: {denial}") from denial
        for tool in tools:
            name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{prefix}__{tool.name}")[:60]
            if name in self._tools:
                name = f"{name}_{len(self._tools)}"
            self._tools[name] = server, tool.name
            self.offers.append(Offer(name, tool.description, tool.schema))
