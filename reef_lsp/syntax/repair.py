"""Parses a file that is being typed.

Left alone, a parser lets one open bracket swallow the definitions after it. So the lines at fault
are found by trial and set aside: replaced by spaces, which keeps every position as it was.
"""

from dataclasses import dataclass

from tree_sitter import Node, Tree

from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.lines import normalise
from reef_lsp.syntax.suspects import errors, indent_at, is_balanced, line_at, suspects

_MAX_TRIALS = 24
_TRIAL_BYTES = 3_000_000  # all trials together parse no more than this
_TRIALS_PER_ERROR = 10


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
            if follows and indent_at(self.original, low) > indent_at(self.original, start):
                end = high
        return end


def parse(grammar: Grammar, source: bytes) -> Parse:
    best = Parse(source, source, tree := _tree(grammar, source), tree.root_node.has_error)
    trials = min(_MAX_TRIALS, _TRIAL_BYTES // (len(source) + 1))
    while trials > 0 and not _is_sound(grammar, best):
        current, root = best, best.tree.root_node
        size, places = least = _damage(root)
        lines = suspects(grammar.language, root, current.source)
        lines = [line for line in lines if line not in current.set_aside]
        for line in lines[: min(trials, _TRIALS_PER_ERROR)]:
            trials -= 1
            trial = _without(grammar, current, line)
            if _is_sound(grammar, trial):
                best = trial
                break
            # Any line makes a large error a little smaller, and that is no progress.
            left = _damage(trial.tree.root_node)
            if left < least and (left[0] <= size // 2 or left[1] < places):
                best, least = trial, left
        if best is current:
            break
    if grammar.language.unfinished:
        for byte in grammar.language.unfinished(best.tree.root_node, best.source)[:4]:
            best = _without(grammar, best, line_at(best.source, byte))
    return best


def _is_sound(grammar: Grammar, parse: Parse) -> bool:
    """Where valid code has errors too, only brackets and quotes tell of typing."""
    if not parse.tree.root_node.has_error:
        return True
    return grammar.language.lex is not None and is_balanced(parse.source)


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


def _damage(root: Node) -> tuple[int, int]:
    """How many bytes are in error, and in how many places."""
    sizes = [1 + node.end_byte - node.start_byte for node in errors(root)]
    return sum(sizes), len(sizes)
