"""Follow findings through edits that no analyzer has seen yet."""

from collections.abc import Sequence
from functools import cache

from msgspec.structs import replace

from reef_lsp.acks import anchoring
from reef_lsp.anchors.document import Document
from reef_lsp.files.line_map import LineMap
from reef_lsp.model.anchor import Anchor, Site
from reef_lsp.model.finding import AnchoredReport
from reef_lsp.model.report import Span
from reef_lsp.syntax.digests import is_whole_file

Followed = tuple[Span | None, Anchor]

# In one file. Each of a thousand twins has a thousand places, and those left over stay adrift.
_MAX_PLACES = 50_000


def follow(
    anchored_reports: Sequence[AnchoredReport], earlier: Document | None, now: Document
) -> list[Followed]:
    """Where each is now, and its anchor there; adrift if the reviewed code has changed.

    All of `anchored_reports` were made in `earlier`. Ranks are left to the caller.
    """
    if earlier is None:
        return [(s.report.span, anchoring.adrift(s.anchor)) for s in anchored_reports]
    lines = LineMap(earlier.text.lines, now.text.lines)
    followed = [_on_its_lines(anchored, earlier, now, lines) for anchored in anchored_reports]
    taken: set[object] = {
        (s.report.code, s.anchor.content, f[0])
        for s, f in zip(anchored_reports, followed, strict=True)
        if f
    }
    result, tried = [], 0
    for anchored, found in zip(anchored_reports, followed, strict=True):
        span, anchor = anchored.report.span, anchored.anchor
        is_lost = found is None and anchor.code and tried < _MAX_PLACES
        flagged = anchoring.reviewed_span(span, anchor)
        places = now.relocate(earlier, flagged) if flagged and is_lost else []
        tried += len(places)
        here = found or _by_its_tokens(anchored, places, now, taken)
        result.append(here or (span and lines.nearest_span(span), anchoring.adrift(anchor)))
    return result


def _on_its_lines(
    anchored: AnchoredReport, earlier: Document, now: Document, lines: LineMap
) -> Followed | None:
    anchor, reported = anchored.anchor, anchored.report.span
    before = anchoring.reviewed_span(reported, anchor)
    if before is None and anchor.code:  # it has no code that could change
        span = reported and (reported if is_whole_file(reported) else lines.nearest_span(reported))
        return span, _carried(anchor, now.site(None))
    span = lines.span(before) if before else None
    if not (anchor.code and before and span):
        return None
    site = now.site(span)
    span = reported if span == before and reported else span
    if now.has_errors:
        # Half-typed code elsewhere can wreck the tree here. Untouched lines say more.
        old = earlier.site(before)
        if lines.is_intact(*old.lines) and not (
            _is_same(site, anchor) and site.anchor.symbol == anchor.symbol
        ):
            is_untouched = lines.is_intact(*old.scope_lines)
            return span, anchor if is_untouched else replace(anchor, context="")
    return (span, _carried(anchor, site)) if _is_same(site, anchor) else None


def _by_its_tokens(
    anchored: AnchoredReport, places: Sequence[Span], now: Document, taken: set[object]
) -> Followed | None:
    anchor, has_symbol = anchored.anchor, cache(now.has_symbol)
    for span in places:
        claim = anchored.report.code, anchor.content, span
        if claim in taken or not _is_same(site := now.site(span), anchor):
            continue
        if site.anchor.symbol == anchor.symbol or not has_symbol(anchor.symbol):
            taken.add(claim)
            return span, _carried(anchor, site)
    return None


def _is_same(site: Site, anchor: Anchor) -> bool:
    return (site.anchor.code, site.anchor.token) == (anchor.code, anchor.token)


def _carried(anchor: Anchor, site: Site) -> Anchor:
    return replace(site.anchor, names=anchor.names, measure=anchor.measure, wording=anchor.wording)
