"""Run the analyzers whose results are stale, side by side, and store what they find."""

import contextvars
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from reef_lsp.engine import sighting
from reef_lsp.engine.recording import Analyzed, Recording
from reef_lsp.engine.standing import Local
from reef_lsp.gate.process import Cancellation
from reef_lsp.model.errors import ReefError
from reef_lsp.model.run import FileOutcome, Outcome, RunResult
from reef_lsp.tree.paths import from_os

Progress = Callable[[str, bool], None]  # a source, and whether it has finished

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
    try:
        result = analyzer.run(paths)
    except ReefError as error:
        recording = Recording(standing.channel, snapshot, "")
        recording.failure, recording.remedy = from_os(error.cause), from_os(error.remedy)
        recording.commit(standing.store, {})
        return
    recording = _recording_of(standing, paths, result)
    command = [from_os(word) for word in result.command]
    recording.commit(standing.store, {"command": command}, known_ids=known_ids)


def _recording_of(standing: Local, paths: Collection[str], result: RunResult) -> Recording:
    snapshot = standing.snapshot
    recording = Recording(standing.channel, snapshot, result.version)
    in_files, fileless = sighting.by_subject(result.reports)
    outcomes = dict.fromkeys(paths, _SILENT) | dict(result.files)
    key = standing.analyzer.key
    files = [
        Analyzed(path, in_files.get(path, ()), outcome, key(path, outcome.dependencies))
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
