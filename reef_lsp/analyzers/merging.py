"""Make one result of what an analyzer said in each package."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.job import Job
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, SubjectKind
from reef_lsp.model.run import ANALYZED, FileOutcome, Outcome

Merged = tuple[list[Report], dict[str, FileOutcome]]

_EXCLUDED = FileOutcome(Outcome.EXCLUDED)
_WORST_FIRST = (Outcome.UNPARSED, Outcome.FAILED, Outcome.ANALYZED, Outcome.EXCLUDED)
_INSTALLED = re.compile(r"/(?:node_modules|site-packages|dist-packages|typeshed)/")


def of_files(
    analyzer: Analyzer, paths: Sequence[str], jobs: Sequence[Job], errors: Mapping[str, ReefError]
) -> Merged:
    """A file that its package's job says nothing of gets no outcome, so it is not checked."""
    by_folder, files = {job.folder: job for job in jobs}, {}
    for path in paths if jobs else ():
        owner = jobs[0].packages.owner(path) or ""
        if owner in errors:
            files[path] = FileOutcome(Outcome.FAILED, errors[owner].cause)
        elif owner in by_folder and path in by_folder[owner].files:
            files[path] = by_folder[owner].files[path]
    reports = [report for job in jobs for report in job.reports]
    flagged = {report.path for report in reports}
    # A file with a report was read, even if the analyzer's own list of files lacks it.
    files |= {p: ANALYZED for p in flagged & files.keys() if files[p].outcome is Outcome.EXCLUDED}
    foreign = {path for path in flagged - files.keys() if not analyzer.claims(path)}
    return distinct(_about_project(r) if r.path in foreign else r for r in reports), files


def of_project(
    analyzer: Analyzer, paths: Sequence[str], jobs: Sequence[Job], errors: Mapping[str, ReefError]
) -> Merged:
    """A file's own package speaks for it. If that did not read it, any other that did."""
    for job in jobs:
        for report in job.reports:
            job.analyzed(report.path)
    speakers: dict[str, list[Job]] = {}
    files = {}
    for path in paths:
        owner = jobs[0].packages.owner(path) if jobs else None
        readers = [job for job in jobs if path in job.files]
        speakers[path] = [job for job in readers if job.folder == owner] or readers
        outcomes = [job.files[path] for job in speakers[path]]
        if errors and not any(job.folder == owner for job in readers):
            error = errors.get(owner or "") or next(iter(errors.values()))
            outcomes.append(FileOutcome(Outcome.FAILED, error.cause))
        files[path] = min(outcomes, key=lambda o: _WORST_FIRST.index(o.outcome), default=_EXCLUDED)
    reports, tree = [], analyzer.tree
    for job, report in [(each, report) for each in jobs for report in each.reports]:
        if report.path in speakers:
            reports += [report] if job in speakers[report.path] else []
        elif report.path in tree or report.subject_kind is not SubjectKind.FILE:
            reports.append(_about_project(report))
        elif _is_foreign(report.path) or not tree.exists(report.path):  # else it is ignored
            reports.append(replace(report, subject_kind=SubjectKind.EXTERNAL))
    return distinct(reports), files


def distinct(reports: Iterable[Report]) -> list[Report]:
    """Results that are equal in rule, place and message are one, of the highest severity."""
    found: dict[object, Report] = {}
    for report in reports:
        key = report.code, report.path, report.span, report.message
        if key not in found or not found[key].severity.at_least(report.severity):
            found[key] = report
    return list(found.values())


def _is_foreign(path: str) -> bool:
    return os.path.isabs(path) or bool(_INSTALLED.search(f"/{path}"))


def _about_project(report: Report) -> Report:
    """For a report on a file that the analyzer does not claim, and so has no result for."""
    if report.subject_kind is not SubjectKind.FILE:
        return report
    place = f"{report.path}:{report.span.line}" if report.span else report.path
    return replace(
        report,
        message=f"{place}: {report.message}",
        path=".",
        span=None,
        subject_kind=SubjectKind.PROJECT,
        fixes=(),
    )
