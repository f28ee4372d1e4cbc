"""TOML. A key has one path, whether it is written with a header, with dots or in braces."""

import tomllib

import tree_sitter_toml
from tree_sitter import Language, Node

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Format, Token, Unreadable
from reef_lsp.anchors.structured.identity import label_of
from reef_lsp.anchors.structured.readers.trees import MAX_SIZE, parse, parts, text_of

_GRAMMAR = Language(tree_sitter_toml.language())


class _TomlReader:
    def __init__(self, tree: EntryTree) -> None:
        self._tree = tree
        self._tables: dict[tuple[Entry, str], Entry] = {}

    def read(self) -> None:
        for node in parts(parse(_GRAMMAR, self._tree)):
            if node.type == "pair":
                self._pair(self._tree.root, node)
            else:
                self._table(node)

    def _table(self, node: Node) -> None:
        key, *pairs = parts(node)
        *outer, last = self._keys(key)
        table = self._descend(self._descend_all(self._tree.root, outer, node), last, node)
        if node.type == "table_array_element":
            table.shape = "["
            table = self._tree.add_item(table, node.start_byte)
        table.shape, table.start, table.key_end = "{", node.start_byte, node.start_byte
        table.end = max(key.end_byte + 1 + table.is_item, pairs[-1].end_byte if pairs else 0)
        for pair in pairs:
            self._pair(table, pair)

    def _pair(self, table: Entry, node: Node) -> None:
        key, value = parts(node)
        *outer, last = self._keys(key)
        parent = self._descend_all(table, outer, node)
        entry = self._tree.add(parent, node.start_byte, node.start_byte, last, label_of(last))
        self._value(entry, value)

    def _value(self, entry: Entry, node: Node) -> None:
        entry.end = node.end_byte
        if node.type == "inline_table":
            entry.shape = "{"
            for pair in parts(node):
                self._pair(entry, pair)
        elif node.type == "array":
            entry.shape = "["
            for item in parts(node):
                self._value(self._tree.add_item(entry, item.start_byte), item)
        else:
            text = '"' + self._string(node) if node.type == "string" else text_of(self._tree, node)
            entry.tokens = (Token(text, *node.byte_range),)

    def _descend_all(self, table: Entry, keys: list[str], node: Node) -> Entry:
        for key in keys:
            table = self._descend(table, key, node)
            if table.shape == "[":
                table = table.children[-1]
        return table

    def _descend(self, table: Entry, key: str, node: Node) -> Entry:
        if (table, key) not in self._tables:
            inner = self._tree.add(table, node.start_byte, node.start_byte, key, label_of(key))
            inner.shape, inner.end = "{", node.end_byte
            self._tables[table, key] = inner
        return self._tables[table, key]

    def _keys(self, node: Node) -> list[str]:
        nodes = []
        while node.type == "dotted_key":
            node, last = parts(node)
            nodes.append(last)
        return [self._string(key) for key in (node, *reversed(nodes))]

    def _string(self, node: Node) -> str:
        text = text_of(self._tree, node)
        if node.type == "bare_key":
            return text
        if "\\" not in text and not text.startswith(('"""', "'''")):
            return text[1:-1]
        try:
            return str(tomllib.loads(f"value = {text}")["value"])
        except tomllib.TOMLDecodeError:
            raise Unreadable(node.start_byte) from None


TOML = Format(lambda tree: _TomlReader(tree).read(), max_size=MAX_SIZE)
