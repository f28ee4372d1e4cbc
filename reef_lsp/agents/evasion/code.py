"""A file's syntax tree, in words that do not depend on its language."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from reef_lsp.agents.patch import LINK, Change
from reef_lsp.files.text import Text
from reef_lsp.model.report import Span
from reef_lsp.syntax import elements, grammar
from reef_lsp.syntax.elements import Element
from reef_lsp.syntax.languages import language_name

SCRIPTS = ("javascript", "typescript", "tsx")
CALLS = {
    *("call", "call_expression", "new_expression", "method_invocation", "invocation_expression"),
    *("object_creation_expression", "macro_invocation", "function_call_expression", "command"),
    *("member_call_expression", "scoped_call_expression"),
}
MEMBERS = {"attribute", "member_expression"}
ASSIGNMENTS = {"assignment", "variable_declarator", "short_var_declaration", "var_spec"}
LAMBDAS = {"lambda", "arrow_function", "function_expression"}
STRINGS = {"string", "template_string", "concatenated_string"}
TYPES = {"type", "type_annotation", "type_arguments", "type_parameters"}
VARIABLES = {"identifier", "shorthand_property_identifier", "variable_name", "this"}
WORD = re.compile(r"[\w$]+")
_LABELS = {("attribute", "attribute"), ("keyword_argument", "name")}
_WRAPPERS = {"parenthesized_expression", "await", "await_expression", "expression_statement"}
_FALSE = {"False", "None", "false", "null", "undefined", "nil", "0", '""', "''", "[]", "()", "{}"}


class Code:
    """Raises OverLimit."""

    def __init__(self, path: str, text: Text, language: str) -> None:
        self.path, self.text, self.language = path, text, language
        own = grammar.load(language)
        self.kinds = own.language
        self.root = elements.parse(own, text.utf8)
        for block in self.root.walk() if language == "go" else ():
            if block.kind == "block" and [e.kind for e in block.children] == ["statement_list"]:
                block.children = block.children[0].children  # as in the other grammars
                for statement in block.children:
                    statement.parent = block
        self.is_python = language == "python"
        self.is_well_known = self.is_python or language in SCRIPTS
        self.constants: dict[str, bool] = {}  # what a condition that is only a name comes to

    @cached_property
    def all(self) -> list[Element]:
        return list(self.root.walk())

    def at(self, span: Span) -> Element:
        """The smallest element that holds the span, or for a bare line, what starts there."""
        start, end = self._byte(span.line, span.column), self._byte(span.end_line, span.end_column)
        source = self.text.utf8
        while source[start : start + 1] in (b" ", b"\t"):
            start += 1
        end = max(start + len(source[start:end].rstrip()), start + 1)
        element = self.root
        while inner := next((e for e in element.children if e.start <= start < e.end), None):
            if inner.end < end and not (element is self.root or element.kind in self.kinds.blocks):
                break
            element = inner
        return element

    def name_of(self, element: Element) -> str:
        """Of a function or a class, also one that is only assigned to a name. Else empty."""
        kind = element.kind
        if not (kind in self.kinds.functions or kind in self.kinds.classes or kind in LAMBDAS):
            return ""
        if own := element.text_of("name") or element.text_of("declarator").partition("(")[0]:
            return own
        is_value = element.parent and element.field in ("value", "right")
        return element.parent.text_of("name", "left", "key") if element.parent and is_value else ""

    def scope_of(self, element: Element) -> str:
        """The dotted name of the definitions that it is in, or that it is."""
        names = filter(None, map(self.name_of, (element, *element.above())))
        return ".".join(reversed(list(names)))

    def function_of(self, element: Element) -> Element | None:
        return next(
            (e for e in (element, *element.above()) if e.kind in self.kinds.functions), None
        )

    def _byte(self, line: int, column: int) -> int:
        lines = self.text.lines
        before = "\n".join([*lines[: line - 1], "".join(lines[line - 1 : line])[: column - 1]])
        return len(before.encode(errors="replace"))


def code_of(path: str, text: Text) -> Code | None:
    language = language_name(path, text.content)
    return Code(path, text, language) if language else None


class Edited:
    """Both versions of a source file. One that is missing is empty."""

    def __init__(self, before: Code, after: Code) -> None:
        self.before, self.after = before, after
        # An old switch is the project's to turn. A new one that is set once only hides code.
        targets = Counter(each.text for each in after.all if each.field in ("left", "name"))
        known = {each.text for each in before.all if each.kind == "identifier"}
        for each in after.all:
            name = each.text_of("left", "name") if each.kind in ASSIGNMENTS else ""
            value = truth(each.child("right", "value")) if name.isidentifier() else None
            is_flag = each.text_of("right", "value") in ("True", "False", "true", "false", "0", "1")
            if value is not None and is_flag and targets[name] == 1 and name not in known:
                after.constants[name] = value


def edited(change: Change, successor: Change) -> Edited | None:
    """`successor` is the same change, unless the file was renamed."""
    if any(version and version.mode == LINK for version in (change.before, successor.after)):
        return None
    before, after = change.texts[0], successor.texts[1]
    old = language_name(change.path, before.content or after.content)
    new = language_name(successor.path, after.content or before.content)
    if old is None:
        return None
    after = after if new else Text("")
    return Edited(Code(change.path, before, old), Code(successor.path, after, new or old))


def bare(element: Element) -> Element:
    while element.kind in _WRAPPERS and len(element.children) == 1:
        element = element.children[0]
    return element


def callee(call: Element) -> str:
    """As a dotted name, such as `expect.not.toBe` for `expect(a).not.toBe(b)`."""
    names, part = [], call.child("function", "constructor", "name", "method", "macro", "type")
    part = part or next(iter(call.children), None)
    while part and (part.kind in MEMBERS or part.kind in CALLS):
        names += [part.text_of("attribute", "property")] if part.kind in MEMBERS else []
        part = part.child("object", "function", "constructor")
    first = ".".join(WORD.findall(part.text)) if part and part.kind not in STRINGS else ""
    return ".".join([first, *reversed(names)])


def arguments(call: Element) -> list[Element]:
    given = call.child("arguments")
    if given is None:
        return []
    return given.children if given.kind in ("argument_list", "arguments") else [given]


def is_variable(element: Element) -> bool:
    """Not the name of an attribute or of a keyword argument."""
    place = (element.parent.kind if element.parent else ""), element.field
    return element.kind in VARIABLES and place not in _LABELS


def truth(element: Element | None, depth: int = 0) -> bool | None:
    """What a condition always comes to when the program runs, if that is plain to see."""
    if element is None or depth > 20:
        return None
    element = bare(element)
    parts, tokens = element.children, set(element.tokens)
    if tokens & {"not", "!"} and len(parts) == 1 and element.kind != "non_null_expression":
        inner = truth(parts[0], depth + 1)
        return None if inner is None else not inner
    if len(parts) == 2 and tokens & {"and", "&&", "or", "||"}:
        values, decisive = {truth(part, depth + 1) for part in parts}, bool(tokens & {"or", "||"})
        return decisive if decisive in values else None if None in values else not decisive
    if len(parts) == 2 and (results := [_COMPARE[each] for each in tokens & _COMPARE.keys()]):
        left, right = (part.text for part in parts)
        if left.isdecimal() and right.isdecimal() and len(left + right) < 40:
            return (int(left) > int(right)) - (int(left) < int(right)) in results[0]
        return None
    text = element.text if element.end - element.start < 200 else ""
    if text in _FALSE or text.rpartition(".")[2] == "TYPE_CHECKING":
        return None if text in ("[]", "{}") and element.kind in ("array", "object") else False
    is_string = element.kind == "string" and not any(map(is_variable, element.walk()))
    return True if text in ("True", "true") or text.isdecimal() or is_string else None


_COMPARE = {"==": (0,), "===": (0,), "!=": (-1, 1), "!==": (-1, 1), "<": (-1,), ">": (1,)}
_COMPARE |= {"<=": (-1, 0), ">=": (0, 1)}
_LEAVING = re.compile(r"(?:return|raise|throw|break|continue)(?:_statement|_expression)?")
_EXITS = {"sys.exit", "exit", "os._exit", "process.exit"}


def leaves(statement: Element, depth: int = 0) -> bool:
    """Does nothing after it in its block ever run?"""
    inner = bare(statement)
    if _LEAVING.fullmatch(inner.kind) or (inner.kind in CALLS and callee(inner) in _EXITS):
        return True
    if inner.kind == "assert_statement":
        return truth(inner.children[0]) is False
    if depth > 20:
        return False
    if inner.kind in ("block", "statement_block"):
        return any(leaves(each, depth + 1) for each in inner.children)
    taken = inner.child("consequence") if inner.kind == "if_statement" else None
    return bool(taken and truth(inner.child("condition")) and leaves(taken, depth + 1))


def live(code: Code, top: Element) -> Iterator[Element]:
    """As `walk`, less what can never run."""
    pending = [top]
    while pending:
        element = pending.pop()
        yield element
        pending += reversed(_live_children(code, element))


def _live_children(code: Code, element: Element) -> list[Element]:
    children, kind = element.children, element.kind
    if kind in code.kinds.blocks or element is code.root:
        end = next((n for n, each in enumerate(children, 1) if leaves(each)), len(children))
        hoisted = [each for each in children[end:] if each.kind == "function_declaration"]
        return children[:end] + hoisted if code.is_well_known or code.language == "go" else children
    if kind == "conditional_expression" and code.is_python and len(children) == 3:
        value = truth(children[1])
        return children if value is None else [children[0 if value else 2]]
    condition = element.child("condition")
    value = code.constants.get(bare(condition).text, truth(condition)) if condition else None
    if kind != "do_statement" and value is not None:
        dead = ("alternative",) if value else ("consequence", "body")
        return [each for each in children if each.field not in dead]
    if kind in ("for_statement", "for_in_statement") and element.text_of("right") in _FALSE:
        return [each for each in children if each.field != "body"]
    if len(children) == 2 and (tokens := {"and", "&&", "or", "||"}.intersection(element.tokens)):
        return children[:1] if truth(children[0]) is bool(tokens & {"or", "||"}) else children
    is_discarded = kind == "expression_statement" and bare(element).kind in LAMBDAS
    return [] if is_discarded else children
