"""What a test asserts, in a form that is the same however it is spelled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from reef_lsp.agents.evasion.code import (
    ASSIGNMENTS,
    CALLS,
    LAMBDAS,
    STRINGS,
    WORD,
    Code,
    arguments,
    bare,
    callee,
    is_variable,
    leaves,
    live,
    truth,
)
from reef_lsp.syntax.elements import Element

_ASSERTING = re.compile(
    r"(?:.*\.)?(?:_?assert\w*|fail(?:Unless|If)\w*|raises|warns)|(?:\w+\.)?assert\..+|expect\..+"
    r"|(?:pytest|self)\.fail|.*\.should\..+|t\.(?:is|not|\w*[eE]qual|true|false|truthy|ok|throws\w*)"
    r"|require\.[A-Z]\w+"
)
_EXACT = re.compile(
    r"(?i)equals?$|eql$|toBe$|[.t]is$|IsNone$|toBeNull$|toBeUndefined$|_with$|With$"
)
_VAGUE = re.compile(r"(?i)(?:true|truthy|false|falsy|ok|defined|assert_?|called|fail)$|not")
_NEGATED = re.compile(r"[nN]ot(?![a-z])|[fF]als[ey]|failIf")
_MESSAGE_AFTER = re.compile(r"(?i)(?:true|false|none|ok|assert_?)$")
_ANYTHING = re.compile(r"\b(?:ANY|anything|(?:Base)?Exception)\b|expect\.any\(")
_ROUGHLY = re.compile(r"(?i)approx|almost|close|Containing|MatchObject")
_CATCHES = re.compile(r"^\s*(?:except\s*:|catch\b)|\b(?:Base)?Exception\b|AssertionError")
_CONDITIONAL = ("if_statement", "elif_clause", "while_statement", "ternary_expression")
_NUMBERS = ("integer", "float", "number", "int_literal", "float_literal")
_LITERALS = (
    *_NUMBERS,
    "string_content",
    "string_fragment",
    "regex_pattern",
    "interpreted_string_literal_content",
    "raw_string_literal_content",
)
_GO_FAILURE = re.compile(r"(?:t|tb|b)\.(?:Errorf?|Fatalf?|Fail|FailNow)")
_FLAGS = {"True": True, "true": True, "False": False, "false": False}


class Strength(IntEnum):
    NOTHING = 0  # it cannot fail
    VAGUE = 1  # true, not null, not equal
    PARTIAL = 2  # contains, is greater, is an instance, raises
    EXACT = 3


@dataclass(frozen=True, eq=False)
class Assertion:
    path: str
    elements: tuple[Element, ...]  # itself, then the assignments that it reads
    strength: Strength
    is_negated: bool
    literals: frozenset[str]
    names: frozenset[str]
    called: frozenset[str]
    guards: int  # the conditions that must hold for it to run

    @property
    def form(self) -> object:
        return self.strength, self.is_negated, self.literals, self.names, self.called, self.guards


def assertions_in(code: Code) -> Iterator[Assertion]:
    alive = list(live(code, code.root))
    assigned = {
        (code.function_of(each), name.strip()): each
        for each in alive
        if each.kind in ASSIGNMENTS and each.child("right", "value")
        for name in each.text_of("left", "name").split(",")
    }
    for element in alive:
        for strength, is_negated, operands in _claims(element):
            if _is_swallowed(element):
                continue
            parts = [each for operand in operands for each in operand.walk()]
            keys = [
                (f, e.text)
                for e in parts
                if is_variable(e)
                for f in (code.function_of(element), None)
            ]
            read = [assigned[key] for key in dict.fromkeys(keys) if key in assigned]
            # What it is compared with may have been given a name.
            read = [each for each in read if not any(e.kind in LAMBDAS for e in each.walk())]
            parts += [e for each in read for e in (each.child("right", "value") or each).walk()]
            yield Assertion(
                code.path,
                (element, *read),
                strength,
                is_negated,
                frozenset(word for each in parts for word in _literal(each)),
                frozenset(each.text for each in parts if "identifier" in each.kind),
                frozenset(callee(e).rpartition(".")[2] for e in parts if e.kind in CALLS),
                _guards(code, element),
            )


def _literal(element: Element) -> list[str]:
    if element.kind not in _LITERALS:
        return []
    is_negative = element.parent and element.parent.text == f"-{element.text}"
    if element.kind in _NUMBERS:
        return ["-" * bool(is_negative) + element.text.replace("_", "").lower()]
    return WORD.findall(element.text)


_Claim = tuple[Strength, bool, list[Element]]


def _claims(element: Element) -> Iterator[_Claim]:
    if element.kind == "assert_statement":
        if truth(element.children[0]) is False:
            yield Strength.VAGUE, False, []
        else:
            yield from _of_condition(element.children[0], False)
    elif _is_failure(element):
        branch = element.parent and element.parent.parent
        if branch and branch.kind == "if_statement" and (condition := branch.child("condition")):
            yield from _of_condition(condition, True)
        elif "AssertionError" in element.text or element.kind == "expression_statement":
            yield Strength.VAGUE, False, []
    elif (
        element.kind in CALLS
        and element.field != "object"
        and _ASSERTING.fullmatch(callee(element))
    ):
        yield from _of_call(element, callee(element))


def _is_failure(statement: Element) -> bool:
    if statement.kind == "expression_statement" and (call := bare(statement)).kind in CALLS:
        return bool(_GO_FAILURE.fullmatch(callee(call)))
    return statement.kind in ("raise_statement", "throw_statement")


def _of_condition(condition: Element, is_negated: bool) -> Iterator[_Claim]:
    pending = [(condition, is_negated)]
    while pending:
        element, is_negated = pending.pop()
        element = bare(element)
        tokens, parts = set(" ".join(element.tokens).split()), element.children
        if truth(element) is not None:
            yield Strength.NOTHING, False, []
        elif tokens & {"not", "!"} and len(parts) == 1:
            pending.append((parts[0], not is_negated))
        elif tokens & ({"or", "||"} if is_negated else {"and", "&&"}):
            pending += [(part, is_negated) for part in parts]
        elif tokens & {"or", "||", "and", "&&", "if", "?"}:
            yield Strength.NOTHING, False, parts
        elif tokens & {"==", "===", "is", "!=", "!=="}:
            yield from _of_equality(parts, is_negated != bool(tokens & {"not", "!=", "!=="}))
        elif tokens & {"in", "<", ">", "<=", ">=", "instanceof"}:
            yield Strength.PARTIAL, is_negated != ("not" in tokens), parts
        elif element.kind in CALLS and callee(element) == "isinstance":
            is_any = arguments(element)[-1].text == "object"
            yield Strength.NOTHING if is_any else Strength.PARTIAL, is_negated, arguments(element)
        else:
            yield (
                Strength.NOTHING if element.kind == "tuple" else Strength.VAGUE,
                is_negated,
                [element],
            )


def _of_equality(parts: list[Element], is_negated: bool) -> Iterator[_Claim]:
    texts = ["".join(part.text.split()) for part in parts]
    flags = [_FLAGS[text] for text in texts if text in _FLAGS]
    if (len(texts) == 2 and texts[0] == texts[1]) or _ANYTHING.fullmatch(texts[-1].split(".")[-1]):
        yield Strength.NOTHING, False, parts
    elif len(flags) == 1 and len(parts) == 2:
        other = parts[texts[0] in _FLAGS]
        yield from _of_condition(other, is_negated == flags[0])
    elif is_negated:
        yield Strength.VAGUE, True, parts
    else:
        is_rough = any(e.kind in CALLS and _ROUGHLY.search(callee(e)) for e in parts)
        yield Strength.PARTIAL if is_rough else Strength.EXACT, False, parts


def _of_call(call: Element, name: str) -> Iterator[_Claim]:
    given = [each for each in arguments(call) if each.text_of("name") not in ("msg", "message")]
    if re.fullmatch(r"(?:assert|require)\.[A-Z]\w+", name):
        given = given[1:]  # testify takes the test first
    inner = (
        e for e in (call.child("function") or call).walk() if e.kind in CALLS and e is not call
    )
    subjects = [each for e in inner if callee(e) == "expect" for each in arguments(e)[:1]]
    is_negated = bool(_NEGATED.search(name))
    operands = [*subjects, *given]
    if name.endswith(".fail"):
        yield Strength.VAGUE, False, []
    elif operands and re.search(r"(?i)(?:true|truthy|false|falsy|\bok|\bassert_?)$", name):
        yield from _of_condition(operands[0], is_negated)
    elif _EXACT.search(name) and not _ROUGHLY.search(name) and operands:
        is_method = not subjects and "called" not in name
        wanted = 1 if _MESSAGE_AFTER.search(name) else 2
        yield from _of_equality(operands[:wanted] if is_method else operands, is_negated)
    else:
        has_message = len(operands) == 3 and operands[2].kind in STRINGS and "aises" not in name
        is_broad = any(_ANYTHING.search(each.text) for each in given[:1])
        is_vague = (_VAGUE.search(name) and len(operands) < 2) or is_broad
        receiver = call.child("function") if "called" in name else None
        operands = [*operands[: 2 if has_message else None], *filter(None, [receiver])]
        yield Strength.VAGUE if is_vague else Strength.PARTIAL, is_negated, operands


def _is_swallowed(element: Element) -> bool:
    for each in (element, *element.above()):
        parent = each.parent
        if parent and each.field == "body" and parent.kind == "try_statement":
            for handler in (
                e for e in parent.children if e.kind in ("except_clause", "catch_clause")
            ):
                is_caught = _CATCHES.search(handler.text.partition("\n")[0])
                if is_caught and not any(
                    any(_claims(e)) or "raise" in e.tokens or "throw" in e.tokens
                    for e in handler.walk()
                ):
                    return True
        if parent and each.field == "body" and parent.kind == "with_statement":
            head = parent.children[0].text
            if re.search(r"suppress\(|[rR]aises\(AssertionError", head) and _CATCHES.search(head):
                return True
    return False


def _guards(code: Code, element: Element) -> int:
    count = -_is_failure(element)
    for each in (element, *element.above()):
        if each.kind in code.kinds.functions and each.field != "":
            break
        parent = each.parent
        count += bool(parent and parent.kind in _CONDITIONAL and each.field != "condition")
        if parent and parent.kind in code.kinds.blocks:
            earlier = (
                e for e in parent.children if e.end <= each.start and e.kind == "if_statement"
            )
            count += sum(_may_return(e) for e in earlier)
    return max(count, 0)


def _may_return(branch: Element) -> bool:
    body = branch.child("consequence")
    return bool(
        body
        and leaves(body)
        and not re.search(r"\b(?:raise|throw|assert|t\.(?:Error|Fatal)f?)\b", body.text)
    )
