"""A SARIF log on stdout."""

from collections.abc import Sequence

from msgspec.structs import replace

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import proof
from reef_lsp.analyzers.process_output import unreadable
from reef_lsp.analyzers.sarif.reader import read_log
from reef_lsp.files.tree import Overlay
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Tag, Tie
from reef_lsp.model.run import Outcome

prepare = proof.prepare


def check(job: Job, paths: Sequence[str]) -> None:
    done = job.run(job.arguments(paths))
    if not done.stdout.strip():
        raise unreadable(done, "it printed nothing")
    tree = Overlay(job.tree, dict([job.buffer])) if job.buffer else job.tree
    try:
        runs = read_log(done.stdout, tree, name="its output", folder=job.folder or ".")
    except ReefError as error:
        raise unreadable(done, error.cause) from error
    if not runs:
        raise unreadable(done, "its log has no runs")
    for run in runs:
        if run.failure:
            raise ReefError(run.failure)
        job.known_version = job.known_version or run.version or None
        for report in run.reports:
            job.add(replace(report, tie=Tie.CURRENT))
        named = {report.path for report in run.reports if Tag.UNCHECKED in report.tags}
        for path, outcome in run.unanalyzed.items():
            if outcome.outcome is not Outcome.UNPARSED:
                job.fail(path, outcome.detail)
            elif path in named:
                job.files[path] = outcome
            else:
                job.unparsed(path, "syntax", outcome.detail, None)
    proof.settle(job, done, paths)
