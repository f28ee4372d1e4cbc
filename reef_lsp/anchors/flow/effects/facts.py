"""What one statement does to names: what it reads, writes and calls."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node

# A name and what is taken from it: `a.b(x)[i]["k"]` is ("a", "b", CALL, ANY, "[k").
Access = tuple[str, ...]

CALL = "()"
ANY = "[]"  # a subscript or an attribute that is worked out at run time
ANY_FIELD = (ANY, "__dict__")
KEY = "["  # starts a subscript that is a plain string
SELF = "<self>"
SUPER = "<super>"
EXPORTS = "<exports>"
WILDCARD = "*"  # the name that `from a import *` binds
REQUIRE = "<require>"  # starts the root of `require("a")`; the specifier follows
UNNAMED = ""  # the root of `(a + b).c`


def is_name(part: str) -> bool:
    return bool(part) and part[0] not in "([<*"


def key_of(part: str) -> str:
    """`a.b` and `a["b"]` may be the same thing."""
    return part if part == ANY else part.removeprefix(KEY)


def holder_of(access: Access) -> Access:
    """The object that a chain of calls starts from: `a.b` of `a.b.get(k).append(x)`."""
    if CALL not in access:
        return access
    end = access.index(CALL)
    return access[: end if end <= 1 + (access[0] in (SELF, SUPER)) else end - 1]


def overlap(one: Access, other: Access) -> bool:
    """Whether either may be a part of the other."""
    pairs = zip(map(key_of, one), map(key_of, other), strict=False)
    return all(left == right or left in ANY_FIELD or right in ANY_FIELD for left, right in pairs)


class Read(NamedTuple):
    access: Access
    start: int  # in bytes


class Argument(NamedTuple):
    node: Node
    keyword: str
    is_spread: bool
    values: list[Read]  # what it may be or hold, as opposed to what it is computed from


class Invocation(NamedTuple):
    callee: Access
    start: int
    arguments: list[Argument]
    is_nested: bool  # in the arguments of another
    is_shared: bool = False  # its name says that it gives back a part of its arguments

    @property
    def name(self) -> str:
        return self.callee[-1] if is_name(self.callee[-1]) else ""


class Imported(NamedTuple):
    module: str  # empty for the file itself, as in `export { a as b }`
    name: str = ""  # empty for the whole module
    loads: str = ""  # `import a.b` binds `a`, and loads `a.b`


class Effect(Enum):
    ASSIGN = auto()
    UPDATE = auto()  # keeps something of the old value, as `+=` does
    ADDRESS = auto()  # `&x`, `out x`: another may assign it
    RECEIVE = auto()  # one of its methods is called
    PASS = auto()  # it is an argument


class Visibility(Enum):
    """Where a write makes its name a local."""

    NONE = auto()
    BLOCK = auto()
    FUNCTION = auto()
    UNSURE = auto()  # it may be a local, or a name from further out


@dataclass(slots=True, eq=False)
class Write:
    access: Access
    effect: Effect
    start: int
    declares: Visibility = Visibility.NONE
    replaces: bool = False  # whenever its statement completes, the old value is gone
    value: Node | None = None  # if the name gets exactly this
    values: list[Read] = field(default_factory=list)
    types: list[Read] = field(default_factory=list)
    imported: Imported | None = None
    call: Invocation | None = None
    argument: int = 0


class Jump(Enum):
    RETURN = "return"
    RAISE = "raise"
    BREAK = "break"
    CONTINUE = "continue"
    GOTO = "goto"  # also a `break` or `continue` with a label
    YIELD = "yield"


@dataclass(slots=True)
class Effects:
    reads: list[Read] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    calls: list[Invocation] = field(default_factory=list)
    jumps: set[Jump] = field(default_factory=set)
    only_jumps: bool = False  # the statement is a `return` or the like, and not `a or return`
    returned: list[Read] = field(default_factory=list)
    assigns: bool = False
    outer_names: list[str] = field(default_factory=list)  # those after `global`
    has_lambda: bool = False  # so a part of it may run later
    has_markup: bool = False  # JSX, which calls the components that it names
    lambda_keys: list[str] = field(default_factory=list)  # the entries that hold one
