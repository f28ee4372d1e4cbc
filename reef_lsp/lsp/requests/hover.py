"""`textDocument/hover`: a finding's rule, history and freshness, and any ack of it."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import quote

from lsprotocol import types

from reef_lsp.lsp.state import State
from reef_lsp.model.ack import Ack, AckKind
from reef_lsp.model.finding import Finding, Freshness

_FRESHNESS = {
    Freshness.LIVE: "live: checked just now, on this text",
    Freshness.FRESH: "fresh: nothing has changed since it was checked",
    Freshness.STALE: "stale: something has changed since it was checked",
    Freshness.CONTRADICTED: "contradicted: a newer run disagrees",
    Freshness.HISTORICAL: "historical: nothing checks this file now",
    Freshness.UNKNOWN: "unknown: imported, with nothing that ties it to this text",
}
_HELD_BY = {
    AckKind.REVIEW: "Acknowledged",
    AckKind.BASELINE: "Put in the baseline, unreviewed,",
    AckKind.INLINE: "Suppressed in the imported log",
}


async def handle(state: State, params: types.HoverParams) -> types.Hover | None:
    place = state.locate(params.text_document.uri)
    look = place and await place[0].file_state(place[1])
    if not look:
        return None
    ranges = [(look.ruler.range(finding.report.span), finding) for finding in look.findings]
    here = [finding for span, finding in ranges if span.start <= params.position <= span.end]
    if not here:
        return None
    formats = state.client.capability("text_document.hover.content_format")
    is_rich = not formats or types.MarkupKind.Markdown in formats
    sections = [
        "\n\n".join(_paragraphs(finding, look.proposals_for(finding), is_rich)) for finding in here
    ]
    kind = types.MarkupKind.Markdown if is_rich else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, "\n\n---\n\n".join(sections)))


def _paragraphs(finding: Finding, proposals: list[Ack], is_rich: bool) -> Iterator[str]:
    plain: Callable[[str], str] = _escaped if is_rich else str
    report = finding.report
    rule = plain(f"{finding.source} {report.code}")
    if report.url and report.url.startswith(("https://", "http://")):
        rule = f"[{rule}]({quote(report.url, ':/?#&=%@+')})" if is_rich else f"{rule} {report.url}"
    yield f"{rule} · {_FRESHNESS[finding.freshness]}"
    yield f"First seen {_time(finding.created_at)}, last seen {_time(finding.last_seen_at)}"
    if finding.ack:
        yield plain(f"{_HELD_BY[finding.ack.kind]} {_terms(finding.ack)}")
    if finding.lapse:
        yield plain(f"{finding.lapse.summary}. It was made {_terms(finding.lapse.ack)}")
    for proposal in proposals:
        yield plain(f"An ack was proposed {_terms(proposal)}")


def _terms(ack: Ack) -> str:
    until = f", until {ack.expires}" if ack.expires else ""
    who = ack.by or ack.proposed_by
    return f"by {who} on {_time(ack.at)} (scope {ack.scope}{until}): {ack.reason}"


def _time(stamp: str) -> str:
    return f"{stamp[:16].replace('T', ' ')} UTC"


def _escaped(text: str) -> str:
    """A reason comes from the repository, and must not turn into a link or an image."""
    return re.sub(r"[\\`*\[\]<]|(?<!\w)_", r"\\\g<0>", " ".join(text.split()))
