"""A new test of a value's type that cannot hold, after which a checker believes anything."""

import re
from collections.abc import Iterator, Sequence

from reef_lsp.agents.evasion.code import (
    ASSIGNMENTS,
    CALLS,
    Code,
    arguments,
    bare,
    callee,
    leaves,
)
from reef_lsp.agents.evasion.flagged import Flagged
from reef_lsp.syntax.elements import Element

# Each common type, with the others that a value which is declared so may be of.
_PYTHON = {"int": "bool", "float": "int bool", "bytes": "bytearray memoryview", "bool": "int"}
_PYTHON |= dict.fromkeys(("str", "list", "dict", "set", "frozenset", "tuple", "None"), "")
_PYTHON |= dict.fromkeys(("Path", "Decimal", "UUID", "timedelta"), "")
_PYTHON |= {"date": "datetime", "datetime": "date"}
_SCRIPT = dict.fromkeys(("string", "number", "boolean", "bigint", "undefined", "null"), "")
_LITERALS = {"string": "str", "integer": "int", "float": "float", "none": "None"}
_LITERALS |= {"list": "list", "list_comprehension": "list", "dictionary": "dict", "tuple": "tuple"}
_GOT = re.compile(r"""(?:\(got|has(?: incompatible)? type|^Type|^Argument of type) ["'](.+?)["']""")
_PYTHON_TEST = re.compile(
    r"isinstance\((?P<a>[^,]+),(?P<b>.+)\)|type\((?P<c>.+)\) (?:is|==) (?P<d>\w+)"
    r"|(?P<e>\S+) is (?P<f>None)",
    re.DOTALL,
)
_TYPEOF = re.compile(r"""typeof (\S+) ([!=])==? ["'](\w+)["']""")


def impossible(targets: Sequence[Flagged]) -> Iterator[Element]:
    """`targets` are those of one file that are about types."""
    for target in targets:
        before, code = target.file.before, target.file.after
        scope = before.scope_of(target.element)
        own = [each for each in code.all if _may_narrow(each) and code.scope_of(each) == scope]
        for test, value, wanted in (t for each in own for t in _required(code, each, target)):
            held = _alternatives(_type_of(code, value, scope, target))
            pairs = [(one, other) for one in held for other in _alternatives(wanted)]
            is_new = test.text not in before.text.content
            if is_new and pairs and all(_are_apart(code, *each) for each in pairs):
                yield test


def _may_narrow(element: Element) -> bool:
    return element.kind in ("assert_statement", "if_statement", "call_expression")


def _required(code: Code, at: Element, target: Flagged) -> Iterator[tuple[Element, str, str]]:
    """The tests that must hold for the flagged code to run: each with its value and its type."""
    if at.kind == "if_statement":
        body = at.child("consequence")
        flagged = next((e for e in target.element.above() if e.kind.endswith("statement")), None)
        if body and flagged and flagged.text in body.text:
            yield from _tests(at.child("condition"), True)
        elif body and leaves(body):
            yield from _tests(at.child("condition"), False)
    elif code.is_python or re.fullmatch(r"(?:\w+\.)?(?:assert(?:\.ok)?|invariant)", callee(at)):
        yield from _tests(next(iter(arguments(at) or at.children), None), True)


def _tests(condition: Element | None, holds: bool) -> Iterator[tuple[Element, str, str]]:
    pending = [(condition, holds)] if condition else []
    while pending:
        test, holds = pending.pop()
        test = bare(test)
        tokens = set(test.tokens)
        if tokens & {"not", "!"} and len(test.children) == 1:
            pending.append((test.children[0], not holds))
        elif tokens & ({"and", "&&"} if holds else {"or", "||"}):
            pending += [(each, holds) for each in test.children]
        elif (found := _TYPEOF.fullmatch(test.text)) and (found[2] == "=") == holds:
            yield test, found[1], found[3]
        elif holds and not tokens & {"or", "||"} and (found := _PYTHON_TEST.fullmatch(test.text)):
            value, wanted = filter(None, found.groups())
            yield test, value.strip(), wanted


def _type_of(code: Code, value: str, scope: str, target: Flagged) -> str:
    """As its annotation, its one assignment or the checker says. Empty if none does."""
    bound = [
        each
        for each in code.all
        if each.kind in ASSIGNMENTS or each.kind.endswith("parameter")
        if each.children and each.children[0].text == value and code.scope_of(each) == scope
    ]
    if annotated := next(filter(None, (each.text_of("type") for each in bound)), ""):
        return annotated.lstrip(": ")
    given = bound[0].child("right", "value") if len(bound) == 1 else None
    said = _GOT.search(target.finding.report.message)
    if said and target.element.text in (value, given and given.text):
        return said[1]
    if not given or bound[0].kind not in ASSIGNMENTS or not code.is_python:
        return ""
    if given.kind not in CALLS:
        return "" if given.text[:1] in "bB" else _LITERALS.get(given.kind, "")
    defined = (each for each in code.all if code.name_of(each) == callee(given))
    return next((each.text_of("return_type") for each in defined), "") or callee(given)


def _alternatives(written: str) -> set[str]:
    """Of a union or a tuple of types, less their arguments."""
    written = re.sub(r"\b(?:typing|t|builtins)\.|[\"']", "", written)
    written = re.sub(r"\bOptional\[", "[None, ", written).replace("Union[", "[")
    while (less := re.sub(r"(?<=\w)\[[^\[\]]+\]", "", written)) != written:
        written = less
    names = (each.strip("[]() \n") for each in re.split(r"[|,]", written.replace("[]", "[_]")))
    return {n.lower() if n in ("List", "Dict", "Set", "Tuple") else n for n in names if n}


def _are_apart(code: Code, held: str, wanted: str) -> bool:
    """Can no value of the one type be of the other? In doubt, one can."""
    if not code.is_python:
        return held != wanted and held in _SCRIPT and wanted in _SCRIPT and wanted != "undefined"
    ours, theirs = _ancestors(code, held), _ancestors(code, wanted)
    if ours is None or theirs is None or held in theirs or wanted in ours:
        return False
    return wanted not in _PYTHON.get(held, "").split()


def _ancestors(code: Code, name: str, depth: int = 0) -> set[str] | None:
    """With itself. None unless all are common, or defined in this file."""
    classes = (e for e in code.all if e.kind in code.kinds.classes and code.name_of(e) == name)
    if (own := next(classes, None)) is None or depth > 9:
        return {name} if name in _PYTHON else None
    bases = own.child("superclasses")
    above = [_ancestors(code, each.text, depth + 1) for each in (bases.children if bases else ())]
    return None if None in above else {name}.union(*filter(None, above))
