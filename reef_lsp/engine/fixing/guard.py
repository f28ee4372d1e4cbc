"""Whether edits leave every ack as it is. The ordinary `View` says so, for the edited text."""

import dataclasses
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

from reef_lsp.engine.findings.view import View
from reef_lsp.engine.fixing.edits import edited
from reef_lsp.engine.fixing.one_import import for_one_name
from reef_lsp.engine.review.undone_acks import undone_acks
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.text import Text
from reef_lsp.model.ack import AckState, Scope
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Fix


def watching_files(state: WorkspaceState) -> set[str]:
    """Those with an ack that an edit to another file can lapse. Such a file may have moved."""
    tree = state.tree
    paths = {ack.path for ack in state.ack_set.acks if ack.scope is Scope.FLOW}
    names = (path.rpartition("/")[2] for path in paths if path not in tree)
    moved = (path for name in names for path in tree.listing.by_name.get(name, ()))
    return {*(path for path in paths if path in tree), *moved}


def awaits_review(finding: Finding) -> bool:
    """Its ack has lapsed, say by its date, and the code that was reviewed is still there."""
    return finding.lapse is not None and finding.lapse.ack.anchor.code == finding.anchor.code


class AckGuard:
    """With `spares_lapsed`, code that awaits a new review has to stay too."""

    def __init__(self, state: Snapshot, *, spares_lapsed: bool = False) -> None:
        self._state = state
        self._spares_lapsed = spares_lapsed
        self._views: dict[frozenset[str], View] = {}

    def allowed_part(self, finding: Finding, fix: Fix) -> Fix | None:
        """The whole fix, or else what it does for this finding alone."""
        path = finding.report.path
        text = self._state.tree.text(path)
        if text is None:
            return None
        for each in filter(None, (fix, for_one_name(finding.report, fix, text))):
            new = edited(text, each.edits)
            if self.keeps_own(path, new) and self.keeps_others({path: new}):
                return each
        return None

    def keeps_own(self, path: str, text: Text) -> bool:
        """The acks in that file."""
        return self._keeps([path], {path: text})

    def keeps_others(self, texts: Mapping[str, Text]) -> bool:
        """The acks that watch code in other files than their own."""
        return not self._watching or self._keeps(self._watching, texts)

    @cached_property
    def _watching(self) -> set[str]:
        return watching_files(self._state)

    def _keeps(self, paths: Collection[str], texts: Mapping[str, Text]) -> bool:
        state, selection = self._state, frozenset(paths)
        # A log can bring suppressions of its own.
        if not (state.ack_set.acks or any(each.source_key.imported for each in state.saved)):
            return True
        if selection not in self._views:
            self._views[selection] = state.view(selection)
        before = self._views[selection]
        if not (before.acks or before.baseline or any(f.ack for f in before.findings)):
            return True
        after = dataclasses.replace(state, buffers={**state.buffers, **texts}).view(selection)
        if undone_acks(before, after) or _unreported(before, before) - _unreported(before, after):
            return False
        waiting = {f.id for f in before.findings if self._spares_lapsed and awaits_review(f)}
        return waiting <= {finding.id for finding in after.findings if not finding.code_changed}


def _unreported(judged: View, view: View) -> Counter[tuple[str, str, str]]:
    """The code of acks whose finding no source reports here, such as one that only CI runs."""
    sought: dict[tuple[str, int], dict[str, bool]] = defaultdict(dict)
    for status in (*judged.acks, *judged.baseline):
        if status.state is AckState.UNCHECKED:
            ack = status.ack
            sought[ack.path, ack.algorithm][ack.anchor.statement] = ack.scope is not Scope.STATEMENT
    return Counter(
        (path, anchor.statement, anchor.context if is_wide.get(anchor.statement) else "")
        for (path, algorithm), is_wide in sought.items()
        if (document := view.matcher.of(algorithm).relocator.document(path))
        for anchor in document.look_alikes(set(is_wide))
    )
