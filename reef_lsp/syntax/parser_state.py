"""Looks into a running parser, for what tree-sitter's interface does not tell.

The structures mirror `parser.c`, `stack.c` and `subtree.h` of the tree-sitter release that Reef
pins, as far as they are needed. They have no `long`, so Windows lays them out as other systems do.
Compare them when the pin changes.
"""

import sys
from ctypes import Structure, c_bool, c_char, c_uint16, c_uint32, c_void_p, sizeof
from typing import Any

from tree_sitter import Language, Parser

from reef_lsp.model.errors import ReefError

STEPS_PER_REPORT = 100  # the parser calls its progress callback this often
_END = _ERROR_STATE = 0


def _struct(**fields: Any) -> Any:
    return type("Struct", (Structure,), {"_fields_": list(fields.items())})


_Length = c_uint32 * 3
_Subtree = c_void_p * (8 // sizeof(c_void_p))  # a pointer first, in 8 bytes on every machine
_Array = _struct(contents=c_void_p, size=c_uint32, capacity=c_uint32)
_Lexer = _struct(
    data=_struct(lookahead=c_uint32, symbol=c_uint16, functions=c_void_p * 6),
    positions=_Length * 3,
    ranges_and_chunk=c_void_p * 2,
    input=_struct(payload=c_void_p, read=c_void_p, encoding=c_uint32, decode=c_void_p),
    logger=c_void_p * 2,
    counters=c_uint32 * 8,
    debug_buffer=c_char * 1024,
)
_Parser = _struct(
    lexer=_Lexer,
    stack=c_void_p,
    tree_pool=_Array * 2,
    language=c_void_p,
    wasm_store=c_void_p,
    reduce_actions=_Array,
    finished_tree=_Subtree,
    scratch=_Array * 3,
    token_cache=_struct(token=_Subtree, last_external_token=_Subtree, byte_index=c_uint32),
    reusable_node=_struct(stack=_Array, last_external_token=_Subtree),
    scanner_and_dot_graph=c_void_p * 2,
    accept_count=c_uint32,
    operation_count=c_uint32,
)
_StackHead = _struct(
    node=c_void_p,
    summary=c_void_p,
    node_count_at_last_error=c_uint32,
    last_external_token=_Subtree,
    lookahead_when_paused=_Subtree,
    status=c_uint32,
)
_StackNode = _struct(
    state=c_uint16,
    position=_Length,
    links=_struct(node=c_void_p, subtree=_Subtree, is_pending=c_bool) * 8,
    link_count=c_uint16,
)
_Token = _struct(
    counts=c_uint32 * 10,
    symbol=c_uint16,
    state_and_flags=c_uint16 * 2,
    scanner_state=_struct(data=c_void_p * (24 // sizeof(c_void_p)), length=c_uint32),
)


class ParserState:
    """To be used only from the callbacks of its parser, while that stands still."""

    def __init__(self, parser: Parser, language: Language) -> None:
        self.parser = parser  # owns the memory that is read here
        self._language = language
        if sys.implementation.name != "cpython":  # only there is an object's id its address
            raise ReefError(f"Reef cannot parse on {sys.implementation.name}", "Use CPython.")
        address = c_void_p.from_address(id(parser) + object.__basicsize__).value
        self._fields = _Parser.from_address(address)
        if self._fields.language != hash(language):  # a language's hash is its address
            raise ReefError("tree-sitter is not the release that Reef needs", "Install Reef again.")

    def report_next_step(self) -> None:
        """Has the progress callback called before the next step, so that it can stop the parse."""
        self._fields.operation_count = STEPS_PER_REPORT - 1

    def scanner_bytes(self) -> int:
        """The size of the scanner's state, which is copied into each token that it makes."""
        tokens = filter(None, (head.last_external_token[0] for head in self._heads()))
        return max((_Token.from_address(t).scanner_state.length for t in tokens), default=0)

    def has_more_entries(self, limit: int) -> bool:
        """Whether the stack is larger than that."""
        seen = {head.node for head in self._heads()}
        pending = list(seen)
        while pending and len(seen) <= limit:
            new = [entry for entry in entries_below(pending.pop()) if entry not in seen]
            seen.update(new)
            pending += new
        return len(seen) > limit

    def unfinished_tops(self) -> list[int]:
        """If the next token is the end of the text, the top of each reading that cannot end."""
        token = self._fields.token_cache.token[0]
        # A small token is packed into its pointer, which is then odd.
        if not token or (token >> 8 & 0xFF if token & 1 else _Token.from_address(token).symbol):
            return []
        tops = (head.node for head in self._heads())
        return [top for top in tops if not self._can_end(_StackNode.from_address(top).state)]

    def _can_end(self, state: int) -> bool:
        lookaheads = state != _ERROR_STATE and self._language.lookahead_iterator(state)
        return bool(lookaheads and _END in lookaheads.symbols())

    def _heads(self) -> list[Any]:
        """One for each reading of the text that is being tried."""
        heads = _Array.from_address(self._fields.stack)
        return list((_StackHead * heads.size).from_address(heads.contents))


def entries_below(entry: int) -> list[int]:
    """Several, where the stack forks because the text can be read in several ways."""
    node = _StackNode.from_address(entry)
    return [link.node for link in node.links[: node.link_count]]
