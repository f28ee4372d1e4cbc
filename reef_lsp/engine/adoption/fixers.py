"""A comment also keeps the analyzer's own fixer away from its code, and an ack does not."""

from collections.abc import Sequence

from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine.adoption.attribution import Case
from reef_lsp.engine.adoption.passes import RunnerInCopy
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.fixing import offers
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

KEPT_FROM_FIXER = "without it, its analyzer's own fixer would rewrite the code"
_WHERE_FIXERS_START = (".pre-commit-config.yaml", "package.json", "Makefile")


def keep_from_fixers(cases: Sequence[Case], past: View) -> None:
    fixers = _Fixers(past)
    for case in cases:
        if case.is_removable and any(map(fixers.would_rewrite, case.hidden)):
            case.obstacle = KEPT_FROM_FIXER


class _Fixers:
    def __init__(self, past: View) -> None:
        self._state = state = past.state
        analyzers = (each.analyzer for each in state.local)
        self._runners = {each.name: each for each in analyzers if isinstance(each, Runner)}
        is_bold = any("unsafe" in text_of(state.root / name) for name in _WHERE_FIXERS_START)
        self._unsafe = {
            name for name, it in self._runners.items() if is_bold or it.packages.mentions("unsafe")
        }

    def would_rewrite(self, finding: Finding) -> bool:
        runner = self._runners.get(finding.source)
        if offers.reported_fix(finding, finding.source in self._unsafe):
            return True
        if not offers.needs_command(finding, self._state.settings):
            return False
        try:  # only by trying, and only in a copy
            return not isinstance(runner, RunnerInCopy) or any(
                offers.touches(edit, [finding])
                for edit in offers.by_command(runner.in_copy, [finding], []).edits
            )
        except ReefError:
            return True
