"""Fix-all for the text in an editor."""

from collections.abc import Callable

from reef_lsp.engine.fixing.checkers import BufferFixChecker
from reef_lsp.engine.fixing.edits import edits_between
from reef_lsp.engine.fixing.guard import AckGuard, awaits_review
from reef_lsp.engine.fixing.rounds import FixRounds
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.files.text import Text
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Edit


def fix_buffer(
    state: Snapshot, path: str, is_chosen: Callable[[Finding, Text], bool]
) -> list[Edit]:
    """The edits that make every safe fix. Nothing is written or stored."""
    checker = BufferFixChecker(state)

    def is_wanted(finding: Finding) -> bool:
        text = checker.state.tree.text(path)  # as the fixes so far have left it
        return text is not None and is_chosen(finding, text) and not awaits_review(finding)

    guard = AckGuard(state, spares_lapsed=True)
    file = FixRounds(checker, is_wanted, guard).run([path]).get(path)
    return list(edits_between(file.versions[0], file.text)) if file else []
