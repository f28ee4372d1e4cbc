"""`textDocument/hover`: a finding's rule, history and freshness, and any ack of it."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import quote

from lsprotocol import types

from reef_lsp.engine import ReviewDiffs, refusal, watch_of
from reef_lsp.lsp.file_state import FileState
from reef_lsp.lsp.jobs import in_thread
from reef_lsp.lsp.state import State
from reef_lsp.model.ack import Ack, AckKind, Scope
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
_MARKUP = re.compile(r"(?<!`)(`[\w.]+`)(?!`)|[\\`*\[\]<]|(?<!\w)_")  # a quoted name may stay code


async def handle(state: State, params: types.HoverParams) -> types.Hover | None:
    place = state.locate(params.text_document.uri)
    look = place and await place[0].file_state(place[1])
    if not look:
        return None
    own = (f for f in look.findings if look.ruler.is_in(f.report.span, params.text_document.uri))
    ranges = [(look.ruler.range(finding.report.span), finding) for finding in own]
    here = [finding for span, finding in ranges if span.start <= params.position <= span.end]
    if not here:
        return None
    formats = state.client.capability("text_document.hover.content_format")
    is_rich = not formats or types.MarkupKind.Markdown in formats
    muted = state.client.options.mute
    sections = await in_thread(
        lambda: ["\n\n".join(_paragraphs(look, f, is_rich, f.source in muted)) for f in here]
    )
    kind = types.MarkupKind.Markdown if is_rich else types.MarkupKind.PlainText
    return types.Hover(types.MarkupContent(kind, "\n\n---\n\n".join(sections)))


def _paragraphs(look: FileState, finding: Finding, is_rich: bool, is_muted: bool) -> Iterator[str]:
    plain: Callable[[str], str] = _escaped if is_rich else str
    report = finding.report
    rule = plain(f"{finding.source} {report.code}")
    if report.url and report.url.startswith(("https://", "http://")):
        rule = f"[{rule}]({quote(report.url, ':/?#&=%@+')})" if is_rich else f"{rule} {report.url}"
    yield f"{rule} · {_FRESHNESS[finding.freshness]}" + " · muted in this editor" * is_muted
    yield f"First seen {_time(finding.created_at)}, last seen {_time(finding.last_seen_at)}"
    if finding.ack:
        yield plain(f"{_HELD_BY[finding.ack.kind]} {_terms(finding.ack)}")
    if finding.lapse:
        yield plain(f"{finding.lapse.summary}. It was made {_terms(finding.lapse.ack)}")
        if change := ReviewDiffs(look.view).since_review(finding):
            yield _block(change, "diff", is_rich)
    for proposal in look.proposals_for(finding):
        yield plain(f"An ack was proposed {_terms(proposal)}")
    if (
        not refusal(finding)
        and (watch := watch_of(look.view, finding)).scope is not Scope.STATEMENT
    ):
        yield _block(list(watch.lines()), "text", is_rich)


def _block(lines: Sequence[str], language: str, is_rich: bool) -> str:
    text = "\n".join(lines)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}" if is_rich else text


def _terms(ack: Ack) -> str:
    until = f", until {ack.expires}" if ack.expires else ""
    who = ack.by or ack.proposed_by
    return f"by {who} on {_time(ack.at)} (scope {ack.scope}{until}): {ack.reason}"


def _time(stamp: str) -> str:
    return f"{stamp[:16].replace('T', ' ')} UTC"


def _escaped(text: str) -> str:
    """A reason comes from the repository, and must not turn into a link or an image."""
    return _MARKUP.sub(lambda found: found[1] or f"\\{found[0]}", " ".join(text.split()))
