"""HCL, as in Terraform. A block is known by its type and its labels."""

import re
import textwrap
from collections.abc import Iterator

import tree_sitter_hcl
from tree_sitter import Language, Node

from reef_lsp.anchors.structured.entry import Entry, EntryTree, Format, Token
from reef_lsp.anchors.structured.identity import label_of
from reef_lsp.anchors.structured.readers.trees import MAX_SIZE, parse, parts, text_of

_GRAMMAR = Language(tree_sitter_hcl.language())
_STRINGS = ("string_lit", "quoted_template", "heredoc_template")


def _read(tree: EntryTree) -> None:
    for node in parts(parse(_GRAMMAR, tree)):
        _members(tree, tree.root, node)


def _members(tree: EntryTree, parent: Entry, body: Node) -> None:
    for node in parts(body):
        if node.type == "block":
            _block(tree, parent, node)
        elif node.type in ("attribute", "object_elem"):
            name, value = parts(node)
            key = text_of(tree, name).strip('"')
            entry = tree.add(parent, node.start_byte, name.end_byte, key, label_of(key))
            _value(tree, entry, value)


def _block(tree: EntryTree, parent: Entry, node: Node) -> None:
    heading = [part for part in parts(node) if part.type in ("identifier", "string_lit")]
    names = [text_of(tree, part).strip('"') for part in heading]
    label = ".".join(map(label_of, names[:4]))
    block = tree.add(parent, node.start_byte, heading[-1].end_byte, "\n".join(names), label)
    block.end, block.shape = node.end_byte, "block"
    # A nested block with no label, such as `ingress`, may be one of many.
    block.is_item = len(names) == 1 and parent is not tree.root
    block.is_record = parent is tree.root and len(names) > 1
    for body in parts(node):
        if body.type == "body":
            _members(tree, block, body)
    if names[0] == "provider" and (alias := block.child("alias")):
        block.key += f"\n{alias.text}"


def _value(tree: EntryTree, entry: Entry, expression: Node) -> None:
    """Objects and tuples are entries, also as the argument of a call such as `jsonencode`."""
    entry.end, tokens, whole = expression.end_byte, [], _unwrapped(expression)
    arguments = parts(whole)[-1] if whole.type == "function_call" else None
    if arguments and len(parts(arguments)) == 1:
        only = _unwrapped(parts(arguments)[0])
        if only.type in ("object", "tuple"):
            tokens, whole = [_token(tree, parts(whole)[0])], only
    if whole.type == "object":
        entry.shape = "{"
        _members(tree, entry, whole)
    elif whole.type == "tuple":
        entry.shape = "["
        for item in parts(whole)[1:-1]:
            _value(tree, tree.add_item(entry, item.start_byte), item)
    else:
        tokens += _tokens(tree, whole)
    entry.tokens = tokens


def _unwrapped(node: Node) -> Node:
    while node.type in ("expression", "collection_value") and len(inner := parts(node)) == 1:
        node = inner[0]
    return node


def _tokens(tree: EntryTree, expression: Node) -> Iterator[Token]:
    pending = [expression]
    while pending:
        node = pending.pop()
        if node.child_count and node.type not in _STRINGS:
            children = [child for child in node.children if child.type != "comment"]
            # A line end does as well as a comma in an object, and the last comma is optional.
            pending += [
                child
                for index, child in enumerate(reversed(children))
                if child.type != "," or (node.type != "object" and not _is_last(node, index))
            ]
        else:
            yield _token(tree, node)


def _is_last(node: Node, from_end: int) -> bool:
    return from_end == (node.type == "tuple")


def _token(tree: EntryTree, node: Node) -> Token:
    text = text_of(tree, node)
    if node.type == "heredoc_template":
        lines = text.partition("\n")[2].rpartition("\n")[0]
        text = "<<" + (textwrap.dedent(lines) if text.startswith("<<-") else lines)
    return Token(text, *node.byte_range)


def _definitions(scope: Entry) -> Iterator[tuple[str, Entry]]:
    for entry in scope.children:
        kind, *labels = entry.key.split("\n")
        if kind == "for_each":
            yield "each", entry
        elif kind == "locals":
            yield from ((f"local.{local.key}", local) for local in entry.children)
        elif kind == "data":
            yield ".".join([kind, *labels]), entry
        elif kind == "resource":  # only the attribute that is read, and not all of the resource
            yield from ((".".join([*labels, one.key]), one) for one in entry.children)
        elif kind == "variable" and (default := entry.child("default")):
            yield ".".join(["var", *labels]), default


HCL = Format(
    _read,
    max_size=MAX_SIZE,
    mention=re.compile(
        r"\b(?:(?:var|local|(?:data|[a-z0-9]++_\w++) ?\. ?[\w-]++) ?\. ?[\w-]+|each\b)"
    ),
    definitions=_definitions,
    guards=frozenset({"count", "for_each"}),
)
