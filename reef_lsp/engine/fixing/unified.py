"""A file's fixes as a unified diff, in which flagged secrets are masked."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from reef_lsp.engine.findings.masking import Masks
from reef_lsp.engine.fixing.edits import whole_lines
from reef_lsp.files.text import Text


def unified_diff(path: str, texts: tuple[Text, Text], masks: tuple[Masks, Masks]) -> Iterator[str]:
    """Each pair has what is before the fixes, and what is after them."""
    old, new = map(whole_lines, texts)
    before, after = (each.text(path) or Text("") for each in masks)

    def shown(sign: str, lines: list[str], masked: Text, numbers: range) -> Iterator[str]:
        for number in numbers:
            # A fix can move a secret to where no finding points, so its value is sought too.
            yield sign + masks[0].quote(masked.line(number + 1), path)
            if not lines[number].endswith("\n"):
                yield "\\ No newline at end of file"

    yield from (f"--- a/{path}", f"+++ b/{path}")
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@"
        for kind, a, a_end, b, b_end in hunk:
            yield from shown(" " if kind == "equal" else "-", old, before, range(a, a_end))
            if kind != "equal":
                yield from shown("+", new, after, range(b, b_end))


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
