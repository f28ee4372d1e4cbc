"""Names a JavaScript handler, and what guards it: its wrappers, and the checks in its body."""

import re
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.index.extract.conduct import Conducts
from reef_lsp.index.extract.guards import checks_in
from reef_lsp.index.extract.javascript.nodes import (
    FUNCTIONS,
    arguments,
    bare,
    dotted,
    name_of,
    string_of,
)
from reef_lsp.index.extract.source import MAX_DEPTH, Source, parts

_CALLABLE = FUNCTIONS | {"identifier", "member_expression", "call_expression"}
# `listOrders(db)` makes a handler and `withAuth(listOrders)` wraps one: only names tell them apart.
_WRAPPER = re.compile(r"(?:^|\.)(?:with|require|wrap|catch|async|auth|protect|guard)\w*$")
_HANDLER = re.compile(r"handle|controller|^with[A-Z]", re.IGNORECASE)
_HOLE = re.compile(r"\$\{([^{}]*)\}")


class Handler(NamedTuple):
    name: str
    guards: list[str]
    function: Node | None  # if it is in this file


class Handlers:
    def __init__(self, source: Source, values: dict[str, Node], conducts: Conducts) -> None:
        self.conduct_of = conducts.of
        self._source = source
        self._values = values

    def read(self, node: Node) -> Handler:
        source, name, guards = self._source, "", list[str]()
        for _ in range(MAX_DEPTH):
            if node.type in FUNCTIONS:
                name = name or source.field(node, "name")
                return Handler(name, guards + checks_in(source, node), node)
            inner: Node | None
            if node.type == "call_expression":
                called = name_of(source, node) or self._last_method(node)
                if called.endswith(".bind"):
                    return Handler(name or called.removesuffix(".bind"), guards, None)
                inner = self._wrapped(node)
                if inner is None:
                    return Handler(name or called, guards, None)
                guards.append(called)
            else:
                name = dotted(source, node) or name
                inner = self._values.get(dotted(source, node))
            if inner is None:
                break
            node = inner
        return Handler(name, guards, None)

    def _last_method(self, call: Node) -> str:
        function = call.child_by_field_name("function")
        return self._source.field(function, "property") if function else ""

    def _wrapped(self, call: Node) -> Node | None:
        """In `withRole(ADMIN, handler, options)`, the argument that is most like a function."""
        given = [one for one in arguments(call) if one.type in _CALLABLE]
        values = [(self._values.get(dotted(self._source, one), one), one) for one in given]
        functions = [one for value, one in values if value.type in FUNCTIONS]
        others = [one for value, one in values if value.type in _CALLABLE]
        if functions or _WRAPPER.search(name_of(self._source, call)):
            return next(reversed(functions or others), None)
        return next((one for one in others if _HANDLER.search(name_of(self._source, one))), None)

    def flat(self, nodes: list[Node]) -> list[Node]:
        """Middleware may be given in arrays, spread or not."""
        found, pending = list[Node](), nodes[::-1]
        opened = set[int]()
        while pending:
            node = pending.pop()
            value = self._values.get(dotted(self._source, node), node)
            if value.type in ("array", "spread_element") and value.id not in opened:
                opened.add(value.id)
                pending += (bare(part) or part for part in reversed(parts(value)))
            else:
                found.append(node)
        return found

    def middleware(self, nodes: list[Node]) -> tuple[str, ...]:
        names = []
        for node in nodes:
            handler = self.read(node)
            if node.type == "call_expression":  # `requireRole(ADMIN)` wraps nothing
                names.append(name_of(self._source, node))
            if node.type != "call_expression" or handler.function:
                names += [dotted(self._source, node) or handler.name, *handler.guards]
        return tuple(names)

    def path(self, node: Node, depth: int = 0) -> str | None:
        """None if it is not text. What is not a constant of this file stands as `{name}`."""
        source = self._source
        if (text := string_of(source, node)) is not None:
            return _HOLE.sub(self._filled, text) if node.type == "template_string" else text
        if node.type == "regex":
            return source.field(node, "pattern").replace("\\/", "/").strip("^$")
        if depth < 6 and node.type == "binary_expression":
            pieces = [
                self.path(part, depth + 1) or f"{{{name_of(source, part)}}}" for part in parts(node)
            ]
            return "".join(pieces)
        value = self._values.get(dotted(source, node))
        return self.path(value, depth + 1) if value and depth < 6 else None

    def _filled(self, hole: re.Match[str]) -> str:
        value = string_of(self._source, self._values.get(hole[1]))
        return hole[0][1:] if value is None else value
