"""Parses a file that is being typed.

Left alone, a parser lets one open bracket swallow the definitions after it. So the lines at fault
are found by trial and set aside: replaced by spaces, which keeps every position as it was.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from tree_sitter import Node, Tree

from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.lines import normalise

_MAX_TRIALS = 24
_TRIAL_BYTES = 3_000_000  # all trials together parse no more than this
_TRIALS_PER_ERROR = 8

_INDENT = re.compile(rb"[ \t]*")
_NEXT_LINE = re.compile(rb"\n([ \t]*)\S")
_STRING = rb""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`[^`\n]*+`"""
_NOT_CODE = re.compile(rb"\"\"\"|'''|" + _STRING + rb"|(?:^|\s)(?:#|//|/?\*(?:\s|\*|$)).*")
_C_TEXT = re.compile(rb"/\*[\s\S]*?(?:\*/|\Z)|//.*|" + _STRING)
_UNINDENTED = (b"namespace ", b"extern ")  # what these open is often not indented


@dataclass(frozen=True)
class Parse:
    original: bytes
    source: bytes  # what the tree is of
    tree: Tree
    has_errors: bool
    set_aside: tuple[tuple[int, int], ...] = ()

    def set_aside_in(self, start: int, end: int) -> list[bytes]:
        lines = self.set_aside
        return [normalise(self.original[low:high]) for low, high in lines if start <= low < end]

    def continued(self, start: int, end: int) -> int:
        """The end of a statement, with a line that was set aside if it is indented under it."""
        for low, high in self.set_aside:
            follows = low >= end and not self.source[end:low].strip()
            if follows and _indent(self.original, low) > _indent(self.original, start):
                end = high
        return end


def parse(grammar: Grammar, source: bytes) -> Parse:
    best = Parse(source, source, tree := _tree(grammar, source), tree.root_node.has_error)
    trials = min(_MAX_TRIALS, _TRIAL_BYTES // (len(source) + 1))
    damage = _damage(best.tree.root_node)
    while damage[0] and trials > 0:
        current = best
        for line in _suspects(grammar, current)[: min(trials, _TRIALS_PER_ERROR)]:
            trials -= 1
            trial = _without(grammar, current, line)
            left = _damage(trial.tree.root_node)
            if left[0] <= damage[0] and left[1] < damage[1]:
                best, damage = trial, left
            if not damage[0]:
                break
        if best is current:
            break
    if grammar.language.unfinished:
        for byte in grammar.language.unfinished(best.tree.root_node, best.source)[:4]:
            best = _without(grammar, best, _line_at(best.source, byte))
    return best


def _tree(grammar: Grammar, source: bytes) -> Tree:
    """Only the parser sees mended text. Tokens are always read from the real one."""
    tree, language = grammar.parse(source), grammar.language
    is_doubtful = tree.root_node.has_error or language.lex
    if language.mend and is_doubtful and (mended := language.mend(source)) != source:
        return min(grammar.parse(mended), tree, key=lambda tree: _damage(tree.root_node))
    return tree


def _without(grammar: Grammar, parse: Parse, line: tuple[int, int]) -> Parse:
    start, end = line
    filler = grammar.language.filler.ljust(end - start)[: end - start]
    source = parse.source[:start] + filler + parse.source[end:]
    set_aside = tuple(sorted({*parse.set_aside, line}))
    return Parse(parse.original, source, _tree(grammar, source), True, set_aside)


def _errors(root: Node) -> Iterator[Node]:
    """The outermost nodes that are in error or missing, in source order."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        inner = [] if node.is_error else [child for child in node.children if child.has_error]
        if inner:
            pending += reversed(inner)
        else:
            yield node


def _damage(root: Node) -> tuple[int, int]:
    """Whether anything is in error, and how much."""
    size = sum(100 + node.end_byte - node.start_byte for node in _errors(root))
    return bool(size), size


def _suspects(grammar: Grammar, parse: Parse) -> list[tuple[int, int]]:
    """The lines that may be at fault, likeliest first."""
    source, root, language = parse.source, parse.tree.root_node, grammar.language
    if language.lex and _is_balanced(source):
        return []  # errors are normal here, and only brackets and quotes tell of typing
    faulty = [node for node in root.children if node.has_error] if not root.is_error else []
    start = source.rfind(b"\n", 0, faulty[0].start_byte if faulty else 0) + 1
    places = list(islice(_unbalanced(source, start), 4))
    if not language.lex:
        for error in islice(_errors(root), 3):
            places += _around(error, source)
    return [
        line
        for line in dict.fromkeys(_line_at(source, place) for place in places)
        if line[0] < line[1] and line not in parse.set_aside
        if (node := root.descendant_for_byte_range(line[0], line[0] + 1)) is None
        or node.type not in language.comments
    ]


def _is_balanced(source: bytes) -> bool:
    code = _C_TEXT.sub(b"", source)
    pairs = all(code.count(pair[0]) == code.count(pair[1]) for pair in (b"()", b"[]", b"{}"))
    return pairs and b'"' not in code


def _around(error: Node, source: bytes) -> list[int]:
    start, end = error.byte_range
    line = _line_at(source, start)
    following = _NEXT_LINE.search(source, line[1])
    if end <= line[1] and following and len(following[1]) > _indent(source, start):
        return []  # a header: the error is contained, and its body needs it
    above = len(source[: line[0]].rstrip()) - 1
    places = [start, max(above, 0), max(end - 1, 0)]
    if error.prev_sibling:  # such as a string that was left open and ended at the next one
        places.append(error.prev_sibling.start_byte)
    # Within a large error, the fault is where the parser stopped making statements.
    loose = [child for child in error.children if child.is_error or not child.is_named]
    return places + [child.start_byte for child in loose[:-4:-1]]


def _unbalanced(source: bytes, position: int) -> Iterator[int]:
    """Lines that leave a quote open, or a bracket that the indentation says should be closed."""
    opened: list[tuple[int, int]] = []  # for each open bracket, its line's indentation and place
    quotes = []
    for line in source[position:].split(b"\n"):
        code = _NOT_CODE.sub(b"", line).strip()
        if code:
            indent = _indent(line, 0)
            closes = code[:1] in b")]}{" or code.endswith(b":")
            while opened and opened[-1][0] >= indent + closes:
                yield opened.pop()[1]
            if b'"' in code or b"'" in code or b"`" in code:
                quotes.append(position)
            for bracket in re.findall(rb"[][(){}]", code):
                if bracket in b"([{":
                    opened.append((-2 if code.startswith(_UNINDENTED) else indent, position))
                elif opened and (opened[-1][0] <= indent or opened[-1][1] == position):
                    indent = min(indent, opened.pop()[0])
                else:
                    yield position
        position += len(line) + 1
    yield from (place for _, place in reversed(opened))
    yield from quotes


def _line_at(source: bytes, byte: int) -> tuple[int, int]:
    """The line that holds a byte, less its indentation."""
    start, end = source.rfind(b"\n", 0, byte) + 1, source.find(b"\n", byte)
    end = len(source) if end < 0 else end
    return end - len(source[start:end].lstrip()), end


def _indent(source: bytes, byte: int) -> int:
    match = _INDENT.match(source, source.rfind(b"\n", 0, byte) + 1)
    return len(match[0]) if match else 0
