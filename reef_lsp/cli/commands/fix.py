"""`reef fix`."""

from collections.abc import Iterator, Sequence

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import Fixes, fix_files, may_fix
from reef_lsp.model.errors import counted


@click.command()
@options.paths
@click.option("--diff", is_flag=True, help="Print the changes, and write nothing.")
@click.option("--unsafe", is_flag=True, help="Also make fixes that may change what the code does.")
def fix(paths: Sequence[str], diff: bool, unsafe: bool) -> int:
    """Apply the analyzers' fixes to open findings, and leave acked code alone."""
    session = Session()
    done = fix_files(
        session.workspace, session.paths(paths), unsafe=unsafe, dry_run=diff, on_progress=Progress()
    )
    check = done.check
    terminal.write_lines("\t".join(map(terminal.plain, line.split("\t"))) for line in done.diff)
    for line in _report(session, done, diff, unsafe):
        (terminal.aside if diff else terminal.say)(line)
    # A hook names every staged file, so one that no source reads is no fault.
    gaps = [] if paths and check.sources else check.gaps
    errors = [*done.unwritten, *check.source_errors, *gaps]
    for error in errors:
        terminal.error(error.cause, error.remedy)
    return terminal.NO_ANSWER if errors else terminal.NO if check.findings else terminal.FINE


def _report(session: Session, done: Fixes, dry_run: bool, unsafe: bool) -> Iterator[str]:
    verb, check = "Would fix" if dry_run else "Fixed", done.check
    for path, count in done.changed.items():
        yield f"{verb} {counted(count, 'finding')} in {session.shown(path)}"
    for finding, why in done.held_back:
        yield f"{session.place(finding)}: {finding.report.code} is not fixed, as {why}"
    if done.changed:
        total = counted(sum(done.changed.values()), "finding")
        yield f"{verb} {total} in {counted(len(done.changed), 'file')}."
    elif check.unchecked_paths and len(check.unchecked_paths) == len(check.request.paths or ()):
        yield "Nothing was fixed: no source checked these files."
    else:
        yield "Nothing was fixed."
    if check.findings and not (dry_run and done.changed):
        settings = check.view.state.settings
        risky = sum(
            may_fix(finding, settings, unsafe=True) and not may_fix(finding, settings)
            for finding in check.findings
        )
        hint = f" `--unsafe` has a fix for {risky:,}." if risky and not unsafe else ""
        yield f"{counted(len(check.findings), 'finding')} left, which `reef check` shows.{hint}"
