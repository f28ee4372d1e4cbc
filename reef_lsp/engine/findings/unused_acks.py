"""Whether an ack that holds nothing is known to be unused. `tidy` deletes it then."""

from functools import cached_property
from posixpath import splitext

from reef_lsp.acks.match.placement import Placement
from reef_lsp.anchors.document import open_document
from reef_lsp.engine.findings.candidates import NO_FILE
from reef_lsp.engine.findings.hidden_by_comment import HiddenByComment
from reef_lsp.engine.findings.matcher import Matcher
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files import git, history
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Text
from reef_lsp.model.ack import Ack
from reef_lsp.model.errors import ReefError
from reef_lsp.model.run import SourceKey
from reef_lsp.model.source import LastRun

_MOST_READ_FROM_GIT = 200  # files outside a sparse checkout; with more, the ack is simply kept


class UnusedAcks:
    def __init__(self, matcher: Matcher, by_comment: HiddenByComment) -> None:
        self._relocator = matcher.relocator
        self._state = matcher.relocator.state
        self._candidates = matcher.candidates
        self._by_comment = by_comment
        self._left_out: dict[str, set[str] | None] = {}
        self._near_submodule: dict[str, bool] = {}

    def is_unused(self, ack: Ack, placement: Placement) -> bool:
        """Only a current run can say so, and of a missing file only together with git."""
        home = placement.scope_id
        in_file = home if home and home[0] != NO_FILE else None
        for source in self._state.active:
            run = source.stored.last_run
            if source.name != ack.source or run is None or run.failure:
                continue
            if source.source_key.imported and self._last_runs.get(source.source_key) != run:
                continue  # the ack may be for a log that came in after this snapshot
            if in_file and not (source.looks_at(in_file[0]) and source.has_analyzed(in_file[0])):
                continue
            # If its scope is gone, the code may be in any file that no run has covered.
            is_at_home = in_file and self._candidates.has_symbol(*in_file)
            if not is_at_home and (not self._is_complete(source) or self._may_be_left_out(ack)):
                continue
            if not self._state.tree.exists(ack.path) and ack.path not in self._deleted:
                continue
            # Another log or run may have other rules on, so it only vouches for code that is gone.
            if source.source_key == ack.source_key or (home and self._is_gone_from(home[0], ack)):
                return not self._by_comment.is_hidden(ack, placement)
        return False

    def _is_complete(self, source: SourceResults) -> bool:
        tree = self._state.tree
        return not (source.uncovered or tree.buffers or tree.listing.closed)

    def _may_be_left_out(self, ack: Ack) -> bool:
        """May its code have moved to a tracked file that this clone does not have?"""
        if ack.path == NO_FILE:
            return False
        if ack.path not in self._near_submodule:
            is_near = history.may_have_gone_to_a_submodule(self._state.disk, ack.path)
            self._near_submodule[ack.path] = is_near
        if (ending := splitext(ack.path)[1]) not in self._left_out:
            self._left_out[ending] = self._statements_left_out(ending)
        statements = self._left_out[ending]
        is_there = statements is None or ack.anchor.statement in statements
        return is_there or self._near_submodule[ack.path]

    def _statements_left_out(self, ending: str) -> set[str] | None:
        """The acked ones that such files outside a sparse checkout have. None: that is unknown."""
        state = self._state
        paths = [path for path in state.disk.listing.elsewhere if splitext(path)[1] == ending]
        if len(paths) > _MOST_READ_FROM_GIT:
            return None
        try:
            files = list(git.files_at(state.root, "HEAD", *map(to_os, paths))) if paths else []
        except ReefError:
            return None
        sought = {ack.anchor.statement for ack in state.ack_set.acks}
        documents = (
            open_document(path, Text.decode(data), algorithm=self._relocator.algorithm)
            for path, _, data in files
        )
        return {anchor.statement for each in documents for anchor in each.look_alikes(sought)}

    @cached_property
    def _deleted(self) -> set[str]:
        paths = (path for path in self._state.ack_set.by_path if not self._candidates.exists(path))
        return history.deleted(self._state.disk, list(paths))

    def _is_gone_from(self, path: str, ack: Ack) -> bool:
        document = self._relocator.document(path)
        return document is not None and not document.look_alikes({ack.anchor.statement})

    @cached_property
    def _last_runs(self) -> dict[SourceKey, LastRun | None]:
        return self._state.store.results.last_runs()
