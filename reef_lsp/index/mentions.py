"""What one file's syntax says of a name at one place. It is read on demand, and never stored."""

from enum import StrEnum
from typing import NamedTuple

# The steps of a term that are no member's name.
CALLED = "()"
INSTANCE = ":"  # a value of that type
SUPER = "^"
KEYWORD = "="  # the next step is a keyword argument, which names a field only of a class

MODULE = -1  # as an owner, and as a place outside every function


class UseKind(StrEnum):
    CALL = "call"
    IMPORT = "import"
    READ = "read"
    WRITE = "write"


class Term(NamedTuple):
    """An expression, as a name or a module and the steps from there: `a.b().c`."""

    name: str = ""
    at: int = MODULE  # the byte from whose scope the name is looked up
    steps: tuple[str, ...] = ()
    module: str = ""

    def then(self, *steps: str) -> "Term":
        return self._replace(steps=self.steps + steps)


ANYTHING = Term()
SOME_KEY = Term("<key>")  # of an object that is written out, which may be meant as any type
BUILT_IN = Term("<built-in>", steps=(INSTANCE,))  # a string, a list, a number


class Binding(NamedTuple):
    name: str
    kind: str  # function, class, interface, object, variable, parameter; or alias, of its `value`
    at: int
    extent: range  # the bytes of its whole definition
    scope: range = range(0)  # where the bare name means it
    owner: int | None = None  # the `members` of what it is a member of
    value: Term | None = None  # or what a function returns. None adds nothing, as `x = None`.
    is_declared: bool = False  # its value is from an annotation
    members: int | None = None  # what its own members have as their `owner`
    bases: tuple[Term, ...] = ()


class Mention(NamedTuple):
    at: int
    usage: UseKind | None = None  # None where the name is only defined
    term: Term = ANYTHING
    binding: Binding | None = None
    passed_as: str = ""  # another name that is given to the same thing here
