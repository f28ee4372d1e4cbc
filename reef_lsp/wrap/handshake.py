"""What the two sides said in `initialize`, and what Reef adds to the server's answer."""

from collections.abc import Sequence
from typing import Any

from reef_lsp.wrap.ends import OWN_PREFIX
from reef_lsp.wrap.frames import Frame, Json, field

COMMANDS = ("ack", "ackWithOptions", "submitDraft", "unack", "renew", "approve", "preview")
LIST_ACTIONS = OWN_PREFIX + "actions"
CODE_ACTION = "textDocument/codeAction"
RESOLVE = "codeAction/resolve"
ON_DISK = ("textDocument/didSave", "workspace/didChangeWatchedFiles")


class Handshake:
    def __init__(
        self, command: Sequence[str], source: str | None, actions_on_request: bool
    ) -> None:
        self.command = command
        self.source = source
        self.actions_on_request = actions_on_request
        self.params: Json = {}
        self.result: Json = {}
        self._late_actions: Json | None = None

    @property
    def editor_process(self) -> int | None:
        process = self.params.get("processId")
        return process if isinstance(process, int) and 0 < process < 2**31 else None

    def of_editor(self, *names: str) -> Any:
        return field(self.params, "capabilities", *names)

    def of_server(self, *names: str) -> Any:
        return field(self.result, "capabilities", *names)

    def server_answers(self, method: str | None) -> bool:
        """False for a request that the editor sends only because Reef said that it could."""
        actions = self._own_actions if self._own_actions is not None else self._late_actions
        if not self.result or method not in (CODE_ACTION, RESOLVE):
            return True
        if method == CODE_ACTION:
            return actions is not None
        return self._own_actions is not None or bool(field(actions, "resolveProvider"))

    def answered(self, answer: Frame) -> Frame:
        """The answer to `initialize`, with Reef's commands and code actions."""
        result = answer.message.get("result")
        if not isinstance(field(result, "capabilities"), dict):
            return answer
        self.result = answer.message["result"]
        executing = self.of_server("executeCommandProvider")
        executing = executing if isinstance(executing, dict) else {}
        commands = [*(executing.get("commands") or ()), *(OWN_PREFIX + name for name in COMMANDS)]
        commands += [LIST_ACTIONS] if self.actions_on_request else []
        added: Json = {"executeCommandProvider": executing | {"commands": commands}}
        if (actions := self._own_actions) is None:
            added["codeActionProvider"] = {"resolveProvider": True}
        elif (kinds := actions.get("codeActionKinds")) and "quickfix" not in kinds:
            added["codeActionProvider"] = actions | {"codeActionKinds": [*kinds, "quickfix"]}
        return answer.with_field("result", self.result | {"capabilities": self.of_server() | added})

    def registered(self, request: Frame) -> Frame:
        """Reef has declared code actions for a server that registers them only later.

        With both, the editor would ask twice and list each action twice.
        """
        registrations = request.params.get("registrations")
        if self._own_actions is not None or not isinstance(registrations, list):
            return request
        others = []
        for each in registrations:
            if field(each, "method") == CODE_ACTION:
                self._late_actions = field(each, "registerOptions") or {}
            else:
                others.append(each)
        return request.with_field("params", request.params | {"registrations": others})

    @property
    def _own_actions(self) -> Json | None:
        actions = self.of_server("codeActionProvider")
        return actions if isinstance(actions, dict) else {} if actions else None
