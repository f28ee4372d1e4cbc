"""Finds SQL in the strings of any language, and tells it from prose."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.source import MAX_MATCHES, Source, ancestors, parts
from reef_lsp.index.extract.tables.sql import HOLE, is_name, tokens_of, uses_in
from reef_lsp.index.file_facts import TableUse
from reef_lsp.syntax.language import kinds

_MAX_QUERY = 20_000
# One search for each word is several times quicker than one for all of them.
_HINTS = [re.compile(word + rb"[\s\\*]") for word in (b"select", b"insert", b"update", b"delete")]
_START = re.compile(
    r"(?:[\s(]|--[^\n]*\n|/\*.*?\*/)*+(?:begin;\s*)?"
    r"(select\b.+?\bfrom\s"
    r"|insert\s+(?:or\s+\w+\s+|ignore\s+)?into\s+\S+?"
    r"(?:\s*\(|\s+(?:values|select|default|set|as|\x00))"
    r"|update\s+(?:\S+\s+){1,3}set\s+(?:\x00|%s|\{|\(|\S+?\s*=)|delete\s+from\s"
    r"|with\s+(?:recursive\s+)?\S+\s*(?:\([^)]*\)\s*)?as\s[\w\s]*\()",
    re.IGNORECASE | re.DOTALL,
)
_SIGNS = re.compile(
    r"[*=?$\x00]|\w\(|\bvalues\b|\bwhere\b|%s|:\w|\b(?:order by|group by|limit \d|is null)",
    re.IGNORECASE,
)
_PROSE = kinds("the a an this that your my our which each one here there it them")
_RUNS = re.compile(
    rb"(?i)(?:sql|query|exec|prepare|raw|fetch|text|\.all|\.get|\.run)\w*[\s(=:]*\w?$"
)
_BUILDS = re.compile(
    rb"(?i)(?:append|push|add|concat|builder|buffer|write\w*|printf|format!?|scope\w*|tenant\w*)"
    rb"\(\s*\w?$"
)
_FORMATS = re.compile(rb"[\s)]*(?:%|\.\s*format|\.replace|\.concat|\.append)")
_FIELDS = re.compile(r"%(?:\(\w+\))?[sdv]|\{[\w.]*\}")
_ASSIGNED = re.compile(rb"(\w+)\s*(?::\s*\w+\s*)?:?=[\s(]*$")
_GROWN = (
    rb"\bNAME\s*(?:\+|\.=|<<|%|\.\s*(?:format|replace|concat|append|\$)|\. )|\{NAME\}|\+\s*NAME\b"
    rb"|\bNAME\b[\w, ]{0,40}=[^\n]{0,200}\bNAME\b"
)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)

_LITERALS = kinds(
    """string template_string string_literal raw_string_literal interpreted_string_literal
    encapsed_string verbatim_string_literal interpolated_string_expression heredoc nowdoc
    heredoc_body"""
)
_TEXT = re.compile(r"content|fragment|escape_sequence|nowdoc_string")
_QUOTES = re.compile(r"start|end|quote|delimiter")
_JOINS = frozenset(("concatenated_string", "binary_operator", "binary_expression", "binary"))
_CHOICES = ("parenthesized_expression", "ternary_expression", "conditional_expression")
_HANDED_ON = kinds("""list array return_statement arrow_function augmented_assignment
    augmented_assignment_expression template_substitution""")


def sql_uses(source: Source) -> Iterator[TableUse]:
    lowered, seen = source.data.lower(), set[int]()
    places = sorted(match.start() for hint in _HINTS for match in hint.finditer(lowered))
    source.is_cut_short |= len(places) > MAX_MATCHES
    joined_to = 0
    for place in places[:MAX_MATCHES]:
        if place < joined_to:
            continue
        node = source.root.named_descendant_for_byte_range(place, place + 6)
        literal = _literal_around(node) if node else None
        if literal:
            whole = _expression_around(source, literal)
            joined_to = whole.end_byte if whole != literal else 0
            if whole.id not in seen:
                seen.add(whole.id)
                yield from _uses(source, whole)


def _literal_around(node: Node) -> Node | None:
    if node.type in _LITERALS:
        return node
    if _TEXT.search(node.type):
        return next((outer for outer in ancestors(node) if outer.type in _LITERALS), None)
    return None


def _is_join(source: Source, node: Node) -> bool:
    return node.type in _JOINS and source.field(node, "operator") in ("", "+", ".")


def _expression_around(source: Source, node: Node) -> Node:
    for outer in ancestors(node):
        if not _is_join(source, outer):
            break
        node = outer
    return node


def _text_of(source: Source, whole: Node) -> str:
    pieces, pending = [], [whole]
    while pending:
        node = pending.pop()
        if _is_join(source, node) or node.type in ("heredoc", "nowdoc", "nowdoc_body"):
            pending += reversed(parts(node))
        elif node.type in _LITERALS:
            inner = parts(node)
            pending += reversed(inner)
            pieces += [] if inner else [source.text(node).lstrip("@").strip("\"'`")]
        elif _TEXT.search(node.type):
            # PHP's heredocs come line by line, without their line ends.
            is_line = node.start_point[1] == 0
            pieces.append("\n" * is_line + source.text(node))
        elif not _QUOTES.search(node.type):
            pieces.append(HOLE)
    return _ESCAPE.sub(lambda m: "\n" if m[1] in "nrt\n" else m[1], "".join(pieces))


def _uses(source: Source, whole: Node) -> Iterator[TableUse]:
    if whole.end_byte - whole.start_byte > _MAX_QUERY:
        return
    text, parent = _text_of(source, whole), whole.parent
    start = _START.match(text)
    # A string that stands alone is a docstring.
    if start is None or parent is None or parent.type == "expression_statement":
        return
    before = source.data[max(whole.start_byte - 80, 0) : whole.start_byte]
    is_built = _BUILDS.search(before) is not None
    if is_built or _FORMATS.match(source.data, whole.end_byte):
        text = _FIELDS.sub(HOLE, text)
    text = re.sub(r"\{[\w.]*\}", HOLE, text)
    tokens = tokens_of(text)
    if _is_prose(text, start[1], tokens, is_run=_RUNS.search(before) is not None):
        return
    is_open = is_built or _is_continued(source, whole, before)
    for use in uses_in(tokens):
        partial = use.partial or is_open
        yield TableUse(use.table, use.operation, source.span(whole), "sql", use.columns, partial)


def _is_prose(text: str, opening: str, tokens: list[str], is_run: bool) -> bool:
    words = [token.lower() for token in tokens]
    after = next((i for i, word in enumerate(words) if word in ("from", "into", "update")), 0)
    following = [*words[after + 1 : after + 4], "", "", ""]
    if following[0] in _PROSE and not is_run:
        return True
    runs_on = all(
        is_name(word) and HOLE not in word for word in following[1:3]
    )  # more than an alias
    if runs_on or text.rstrip().endswith((".", "!", ":")):
        return True
    if opening[:4].isupper():
        return False
    is_sentence = not opening[:4].islower()
    return not is_run and not (
        _SIGNS.search(text) and (not is_sentence or "*" in text or "=" in text)
    )


def _is_continued(source: Source, whole: Node, before: bytes) -> bool:
    """Whether other code may add to the text."""
    holder = next((outer for outer in ancestors(whole) if outer.type not in _CHOICES), None)
    if holder and (holder.type in _HANDED_ON or _is_join(source, holder)):
        return True
    assigned = _ASSIGNED.search(re.sub(rb"(?:sql|SQL)$", b"", before))
    if assigned is None:
        return False
    around = (n for n in ancestors(whole) if re.search("function|method", n.type))
    end = next(around, source.root).end_byte
    rest = source.data[whole.end_byte : min(end, whole.end_byte + _MAX_QUERY)]
    return re.search(_GROWN.replace(b"NAME", assigned[1]), rest) is not None
