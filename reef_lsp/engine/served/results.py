"""A server's word on one file, as the results of a source that has covered nothing else."""

import dataclasses
import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from posixpath import splitext
from typing import Self

from reef_lsp.engine.sources.anchor_reports import anchor_reports
from reef_lsp.engine.sources.result_cache import BufferResult
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files.disk import digest_of
from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.report import Report
from reef_lsp.model.run import ANALYZED
from reef_lsp.model.source import Coverage, SourceState, SourceStatus
from reef_lsp.syntax.languages import language_name


@dataclass(frozen=True, eq=False)
class ServedResults(SourceResults):
    """Every other file of its kind may hold a look-alike, as after `reef check PATH`."""

    path: str
    endings: Collection[str]  # of the files that the source is known to check

    def _find_files(self) -> Sequence[str]:
        endings, language = {splitext(self.path)[1], *self.endings}, language_name(self.path)
        return [
            path
            for path in self.tree.paths
            if splitext(path)[1] in endings or (language and language_name(path) == language)
        ]

    def with_buffers(
        self, tree: FileTree, results: Mapping[str, Mapping[str, BufferResult]]
    ) -> Self:
        """Also if the result is for an older text. Its findings then follow the edits since."""
        live = {self.path: results[self.path][self.name].under(tree, self.path)}
        return dataclasses.replace(self, tree=tree, stored=self.stored.with_live(live))

    def looks_at(self, path: str) -> bool:
        return True

    def key(self, path: str) -> str:
        return ""

    def status(self, selection: Collection[str] | None = None) -> SourceStatus:
        return self._status(SourceState.UNVERIFIED, "reported by its language server")


def buffer_result(
    source: str, reports: Sequence[Report], text: Text, version: str, is_type_checker: bool
) -> BufferResult:
    """Its findings are in the order of `reports`."""
    digest, now = digest_of(text.utf8), clock.now()
    anchored = anchor_reports(
        source,
        reports,
        text,
        digest,
        "",
        version,
        being_typed=True,
        is_type_checker=is_type_checker,
    )
    findings = [StoredFinding(_id_of(each), each, now, now) for each in anchored]
    return BufferResult(Coverage(digest, "", ANALYZED), findings, {digest: text})


def _id_of(seen: AnchoredReport) -> str:
    """It changes with the reviewed code, so a command from an old menu acks nothing unseen."""
    anchor = seen.anchor
    among_twins = (anchor.rank, anchor.body, anchor.block) if anchor.rank[1] > 1 else ""
    parts = f"{seen.match_id} {anchor.measure} {among_twins}"
    return f"find_{hashlib.sha256(parts.encode()).hexdigest()[:16]}"
