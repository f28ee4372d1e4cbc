"""Whether an ack that holds nothing is known to be unused. `tidy` deletes it then."""

from functools import cached_property

from reef_lsp.acks.match.placement import Placement
from reef_lsp.engine.findings.candidates import NO_FILE
from reef_lsp.engine.findings.hidden_by_comment import HiddenByComment
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.model.ack import Ack
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import LastRun


class UnusedAcks:
    def __init__(self, matcher: Matcher, by_comment: HiddenByComment) -> None:
        self._relocator = matcher.relocator
        self._state = matcher.relocator.state
        self._candidates = matcher.candidates
        self._by_comment = by_comment

    def is_unused(self, ack: Ack, placement: Placement) -> bool:
        """Only a current run can say so."""
        home = placement.scope_id
        in_file = home if home and home[0] != NO_FILE else None
        for source in self._state.active:
            run = source.stored.last_run
            if source.name != ack.source or run is None or run.failure:
                continue
            if source.source_key.imported and self._last_runs.get(source.source_key) != run:
                continue  # the ack may be for a log that came in after this snapshot
            if in_file and not source.has_analyzed(in_file[0]):
                continue
            # If its scope is gone, the code may be in any file that no run has covered.
            if not (
                self._is_complete(source) or (in_file and self._candidates.has_symbol(*in_file))
            ):
                continue
            # Another log or run may have other rules on, so it only vouches for code that is gone.
            if source.source_key == ack.source_key or (home and self._is_gone_from(home[0], ack)):
                return not self._by_comment.is_hidden(ack, placement)
        return False

    def _is_complete(self, source: SourceResults) -> bool:
        tree = self._state.tree
        return not (source.uncovered or tree.buffers or tree.listing.closed)

    def _is_gone_from(self, path: str, ack: Ack) -> bool:
        document = self._relocator.document(path)
        return document is not None and not document.look_alikes({ack.anchor.statement})

    @cached_property
    def _last_runs(self) -> dict[SourceKey, LastRun | None]:
        return self._state.store.results.last_runs()
