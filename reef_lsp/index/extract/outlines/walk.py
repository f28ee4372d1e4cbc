"""Walks a file's definitions, and never the bodies of its functions."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from tree_sitter import Node

from reef_lsp.index.extract.source import Source
from reef_lsp.index.extract.symbols import Symbols
from reef_lsp.index.file_facts import FileFacts, Import

Definer = Callable[[Source, Node, Symbols], None]


class Outline(NamedTuple):
    definitions: Mapping[str, str | Definer]  # a symbol's kind, if the node has a `name` field
    containers: frozenset[str]  # nodes whose children may be definitions
    import_word: re.Pattern[bytes]
    imports: Callable[[Source, Node], Iterable[Import]]  # given the node around such a word

    def read(self, source: Source) -> FileFacts:
        symbols, pending = Symbols(source), source.root.named_children[::-1]
        while pending:
            node = pending.pop()
            definer = self.definitions.get(node.type)
            if isinstance(definer, str):
                symbols.add(node, node.child_by_field_name("name"), definer, body_of(node))
            elif definer:
                definer(source, node, symbols)
            if node.type in self.containers or node.is_error:
                pending += reversed(node.named_children)
        nodes = dict.fromkeys(source.find(self.import_word))
        imports = tuple(one for node in nodes for one in self.imports(source, node) if one.module)
        return FileFacts(symbols=symbols.finish(), imports=imports)


def body_of(node: Node) -> Node | None:
    field = node.child_by_field_name
    return field("body") or field("accessors") or field("value") or field("right")


def children_of(node: Node | None, *types: str) -> list[Node]:
    return [child for child in node.named_children if child.type in types] if node else []


def unquoted(source: Source, node: Node | None) -> str:
    return source.text(node).strip("\"'`<>")
