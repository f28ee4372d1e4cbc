"""What to show for a whole workspace, worked out on a worker thread."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from reef_lsp.engine import CheckRequest, Verdict, Workspace
from reef_lsp.files.paths import REEF_FOLDER
from reef_lsp.lsp.publisher import Layout, Page, by_file
from reef_lsp.lsp.status import tally
from reef_lsp.model.ack import AckState
from reef_lsp.model.source import SourceState, SourceStatus


@dataclass(frozen=True)
class WorkspaceDiagnostics:
    pages: Iterator[tuple[str, Page]]  # by path. Only a worker thread may go through them
    counts: Mapping[str, Counter[str]]
    sources: Sequence[SourceStatus]
    notices: Sequence[str]
    verdict: Verdict
    reasons: Sequence[str]
    outdated: Sequence[str]  # the sources that have to run again
    failed: Mapping[str, str]  # by source: the digest of its inputs now


def collect(
    workspace: Workspace, paths: Collection[str] | None, layout: Layout
) -> WorkspaceDiagnostics:
    snapshot = workspace.snapshot()
    check = snapshot.check_result(CheckRequest(paths))
    view = check.view
    files = by_file(view.findings)
    counts = {path: tally(findings) for path, findings in files.items()}
    proposed = sum(status.state is AckState.PROPOSED for status in view.acks)
    counts[REEF_FOLDER] = Counter(proposed=proposed, invalid=len(view.invalid))
    return WorkspaceDiagnostics(
        layout.pages(view, files),
        counts,
        view.sources,
        list(workspace.notices),
        check.verdict,
        check.reasons,
        snapshot.outdated_sources(paths),
        snapshot.input_keys({s.name for s in view.sources if s.state is SourceState.FAILED}),
    )
