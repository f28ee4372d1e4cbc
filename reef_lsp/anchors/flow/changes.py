"""Names the places in which a flow differs from the one that was reviewed."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable

from reef_lsp.model.flow import FLAGGED, PARAMETER, Difference, Flow, FlowChange, Watched

Stored = tuple[str, str]  # a watched place's label and digest


def changes(stored: Iterable[Stored], now: Flow) -> list[FlowChange]:
    """What changed, then what came, then what went. Ask only if `Flow.digest` differs."""
    old, new = [(label, digest) for label, digest in stored], list(now.watched)
    _, old, new = _pair(old, new, lambda _, digest: digest)
    moved, old, new = _pair(old, new, lambda _, digest: digest[: len(digest) // 2])
    changed, old, new = _pair(old, new, lambda label, _: label)
    found = [FlowChange(place.label, Difference.CHANGED, place) for place in changed]
    found += [FlowChange(place.label, Difference.NEW, place) for place in new]
    found += [FlowChange(label, Difference.GONE) for label, _ in dict.fromkeys(old)]
    # An edit also shifts the places that depend on it, which is no news. Nor, as a rule, is a
    # parameter that comes or goes with the statement that reads it.
    found.sort(key=lambda change: change.label.startswith(PARAMETER))
    others = [FlowChange(one.label, Difference.MOVED, one) for one in moved if one.label != FLAGGED]
    return found or others or [FlowChange(FLAGGED, Difference.REACHED, one) for one in moved[:1]]


def _pair(
    old: list[Stored], new: list[Watched], key: Callable[[str, str], str]
) -> tuple[list[Watched], list[Stored], list[Watched]]:
    """The new places that have an old one with the same key, and what is left of both."""
    waiting: dict[str, deque[Stored]] = defaultdict(deque)
    for place in old:
        waiting[key(*place)].append(place)
    paired, left = [], []
    for watched in new:
        if partners := waiting.get(key(watched.label, watched.digest)):
            partners.popleft()
            paired.append(watched)
        else:
            left.append(watched)
    return paired, [place for group in waiting.values() for place in group], left
