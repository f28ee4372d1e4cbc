"""`reef gc`."""

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    Presence,
    Stray,
    collect_garbage,
    delete_store,
    stray_stores,
    unused_installs,
)
from reef_lsp.model.errors import counted


@click.command()
@click.option(
    "--older-than",
    "days",
    metavar="DAYS",
    type=click.IntRange(0, 36_500),
    default=30,
    show_default=True,
    help="Keep findings that were resolved, drafts that were edited and installs used since then.",
)
@click.option(
    "--gone-workspaces",
    is_flag=True,
    help="Also delete the stores, chains included, of workspaces that were deleted or moved.",
)
@click.option("--dry-run", is_flag=True, help="Say what would go, and change nothing.")
def gc(days: int, gone_workspaces: bool, dry_run: bool) -> int:
    """Drop old resolved findings, old facts and left-over files, and give the space back."""
    workspace = Session().workspace
    # These come first: on a full disk, they make the room that compacting needs.
    settled = [_settle(stray, gone_workspaces, dry_run) for stray in stray_stores()]
    for folder, size_of_it in unused_installs(workspace.root, days, dry_run=dry_run):
        verb = "Would delete" if dry_run else "Deleted"
        terminal.say(f"{verb} the unused install {folder} ({_size(size_of_it)}).")
    done = collect_garbage(workspace, days, dry_run=dry_run)
    terminal.say(*(f"Left over: {path}" for path in done.left_overs))
    size = _size(done.size_before) + ("" if dry_run else f" before, {_size(done.size_after)} now")
    terminal.say(
        f"{'Would drop' if dry_run else 'Dropped'} {counted(done.findings, 'resolved finding')}, "
        f"{counted(done.facts, 'old version')} of facts "
        f"and {counted(len(done.left_overs), 'left-over file')}. The store: {size}."
    )
    return terminal.FINE if all(settled) else terminal.NO_ANSWER


def _settle(stray: Stray, may_delete: bool, dry_run: bool) -> bool:
    store = f"{stray.folder} ({_size(stray.size)})"
    if stray.presence is Presence.UNKNOWN:
        terminal.say(f"In doubt, so kept: {store} does not say which workspace it belongs to.")
    elif stray.presence is Presence.OUT_OF_SIGHT:
        terminal.say(
            f"In doubt, so kept: {store} belongs to {stray.root}, "
            "which may only be unmounted, or on another branch."
        )
    elif not may_delete:
        terminal.say(f"{stray.root} is gone. `reef gc --gone-workspaces` deletes {store}.")
    elif dry_run or delete_store(stray):
        verb = "Would delete" if dry_run else "Deleted"
        terminal.say(f"{stray.root} is gone. {verb} {store}, but for any runs and fleets.")
    else:
        terminal.error(f"cannot delete all of {store}", "Check its permissions.")
        return False
    return True


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB" if size >= 1e6 else f"{size / 1e3:,.0f} kB"
