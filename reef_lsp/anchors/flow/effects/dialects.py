"""How the languages differ in what their names mean."""

import re
from dataclasses import dataclass

from reef_lsp.syntax.language import Kinds, kinds


@dataclass(frozen=True, eq=False)
class CodeDialect:
    # Imports are followed, and a field is reached only through an object. Without this, all that
    # is not local is one name space: the field `x` of any class, and the global `x`.
    has_modules: bool = False
    names: Kinds = frozenset({"identifier"})  # the nodes that name a variable
    selves: Kinds = frozenset({"this"})
    supers: Kinds = frozenset({"super"})
    sigil: str = ""  # no part of a name
    assignment_declares: bool = False
    hoists: bool = False  # a declaration counts from the start of its block
    dynamic_scope: bool = False  # a function sees its caller's locals
    constant_strings: bool = True  # no call can change a string that it is given
    returns_last_value: bool = False
    blocks_return: bool = False  # a `return` in a block leaves the method around it
    global_prefix: str | None = None
    returns_output: bool = False  # so any statement may add to the result
    has_pointers: bool = False  # `a + 1` may point into `a`
    shifts_change: bool = False  # `a << b` and `a >> b` are calls
    implicit_parameters: re.Pattern[str] | None = None


PYTHON = CodeDialect(has_modules=True, selves=kinds("self cls"), assignment_declares=True)
JAVASCRIPT = CodeDialect(
    has_modules=True,
    names=kinds("identifier shorthand_property_identifier shorthand_property_identifier_pattern"),
    hoists=True,
    implicit_parameters=re.compile("arguments"),
)
_C = CodeDialect(
    names=kinds("identifier field_identifier namespace_identifier"),
    constant_strings=False,
    has_pointers=True,
    shifts_change=True,
    implicit_parameters=re.compile("va_start|va_arg"),
)

DIALECTS = {
    "bash": CodeDialect(
        names=kinds("variable_name special_variable_name"),
        dynamic_scope=True,
        returns_output=True,
        implicit_parameters=re.compile(r"\d+|[@*#]|getopts"),
    ),
    "c": _C,
    "cpp": _C,
    "csharp": CodeDialect(
        names=kinds("identifier implicit_parameter"),
        supers=kinds("base"),
        implicit_parameters=re.compile("value"),
    ),
    "go": CodeDialect(selves=frozenset(), supers=frozenset()),
    "java": CodeDialect(),
    "javascript": JAVASCRIPT,
    "php": CodeDialect(
        names=kinds("variable_name name relative_scope"),
        selves=kinds("this self static"),
        supers=kinds("parent"),
        sigil="$",
        assignment_declares=True,
        constant_strings=False,  # a parameter may be a reference
        implicit_parameters=re.compile("func_get_args?"),
    ),
    "python": PYTHON,
    "ruby": CodeDialect(
        names=kinds("identifier constant global_variable instance_variable class_variable"),
        selves=kinds("self"),
        assignment_declares=True,
        constant_strings=False,
        returns_last_value=True,
        blocks_return=True,
        global_prefix="$",
        shifts_change=True,
        implicit_parameters=re.compile(r"_\d|it|<super>"),
    ),
    "rust": CodeDialect(
        names=kinds("identifier shorthand_field_identifier"),
        selves=kinds("self Self"),
        supers=frozenset(),
        returns_last_value=True,
    ),
    "tsx": JAVASCRIPT,
    "typescript": JAVASCRIPT,
}
