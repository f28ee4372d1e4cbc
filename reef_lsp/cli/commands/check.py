"""`reef check`."""

from collections.abc import Sequence
from typing import TextIO

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.formats import markdown
from reef_lsp.cli.formats.coverage import coverage_lines
from reef_lsp.cli.formats.output import Output
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import CheckRequest, Verdict
from reef_lsp.model.report import Severity

_EXIT_CODES = {
    Verdict.PASS: terminal.FINE,
    Verdict.FAIL: terminal.NO,
    Verdict.UNKNOWN: terminal.NO_ANSWER,
}


@click.command()
@options.paths
@options.sources
@click.option("--since", metavar="REF", help="Only what is new since the merge base with REF.")
@click.option(
    "--require",
    "required",
    multiple=True,
    metavar="NAME",
    help="Exit 2 if this source is absent or stale. Repeatable.",
)
@click.option(
    "--fail-on",
    type=click.Choice([severity.value for severity in Severity]),
    default="info",
    show_default=True,
    help="The lowest severity that gives exit 1.",
)
@click.option(
    "--staged-acks", is_flag=True, help="Check what is staged in git: text, acks and settings."
)
@options.any_format
@click.option(
    "--summary",
    type=click.File("a", encoding="utf-8", lazy=False),
    help="Also append the summary in Markdown to this file.",
)
def check(
    paths: Sequence[str],
    sources: Sequence[str],
    since: str | None,
    required: Sequence[str],
    fail_on: str,
    staged_acks: bool,
    format_: str,
    summary: TextIO | None,
) -> int:
    """Run the analyzers, then print open and stale findings."""
    session = Session()
    request = CheckRequest(
        session.paths(paths), sources, required, Severity(fail_on), since, staged_acks
    )
    result = session.workspace.check(request, Progress())
    output = Output.of_check(session, result)
    output.write(format_)
    if summary:
        summary.write(markdown.render(output.for_ci()))
    if format_ not in ("text", "json"):  # there, stdout has no place for it
        for line in coverage_lines(result):
            terminal.aside(line)
    for warning in result.warnings:
        terminal.warn(warning.cause, warning.remedy)
    for error in result.errors:
        terminal.error(error.cause, error.remedy)
    return _EXIT_CODES[result.verdict]
