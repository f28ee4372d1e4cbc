"""A look at a whole workspace, worked out in full on a worker thread."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from reef_lsp.engine.workspace import Workspace
from reef_lsp.lsp.publisher import Layout, Page, by_file
from reef_lsp.lsp.status import tally
from reef_lsp.model.ack import AckState
from reef_lsp.model.source import SourceStatus
from reef_lsp.tree.paths import REEF_FOLDER


@dataclass(frozen=True)
class Survey:
    pages: Mapping[str, Page]
    counts: Mapping[str, Counter[str]]
    sources: Sequence[SourceStatus]
    notices: Sequence[str]


def survey(workspace: Workspace, paths: Collection[str] | None, layout: Layout) -> Survey:
    view = workspace.view(paths)
    files = by_file(view.findings)
    counts = {path: tally(findings) for path, findings in files.items()}
    proposed = sum(status.state is AckState.PROPOSED for status in view.acks)
    counts[REEF_FOLDER] = Counter(proposed=proposed, invalid=len(view.invalid))
    return Survey(layout.pages(view, files), counts, view.sources, list(workspace.store.notices))
