"""`reef acks`, and the commands that keep them in order."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import click

from reef_lsp.cli import frames, options, terminal
from reef_lsp.cli.ack_lines import say_each, subject_of
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    ReviewDiffs,
    View,
    acks_json,
)
from reef_lsp.model.ack import AckState, AckStatus, Cause, Scope
from reef_lsp.model.errors import ReefError, counted

_COLOURS = {AckState.HOLDING: "green", AckState.LAPSED: "magenta", AckState.EXPIRED: "magenta"}


@click.group(invoke_without_command=True)
@options.text_or_json
@click.pass_context
def acks(context: click.Context, format_: str) -> None:
    """Who acked what, why and when, and what has lapsed. Runs nothing."""
    if context.invoked_subcommand:
        return
    session = Session()
    snapshot = session.workspace.snapshot()
    view, remaining = snapshot.view(), snapshot.comment_counts()
    history = ReviewDiffs(view)
    changes = {f.lapse.ack.id: history.since_review(f) for f in view.findings if f.lapse}
    if format_ == "json":
        rows = acks_json(view)
        for row in rows:
            row["change"] = "\n".join(changes.get(row["ackId"], ())) or None
        counts = {"comments": remaining.total(), "commentsBySource": remaining}
        terminal.write_json({"acks": rows, "baseline": _baseline_counts(view), **counts})
    else:
        terminal.write_lines(_report(session, view, changes, remaining))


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
    terminal.say(f"{len(done.removed):,} unused, {len(done.moved):,} moved.")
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
def renew(
    ids: Sequence[str],
    analyzer_changed: bool,
    reason: str | None,
    scope: Scope | None,
    expires: str | None,
    sign: bool,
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
        renewed = workspace.renew(targets, reason, scope=scope, expires=expires, sign=sign)
        say_each(session, "Renewed as", renewed)
    else:
        terminal.say("No ack has lapsed because an analyzer changed.")


@acks.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@options.sign
def approve(ids: Sequence[str], sign: bool) -> None:
    """Turn proposals into acks of your own."""
    session = Session()
    say_each(session, "Approved as", session.workspace.approve(session.targets(ids), sign=sign))


def _report(
    session: Session, view: View, changes: Mapping[str, Sequence[str]], remaining: Counter[str]
) -> Iterator[str]:
    paint, plain = terminal.Paint(sys.stdout), terminal.plain
    for status in view.acks:
        state = paint(f"{status.state:9}", _COLOURS.get(status.state, "yellow"), bold=True)
        yield f"{state} {status.ack.id}  {plain(subject_of(session, status.ack))}"
        yield f"  {plain(frames.review_of(status.ack))}"
        if notes := _notes(status):
            yield f"  {paint(plain('; '.join(notes)))}"
        yield from frames.change_lines(changes.get(status.ack.id, ()), paint)
    for invalid in view.invalid:
        yield paint("invalid   ", "red", bold=True) + plain(f"{invalid.file}: {invalid.problem}")
    states = Counter(status.state for status in view.acks) + Counter(invalid=len(view.invalid))
    parts = ", ".join(f"{states[state]:,} {state}" for state in AckState if states[state])
    yield paint(f"{counted(states.total(), 'ack')}: {parts}." if parts else "No acks.", bold=True)
    if counts := _baseline_counts(view):
        parts = ", ".join(f"{count:,} {state}" for state, count in counts.items())
        yield f"{counted(len(view.baseline), 'baseline entry')}, not reviewed: {parts}."
    if remaining:
        parts = ", ".join(f"{count:,} for {source}" for source, count in remaining.most_common())
        yield f"{counted(remaining.total(), 'suppression comment')} in the source: {parts}."


def _notes(status: AckStatus) -> list[str]:
    ack = status.ack
    notes = [
        status.cause and f"cause: {status.cause}",
        ack.proposed_by and f"proposed by {ack.proposed_by}",
        "imported from a comment" if ack.adopted else None,
        ack.signature and ("signed" if status.signed else "signed, but not by an allowed signer"),
    ]
    return [note for note in notes if note]


def _baseline_counts(view: View) -> dict[str, int]:
    return dict(Counter(status.state.value for status in view.baseline))
