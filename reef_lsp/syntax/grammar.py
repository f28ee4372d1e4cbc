"""Loads a language's grammar, and turns its tables into look-ups by node kind."""

from collections import deque
from functools import cache
from importlib import import_module

import tree_sitter
from tree_sitter import Node, Query, Tree

from reef_lsp.syntax import jsx
from reef_lsp.syntax.bounded import TOO_DEEP, OverLimit, parse_bounded
from reef_lsp.syntax.edits import edited_tree
from reef_lsp.syntax.language import Language
from reef_lsp.syntax.tokens import Rewrite, TokenRules, Writer

_MAX_BYTES = 1_000_000
_ERROR = 0xFFFF
_CONSTANTS = frozenset(b"True False None true false null nil undefined NULL self this".split())


class Grammar:
    def __init__(self, language: Language, *, mends_jsx: bool = False) -> None:
        self.language = language
        self._mends_jsx = mends_jsx
        self._grammar = grammar = tree_sitter.Language(language.grammar())
        self._typed: tuple[Tree, bytes] | None = None
        # By the hash of the text, since a server would try each again and again.
        self._refused = deque[tuple[int, str]](maxlen=64)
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
        self.rules = TokenRules(language.comments, rewrites, optional, language.block_of)
        self.keywords = _CONSTANTS | {
            text.encode() for kind, text in tokens.items() if grammar.node_kind_is_visible(kind)
        }
        self.structural = language.compounds | language.clauses | language.blocks
        self.no_statement = language.comments | language.ignored | {"empty_statement"}
        self.definitions = language.functions | language.classes
        self.not_simple = self.structural | self.definitions | language.wrappers

    def parse(self, source: bytes, memory: int, earlier: Tree | None = None) -> Tree:
        """Raises OverLimit."""
        if len(source) > _MAX_BYTES:
            raise OverLimit("it is larger than 1 MB")
        if self.language.can_parse and not self.language.can_parse(source):
            raise OverLimit(TOO_DEEP)
        if self._refused and (cause := dict(self._refused.copy()).get(hash((source, memory)))):
            raise OverLimit(cause)
        try:
            tree = parse_bounded(self._grammar, source, memory, earlier)
            if self._mends_jsx and tree.root_node.has_error and jsx.may_have_bare_ampersand(source):
                return self._past_ampersands(source, memory) or tree
            return tree
        except OverLimit as error:
            self._refused.append((hash((source, memory)), str(error)))
            raise

    def query(self, text: str) -> Query:
        return Query(self._grammar, text)

    def _past_ampersands(self, source: bytes, memory: int) -> Tree | None:
        trial = parse_bounded(self._grammar, jsx.with_stand_ins(source), memory, None)
        mended = jsx.mended(source, trial.root_node)
        return None if mended == source else parse_bounded(self._grammar, mended, memory, None)

    def reparse(self, source: bytes, memory: int) -> Tree:
        """Quicker if the last source that came this way differs only within one line.

        How a parser recovers depends on what it reuses, so a tree with errors is made afresh.
        """
        edited = self._typed and edited_tree(*self._typed, source)
        tree = edited and self.parse(source, memory, edited)
        if not tree or tree.root_node.has_error:
            tree = self.parse(source, memory)
        if not tree.root_node.has_error:
            self._typed = tree, source
        return tree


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
    language = import_module(f"reef_lsp.syntax.languages.{name}").LANGUAGE
    return Grammar(language, mends_jsx=name in jsx.WITH_JSX)


@cache
def load_as_published(name: str) -> Grammar:
    """As anchor algorithm 1 had it: a bare `&` in JSX is an error."""
    return Grammar(load(name).language) if name in jsx.WITH_JSX else load(name)
