"""The nodes and edges of the graph that a flow is read from."""

from enum import Enum, auto
from typing import NamedTuple

from reef_lsp.anchors.flow.steps import Body, Step


class Role(Enum):
    """Why a step is watched, which decides how much of it counts and what it leads to."""

    FLAGGED = auto()  # with all its guards, and the functions around it
    VALUE = auto()  # its code, and all that it reads
    GUARDED = auto()  # its value, and the sure guards before it
    CODE = auto()  # only its code
    JUMP = auto()  # only that it leaves
    CALL = auto()  # its code, and what some of its arguments read
    HOLDER = auto()  # the call that a function is handed to, which decides its arguments
    IMPORT = auto()  # one name of it
    # The rest are of a body, and are no lines of their own.
    RESULT = auto()  # what a function gives back
    CHECKS = auto()  # when a function raises
    OBJECT = auto()  # what a class makes of its arguments
    MEMBERS = auto()  # all the fields of a class, or the globals of a module


class Place(NamedTuple):
    role: Role
    subject: Step | Body
    # The function that was entered through a call. Its arguments are known, so its other callers
    # do not count.
    entered: Body | None = None
    ranges: tuple[tuple[int, int], ...] | None = None  # of a call: the arguments that count
    imported: bytes = b""


Node = Place | str  # a path stands for a whole file
MAYBE_CALL = b"maybe a call"  # the tag of a call that only has the name of the method


class Edge(NamedTuple):
    target: Node
    label: str
    tag: bytes = b""  # tells edges apart where their targets could be swapped
    is_guess: bool = False  # included because Reef cannot rule it out


class Links(NamedTuple):
    edges: list[Edge]
    unfollowed: list[str]


def place(role: Role, step: Step, entered: Body | None) -> Place:
    return Place(role, step, entered if entered and entered.contains(step.body) else None)


def step_of(node: Node) -> Step | None:
    return node.subject if isinstance(node, Place) and isinstance(node.subject, Step) else None


def quoted(name: str, otherwise: str, suffix: str = "") -> str:
    """A label. Only a plain name goes into one, as they are stored."""
    is_plain = name.lstrip("$#@").rstrip("?!").replace("$", "_").isidentifier()
    return f"`{name[:80]}{suffix}`" if is_plain else otherwise
