"""Run the analyzers whose results are stale, side by side, and store what they find."""

import contextvars
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial

from reef_lsp import __version__
from reef_lsp.engine import sighting
from reef_lsp.engine.recording import Analyzed, Recording
from reef_lsp.engine.standing import Local
from reef_lsp.gate.process import Cancellation, meanwhile
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Sighting
from reef_lsp.model.report import Report
from reef_lsp.model.run import FileOutcome, Outcome, RunResult
from reef_lsp.syntax.document import Document
from reef_lsp.tree.paths import from_os
from reef_lsp.tree.text import Text

Progress = Callable[[str, bool], None]  # a source, and whether it has finished

_FEW_FILES = 3
_SILENT = FileOutcome(Outcome.FAILED, "the analyzer did not say that it read the file")


def run_all(
    work: Sequence[tuple[Local, Sequence[str]]],
    known_ids: Mapping[str, str],
    on_progress: Progress | None,
) -> None:
    def run(standing: Local, paths: Sequence[str]) -> None:
        report = on_progress or (lambda source, done: None)
        report(standing.channel.source, False)
        try:
            _run(standing, paths, known_ids)
        finally:
            report(standing.channel.source, True)

    if len(work) == 1:
        run(*work[0])
    else:
        _in_parallel(run, work)


def _in_parallel(
    run: Callable[[Local, Sequence[str]], None], work: Sequence[tuple[Local, Sequence[str]]]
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


def _run(standing: Local, paths: Sequence[str], known_ids: Mapping[str, str]) -> None:
    analyzer, snapshot = standing.analyzer, standing.snapshot
    # Keys are taken before the run, so that an input which changes during it makes it stale.
    for path in standing.files:
        standing.key(path)
        snapshot.digest(path)
    documents: dict[str, Document] = {}
    try:
        with meanwhile(lambda: documents.update(_prepared(standing, paths))):
            result = analyzer.run(paths)
    except ReefError as error:
        recording = Recording(standing.channel, snapshot, "")
        recording.failure, recording.remedy = from_os(error.cause), from_os(error.remedy)
        recording.commit(standing.store, {})
        return
    recording = _recording_of(standing, paths, result, documents)
    command = [from_os(word) for word in result.command]
    recording.commit(standing.store, {"command": command}, known_ids=known_ids)


def _prepared(standing: Local, paths: Sequence[str]) -> Iterator[tuple[str, Document]]:
    for path in paths if len(paths) <= _FEW_FILES else ():
        earlier, text = standing.memory.findings.get(path), standing.snapshot.text(path)
        if earlier and text and (data := standing.store.results.text(earlier[0].sighting.digest)):
            yield path, sighting.prepared(path, text, Text(data.decode(errors="replace")), earlier)


def _recording_of(
    standing: Local, paths: Collection[str], result: RunResult, documents: Mapping[str, Document]
) -> Recording:
    snapshot = standing.snapshot
    recording = Recording(standing.channel, snapshot, result.version)
    in_files, fileless = sighting.by_subject(result.reports)
    outcomes = dict.fromkeys(paths, _SILENT) | dict(result.files)
    key = standing.analyzer.key
    files = [
        Analyzed(
            path,
            in_files.get(path, ()),
            outcome,
            key(path, outcome.dependencies),
            documents.get(path),
            _seen_before(standing, path, in_files.get(path, ())),
        )
        for path, outcome in outcomes.items()
        if path in snapshot and not snapshot.problem(path)
    ]
    untouched = [file for file in files if snapshot.is_unchanged(file.path)]
    settled = not recording.add_files(untouched) and len(untouched) == len(files)
    saw_everything = all(
        path in outcomes and outcomes[path].outcome is not Outcome.FAILED
        for path in standing.files
        if not snapshot.problem(path)
    )
    recording.add_fileless(fileless, replacing=saw_everything and settled)
    return recording


def _seen_before(standing: Local, path: str, reports: Sequence[Report]) -> list[Sighting]:
    """A project-wide analyzer repeats itself about most files, which need no new anchors."""
    known, digest = standing.memory.coverage.get(path), standing.snapshot.digest(path)
    if not (reports and known and known.reef == __version__ and known.digest == digest):
        return []
    earlier = [finding.sighting for finding in standing.memory.findings.get(path, ())]
    is_same = Counter(seen.report for seen in earlier if seen.digest == digest) == Counter(reports)
    return earlier if is_same and len(earlier) == len(reports) else []
