"""Run analyzers, and anchor their reports. Saved files and buffers take the same steps.

Only the last one differs: results for the disk go to the store, and those for a buffer do not.
"""

import contextvars
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from reef_lsp.engine.findings.relocate import Relocator
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.sources import anchor_reports
from reef_lsp.engine.sources.local import LocalResults
from reef_lsp.engine.sources.recording import Analyzed, Recording
from reef_lsp.engine.sources.result_cache import BufferResult, StoredResults
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.paths import from_os
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import StoredFinding
from reef_lsp.model.run import FileOutcome, Outcome, RunResult, SourceKey
from reef_lsp.system.os_calls import cores, first_done
from reef_lsp.system.process import Cancellation

S = TypeVar("S", bound=WorkspaceState)
Progress = Callable[[str, bool], None]  # a source, and whether it has finished
Choice = Callable[[LocalResults, Collection[str] | None], Sequence[str]]  # of the files to run on

_ATTEMPTS = 3  # at a file that keeps changing while it is analyzed
_SILENT = FileOutcome(Outcome.FAILED, "the analyzer did not say that it read the file")


class Earlier(Struct, frozen=True):
    """What a run can take over, beside the results that its own store has."""

    # By path, too: findings whose ids are in use.
    shown: Mapping[SourceKey, Mapping[str, Sequence[StoredFinding]]] = {}
    anchored: Mapping[SourceKey, StoredResults] = {}  # results for another copy of the files


def run_everything(
    scan: Callable[[], S],
    paths: Collection[str] | None,
    sources: Collection[str] | None,
    earlier: Earlier,
    on_progress: Progress | None,
) -> S:
    """Run on all of `paths`, and on other files where those decide whether an ack there holds."""
    state = scan()
    state.require_sources(sources or ())
    again: Choice = partial(LocalResults.overtaken, start=state.store.chain.length())
    for choose in (LocalResults.readable, *[again] * (_ATTEMPTS - 1)):
        if not run_once(state, choose, paths, sources, earlier, on_progress):
            break
        state = scan()
    if paths is not None and (others := View(Relocator(state), paths).files_in_doubt()):
        run_once(state, LocalResults.readable, others, sources, earlier, on_progress)
        state = scan()
    return state


def run_once(
    state: WorkspaceState,
    choose: Choice,
    paths: Collection[str] | None,
    sources: Collection[str] | None,
    earlier: Earlier,
    on_progress: Progress | None,
) -> bool:
    """Run the sources side by side, and store what they find. Was there anything to run?"""
    jobs = [
        partial(_run_and_store, source, chosen, earlier, on_progress)
        for source in sorted(state.local, key=_turn)
        if source.may_run and (not sources or source.name in sources)
        if (chosen := choose(source, paths))
    ]
    if len(jobs) == 1:
        jobs[0]()
    elif jobs:
        _in_parallel(jobs)
    return bool(jobs)


def run_buffer(state: WorkspaceState, path: str) -> Iterator[tuple[str, BufferResult]]:
    """The result of each source that takes unsaved text, has none for this, and does not fail."""
    text = state.buffers.get(path)
    sources = [source for source in state.local if text and source.looks_at(path)]
    if sources and state.tree.is_buffer(path) and (cause := state.tree.problem(path)):
        raise ReefError(f"{path}: {cause}", "Make it smaller, or `exclude` it.")
    for source in sources:
        if text and source.may_run and source.analyzer.takes_buffers and not source.result(path):
            try:
                result = source.analyzer.run_buffer(path, text)
            except ReefError:
                continue  # the source's status says that it has not checked this text
            own = [report for report in result.reports if report.path == path]
            outcome = {path: result.files.get(path, _SILENT)}
            result = replace(result, reports=own, files=outcome)
            recording = _anchored(source, [path], result, Earlier())
            if kept := recording.for_buffer(source, path):
                yield source.name, kept


def _turn(source: LocalResults) -> tuple[bool, bool]:
    """Reef's own is done at once. Type checkers take longest, so they must not start last."""
    it = source.analyzer.definition
    return not it.bundled, it.scope != "project"


def _in_parallel(jobs: Sequence[Callable[[], None]]) -> None:
    from concurrent.futures import ThreadPoolExecutor  # slow to import, and often not needed

    cancellation = Cancellation()
    with cancellation.applied(), ThreadPoolExecutor(cores()) as pool:
        try:
            for future in [pool.submit(contextvars.copy_context().run, job) for job in jobs]:
                first_done([future]).pop().result()
        except BaseException:
            cancellation.cancel()  # Ctrl-C reaches only this thread
            raise


def _run_and_store(
    source: LocalResults, paths: Sequence[str], earlier: Earlier, on_progress: Progress | None
) -> None:
    report = on_progress or (lambda name, done: None)
    report(source.name, False)
    try:
        # Digests are taken before the run, so that an input which changes during it makes it stale.
        for path in source.files:
            source.key(path)
            source.tree.digest(path)
        try:
            result = source.analyzer.run(paths)
        except ReefError as error:
            failure = from_os(error.cause), from_os(error.remedy)
            Recording(source.source_key, source.tree, "", *failure).commit(source.store, {})
        else:
            details = {"command": [from_os(word) for word in result.command]}
            recording = _anchored(source, paths, result, earlier)
            recording.commit(source.store, details, shown=earlier.shown.get(source.source_key))
    finally:
        report(source.name, True)


def _anchored(
    source: LocalResults, paths: Collection[str], result: RunResult, earlier: Earlier
) -> Recording:
    tree, last_run = source.tree, source.stored.last_run
    version = result.version or (last_run.version if last_run else "")
    is_type_checker = source.analyzer.definition.rules.type_checker
    recording = Recording(source.source_key, tree, version, is_type_checker=is_type_checker)
    recording.take_over(source.stored, earlier.anchored.get(source.source_key))
    in_files, fileless = anchor_reports.by_subject(result.reports)
    outcomes = dict.fromkeys(paths, _SILENT) | dict(result.files)
    files = [
        Analyzed(path, in_files.get(path, ()), outcome, source.key(path))
        for path, outcome in outcomes.items()
        if path in tree and tree.digest(path)
    ]
    untouched = [file for file in files if tree.is_unchanged(file.path)]
    settled = not recording.add_files(untouched) and len(untouched) == len(files)
    saw_everything = all(
        path in outcomes and outcomes[path].outcome is not Outcome.FAILED
        for path in source.files
        if not tree.problem(path)
    )
    recording.add_fileless(fileless, replacing=saw_everything and settled)
    return recording
