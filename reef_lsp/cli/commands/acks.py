"""`reef acks`, and the commands that keep them in order."""

import sys
from collections.abc import Sequence

import click

from reef_lsp.cli import ack_report, options, questions, terminal
from reef_lsp.cli.ack_lines import say_decided, say_each, subject_of
from reef_lsp.cli.formats.decisions import decision_lines
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    decision_json,
    decisions_since,
)
from reef_lsp.model.ack import Cause, Scope
from reef_lsp.model.errors import ReefError, counted


class _GroupWithPaths(click.Group):
    """Words that name no subcommand are paths."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        has_since = any(word.partition("=")[0] == "--since" for word in args)
        if not has_since and self.commands.keys() & args:
            return super().parse_args(ctx, args)
        ctx.allow_interspersed_args = True
        return click.Command.parse_args(self, ctx, args)


@click.group(
    cls=_GroupWithPaths, invoke_without_command=True, subcommand_metavar="[PATH... | COMMAND ...]"
)
@click.option(
    "--since", metavar="REF", help="What was acked, renewed, taken back and baselined since REF."
)
@options.text_or_json
@click.pass_context
def acks(context: click.Context, since: str | None, format_: str) -> None:
    """Who acked what, why and when, and what has lapsed. Runs nothing."""
    if context.invoked_subcommand:
        return
    session = Session()
    snapshot = session.workspace.snapshot()
    view = snapshot.view(session.paths(context.args, must_exist=False))
    decisions = [] if since is None else decisions_since(view, since)
    if not (decisions or view.acks):  # a file that is gone can have acks; else it is a slip
        session.paths(context.args)
    if since is None:
        ack_report.write(session, view, snapshot.comment_counts(), format_)
    elif format_ == "json":
        terminal.write_json({"since": since, "decisions": list(map(decision_json, decisions))})
    else:
        paint = terminal.Paint(sys.stdout)
        terminal.write_lines(decision_lines(decisions, since, session.shown, paint))


@acks.command()
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
def tidy(dry_run: bool) -> None:
    """Remove unused acks, and re-anchor those whose code has moved."""
    session = Session()
    workspace = session.workspace
    if unused := workspace.tidy(dry_run=True).removed:
        # Stored results are for showing. Only a run may cost someone a review.
        workspace.run(None, {ack.source for ack in unused}, Progress())
    done = workspace.tidy(dry_run=dry_run)
    say_each(session, "Would remove" if dry_run else "Removed", done.removed)
    for ack, finding in done.moved:
        verb = "Would move" if dry_run else "Moved"
        terminal.say(f"{verb} {ack.id}: {subject_of(session, ack)} to {session.place(finding)}")
    say_each(session, "Left as it is signed:", done.left_signed)
    upgraded = f", {len(done.upgraded):,} upgraded" if done.upgraded else ""
    terminal.say(f"{len(done.removed):,} unused, {len(done.moved):,} moved{upgraded}.")
    if done.unchecked:
        terminal.say(f"Kept {counted(done.unchecked, 'ack')} that no current run can judge.")
        terminal.say("An ack of a missing file is kept unless git shows that it was deleted.")


@acks.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--analyzer-changed", is_flag=True, help="All that lapsed only for that cause.")
@click.option("--reason", "-m", help="Default: the old reason.")
@options.scope
@options.expires
@options.sign
@options.replace
def renew(
    ids: Sequence[str],
    analyzer_changed: bool,
    reason: str | None,
    scope: Scope | None,
    expires: str | None,
    sign: bool,
    replace: bool,
) -> None:
    """Review lapsed or expired acks again, for the code as it is now."""
    session = Session()
    workspace, targets = session.workspace, session.targets(ids)
    if analyzer_changed:
        statuses = workspace.snapshot().view().acks
        targets += [status.ack.id for status in statuses if status.cause is Cause.ANALYZER_CHANGED]
    elif not targets:
        raise ReefError("no ack was named", "Give ids from `reef acks`, or --analyzer-changed.")
    if targets:
        renewed = questions.with_consent(
            lambda yes: workspace.renew(
                targets, reason, scope=scope, expires=expires, sign=sign, replace=replace or yes
            )
        )
        say_decided(session, renewed)
    else:
        terminal.say("No ack has lapsed because an analyzer changed.")


@acks.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@options.sign
def approve(ids: Sequence[str], sign: bool) -> None:
    """Turn proposals into acks of your own."""
    session = Session()
    say_decided(session, session.workspace.approve(session.targets(ids), sign=sign))
