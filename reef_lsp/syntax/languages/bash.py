"""Bash, and the shells that it is a superset of."""

import re
from collections.abc import Iterator

import tree_sitter_bash
from tree_sitter import Node

from reef_lsp.syntax.language import Declared, Language, each, kinds
from reef_lsp.syntax.languages.common import quoted, rewrite_all
from reef_lsp.syntax.tokens import Writer

_VARIABLE = re.compile(rb"\$\{?(\w+)")
_SETTERS = b"read|mapfile|readarray|getopts|let|alias|printf"
_MARGIN = re.compile(rb"^\t+", re.MULTILINE)


def _substitution(writer: Writer, node: Node) -> int:
    """Backquotes are `$( )`, but for how they read a backslash."""
    children = list(writer.children(node))
    if node.has_error or (children[0].type == "`" and b"\\" in writer.text(node)):
        return writer.raw(node)
    opening, *inner, closing = children
    # In a string, the grammar counts the spaces before the opening as part of it.
    spaces = writer.text(opening).removesuffix(opening.type.encode())
    count = writer.token(spaces + (b"$`" if opening.type == "$`" else b"$("), opening.byte_range)
    count += writer.write_all(node, inner)
    return writer.close(count + writer.token(b")", closing.byte_range))


def _heredoc(writer: Writer, node: Node) -> int:
    start = writer.source.rfind(b"\n", 0, node.start_byte) + 1  # the node lacks its indentation
    text = writer.source[start : node.end_byte]
    if writer.path and any(child.type == "<<-" for child in writer.path[-1].children):
        text = _MARGIN.sub(b"", text)
    count = writer.token(b'"' + text, node.byte_range)
    for name in _VARIABLE.findall(text):
        count += writer.token(name, node.byte_range)  # so that they count as mentioned
    return writer.close(count)


def _set_by(node: Node) -> Iterator[Declared]:
    """The names that a builtin such as `read` sets."""
    name, words = node.child_by_field_name("name"), node.children_by_field_name("argument")
    if name is None or name.text not in _SETTERS.split(b"|"):
        return
    if name.text == b"printf":
        words = words[1:2] if words and words[0].text == b"-v" else []
    for argument in words:
        word = argument.children[0] if argument.type == "concatenation" else argument
        if word.type == "word" and not (word.text or b"").startswith(b"-"):
            yield Declared(word)


def _variables(node: Node) -> Iterator[Declared]:
    """Those that are declared, unset, or given a default by `${name:=value}`."""
    if node.type != "expansion" or any(child.type in ("=", ":=") for child in node.children):
        yield from (Declared(child) for child in node.children if child.type == "variable_name")


_COMPOUNDS = "if_statement for_statement while_statement case_statement"

LANGUAGE = Language(
    grammar=tree_sitter_bash.language,
    blocks=kinds("compound_statement do_group"),
    functions=kinds("function_definition"),
    classes=frozenset(),
    compounds=kinds(f"{_COMPOUNDS} c_style_for_statement"),
    clauses=kinds("elif_clause else_clause case_item"),
    openers={**each("if_statement elif_clause", "then"), "else_clause": "else", "case_item": ")"},
    wrappers=kinds("redirected_statement"),
    punctuation=kinds("{ } ; do done"),
    comment_start=re.compile(b"#"),
    optional={
        **each(f"{_COMPOUNDS} elif_clause else_clause", "; fi esac"),
        **each("compound_statement do_group subshell command_substitution", ";"),
        "process_substitution": ";",
        "case_item": "( ; ;;",
        "function_definition": "function ( )",
    },
    verbatim=kinds("expansion translated_string"),
    rewrites={
        **rewrite_all("string raw_string", quoted(b"$`!")),
        "command_substitution": _substitution,
        "heredoc_body": _heredoc,
    },
    literals=kinds("array"),
    bindings={"variable_assignment": "name", "for_statement": "variable"},
    declarers={
        **dict.fromkeys(("declaration_command", "unset_command", "expansion"), _variables),
        "command": _set_by,
    },
    global_writes=re.compile(rb"\b(?:(?:%s|for|unset) (.*)|(\w++)(?:\[.*?\])?[+:]?=)" % _SETTERS),
    header=re.compile(rb"(?:if|for|while|until|case)\b.*"),
    member=b"",
)
