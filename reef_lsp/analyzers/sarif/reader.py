"""The way in: a log's bytes to one imported run for each of its runs."""

from collections.abc import Sequence

from reef_lsp.analyzers.sarif import coverage, producers, results
from reef_lsp.analyzers.sarif.locations import ArtifactResolver, parse_prefix
from reef_lsp.analyzers.sarif.parsing import parse
from reef_lsp.analyzers.sarif.schema import ArtifactLocation, Run, item_at
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import SubjectKind, Tag
from reef_lsp.model.run import FileOutcome, ImportedRun, Outcome, SourceKey

MAX_LOG_BYTES = 1 << 30


def read_log(
    data: bytes,
    tree: FileTree,
    *,
    name: str,
    strip_prefixes: Sequence[str] = (),
    folder: str = ".",
) -> list[ImportedRun]:
    """Raises ReefError for a log that is invalid, past a limit, or ambiguous about its paths.

    `name` is for messages. Relative paths are tried against `folder`, then against the root.
    """
    if len(data) > MAX_LOG_BYTES:
        raise ReefError(
            f"{name} is larger than the limit of 1 GB",
            "Split the analysis into several logs, and ingest them together.",
        )
    prefixes = [parse_prefix(option) for option in strip_prefixes]
    runs = parse(data, name).runs or []
    for number, run in enumerate(runs):
        if fault := _fault_in(run):
            raise ReefError(f"{name} is not valid SARIF: `$.runs[{number}].{fault}")
    return [
        _read_run(run, ArtifactResolver(run, tree, name, prefixes, folder), tree) for run in runs
    ]


def _fault_in(run: Run) -> str | None:
    """What is wrong beyond the types: a dangling index that is a result's only rule or file."""
    if not producers.source_of(run):
        return "tool.driver.name` is empty"
    for number, result in enumerate(run.results or ()):
        file = results.primary(result).artifact_location
        if file and file.uri is None and _dangles(file.index, run.artifacts):
            return f"results[{number}].locations` names artifact {file.index}, which is not there"
        if not (result.rule_id or result.rule) and _dangles(
            result.rule_index, run.tool.driver.rules
        ):
            return (
                f"results[{number}].ruleIndex` names rule {result.rule_index}, which is not there"
            )
    return None


def _dangles(index: int | None, items: Sequence[object] | None) -> bool:
    return index is not None and index >= 0 and item_at(items, index) is None


def _read_run(run: Run, resolver: ArtifactResolver, tree: FileTree) -> ImportedRun:
    producer = producers.producer_of(run)
    findings = list(filter(results.is_finding, run.results or ()))
    troubles = list(coverage.troubles_of(run, producer))
    resolver.learn(
        [
            *(results.primary(result).artifact_location for result in findings),
            *(ArtifactLocation(index=index) for index in range(len(run.artifacts or ()))),
            *(file for trouble in troubles for file in trouble.files),
        ]
    )
    reporter = results.Reporter(run, producer, resolver, tree)
    reports = reporter.reports(findings)
    unanalyzed, failure = coverage.coverage_of(run, troubles, resolver)
    for report in reports:
        if Tag.UNCHECKED in report.tags:
            cause = coverage.detail(report.message)
            if producer.is_ended_by(report.code):
                failure = failure or f"an error in {report.path} ended the run: {cause}"
            if report.subject_kind is SubjectKind.FILE:
                unanalyzed.setdefault(report.path, FileOutcome(Outcome.UNPARSED, cause))
            elif report.subject_kind is SubjectKind.PROJECT:
                failure = failure or f"the run reported an error: {cause}"
    for path, why in reporter.changed_files().items():
        unanalyzed.setdefault(path, FileOutcome(Outcome.OUTDATED, why))
    driver = run.tool.driver
    return ImportedRun(
        source_key=SourceKey(producers.source_of(run), True, producers.category_of(run)),
        version=driver.semantic_version or driver.version or "",
        reports=reports,
        unanalyzed=unanalyzed,
        failure=failure,
    )
