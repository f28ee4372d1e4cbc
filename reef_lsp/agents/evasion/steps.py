"""What each statement that can run does, as far as its syntax says."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from reef_lsp.agents.evasion.code import (
    CALLS,
    LAMBDAS,
    MEMBERS,
    TYPES,
    WORD,
    Code,
    bare,
    callee,
    is_variable,
    live,
)
from reef_lsp.syntax.elements import Element

# These only work out a value, which an operator or a literal can do as well.
_PURE = re.compile(
    r"(?:Math|math|operator|op|os\.path|path|Object|Array|Number|String|Reflect|itertools)\..*"
    r"|(?:.*\.)?(?:str|repr|ascii|bytes|int|float|bool|complex|list|dict|set|tuple|frozenset|len"
    r"|type|id|isinstance|issubclass|callable|hasattr|getattr|sorted|reversed|enumerate|zip|map"
    r"|filter|range|iter|min|max|sum|abs|round|pow|any|all|super|cast|object|format|join|keys|values"
    r"|items|copy|encode|decode|[lr]?strip|split|lower|upper|startswith|endswith|find|index|__\w+__"
    r"|String|Number|Boolean|Array|Object|RegExp|parseInt|parseFloat|toString|concat|indexOf"
    r"|includes|slice|charAt|bind|hasOwnProperty|require|quote|Decimal|Fraction|OrderedDict)"
)
_CONTAINER = re.compile(
    r".*\.(?:append|extend|add|update|push|insert|reverse|sort|forEach)|setattr"
)
_LOGGING = re.compile(
    r"p?print(?:ln|f)?|puts|console\..*|fmt\.Print.*|sys\.std(?:out|err)\.write"
    r"|warnings\.warn|(?i:(?:.*\.)?_*(?:log|logger|logging)(?:\..*)?)"
)
# Of the pure ones, those that no library uses for an action, as it does `copy` or `join`.
_ONLY_A_VALUE = re.compile(r".*\.(?:split|[lr]?strip|lower|upper|format|..code|toString|quote)")
_QUERY = re.compile(
    r"(?:.*\.)?(?:(?:use|New)[A-Z]\w*|(?:get|is|has|to|as|find|parse|count|compute|calculate)"
    r"(?:[_A-Z]\w*)?|size|length|exists|time|(?:utc)?now|today|compile|match|search|group|getenv"
    r"|getcwd|replace|trim|loads|dumps|stringify|json|querySelector\w*)"
)
_SENDS = re.compile(
    r"(?i:(?:.*\.)?(?:requests|https?|httpx|axios|\w*client|session|api)\.get|.*popen)"
    r"|os\.replace|.*(?:_or_|Or)[cC]reate"
)
_CHECKING = re.compile(r"(?:.*\.)?(?:assert\w*|fail)|(?:assert|expect)\..+")
_UNFINISHED = re.compile(r"(?i)not.?(?:yet.?)?implemented|unimplemented|\btodo\b")
_ASSIGNMENTS = re.compile(
    r"(?:augmented_)?assignment(?:_\w+)?|variable_declarator|update_expression"
)
_INERT = re.compile(
    r"import|future_|global_|nonlocal_|pass_|empty_|debugger_|type_alias|interface_|ambient_"
    r"|(?:break|continue)_|\w+_signature|use_decl|using_dir|package_|preproc_"
)
_BINDING = ("left", "name")


class Role(Enum):
    """From the most that a statement can be said to do, to the least."""

    FAILURE = auto()  # raises or asserts
    WORK = auto()  # calls something for its effect
    STORE = auto()  # changes an object
    LOG = auto()
    VALUE = auto()  # returns, assigns or tests something that it works out
    CONSTANT = auto()  # returns or assigns a literal


@dataclass(frozen=True, eq=False)
class CodeStep:
    """A simple statement, or the head of a compound one."""

    element: Element
    scope: str
    role: Role
    tokens: tuple[str, ...]
    names: frozenset[str]  # of variables, attributes and functions
    inputs: frozenset[str]  # the variables that it reads, less those that name what it calls
    calls: tuple[Element, ...]  # that may have an effect, apart from logging
    assigned: frozenset[str]
    has_literal: bool


def steps_of(code: Code, idle: Collection[str] = ()) -> list[CodeStep]:
    """`idle` names functions that do nothing, so that calling one does nothing either."""
    parts: dict[Element, list[Element]] = {}
    owners: dict[Element | None, Element | None] = {None: None}
    for element in live(code, code.root):
        is_typing = element.kind in TYPES and element.parent in owners
        owner = element if _starts_step(code, element) else owners[element.parent]
        owners[element] = None if is_typing else owner
        if owner and not is_typing:
            parts.setdefault(owner, []).append(element)
    return [step for owner, own in parts.items() if (step := _step(code, owner, own, idle))]


def has_effect(code: Code, call: Element) -> bool:
    """Is it worth making when nobody reads its result? By its name: in doubt, it is."""
    name = callee(call)
    is_class = code.is_well_known and name.rpartition(".")[2][:1].isupper()
    return bool(_SENDS.fullmatch(name)) or not (is_class or _QUERY.fullmatch(name))


def _starts_step(code: Code, element: Element) -> bool:
    parent, kinds = element.parent, code.kinds
    if parent is None or element.kind in kinds.blocks:
        return False
    if parent is code.root or parent.kind in kinds.blocks or element.kind in kinds.clauses:
        return True
    if element.kind in kinds.functions and element.kind not in LAMBDAS:
        return True
    is_result = element.field == "body" and parent.kind in LAMBDAS
    if is_result and (code.name_of(parent) or not code.is_python):
        return True
    is_declarator = element.kind == "variable_declarator" and code.is_well_known
    return is_declarator or element.kind.endswith("_statement")


def _step(
    code: Code, owner: Element, parts: list[Element], idle: Collection[str]
) -> CodeStep | None:
    kinds = code.kinds
    is_definition = any(part.kind in kinds.classes or code.name_of(part) for part in parts)
    is_handler = owner.kind in ("except_clause", "catch_clause")
    if is_definition or is_handler or _INERT.match(owner.kind):
        return None
    leaves = [part for part in parts if not part.children and part.kind not in kinds.blocks]
    assigned = {each for part in parts for each in _assigned(part)}
    called = [(part, callee(part)) for part in parts if part.kind in CALLS]
    unheeded = {
        each for call, name in called if name.rpartition(".")[2] in idle for each in call.walk()
    }
    if bare(owner) in unheeded:
        return None
    called = [(call, name) for call, name in called if call not in unheeded]
    leaves = [leaf for leaf in leaves if leaf not in unheeded]
    heads = {head for call, _ in called if (head := _head(call))}
    variables = [part for part in leaves if is_variable(part) and part not in assigned]
    calls = [
        call
        for call, name in called
        if not any(kind.fullmatch(name) for kind in (_PURE, _CONTAINER, _LOGGING))
    ]
    inputs = frozenset(each.text for each in variables if each not in heads)
    has_receiver = any(head.field == "object" and head.text.lower() != "math" for head in heads)
    role = _role(owner, parts, [name for _, name in called], calls, bool(inputs) or has_receiver)
    if not code.is_well_known:
        role = _rough_role([name for _, name in called], bool(variables), role)
    if role is None:
        return None
    is_name = re.compile("identifier|name|this").search
    tokens = [word for part in parts for word in part.tokens if word not in "();\"'`"]
    tokens += [word for leaf in leaves for word in _words(leaf)]
    return CodeStep(
        owner,
        code.scope_of(owner),
        role,
        tuple(tokens),
        frozenset(leaf.text for leaf in leaves if is_name(leaf.kind) and leaf not in assigned),
        inputs,
        tuple(calls),
        frozenset(each.text for each in assigned),
        any(not is_name(leaf.kind) and leaf.text != "()" for leaf in leaves),
    )


def _words(leaf: Element) -> list[str]:
    return WORD.findall(leaf.text) if leaf.kind not in ("string_start", "string_end") else []


def _role(
    owner: Element, parts: list[Element], called: list[str], calls: list[Element], reads: bool
) -> Role | None:
    kind, inner = owner.kind, bare(owner)
    if kind.startswith(("raise", "throw", "assert")):
        return None if _UNFINISHED.search(owner.text) else Role.FAILURE
    stores = [p for p in parts if _ASSIGNMENTS.fullmatch(p.kind) and _is_store(p)]
    is_discarded = kind == "expression_statement" or kind in CALLS
    is_discarded &= owner.field != "body" or kind == "expression_statement"
    if is_discarded and not _ASSIGNMENTS.fullmatch(inner.kind) and "yield" not in inner.kind:
        name = callee(inner) if inner.kind in CALLS else ""
        if _LOGGING.fullmatch(name) or _CHECKING.fullmatch(name):
            return Role.LOG if _LOGGING.fullmatch(name) else Role.FAILURE
        if calls or any(part.kind.startswith("await") for part in parts):
            return Role.WORK
        if any(map(_CONTAINER.fullmatch, called)) or stores or "delete" in inner.tokens:
            return Role.STORE
        is_called = "." in name or name == "require"
        return Role.STORE if is_called and not _ONLY_A_VALUE.fullmatch(name) else None
    if kind == "delete_statement" or (stores and (reads or calls)):
        return Role.STORE
    if reads or calls:
        return Role.VALUE
    if kind == "return_statement":
        return Role.CONSTANT if owner.children and owner.children[0].kind != "none" else None
    has_value = any(p.field in ("right", "value") for p in parts) or "yield" in inner.kind
    return Role.CONSTANT if has_value or owner.field == "body" else None


def _rough_role(called: list[str], reads: bool, role: Role | None) -> Role | None:
    """For a language of which only calls and variables are known."""
    if any(name and name != "true" for name in called):
        is_log = all(name == "echo" or _LOGGING.fullmatch(name) for name in called)
        return Role.LOG if is_log else Role.WORK
    return None if called else role or (Role.VALUE if reads else None)


def _is_store(assignment: Element) -> bool:
    target = assignment.child(*_BINDING, "argument")
    return bool(target and (target.kind in MEMBERS or "subscript" in target.kind))


def _assigned(part: Element) -> Iterator[Element]:
    """The variables that it gives a value, and the object whose attribute it sets."""
    is_plain = part.kind in ("assignment", "assignment_expression", "variable_declarator")
    if is_plain and (target := part.child(*_BINDING)):
        yield from (each for each in target.walk() if not each.children)


def _head(call: Element) -> Element | None:
    """The variable that a call starts from: `os` in `os.path.join(a)`."""
    part = call.child("function", "constructor", "name")
    while part and part.kind in MEMBERS:
        part = part.child("object")
    return part if part and is_variable(part) else None
