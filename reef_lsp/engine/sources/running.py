"""Run the analyzers whose results are stale, side by side, and store what they find."""

import contextvars
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from reef_lsp import __version__
from reef_lsp.anchors.document import Document
from reef_lsp.engine.sources import anchor_reports
from reef_lsp.engine.sources.recording import Analyzed, Recording
from reef_lsp.engine.sources.results import LocalResults
from reef_lsp.files.paths import from_os
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import AnchoredReport
from reef_lsp.model.report import Report
from reef_lsp.model.run import FileOutcome, Outcome, RunResult
from reef_lsp.system.process import Cancellation, meanwhile

Progress = Callable[[str, bool], None]  # a source, and whether it has finished

_FEW_FILES = 3
_SILENT = FileOutcome(Outcome.FAILED, "the analyzer did not say that it read the file")


def run_all(
    work: Sequence[tuple[LocalResults, Sequence[str]]],
    known_ids: Mapping[str, str],
    on_progress: Progress | None,
) -> None:
    def run(results: LocalResults, paths: Sequence[str]) -> None:
        report = on_progress or (lambda source, done: None)
        report(results.source_key.source, False)
        try:
            _run(results, paths, known_ids)
        finally:
            report(results.source_key.source, True)

    if len(work) == 1:
        run(*work[0])
    else:
        _in_parallel(run, work)


def _in_parallel(
    run: Callable[[LocalResults, Sequence[str]], None],
    work: Sequence[tuple[LocalResults, Sequence[str]]],
) -> None:
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and often not needed

    cancellation = Cancellation()
    with cancellation.applied(), ThreadPoolExecutor(max(os.cpu_count() or 0, 4)) as pool:
        try:
            futures = [
                pool.submit(contextvars.copy_context().run, partial(run, *job)) for job in work
            ]
            for future in futures:
                future.result()
        except BaseException:
            cancellation.cancel()  # Ctrl-C reaches only this thread
            raise


def _run(results: LocalResults, paths: Sequence[str], known_ids: Mapping[str, str]) -> None:
    analyzer, tree = results.analyzer, results.tree
    # Keys are taken before the run, so that an input which changes during it makes it stale.
    for path in results.files:
        results.key(path)
        tree.digest(path)
    documents: dict[str, Document] = {}
    try:
        with meanwhile(lambda: documents.update(_prepared(results, paths))):
            result = analyzer.run(paths)
    except ReefError as error:
        recording = Recording(results.source_key, tree, "")
        recording.failure, recording.remedy = from_os(error.cause), from_os(error.remedy)
        recording.commit(results.store, {})
        return
    recording = _recording_of(results, paths, result, documents)
    command = [from_os(word) for word in result.command]
    recording.commit(results.store, {"command": command}, known_ids=known_ids)


def _prepared(results: LocalResults, paths: Sequence[str]) -> Iterator[tuple[str, Document]]:
    for path in paths if len(paths) <= _FEW_FILES else ():
        earlier, text = results.stored.findings.get(path), results.tree.text(path)
        if earlier and text and (data := results.store.results.text(earlier[0].anchored.digest)):
            yield (
                path,
                anchor_reports.prepared(path, text, Text(data.decode(errors="replace")), earlier),
            )


def _recording_of(
    results: LocalResults,
    paths: Collection[str],
    result: RunResult,
    documents: Mapping[str, Document],
) -> Recording:
    tree = results.tree
    recording = Recording(results.source_key, tree, result.version)
    in_files, fileless = anchor_reports.by_subject(result.reports)
    outcomes = dict.fromkeys(paths, _SILENT) | dict(result.files)
    key = results.analyzer.key
    files = [
        Analyzed(
            path,
            in_files.get(path, ()),
            outcome,
            key(path),
            documents.get(path),
            _seen_before(results, path, in_files.get(path, ())),
        )
        for path, outcome in outcomes.items()
        if path in tree and not tree.problem(path)
    ]
    untouched = [file for file in files if tree.is_unchanged(file.path)]
    settled = not recording.add_files(untouched) and len(untouched) == len(files)
    saw_everything = all(
        path in outcomes and outcomes[path].outcome is not Outcome.FAILED
        for path in results.files
        if not tree.problem(path)
    )
    recording.add_fileless(fileless, replacing=saw_everything and settled)
    return recording


def _seen_before(
    results: LocalResults, path: str, reports: Sequence[Report]
) -> list[AnchoredReport]:
    """A project-wide analyzer repeats itself about most files, which need no new anchors."""
    known, digest = results.stored.coverage.get(path), results.tree.digest(path)
    if not (reports and known and known.reef == __version__ and known.digest == digest):
        return []
    earlier = [finding.anchored for finding in results.stored.findings.get(path, ())]
    is_same = Counter(seen.report for seen in earlier if seen.digest == digest) == Counter(reports)
    return earlier if is_same and len(earlier) == len(reports) else []
