"""The page's findings: filtered and paged here, so that a browser never holds them all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct
from starlette.requests import Request
from starlette.responses import Response

from reef_lsp.engine import (
    Json,
    Seen,
    ack_status_json,
    as_seen,
    finding_json,
    group_of,
    kept_expiry,
    quickly_as_seen,
    refusal,
    usual_scope,
    watch_json,
    watch_of,
)
from reef_lsp.files.paths import is_within
from reef_lsp.model.ack import Scope
from reef_lsp.model.finding import Finding, Status
from reef_lsp.model.report import Severity, SubjectKind
from reef_lsp.web.daemon import daemon_of
from reef_lsp.web.replies import Refusal, query_of
from reef_lsp.web.view_cache import CachedView, searchable

_TYPING_SECONDS = 5  # for which a filter reuses a look that the page has already shown
_CONTEXT_LINES = 7
_MAX_LINES = 60
_MAX_COLUMNS = 2000


class _Filter(Struct, frozen=True, forbid_unknown_fields=True):
    status: Literal["open", "stale", "lapsed", "acked", "baselined", "resolved", "all"] = "open"
    source: str = ""
    code: str = ""
    folder: str = ""
    severity: Severity | None = None
    q: str = ""
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=1, le=500)] = 50
    typing: bool = False


async def listing(request: Request) -> Response:
    daemon, asked = daemon_of(request), query_of(request, _Filter)

    def work() -> Json:
        with daemon.view_cache.current(_TYPING_SECONDS if asked.typing else 0) as look:
            return _page(look, asked)

    return await daemon.answer(daemon.views, work)


async def detail(request: Request) -> Response:
    daemon, id_ = daemon_of(request), request.path_params["id"]

    def work() -> Json:
        with daemon.view_cache.current() as look:
            finding = look.by_id.get(id_) or next(
                (finding for finding in look.view.history if finding.id == id_), None
            )
            if finding is None:
                raise Refusal(404, f"there is no finding {id_}")
            return _detail(look, finding)

    return await daemon.answer(daemon.views, work)


def _page(look: CachedView, asked: _Filter) -> Json:
    found = _with_status(look, asked.status)
    if asked.severity:
        found = [f for f in found if f.report.severity is asked.severity]
    for word in asked.q.casefold().split()[:20]:
        words = look.words
        found = [f for f in found if word in (words.get(f.id) or searchable(f))]
    sources = _tally(f.source_key.source for f in found)
    if asked.source:
        found = [f for f in found if f.source_key.source == asked.source]
    codes = _tally(f.report.code for f in found)
    if asked.code:
        found = [f for f in found if f.report.code == asked.code]
    folders = _tally(name for f in found for name in _folders(f.report.path, asked.folder))
    if asked.folder:
        found = [f for f in found if is_within(f.report.path, [asked.folder])]
    last_page = max(len(found) - 1, 0) // asked.limit * asked.limit
    offset = asked.offset if asked.offset < len(found) else last_page
    return {
        "look": look.id,
        "findings": _rows(look, found[offset : offset + asked.limit]),
        "total": len(found),
        "offset": offset,
        "bySource": sources,
        "byCode": codes,
        "byFolder": sorted(folders),
    }


def _with_status(look: CachedView, status: str) -> Sequence[Finding]:
    findings = look.view.findings
    if status in ("all", "resolved"):
        return look.view.select([status], ())
    if status == "stale":
        return [f for f in findings if f.status is Status.STALE and f.is_unresolved]
    if status == "lapsed":
        return [f for f in findings if f.lapse and f.is_unresolved]
    return [f for f in findings if group_of(f) == status]


def _tally(names: Iterable[str]) -> list[tuple[str, int]]:
    return Counter(names).most_common(500)


def _folders(path: str, chosen: str) -> Iterator[str]:
    """Those above a file that the filter offers: down to the chosen one, and one step further."""
    folder = ""
    for name in path.split("/")[:-1]:
        folder = f"{folder}/{name}" if folder else name
        yield folder
        if not is_within(chosen, [folder]):
            return


def _rows(look: CachedView, findings: Sequence[Finding]) -> list[Json]:
    seen = quickly_as_seen(look.view, findings)
    return [_row(look, *pair) for pair in zip(findings, seen, strict=True)]


def _row(look: CachedView, finding: Finding, seen: Seen) -> Json:
    problem, proposal = refusal(finding), look.proposals.get(finding.id)
    return finding_json(finding) | {
        "seen": seen.mark,
        "name": seen.name,
        "refusal": problem and {"error": problem.cause, "remedy": problem.remedy},
        "proposal": proposal and ack_status_json(proposal),
    }


def _detail(look: CachedView, finding: Finding) -> Json:
    view, scopes = look.view, [] if refusal(finding) else list(Scope)
    return _row(look, finding, as_seen(view, finding, with_flow=bool(scopes))) | {
        "excerpt": _excerpt(look, finding),
        "change": look.changes.since_review(finding),
        "defaultScope": usual_scope(view, finding),
        "keptExpiry": kept_expiry(finding),
        "watches": {scope.value: watch_json(watch_of(view, finding, scope)) for scope in scopes},
    }


def _excerpt(look: CachedView, finding: Finding) -> Json | None:
    """None where the span says nothing about the file as it is now."""
    report = finding.report
    if report.subject_kind is not SubjectKind.FILE or finding.status is Status.RESOLVED:
        return None
    text = look.view.masks.text(report.path)
    if text is None:
        return None
    first = max(finding.line - _CONTEXT_LINES, 1)
    last = min((report.span.end_line if report.span else 1) + _CONTEXT_LINES, first + _MAX_LINES)
    lines = text.lines[first - 1 : last]
    if len(text.lines) <= last and lines[-1:] == [""] and finding.line < len(text.lines):
        lines = lines[:-1]  # what follows the last line end is no line
    cut = [line if len(line) <= _MAX_COLUMNS else f"{line[:_MAX_COLUMNS]}…" for line in lines]
    return {"firstLine": first, "lines": cut}
