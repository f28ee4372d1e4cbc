"""What a check covered, and what it did not. Silence means "clean" only where something looked."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct

from reef_lsp.analyzers.languages import advice_for, is_for, language_of
from reef_lsp.engine.sources.local import RetiredResults
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.files.paths import is_within, within
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceState, SourceStatus

Paths = Collection[str] | None


class UncheckedLanguage(Struct, frozen=True):
    language: str
    files: int
    advice: str  # what to add


class AbsentSource(Struct, frozen=True):
    """It has run here, or the project has acks for it, and now nothing runs or imports it."""

    name: str
    findings: int
    acks: int  # with baseline entries
    has_run_here: bool


class CheckCoverage(Struct, frozen=True):
    sources: Sequence[SourceStatus]
    unchecked_languages: Sequence[UncheckedLanguage]
    absent_sources: Sequence[AbsentSource]
    absent_submodules: Sequence[str]  # that are not checked out
    absent_files: int  # that git tracks, and that a sparse checkout leaves out


def measure(state: WorkspaceState, sources: Sequence[SourceStatus], paths: Paths) -> CheckCoverage:
    listing = state.tree.listing
    return CheckCoverage(
        sources,
        _unchecked_languages(state, paths),
        _absent(state, paths),
        sorted(folder for folder in listing.absent_submodules if is_within(folder, paths)),
        sum(is_within(path, paths) for path in listing.elsewhere),
    )


def gaps(
    state: WorkspaceState, sources: Sequence[SourceStatus], found: Sequence[Finding], paths: Paths
) -> Iterator[ReefError]:
    """Where nothing looked, although no source failed."""
    if not sources:
        yield ReefError(
            "nothing was checked, as this workspace has no source",
            "List an analyzer under [analyzers] in .reef/config.toml, "
            "or import a SARIF log with `reef ingest`.",
        )
        return
    idle = [status for status in sources if status.is_idle]
    is_silent = not any(f.is_unresolved or f.ack for f in found)
    is_all_idle = is_silent and len(idle) == len(sources)
    logs = [status for status in sources if status.source_key.imported]
    is_every_log_stale = logs and all(status.state is SourceState.STALE for status in logs)
    if is_silent and is_every_log_stale and not any(status.checked_files for status in sources):
        yield ReefError("nothing was checked, as no log is about these files", logs[0].remedy)
    if paths is not None and "." not in paths:
        missing = [path for path in paths if not state.tree.exists(path)]
        yield from (ReefError(f"{path}: no such file or folder") for path in missing)
        if is_all_idle and not missing:
            remedy = "It is ignored, excluded, or not a kind of file that any source reads."
            yield ReefError(f"no source checks {', '.join(paths)}", remedy)
        return
    remedy = "Check `exclude`, and the analyzer's own configuration."
    # A log may be about dependencies or an image, and so cover no file.
    if is_all_idle and not logs:
        names = ", ".join(status.name for status in sources)
        yield ReefError(f"nothing was checked, as there is no file for {names} here", remedy)
        return
    configured = {each.source_key for each in state.local if each.analyzer.is_configured}
    for status in idle:
        if status.source_key in configured:
            way_out = f"If it is not wanted, set `enabled = false` under [analyzers.{status.name}]."
            yield ReefError(
                f"{status.name} is configured, and checks no file", f"{remedy} {way_out}"
            )


def unmet(
    required: Sequence[str], sources: Sequence[SourceStatus], paths: Paths
) -> Iterator[ReefError]:
    for name in required:
        ran = [s for s in sources if s.name == name.lower() and s.state != SourceState.NEVER_RUN]
        if not ran:
            remedy = "Ingest its log first, or list it under [analyzers] in .reef/config.toml."
            yield ReefError(f"the required source {name} has no results", remedy)
            continue
        for s in ran:
            if not s.is_current:
                yield ReefError(f"the required source {name} is {s.state}: {s.detail}", s.remedy)
        if not paths and all(s.is_idle and not s.source_key.imported for s in ran):
            remedy = "Check `exclude`, and the analyzer's own configuration."
            yield ReefError(f"the required source {name} checks no file", remedy)
        if all(status.leaves_out for status in ran):
            cause = f"no log of the required source {name} covers {ran[0].leaves_out}"
            yield ReefError(cause, "Ingest the missing part, or check only its PATH.")


def unchecked(
    state: WorkspaceState, sources: Sequence[SourceStatus], paths: Collection[str]
) -> list[str]:
    """One checked file must not vouch for another that was named beside it."""
    keys = {status.source_key for status in sources}
    chosen = [each for each in state.active if each.source_key in keys]

    def is_checked(path: str) -> bool:
        tree = state.tree
        inside = [path] if path in tree else (p for p in tree.paths if is_within(p, [path]))
        return any(source.has_analyzed(each) for each in inside for source in chosen)

    return [path for path in paths if not is_checked(path)]


def _unchecked_languages(state: WorkspaceState, paths: Paths) -> list[UncheckedLanguage]:
    tree = state.tree
    every = tree.remembered(_by_language, None, lambda: _by_language(tree.paths))
    files = {language: own for language in every if (own := within(every[language], paths))}
    running = [each.name for each in state.local]
    return [
        UncheckedLanguage(language, len(own), advice_for(language, running))
        for language, own in sorted(files.items(), key=lambda item: (-len(item[1]), item[0]))
        if not any(_checks_any(source, language, own) for source in state.active)
    ]


def _by_language(paths: Sequence[str]) -> dict[str, list[str]]:
    files = defaultdict(list)
    for path in paths:
        if language := language_of(path):
            files[language].append(path)
    return files


def _checks_any(source: SourceResults, language: str, paths: Sequence[str]) -> bool:
    if not source.source_key.imported:
        return any(map(source.looks_at, paths))
    # A log does not say what its tool reads, but by what it flags.
    if is_for(source.name, language):
        return any(path in source.stored.coverage for path in paths)
    return any(path in source.stored.findings for path in paths)


def _absent(state: WorkspaceState, paths: Paths) -> list[AbsentSource]:
    acks = Counter(ack.source for ack in state.ack_set.acks if is_within(ack.path, paths))
    findings = {
        source.name: sum(
            len(own)
            for path, own in source.stored.findings.items()
            if is_within(path, paths) and state.tree.exists(path)
        )
        for source in state.sources
        if isinstance(source, RetiredResults)
    }
    turned_off = {name for name, chosen in state.settings.analyzers.items() if not chosen.enabled}
    return [
        AbsentSource(name, findings.get(name, 0), acks[name], name in findings)
        for name in sorted({*findings, *acks} - {source.name for source in state.active})
        if findings.get(name) or acks[name] or name not in turned_off
    ]
