"""Walks the expressions of one statement, and notes what they read and call."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from tree_sitter import Node

from reef_lsp.anchors.flow.effects import node_kinds as kinds
from reef_lsp.anchors.flow.effects.chains import Chains, Link, field_of, named
from reef_lsp.anchors.flow.effects.dialects import CodeDialect
from reef_lsp.anchors.flow.effects.facts import (
    ANY,
    CALL,
    KEY,
    SELF,
    UNNAMED,
    Access,
    Argument,
    Effect,
    Effects,
    Invocation,
    Read,
    Write,
    holder_of,
    is_name,
)
from reef_lsp.anchors.flow.effects.vocabulary import (
    SHARING,
    changes_nothing,
    may_be_helper,
    sounds_like_question,
)

WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")
_MAX_LINKS = 12  # a longer chain is read in pieces, as every call in it keeps its own copy
_PLACEHOLDER = re.compile(rb"\{(\w+)")

Values = list[Read] | None  # collects what an expression may be or hold


class Expressions:
    """Nothing here recurses: nodes wait in `pending`, each with where its values go."""

    def __init__(
        self, source: bytes, dialect: CodeDialect, holes: Sequence[tuple[int, int]]
    ) -> None:
        self.source = source
        self.dialect = dialect
        self.chains = Chains(source, dialect)
        self.effects = Effects()
        self.pending: list[tuple[Node, Values]] = []
        self._holes = holes  # the statements under this one
        self._handed_on: list[tuple[list[Read], list[Read]]] = []  # from arguments, to results

    def is_elsewhere(self, node: Node) -> bool:
        start, end = node.byte_range
        index = bisect_right(self._holes, start, key=lambda hole: hole[0])
        return index > 0 and end <= self._holes[index - 1][1]

    def visit(self, nodes: Iterable[Node], values: Values = None) -> None:
        self.pending += [(node, values) for node in nodes]

    def read(self, access: Access, start: int, values: Values = None) -> None:
        self.effects.reads.append(read := Read(access, start))
        if values is not None:
            values.append(read)

    def read_words(self, start: int, end: int) -> None:
        for match in WORD.finditer(self.source, start, end):
            self.read((match[0].decode(errors="replace"),), match.start())

    def chain(self, node: Node, values: Values = None) -> Access:
        """Notes the calls on the way. Whether the result is read is for the caller to say."""
        root, links = self.chains.read(node)
        access: Access = ()
        start, held = node.start_byte, list[Read]()
        if root:
            self.visit([root], held)
        for link in links:
            if len(access) >= _MAX_LINKS and link.part != CALL:
                self.read(access, start)
                access = (UNNAMED,)
            if link.part == CALL:
                access = self._call(node, access[-_MAX_LINKS * 2 :], link, held, values)
            else:
                self.visit(link.operands)
                access = (*access, link.part)
        return access

    def _call(
        self, node: Node, callee: Access, link: Link, held: list[Read], values: Values
    ) -> Access:
        start = node.start_byte
        arguments = [self._argument(operand) for operand in link.operands]
        if node.type == "macro_invocation":  # a format string may name variables
            for match in _PLACEHOLDER.finditer(self.source, start, node.end_byte):
                self.read((match[1].decode(),), match.start(1))
        if callee in (("getattr",), ("setattr",), ("vars",)) and arguments:
            return self._reflect(callee[0], link.operands, start)
        is_shared = callee[-1] in SHARING and len(callee) <= 2 and values is not None
        call = Invocation(callee, start, arguments, is_nested=False, is_shared=is_shared)
        self.effects.calls.append(call)
        for argument in arguments:
            if is_shared and values is not None and may_be_helper(call):
                self._handed_on.append((argument.values, values))
            is_own = not is_shared or may_be_helper(call)
            self.visit([argument.node], argument.values if is_own else values)
        if callee[0] == UNNAMED and not changes_nothing(call):
            # As in `(a or b).append(x)`: the receiver counts as one more argument.
            arguments.append(Argument(node, "", True, held))
        return (*callee, CALL)

    def _argument(self, node: Node) -> Argument:
        inner = named(node) if node.type in ("keyword_argument", "argument", "pair") else []
        label = field_of(node, "name", "key") if inner else None
        is_spread = (inner[-1] if inner else node).type in kinds.SPREADS
        return Argument(node, self.chains.name(label) if label else "", is_spread, [])

    def _reflect(self, function: str, operands: list[Node], start: int) -> Access:
        """`getattr(a, "b")` is `a.b`."""
        key = self.chains.string(operands[1]) if len(operands) > 1 else None
        self.visit(operands[1:])
        root, links = self.chains.read(operands[0])
        access = tuple(link.part for link in links)
        if root or len(links) > _MAX_LINKS or any(link.operands for link in links):
            self.visit(operands[:1])
            access = (UNNAMED,)
        access = (*access, ANY if key is None else KEY + key)
        if function != "setattr":
            return access
        self.effects.writes.append(Write(access, Effect.UPDATE, start))
        return (UNNAMED,)

    def note_changes_in_place(self) -> None:
        """Any call may change its receiver and its arguments. It runs once all is walked."""
        effects, end = self.effects, 0
        for given, values in reversed(self._handed_on):
            values.extend(given)
        effects.calls.sort(key=lambda call: call.start)
        outermost = -1
        for index, call in enumerate(effects.calls):
            if outermost < call.start < end:
                effects.calls[index] = call._replace(is_nested=True)
            elif call.arguments:
                outermost, end = call.start, max(end, call.arguments[-1].node.end_byte)
        for call in effects.calls:
            is_harmless = changes_nothing(call)
            # A function of the workspace may change an argument, whatever it is called.
            if is_harmless and not (sounds_like_question(call.name) or may_be_helper(call)):
                continue
            receiver = () if is_harmless else holder_of(call.callee[:-1])
            if receiver and receiver != (SELF,) and receiver[0] != UNNAMED:
                effects.writes.append(Write(receiver, Effect.RECEIVE, call.start, call=call))
            for position, argument in enumerate(call.arguments):
                effects.writes += [
                    Write(access, Effect.PASS, read.start, call=call, argument=position)
                    for read in argument.values
                    if (access := shared_part(read.access))
                ]


def shared_part(access: Access) -> Access:
    """The object that a value is a part of. Empty if a call may have made it anew."""
    if CALL not in access:
        return access if access[0] != UNNAMED else ()
    name = access[access.index(CALL) - 1]
    return holder_of(access) if is_name(name) and name in SHARING and access[0] != name else ()
