"""Applies the policy: the deny list, the allowlist, then the record."""

from collections.abc import Callable, Mapping

import msgspec

from reef_lsp.agents.policy import denylist
from reef_lsp.agents.policy.action import (
    Action,
    Call,
    Check,
    Look,
    NotAllowed,
    Ruling,
    Run,
    Write,
    describe,
)
from reef_lsp.agents.policy.allowlist import Allowlist
from reef_lsp.agents.policy.bounds import Bounds
from reef_lsp.model.errors import ReefError
from reef_lsp.settings.schema import Settings
from reef_lsp.system.process import Cancelled

Record = Callable[[str, str, Mapping[str, object]], None]


class Denied(NotAllowed):
    """The action did not run, and the chain says why."""


class Unrecorded(ReefError):
    """The action did not run, and no other can: the chain takes no more rulings."""


class Gate:
    def __init__(
        self,
        bounds: Bounds,
        settings: Settings,
        record: Record,
        *,
        sandbox: bool = False,
        servers: tuple[str, ...] = (),
    ) -> None:
        """`servers` names the tool workers whose tools may be called."""
        self.bounds = bounds
        self.allowlist = Allowlist(settings.agents, bounds, sandbox)
        self._settings = settings
        self._servers = servers
        self._record = record

    def admit(self, action: Action) -> None:
        """Returns only if the action is allowed, and that is on the chain."""
        ruling = self.rule(action)
        try:
            verb = "allowed" if ruling.allowed else "denied"
            why = "" if ruling.allowed else f" ({ruling.stage}: {ruling.reason})"
            content = {"action": msgspec.to_builtins(action), "decision": verb}
            self._record(
                "ruling",
                f"{verb}: {describe(action)}{why}",
                content | msgspec.structs.asdict(ruling),
            )
        except Cancelled:
            raise
        except Exception as error:
            raise Unrecorded(
                f"an action was denied, because its ruling could not be recorded: {error}"
            ) from error
        if not ruling.allowed:
            raise Denied(ruling.reason)

    def rule(self, action: Action) -> Ruling:
        try:
            try:
                denylist.check(action)
            except NotAllowed as refusal:
                return Ruling(False, "tripwire", str(refusal))
            return Ruling(True, "allowlist", self._why_allowed(action))
        except NotAllowed as refusal:
            return Ruling(False, "allowlist", str(refusal))
        except Exception as error:
            return Ruling(False, "error", f"the gate failed: {type(error).__name__}: {error}")

    def _why_allowed(self, action: Action) -> str:
        match action:
            case Look():
                self.bounds.readable(action.path)
                return "it is in the copy"
            case Write():
                self.bounds.writable(action.path)
                return "it is in the copy, and may be changed"
            case Run():
                self.allowlist.admitted(action.command)
                return "its program, options and paths are allowed"
            case Check():
                return "it runs the analyzers of the original settings"
            case Call():
                self._check_call(action)
                return "the settings name it"
        raise NotAllowed("there is no such action")

    def _check_call(self, call: Call) -> None:
        server = self._settings.workers.get(call.server)
        if server is None or call.server not in self._servers:
            raise NotAllowed(f"this worker was not given the tools of {call.server}")
        if call.tool is not None and call.tool not in server.allow_tools:
            raise NotAllowed(f"{call.tool} is not in `workers.{call.server}.allow-tools`")
        if server.command and not self._settings.agents.allow_stdio:
            raise NotAllowed("a tool server on stdio needs `allow-stdio = true` under [agents]")
