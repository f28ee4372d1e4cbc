"""What a worker may ask for, and what the gate answers."""

from typing import Literal

from msgspec import Struct

from reef_lsp.system import command_line


class _Action(Struct, frozen=True, tag_field="type", rename="camel"):
    pass


class Look(_Action, frozen=True, tag="look"):
    how: Literal["read", "list", "search"]
    path: str


class Write(_Action, frozen=True, tag="write"):
    path: str
    has_secret: bool = False


class Run(_Action, frozen=True, tag="run"):
    command: tuple[str, ...]


class Check(_Action, frozen=True, tag="check"):
    """Run the analyzers on the copy."""


class Call(_Action, frozen=True, tag="call"):
    server: str
    tool: str | None  # None asks which tools there are
    arguments_digest: str | None = None


class Unknown(_Action, frozen=True, tag="unknown"):
    name: str


Action = Look | Write | Run | Check | Call | Unknown


class Ruling(Struct, frozen=True):
    allowed: bool
    stage: Literal["tripwire", "allowlist", "error"]
    reason: str


class NotAllowed(Exception):
    """Why one stage of the gate says no."""


def describe(action: Action) -> str:
    match action:
        case Look():
            return f"{action.how} {action.path}"
        case Write():
            return f"write {action.path}"
        case Run():
            return f"run {command_line.join(action.command)}"
        case Check():
            return "check the findings"
        case Call():
            asked = "list the tools" if action.tool is None else f"call {action.tool}"
            return f"{asked} of {action.server}"
        case Unknown():
            return action.name
