"""The nodes and edges of the graph that a flow is read from."""

from enum import IntEnum, auto
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.anchors.flow.effects.facts import CALL, Access
from reef_lsp.anchors.flow.program.steps import Body, FlowStep

Ranges = tuple[tuple[int, int], ...]  # in bytes
_MAX_PART = 2


class Role(IntEnum):
    """Why something is watched, which decides how much of it counts and what it leads to."""

    # Of a step.
    FLAGGED = auto()  # with all its guards, and the functions around it
    VALUE = auto()  # its code, and all that it reads
    RAISING = auto()  # its code, and when the functions that it calls raise
    CODE = auto()  # only its code
    JUMP = auto()  # only that it leaves
    CALL = auto()  # its code, and what some of its arguments read
    HOLDER = auto()  # the call that a function is handed to, which decides its arguments
    IMPORT = auto()  # one name of it
    GUARDED = auto()  # leads to its value, and to the sure guards before it
    # Of a body.
    RESULT = auto()  # what a function gives back
    CHECKS = auto()  # when a function raises
    OBJECT = auto()  # what a class's objects give when they are used as values
    MEMBERS = auto()  # all the fields of a class, or the globals of a module


class Wanted(NamedTuple):
    """A step only hands an object on, as `a = b.c` does, and just a part of that is read."""

    access: Access
    part: Access


class Place(NamedTuple):
    role: Role
    subject: FlowStep | Body
    # The function that was entered through a call. Its arguments are known, so its other callers
    # do not count.
    entered: Body | None = None
    ranges: Ranges | None = None  # of a call: the arguments that count
    imported: bytes = b""
    wanted: Wanted | None = None

    @property
    def has_lines(self) -> bool:
        return isinstance(self.subject, FlowStep) and self.role is not Role.GUARDED

    @property
    def shows_code(self) -> bool:
        return self.has_lines and self.role not in (Role.JUMP, Role.IMPORT)


Target = Place | str  # a path stands for a whole file


class Bearing(IntEnum):
    """How one place depends on another."""

    VALUE = auto()
    CONTROL = auto()  # it decides whether the other runs
    CALLER = auto()
    LIKELY = auto()  # as a write to a field of that name, in an object of unknown class
    GUESS = auto()  # Reef cannot rule it out


class Edge(NamedTuple):
    target: Target
    label: str = ""  # without one, the target takes that of the place it was reached from
    bearing: Bearing = Bearing.VALUE
    tag: bytes = b""  # tells edges apart where their targets could be swapped


MAYBE_CALL = b"maybe a call"  # the tag of a call that only has the name of the method


def place(role: Role, step: FlowStep, entered: Body | None) -> Place:
    return Place(role, step, entered if entered and entered.contains(step.body) else None)


def wanted(step: FlowStep, value: Node | None, part: Access) -> Wanted | None:
    """None unless the value is a plain name or member, which the step reads nowhere else."""
    if not (
        part and value and step.file.dialect.has_modules and step.file.chains.is_chain(value.type)
    ):
        return None
    for access, _ in step.reads_in(value.start_byte, value.start_byte + 1):
        if CALL not in access and sum(one.access == access for one in step.effects.reads) == 1:
            return Wanted(access, part[:_MAX_PART])
    return None


def step_of(target: Target) -> FlowStep | None:
    is_step = isinstance(target, Place) and isinstance(target.subject, FlowStep)
    return target.subject if is_step else None  # type: ignore[union-attr, return-value]


def quoted(name: str, otherwise: str, suffix: str = "") -> str:
    """A label. Only a plain name goes into one, as they are stored."""
    is_plain = name.lstrip("$#@").rstrip("?!").replace("$", "_").isidentifier()
    return f"`{name[:80]}{suffix}`" if is_plain else otherwise
