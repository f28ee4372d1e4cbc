"""Parses a file that is being typed.

Left alone, a parser lets one open bracket swallow the definitions after it. So the lines at fault
are found by trial and set aside: replaced by spaces, which keeps every position as it was.
"""

from dataclasses import dataclass
from itertools import islice
from time import thread_time

from tree_sitter import Node, Tree

from reef_lsp.syntax.blocks import Block, block_at
from reef_lsp.syntax.bounded import TOO_BIG, TOO_SLOW, OverLimit
from reef_lsp.syntax.grammar import Grammar
from reef_lsp.syntax.lines import indent_at, is_level, line_at, normalise
from reef_lsp.syntax.suspects import errors, is_balanced, suspects

_MAX_NODES = 400_000  # real code has about one for every five bytes
# For one tree. A check holds two versions of a file with their anchors, and a repair several trees.
_MEMORY = 200_000_000
_TRIAL_MEMORY = _MEMORY // 2
_MAX_TRIALS = 24
_TRIAL_BYTES = 3_000_000  # all trials together parse no more than this
_TRIALS_PER_ERROR = 10
_MAX_HEADERS = 3
_MAX_SECONDS = 10.0  # of CPU, for all trials together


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
            is_under = indent_at(self.original, low) > indent_at(self.original, start)
            # Level with the next statement, as after a label, it is a statement of its own.
            if follows and is_under and not is_level(self.original, low):
                end = high
        return end


def parse(grammar: Grammar, source: bytes, being_typed: bool = False) -> Parse:
    """Raises OverLimit."""
    deadline = thread_time() + _MAX_SECONDS
    tree = (grammar.reparse if being_typed else grammar.parse)(source, _MEMORY)
    tree = _mended(grammar, source, tree, _MEMORY)
    first = best = Parse(source, source, tree, tree.root_node.has_error)
    trials = min(_MAX_TRIALS, _TRIAL_BYTES // (len(source) + 1))
    while trials > 0 and not _is_sound(grammar, best):
        current, root = best, best.tree.root_node
        size, places = least = _damage(root)
        lines = suspects(grammar.language, root, current.source)
        lines = [line for line in lines if line not in current.set_aside]
        for line in lines[: min(trials, _TRIALS_PER_ERROR)]:
            if thread_time() > deadline:
                raise OverLimit(TOO_SLOW)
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
    if len(source) * _MAX_TRIALS <= _TRIAL_BYTES * 2 and not _is_sound(grammar, first):
        best = _without_header(grammar, first, best) or best
    if grammar.language.unfinished:
        for byte in grammar.language.unfinished(best.tree.root_node, best.source)[:4]:
            best = _without(grammar, best, line_at(best.source, byte))
    return best


def _without_header(grammar: Grammar, first: Parse, best: Parse) -> Parse | None:
    """If a definition's header is at fault, its body must not join the code around it."""
    source, stand_in = first.source, grammar.language.stand_in
    places = [start for start, _ in best.set_aside]
    if pattern := grammar.language.open_header:
        places += [match.end() - 1 for match in pattern.finditer(b"\n" + source)]
    for error in islice(errors(first.tree.root_node), 2):
        places += [error.start_byte, error.end_byte - 1]
    places += [start for start, _ in suspects(grammar.language, first.tree.root_node, source)]
    blocks = dict.fromkeys(filter(None, (block_at(source, max(place, 0)) for place in places)))
    for block in islice(blocks, _MAX_HEADERS):
        if _is_intact(grammar, best, block):
            continue
        trial = _without(grammar, first, (block.start, block.end))
        if not _is_sound(grammar, trial) or _in_function(grammar, trial, block.start):
            continue
        low, high = block.header
        if stand_in and (text := stand_in(source[low:high])) and len(text) <= high - low:
            mended = _without(grammar, first, block.header, text)
            if _is_sound(grammar, mended):
                return mended
        if not _is_sound(grammar, _without(grammar, first, block.body, b" ")):
            return trial
    return None


def _is_intact(grammar: Grammar, parse: Parse, block: Block) -> bool:
    """Whether the block is read as one definition, whatever errors it holds."""
    node = parse.tree.root_node.descendant_for_byte_range(block.header[0], block.header[0] + 1)
    while node and node.type not in grammar.definitions:
        node = node.parent
    if node is None or node.start_byte < block.start:
        return False
    return block.body[0] < node.end_byte and line_at(parse.source, node.end_byte)[1] == block.end


def _in_function(grammar: Grammar, parse: Parse, byte: int) -> bool:
    node = parse.tree.root_node.descendant_for_byte_range(byte, byte + 1)
    indent = indent_at(parse.original, byte)
    while node and node.type not in grammar.language.functions:
        node = node.parent
    return node is not None and indent_at(parse.original, node.start_byte) < indent


def _is_sound(grammar: Grammar, parse: Parse) -> bool:
    """Where valid code has errors too, only brackets and quotes tell of typing."""
    if not parse.tree.root_node.has_error:
        return True
    return grammar.language.lex is not None and is_balanced(parse.source)


def _mended(grammar: Grammar, source: bytes, tree: Tree, memory: int) -> Tree:
    """Only the parser sees mended text. Tokens are always read from the real one."""
    language = grammar.language
    if tree.root_node.descendant_count > _MAX_NODES:
        raise OverLimit(TOO_BIG)
    is_doubtful = tree.root_node.has_error or language.lex
    if language.mend and is_doubtful and (mended := language.mend(source)) != source:
        return min(grammar.parse(mended, memory), tree, key=lambda tree: _damage(tree.root_node))
    return tree


def _without(grammar: Grammar, parse: Parse, line: tuple[int, int], text: bytes = b"") -> Parse:
    start, end = line
    filler = (text or grammar.language.filler).ljust(end - start)[: end - start]
    source = parse.source[:start] + filler + parse.source[end:]
    set_aside = tuple(sorted({*parse.set_aside, line}))
    tree = _mended(grammar, source, grammar.parse(source, _TRIAL_MEMORY), _TRIAL_MEMORY)
    return Parse(parse.original, source, tree, True, set_aside)


def _damage(root: Node) -> tuple[int, int]:
    """How many bytes are in error, and in how many places."""
    sizes = [1 + node.end_byte - node.start_byte for node in errors(root)]
    return sum(sizes), len(sizes)
