"""`reef/review`: the acks, and all that waits for a person but is no diagnostic in a file."""

from collections.abc import Iterator
from typing import Any

from reef_lsp.engine import Workspace
from reef_lsp.lsp.client import sentences
from reef_lsp.lsp.publisher import ROOT, by_file
from reef_lsp.lsp.state import State
from reef_lsp.model.ack import AckState
from reef_lsp.model.errors import ReefError
from reef_lsp.model.source import SourceState

Item = dict[str, Any]


async def handle(state: State, _: object) -> dict[str, list[Item]]:
    items = []
    for folder in list(state.folders.values()):
        try:
            found = await folder.call(lambda workspace: list(_items(workspace)))
        except ReefError as error:
            text = sentences(error.cause, error.remedy)
            found = [{"state": SourceState.FAILED, "label": folder.root.name, "text": text}]
        for item in found:
            place = {"uri": folder.uri(item["path"])} if "path" in item else {}
            items.append(item | place | {"workspace": folder.status.workspace})
    return {"items": items}


def _items(workspace: Workspace) -> Iterator[Item]:
    view = workspace.snapshot(rescan=False).view()
    for source in view.sources:
        if not source.is_current:
            text = sentences(source.detail, source.remedy)
            yield {"state": source.state, "label": source.name, "text": text}
    for invalid in view.invalid:
        item = {"state": AckState.INVALID, "label": invalid.file, "text": invalid.problem}
        yield item | {"path": invalid.file}
    for finding in by_file(view.findings).get(ROOT, ()):
        if finding.is_unresolved:
            label, text = f"{finding.report.code} {finding.place}", finding.report.message
            yield {"state": "finding", "label": label, "text": text, "id": finding.id}
    findings = {finding.id: finding for finding in view.findings}
    for status in view.acks:
        ack = status.ack
        held = next(filter(None, map(findings.get, status.finding_ids)), None)
        yield {
            "state": status.state,
            "label": f"{ack.code} {held.place if held else ack.path}",
            "text": ack.reason,
            "id": ack.id,
            "by": ack.by,
            "path": held.report.path if held else ack.path,
            "line": held.line if held else 1,
        }
