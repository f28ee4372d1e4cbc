"""Ruby."""

import re
from textwrap import dedent

import tree_sitter_ruby
from tree_sitter import Node

from reef_lsp.syntax.language import Definition, Language, by_fields, each, kinds
from reef_lsp.syntax.languages.common import parentheses, quoted
from reef_lsp.syntax.tokens import Writer

_INTERPOLATED = re.compile(rb"#\{([^}\n]*)\}")
_NAME = re.compile(rb"[@$]*\w+")


def _definition(node: Node) -> Definition:
    found = by_fields(node)
    owner = node.child_by_field_name("object") or node.child_by_field_name("value")
    return found._replace(path=(owner, *found.path)) if owner else found


def _block(writer: Writer, node: Node) -> int:
    """`{ |x| x + 1 }` is part of its statement, as a lambda is elsewhere."""
    body = node.child_by_field_name("body")
    return writer.plain(node) if body and len(writer.named(body)) < 2 else writer.function(node)


def _heredoc(writer: Writer, node: Node) -> int:
    """The grammar hangs the text on whatever follows, so it is fetched for the statement here."""
    source, opening = writer.source, writer.text(node)
    margin = rb"[ \t]*" if opening[2:3] in b"~-" else b""
    word = re.escape(opening[2:].lstrip(b"~-").strip(b"'\"`"))
    start = source.find(b"\n", node.end_byte) + 1 or len(source)
    # An earlier heredoc of this line may end in the same word.
    earlier = source.count(b"<<", source.rfind(b"\n", 0, node.start_byte) + 1, node.start_byte)
    end = len(source)
    ends = re.compile(rb"^%s%s$" % (margin, word), re.MULTILINE).finditer(source, start)
    for _, match in zip(range(earlier + 1), ends, strict=False):
        end = match.start()
        if not _has_heredoc_at(node, match.end() + 1):
            break
    text = source[start:end]
    if opening[2:3] == b"~":
        text = dedent(text.decode("latin-1")).encode("latin-1")
    count = writer.token(opening + b"\n" + text, node.byte_range)
    for name in _NAME.findall(b" ".join(_INTERPOLATED.findall(text))):
        count += writer.token(name, node.byte_range)  # so that they count as mentioned
    return writer.close(count)


def _has_heredoc_at(root: Node, byte: int) -> bool:
    while root.parent:
        root = root.parent
    node = root.descendant_for_byte_range(byte, byte + 1)
    while node and node.type != "heredoc_body":
        node = node.parent
    return node is not None


_COMPOUNDS = "if unless while until for case case_match begin"

LANGUAGE = Language(
    grammar=tree_sitter_ruby.language,
    blocks=kinds("body_statement block_body then do"),
    functions=kinds("method singleton_method do_block block"),
    classes=kinds("class module singleton_class"),
    compounds=kinds(_COMPOUNDS),
    clauses=kinds("elsif else when in_clause rescue ensure"),
    openers={"begin": "begin", "else": "else", "ensure": "ensure"},
    punctuation=kinds("; then do end"),
    definition=_definition,
    comment_start=re.compile(rb"#|=begin"),
    ignored=kinds("heredoc_body empty_statement"),
    detached=kinds("heredoc_body"),
    optional={
        **each("array hash method_parameters", ","),
        **each(f"{_COMPOUNDS} method singleton_method class module singleton_class", "; end"),
        **each("body_statement block_body else ensure elsif when rescue do_block", ";"),
        "then": "; then",
        "do": "; do end",
        "argument_list": ",",
    },
    verbatim=kinds("regex subshell delimited_symbol bare_string bare_symbol"),
    rewrites={
        "string": quoted(b"#"),
        "block": _block,
        "heredoc_beginning": _heredoc,
        "parenthesized_statements": parentheses(
            "assignment if unless while until", operands="identifier integer", never="range"
        ),
    },
    literals=kinds("array hash string_array symbol_array"),
    bindings={**each("assignment operator_assignment", "left"), "for": "pattern", "alias": "name"},
    global_writes=re.compile(rb"(\$\w+)(?=[\w$, ]*[-+*/|&<]*=)"),
    header=re.compile(rb"(?:def|class|module|if|unless|while|until|begin)\b.*|.* do(?: \|.*)?"),
    calls={"call": "method"},
    strings=kinds("string simple_symbol"),
)
