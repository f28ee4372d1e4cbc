"""Runs of the analyzers with other options than the project's, kept out of the real store."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.snapshot_builder import Overrides
from reef_lsp.engine.sources.running import Progress
from reef_lsp.engine.workspace import Workspace
from reef_lsp.system.scratch import scratch_folder


def past_comments(analyzer: Analyzer) -> Analyzer:
    return type(analyzer)(replace(analyzer.setup, ignore_comments=analyzer.sees_past_comments))


def naming_unused(analyzer: Analyzer) -> Analyzer:
    it = analyzer.definition
    if not (analyzer.sees_past_comments and it.comments.unused_args):
        return analyzer
    definition = replace(it, args=(*it.args, *it.comments.unused_args))
    return type(analyzer)(replace(analyzer.setup, definition=definition))


@contextlib.contextmanager
def trial(
    root: Path,
    adapt: Callable[[Analyzer], Analyzer],
    sources: Collection[str],
    on_progress: Progress | None,
) -> Iterator[View]:
    with scratch_folder() as folder:
        overrides = Overrides(adapt=adapt)
        workspace = Workspace(root, consent=True, state=folder / "state", overrides=overrides)
        with contextlib.closing(workspace):
            yield (
                workspace.run(None, sources, on_progress) if sources else workspace.snapshot()
            ).view()
