"""Follow findings through edits that no analyzer has seen yet."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.model.anchor import Anchor, Site
from reef_lsp.model.finding import Sighting
from reef_lsp.model.report import Span
from reef_lsp.syntax.document import Document
from reef_lsp.tree.line_map import LineMap

Followed = tuple[Span | None, Anchor]

# In one file. Each of a thousand twins has a thousand places, and those left over stay adrift.
_MAX_PLACES = 50_000


def follow(
    sightings: Sequence[Sighting], earlier: Document | None, now: Document
) -> list[Followed]:
    """Where each is now, and its anchor there; adrift if the reviewed code has changed.

    All of `sightings` were made in `earlier`. Ranks are left to the caller.
    """
    if earlier is None:
        return [(s.report.span, anchoring.adrift(s.anchor)) for s in sightings]
    lines = LineMap(earlier.text.lines, now.text.lines)
    followed = [_on_its_lines(sighting, earlier, now, lines) for sighting in sightings]
    taken: set[object] = {
        (s.report.code, s.anchor.content, f[0])
        for s, f in zip(sightings, followed, strict=True)
        if f
    }
    result, tried = [], 0
    for sighting, found in zip(sightings, followed, strict=True):
        span, anchor = sighting.report.span, sighting.anchor
        is_lost = found is None and anchor.code and tried < _MAX_PLACES
        places = now.relocate(earlier, span) if span and is_lost else []
        tried += len(places)
        here = found or _by_its_tokens(sighting, places, now, taken)
        result.append(here or (span and lines.nearest_span(span), anchoring.adrift(anchor)))
    return result


def _on_its_lines(
    sighting: Sighting, earlier: Document, now: Document, lines: LineMap
) -> Followed | None:
    before, anchor = sighting.report.span, sighting.anchor
    span = lines.span(before) if before else None
    if not anchor.code or (before and span is None):
        return None
    site = now.site(span)
    if now.has_errors and before:
        # Half-typed code elsewhere can wreck the tree here. Untouched lines are the better witness.
        old = earlier.site(before)
        if lines.is_intact(*old.lines) and not (
            _is_same(site, anchor) and site.anchor.symbol == anchor.symbol
        ):
            is_untouched = lines.is_intact(*old.scope_lines)
            return span, anchor if is_untouched else replace(anchor, context="")
    return (span, _carried(anchor, site)) if _is_same(site, anchor) else None


def _by_its_tokens(
    sighting: Sighting, places: Sequence[Span], now: Document, taken: set[object]
) -> Followed | None:
    anchor, has_symbol = sighting.anchor, cache(now.has_symbol)
    for span in places:
        claim = sighting.report.code, anchor.content, span
        if claim in taken or not _is_same(site := now.site(span), anchor):
            continue
        if site.anchor.symbol == anchor.symbol or not has_symbol(anchor.symbol):
            taken.add(claim)
            return span, _carried(anchor, site)
    return None


def _is_same(site: Site, anchor: Anchor) -> bool:
    return (site.anchor.code, site.anchor.token) == (anchor.code, anchor.token)


def _carried(anchor: Anchor, site: Site) -> Anchor:
    return replace(site.anchor, names=anchor.names, measure=anchor.measure)
