"""The lines that an ack watches, to be shown to whoever makes it."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from reef_lsp.acks.anchoring import reviewed_span
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.review.terms import usual_scope
from reef_lsp.model.ack import Scope
from reef_lsp.model.anchor import Reviewed
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import SubjectKind

_WIDTH = 160
_MOST_PLACES = 40  # in text; JSON has them all


class Quote(Struct, frozen=True, rename="camel"):
    label: str
    path: str
    line: int
    end_line: int
    code: str  # its first line, masked; empty where the file may not be quoted

    def place(self, shown: Callable[[str], str] = str) -> str:
        more = f"-{self.end_line}" if self.end_line > self.line else ""
        return f"{shown(self.path)}:{self.line}{more}"


class Watch(Struct, frozen=True):
    scope: Scope
    places: tuple[Quote, ...]
    unfollowed: tuple[str, ...] = ()

    def lines(self, shown: Callable[[str], str] = str) -> Iterator[str]:
        """As plain text. `shown` spells a path."""
        yield f"Scope {self.scope} watches{':' if self.places else ' what the finding says.'}"
        quotes = self.places[:_MOST_PLACES]
        width = max((len(quote.place(shown)) for quote in quotes), default=0)
        for quote in quotes:
            yield f"  {quote.place(shown):{width}}  {quote.code or quote.label}"
        if more := len(self.places) - len(quotes):
            yield f"  and {more:,} more places"
        if self.unfollowed:
            yield "Reef cannot follow:"
        yield from (f"  {words}" for words in self.unfollowed[:_MOST_PLACES])


def watch_of(view: View, finding: Finding, scope: Scope | None = None) -> Watch:
    """Without a scope: that of its ack, or else the one that an ack would get."""
    scope = scope or (finding.ack.scope if finding.ack else usual_scope(view, finding))
    report = finding.report
    is_code = finding.anchor.reviewed not in (Reviewed.FILE, Reviewed.MESSAGE)
    document = view.relocator.document(report.path) if is_code else None
    if document is None or report.subject_kind is not SubjectKind.FILE or finding.code_changed:
        return Watch(scope, ())
    site, flow = document.site(reviewed_span(report.span, finding.anchor)), None
    places = {(report.path, site.lines): "the flagged code"}
    if scope is Scope.FUNCTION:
        places.setdefault((report.path, site.scope_lines), "the function")
    if scope is not Scope.STATEMENT:
        flow = view.flow_of(finding)
        for place in flow.watched:
            places.setdefault((place.path, place.lines), place.label)
    in_order = sorted(places, key=lambda place: (place[0] != report.path, place))
    quotes = tuple(_quote(view, places[place], *place) for place in in_order)
    return Watch(scope, quotes, tuple(map(view.masks.quote, flow.unfollowed)) if flow else ())


def changed_places(view: View, finding: Finding) -> list[Quote]:
    """As they are now, for where git cannot say how they were."""
    places = (change.place for change in (finding.lapse.changes if finding.lapse else ()))
    return [_quote(view, each.label, each.path, each.lines) for each in places if each]


def _quote(view: View, label: str, path: str, lines: tuple[int, int]) -> Quote:
    text = view.masks.text(path)
    code = text.line(lines[0]).strip() if text and lines[0] <= len(text.lines) else ""
    return Quote(label, path, *lines, code if len(code) <= _WIDTH else f"{code[:_WIDTH]}…")
