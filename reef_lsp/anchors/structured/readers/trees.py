"""What the readers that have a tree-sitter grammar share."""

import re

from tree_sitter import Language, Node

from reef_lsp.anchors.structured.entry import EntryTree, TooLarge, Unreadable
from reef_lsp.syntax.bounded import OverLimit, parse_bounded
from reef_lsp.syntax.suspects import errors

MAX_SIZE = 4_000_000
_MEMORY = 400_000_000
_COMMENT_START = re.compile(r"#|/[/*]")


def parse(language: Language, tree: EntryTree) -> Node:
    """The root, with one byte for each character. Also notes the comments."""
    source = re.sub(r"[^\x00-\x7f]", "x", tree.source).encode() + b"\n"
    try:
        root = parse_bounded(language, source, _MEMORY, None).root_node
    except OverLimit:
        raise TooLarge from None
    for error in errors(root):
        raise Unreadable(error.start_byte, max(error.end_byte - 1, 0))
    position = 0
    while match := _COMMENT_START.search(tree.source, position):
        node = root.descendant_for_byte_range(match.start(), match.start() + 1)
        position = match.end()
        if node and node.type == "comment":
            tree.comments.append(node.byte_range)
            position = node.end_byte
    return root


def parts(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def text_of(tree: EntryTree, node: Node) -> str:
    return tree.source[node.start_byte : node.end_byte]
