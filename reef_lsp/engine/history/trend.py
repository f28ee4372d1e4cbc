"""How many findings were open, acked and baselined over time.

Statuses are never stored, so the past is rebuilt from what is: when each finding appeared and was
resolved, and when each ack was made and taken back.

The past is approximate. A lapsed ack counts until the last run that saw its finding. A finding that
was resolved and came back counts throughout. An ack that came through git counts from when it was
made, and one that also left through git never counts.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from typing import Literal

from msgspec import Struct

from reef_lsp.engine.findings.view import View
from reef_lsp.engine.history.past_acks import Cover, Held, Past, Spot, past_of
from reef_lsp.model import clock
from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.finding import Finding, Status

Group = Literal["open", "acked", "baselined"]

MAX_POINTS = 400


class Point(Struct, frozen=True):
    """The counts from this moment until the next point."""

    at: str
    open: int
    acked: int
    baselined: int


class _Life(Struct, gc=False):
    finding: str
    spot: Spot
    start: str
    end: str
    covers: list[Cover]


def group_of(finding: Finding) -> Group | None:
    """None for a finding that is only history. Stale ones count as open."""
    if finding.status is Status.SUPPRESSED and finding.ack:
        return "baselined" if finding.ack.kind is AckKind.BASELINE else "acked"
    return "open" if finding.is_unresolved else None


def trend_of(view: View) -> list[Point]:
    """Oldest first; the last point is `view` itself. Empty if no source has ever reported."""
    now, past = clock.now(), past_of(view)
    lives = _lives(view, past, now)
    changes: dict[str, Counter[Group]] = defaultdict(Counter)
    for at in past.first_run:
        changes[at] = Counter()
    for life in lives:
        for group, start, end in _phases(life):
            changes[start][group] += 1
            changes[end][group] -= 1
    if not (changes or lives):
        return []
    points, counts = [], Counter[Group]()
    for at in sorted(at for at in changes if at < now):
        counts.update(changes[at])
        points.append(Point(at, counts["open"], counts["acked"], counts["baselined"]))
    today = Counter(map(group_of, view.findings))
    return [*_thinned(points), Point(now, today["open"], today["acked"], today["baselined"])]


def held_by(view: View, ack_ids: Collection[str]) -> list[Held]:
    """What these acks have added to the plot until now."""
    lives = _lives(view, past_of(view), clock.now())
    return [Held(life.finding, it) for life in lives for it in life.covers if it.id in ack_ids]


def _lives(view: View, past: Past, now: str) -> list[_Life]:
    lives = [*(_present_life(finding, now) for finding in view.findings), *_ended_lives(view)]
    by_finding = {life.finding: life for life in lives}
    for held in past.held:
        if life := by_finding.get(held.finding):
            life.covers.append(held.cover)
    _add_earlier_acks(lives, past, now)
    _add_removed_entries(lives, past, now)
    return lives


def _present_life(finding: Finding, now: str) -> _Life:
    covers = []
    if ack := finding.ack:
        covers.append(Cover(ack.id, ack.kind, ack.at, now))
    elif (lapse := finding.lapse) and _has_expired(old := lapse.ack):
        covers.append(Cover(old.id, old.kind, old.at, _expiry(old, now)))
    elif lapse and finding.created_at <= old.at:  # a later finding is not the one that it held
        # Nothing records when code changed, only the last run that saw it.
        noticed = finding.last_seen_at if finding.last_seen_at > old.at else now
        covers.append(Cover(old.id, old.kind, old.at, noticed))
    spot = Spot.of(finding.source, finding.report.code, finding.anchor)
    return _Life(finding.id, spot, finding.created_at, now, covers)


def _ended_lives(view: View) -> Iterator[_Life]:
    store, shown = view.state.store, {finding.id for finding in view.findings}
    for source_key in store.results.last_runs():
        for finding in store.resolved.of(source_key):
            if finding.id not in shown and finding.resolved_at:
                seen, start, end = finding.anchored, finding.created_at, finding.resolved_at
                is_inline = seen.report.suppression is not None
                covers = [Cover("", AckKind.INLINE, start, end)] if is_inline else []
                spot = Spot.of(source_key.source, seen.report.code, seen.anchor)
                yield _Life(finding.id, spot, start, end, covers)


def _add_earlier_acks(lives: Sequence[_Life], past: Past, now: str) -> None:
    """Give each ack that holds nothing now to one finding that it may have held."""
    holders = {cover.id: life for life in lives for cover in life.covers}
    by_spot = defaultdict(list)
    for life in lives:
        by_spot[life.spot].append(life)
    successors = {ack.replaces: ack.id for ack in past.acks if ack.replaces}
    for ack in sorted(past.acks, key=lambda ack: ack.at, reverse=True):
        if ack.id in holders:
            continue
        end = min(past.taken_back.get(ack.id, now), _expiry(ack, now))
        cover = Cover(ack.id, ack.kind, ack.at, end)
        fitting = (
            life
            for life in by_spot.get(Spot.of(ack.source, ack.code, ack.anchor), ())
            if _could_hold(cover, life, now)
        )
        if holder := holders.get(successors.get(ack.id, "")) or next(fitting, None):
            holder.covers.append(cover)
            holders[ack.id] = holder


def _add_removed_entries(lives: Sequence[_Life], past: Past, now: str) -> None:
    """The chain only counts baseline entries. Pruned ones were for findings now resolved."""
    for at, missing in past.removed_entries:
        cover = Cover("", AckKind.BASELINE, at, now)
        paid_off = (life for life in lives if life.start <= at < life.end < now and not life.covers)
        for _, life in zip(range(missing), paid_off, strict=False):
            life.covers.append(cover)


def _could_hold(cover: Cover, life: _Life, now: str) -> bool:
    start, end = max(cover.start, life.start), min(cover.end, life.end)
    if any(it.kind is cover.kind and it.start < end and start < it.end for it in life.covers):
        return False
    # What holds now is known exactly. Only a baseline entry beneath a review can be added to it.
    is_beneath = cover.kind is AckKind.BASELINE and any(it.end == now for it in life.covers)
    return start < end and (end < now or is_beneath)


def _phases(life: _Life) -> Iterator[tuple[Group, str, str]]:
    inside = (at for c in life.covers for at in (c.start, c.end) if life.start < at < life.end)
    for start, end in pairwise([life.start, *sorted(inside), max(life.start, life.end)]):
        kinds = {cover.kind for cover in life.covers if cover.start <= start < cover.end}
        if not kinds:
            yield "open", start, end
        else:
            yield ("baselined" if kinds == {AckKind.BASELINE} else "acked"), start, end


def _has_expired(ack: Ack) -> bool:
    return ack.expires is not None and ack.expires < clock.today()


def _expiry(ack: Ack, now: str) -> str:
    last_day: date | None = ack.expires if _has_expired(ack) else None
    return f"{last_day + timedelta(1)}T00:00:00Z" if last_day else now


def _thinned(points: list[Point]) -> list[Point]:
    """The first, and the last of each equal stretch of time."""
    if len(points) < MAX_POINTS:
        return points
    times = [datetime.fromisoformat(point.at) for point in points]
    stretch = (times[-1] - times[0]) / (MAX_POINTS - 3)
    kept = {(at - times[0]) // stretch: p for at, p in zip(times[1:], points[1:], strict=True)}
    return [points[0], *kept.values()]
