"""Reef's code actions, which are added to the server's."""

from collections.abc import Iterator, Sequence

import msgspec

from reef_lsp.lsp import drafts
from reef_lsp.lsp.common.notebooks import Notebook
from reef_lsp.lsp.common.offers import MOST_FINDINGS, offers_for, seen_for
from reef_lsp.model.finding import Finding, Status
from reef_lsp.model.report import Span
from reef_lsp.wrap.batch import Batch
from reef_lsp.wrap.ends import OWN_PREFIX
from reef_lsp.wrap.frames import Json, field
from reef_lsp.wrap.judge import Judge
from reef_lsp.wrap.ranges import ends_of

_KIND = "quickfix"


def are_wanted(params: Json) -> bool:
    only = field(params, "context", "only")
    return not only or _KIND in only or "" in only


def on_findings(
    params: Json,
    batch: Batch,
    judge: Judge,
    open_drafts: Sequence[drafts.Draft],
    notebook: Notebook | None,
) -> Iterator[Json]:
    """With `notebook`, the request is about one of its cells."""
    judge.catch_up(batch)
    judged = judge.judge(batch)
    if judged is None or judged.view is None:
        return
    pairs = zip(judged.findings, batch.diagnostics, strict=True)
    said = {finding.id: batch.as_said(diagnostic) for finding, diagnostic in pairs if finding}
    in_file = judged.view.findings
    spans = [(finding, finding.report.span) for finding in in_file]
    if notebook and in_file and (text := judged.view.text(in_file[0].report.path)):
        places = ((finding, *notebook.place_of(span, text)) for finding, span in spans)
        spans = [(f, span) for f, cell, span in places if cell.uri == params["textDocument"]["uri"]]
    here = _at(params["range"], spans, said)[:MOST_FINDINGS]
    ids = {finding.id for finding in here}
    yield from (submitting(d) for d in open_drafts if ids & {f.id for f in d.findings})
    for finding in here:
        offers = list(offers_for(finding, here, in_file, judged.view.acks))
        seen = seen_for(judged.view, offers)
        for offer in offers:
            shown = msgspec.to_builtins([seen[each.id] for each in offer.findings]) or None
            target = {"uri": params["textDocument"]["uri"], "ids": offer.ids, "seen": shown}
            action = _action(offer.title, offer.command, target)
            is_shown = finding.status is not Status.SUPPRESSED
            yield action | {"diagnostics": [said[finding.id]]} if is_shown else action


def submitting(draft: drafts.Draft) -> Json:
    return _action(drafts.SUBMIT, "submitDraft", draft.file.as_uri())


def _at(
    selection: Json, spans: Sequence[tuple[Finding, Span | None]], said: dict[str, Json]
) -> list[Finding]:
    """By line, since Helix sends only the cursor. Those right under it come first."""
    start, end = ends_of(selection)

    def is_beside(finding: Finding) -> bool:
        low, high = ends_of(said[finding.id]["range"])
        return high < start or end < low

    on_line = [f for f, s in spans if s and s.line <= end[0] + 1 and start[0] < s.end_line]
    return sorted(on_line, key=is_beside)


def _action(title: str, name: str, argument: object) -> Json:
    command = {"title": title, "command": OWN_PREFIX + name, "arguments": [argument]}
    return {"title": title, "kind": _KIND, "command": command}
