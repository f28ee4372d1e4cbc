"""Loads a language's grammar, and turns its tables into look-ups by node kind."""

import threading
from collections import deque
from functools import cache
from importlib import import_module
from time import thread_time

import tree_sitter
from tree_sitter import Node, Parser, Tree

from reef_lsp.syntax.edits import edited_tree
from reef_lsp.syntax.language import Language, Rewrite
from reef_lsp.syntax.tokens import TokenRules, Writer

_ERROR = 0xFFFF
_CONSTANTS = frozenset(b"True False None true false null nil undefined NULL self this".split())
# Of CPU: some fifty times what sound code needs. Recovering from errors can take cubic time.
_SECONDS = 1.0
_SECONDS_PER_BYTE = 8e-6
_CHUNK = 512


class TooSlow(Exception):
    """The parser was stopped, so there is no tree."""


class Grammar:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._grammar = grammar = tree_sitter.Language(language.grammar())
        self._local = threading.local()
        self._typed: tuple[Tree, bytes] | None = None
        self._too_slow = deque[int](maxlen=64)  # hashes; a server would try each again and again
        named: dict[int, str] = {}
        tokens: dict[int, str] = {}
        for kind in range(grammar.node_kind_count):
            table = named if grammar.node_kind_is_named(kind) else tokens
            table[kind] = grammar.node_kind_for_id(kind) or ""
        by_name = _rewrites(language)
        rewrites = {kind: by_name[name] for kind, name in named.items() if name in by_name}
        rewrites |= {kind: Writer.skip for kind, name in tokens.items() if name in ("\n", "")}
        rewrites |= {kind: _directive for kind, name in tokens.items() if _is_directive(name)}
        rewrites[_ERROR] = Writer.error
        optional = {
            kind: frozenset(k for k, text in tokens.items() if text in dropped.split())
            for kind, name in named.items()
            if (dropped := language.optional.get(name))
        }
        self.rules = TokenRules(language, rewrites, optional)
        self.keywords = _CONSTANTS | {
            text.encode() for kind, text in tokens.items() if grammar.node_kind_is_visible(kind)
        }
        self.structural = language.compounds | language.clauses | language.blocks
        self.no_statement = language.comments | language.ignored | {"empty_statement"}
        self.definitions = language.functions | language.classes
        self.not_simple = self.structural | self.definitions | language.wrappers

    def parse(self, source: bytes, earlier: Tree | None = None) -> Tree:
        """Raises TooSlow."""
        if self._too_slow and hash(source) in list(self._too_slow):
            raise TooSlow
        deadline = thread_time() + _SECONDS + len(source) * _SECONDS_PER_BYTE
        is_parsing = True  # afterwards, the tree reads its nodes' text through `read`

        def read(byte: int, _: object) -> bytes:
            return b"" if is_parsing and thread_time() > deadline else source[byte : byte + _CHUNK]

        tree = self._parser().parse(read, earlier) if earlier else self._parser().parse(read)
        is_parsing = False
        if thread_time() > deadline:
            self._too_slow.append(hash(source))
            raise TooSlow
        return tree

    def reparse(self, source: bytes) -> Tree:
        """Quicker if the last source that came this way differs only within one line.

        How a parser recovers depends on what it reuses, so a tree with errors is made afresh.
        """
        edited = self._typed and edited_tree(*self._typed, source)
        tree = edited and self.parse(source, edited)
        if not tree or tree.root_node.has_error:
            tree = self.parse(source)
        if not tree.root_node.has_error:
            self._typed = tree, source
        return tree

    def _parser(self) -> Parser:
        parser: Parser | None = getattr(self._local, "parser", None)
        if parser is None:
            parser = self._local.parser = Parser(self._grammar)
        return parser


def _is_directive(token: str) -> bool:
    return token.startswith("#") and token[1:].isalpha()


def _directive(writer: Writer, node: Node) -> int:
    """Formatters indent C's directives after the `#`."""
    return writer.token(node.type.encode(), node.byte_range)


def _rewrites(language: Language) -> dict[str, Rewrite]:
    general: list[tuple[frozenset[str], Rewrite]] = [
        (language.comments | language.ignored, Writer.skip),
        (language.verbatim, Writer.verbatim),
        (language.literals, Writer.literal),
        (language.imports, Writer.listing),
        (language.functions, Writer.function),
    ]
    return {kind: rewrite for names, rewrite in general for kind in names} | {**language.rewrites}


@cache
def load(name: str) -> Grammar:
    return Grammar(import_module(f"reef_lsp.syntax.languages.{name}").LANGUAGE)
