"""`reef index`."""

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.session import Session
from reef_lsp.model.errors import counted
from reef_lsp.tools.indexing import refreshed_json


@click.command()
@click.option("--force", is_flag=True, help="Read every file again, changed or not.")
@options.text_or_json
def index(force: bool, format_: str) -> None:
    """Refresh the facts: symbols, imports, routes, tables, and the words to search by."""
    session = Session()
    done = refreshed_json(session.workspace, force=force)
    if format_ == "json":
        terminal.write_json(done)
        return
    for each in done["skippedFiles"]:
        terminal.warn(f"{session.shown(each['subjectId'])}: {each['reason']}")
    if more := done["skipped"] - len(done["skippedFiles"]):
        terminal.warn(
            f"{more:,} more were not fully read", "`reef tool project_index_status` names them all."
        )
    terminal.say(
        f"{counted(done['indexed'], 'file')} indexed: {done['refreshed']:,} read, "
        f"{done['removed']:,} removed, {done['dirty']:,} still dirty."
    )
