"""One file as it stands: the immutable value that request handlers work from."""

from collections.abc import Sequence
from dataclasses import dataclass

from reef_lsp.lsp.documents import RangeConverter
from reef_lsp.model.ack import Ack, AckState, AckStatus
from reef_lsp.model.finding import Finding


@dataclass(frozen=True)
class FileState:
    findings: Sequence[Finding]
    acks: Sequence[AckStatus]
    ruler: RangeConverter
    version: int | None  # None if the file is not open

    def proposals_for(self, finding: Finding) -> list[Ack]:
        proposed = (status for status in self.acks if status.state is AckState.PROPOSED)
        return [status.ack for status in proposed if finding.id in status.finding_ids]
