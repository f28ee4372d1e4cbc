"""Qualified names. They are written to ack files, so they never hold the text of a literal.

A method takes its Go receiver, its Rust type and trait, or its C++ class. A function with no name
takes what it is assigned to, or its callee: `app.get(#90b7bbdf)`. So overloads share a name, and so
do callbacks with the same callee and first string.
"""

import re

from tree_sitter import Node

from reef_lsp.anchors.statements import Scope, ScopeKind, Unit
from reef_lsp.syntax.digests import MARK, digest

ANONYMOUS = "(anonymous)"
IDENTIFIER = re.compile(rb"@?[A-Za-z_$@#\x80-\xf4][\w$\x80-\xf4]*[?!]?")
_PLAIN = re.compile(rb"[A-Za-z_$@#\x80-\xf4][\w$\x80-\xf4]*[?!=]?|[-+*/%&|^~!=<>:.,()\[\]@]+")
_DOTS = (b".", b"?.", b"&.", b"::", b"->")
_MAX_LABEL = 120


class Names:
    def __init__(self) -> None:
        self._known: dict[Scope, tuple[str, str]] = {}

    def of(self, scope: Scope) -> tuple[str, str]:
        """The qualified names of a scope and of the class around it."""
        if scope.outer is None:
            return "", ""
        if scope not in self._known:
            symbol, owner = self.of(scope.outer)
            if scope.outer.kind is ScopeKind.CLASS:
                owner = symbol
            *qualifiers, own = _labels(scope)
            prefix = [symbol] if symbol else []
            if qualifiers and scope.kind is ScopeKind.FUNCTION:
                owner = ".".join([*prefix, *qualifiers])
            self._known[scope] = ".".join([*prefix, *qualifiers, own]), owner
        return self._known[scope]


def assigned_to(scope: Scope) -> Node | None:
    """What a function within a statement is directly assigned to."""
    language = scope.outline.language
    parent = _parent(scope.node)
    if parent and (field := language.bindings.get(parent.type)):
        return parent.child_by_field_name(field)
    return parent.child_by_field_name("key") if parent else None


def _labels(scope: Scope) -> list[str]:
    labels = []
    for node in scope.outline.language.definition(scope.node).path:
        writer = scope.outline.writer(scope.depth)
        writer.write_all(scope.node, (node,))
        tokens = [part for part in writer.parts if not part.startswith(MARK)]
        labels.append(_hashed(tokens) if node.type == "computed_property_name" else _label(tokens))
    if labels or scope.holder is None or scope.holder.defines is scope:
        return labels or [ANONYMOUS]
    if target := assigned_to(scope):
        tokens = _tokens(scope.holder, *target.byte_range)
        return [_dotted(tokens) or _hashed(tokens)]
    return [_call_label(scope, scope.holder)]


def _call_label(scope: Scope, holder: Unit) -> str:
    language = scope.outline.language
    call = scope.node
    for _ in range(3):  # past an argument and a list of them
        call = _parent(call) or call
        if call.type in language.calls:
            break
    else:
        return ANONYMOUS
    callee = call.child_by_field_name(language.calls[call.type])
    if callee is None or callee.end_byte > scope.node.start_byte:
        return ANONYMOUS
    name = _dotted(_tokens(holder, call.start_byte, callee.end_byte)) or ANONYMOUS
    arguments = call.child_by_field_name("arguments")
    for argument in arguments.named_children if arguments else ():
        value = argument.named_children[-1] if argument.type == "argument" else argument
        if value.type in language.strings:
            return f"{name}({_hashed(_tokens(holder, *value.byte_range))})"
    return f"{name}()"


def _parent(node: Node) -> Node | None:
    parent = node.parent
    while parent and parent.type in ("parenthesized_expression", "expression_list", "lambda"):
        parent = parent.parent
    return parent


def _tokens(unit: Unit, start: int, end: int) -> list[bytes]:
    first, stop = unit.token_range(start, end)
    return unit.tokens[first:stop]


def _dotted(tokens: list[bytes]) -> str:
    """The names at the end, such as `b.c` of `a("x").b.c`."""
    names: list[bytes] = []
    index = len(tokens) - 1
    while index >= 0 and IDENTIFIER.fullmatch(tokens[index]):
        names.insert(0, tokens[index])
        if not index or tokens[index - 1] not in _DOTS:
            break
        index -= 2
    return b".".join(names).decode(errors="replace")[-_MAX_LABEL:]


def _label(tokens: list[bytes]) -> str:
    text = b"".join(tokens)
    if text and len(text) <= _MAX_LABEL and all(_PLAIN.fullmatch(token) for token in tokens):
        return text.decode(errors="replace")
    return _hashed(tokens)


def _hashed(tokens: list[bytes]) -> str:
    return "#" + digest(b"label", tokens)[:8].decode()
