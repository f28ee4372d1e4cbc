"""Fix-all for the text in an editor."""

from collections.abc import Collection

from reef_lsp.engine.fixing.checkers import BufferFixChecker
from reef_lsp.engine.fixing.edits import edits_between
from reef_lsp.engine.fixing.guard import AckGuard, awaits_review
from reef_lsp.engine.fixing.rounds import FixRounds
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Edit


def fix_buffer(state: Snapshot, path: str, muted: Collection[str] = ()) -> list[Edit]:
    """The edits that make every safe fix. Nothing is written or stored."""

    def is_wanted(finding: Finding) -> bool:
        return finding.source not in muted and not awaits_review(finding)

    guard = AckGuard(state, spares_lapsed=True)
    file = FixRounds(BufferFixChecker(state), is_wanted, guard).run([path]).get(path)
    return list(edits_between(file.versions[0], file.text)) if file else []
