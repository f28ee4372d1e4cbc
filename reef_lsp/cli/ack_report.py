"""What `reef acks` prints: each ack with its place and state."""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from reef_lsp.cli import frames, terminal
from reef_lsp.cli.ack_lines import review_of, subject_of
from reef_lsp.cli.session import Session
from reef_lsp.engine import AckPlaces, ReviewDiffs, View, acks_json
from reef_lsp.model.ack import AckState, AckStatus, Lapse
from reef_lsp.model.errors import counted

_CHANGES = 5
_COLOURS = {AckState.HOLDING: "green", AckState.LAPSED: "magenta", AckState.EXPIRED: "magenta"}


def write(session: Session, view: View, remaining: Counter[str], format_: str) -> None:
    """`remaining` counts the suppression comments of each source."""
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


def _report(
    session: Session, view: View, changes: Mapping[str, Sequence[str]], remaining: Counter[str]
) -> Iterator[str]:
    paint, plain = terminal.Paint(sys.stdout), terminal.plain
    places = AckPlaces(view)
    lapses = {finding.lapse.ack.id: finding.lapse for finding in view.findings if finding.lapse}
    for status in view.acks:
        place = places.of(status.ack, status.finding_ids)
        state = paint(f"{status.state:9}", _COLOURS.get(status.state, "yellow"), bold=True)
        yield f"{state} {status.ack.id}  {plain(subject_of(session, status.ack, place))}"
        if place.snippet:
            yield f"  {paint(f'{place.line or 1} |')} {plain(place.snippet)}"
        yield f"  {plain(review_of(status.ack))}"
        if notes := _notes(status, lapses.get(status.ack.id)):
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


def _notes(status: AckStatus, lapse: Lapse | None) -> list[str]:
    ack = status.ack
    notes = [
        status.cause and f"cause: {status.cause}",
        *map(str, lapse.changes[:_CHANGES] if lapse else ()),
        ack.proposed_by and f"proposed by {ack.proposed_by}",
        "imported from a comment" if ack.adopted else None,
        ack.signature and ("signed" if status.signed else "signed, but not by an allowed signer"),
    ]
    return [note for note in notes if note]


def _baseline_counts(view: View) -> dict[str, int]:
    return dict(Counter(status.state.value for status in view.baseline))
