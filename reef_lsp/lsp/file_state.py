"""One file as it stands: the immutable value that request handlers work from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from reef_lsp.engine import Snapshot, View
from reef_lsp.lsp.common.offers import proposals_for
from reef_lsp.lsp.documents import RangeConverter
from reef_lsp.model.ack import Ack, AckStatus
from reef_lsp.model.finding import Finding


@dataclass(frozen=True)
class FileState:
    findings: Sequence[Finding]
    acks: Sequence[AckStatus]
    ruler: RangeConverter
    version: int | None  # None if the file is not open
    claimed: Collection[str]  # the ids of findings that a wrapped server shows and has actions for
    snapshot: Snapshot  # that all of this is from
    view: View  # it works its parts out on demand, so use it only on a worker thread

    def proposals_for(self, finding: Finding) -> list[Ack]:
        return proposals_for(finding, self.acks)
