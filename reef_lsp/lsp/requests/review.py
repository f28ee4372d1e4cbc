"""`reef/review`: the acks, and all that waits for a person but is no diagnostic in a file."""

from collections.abc import Iterator
from typing import Any

from reef_lsp.engine import View, Workspace, quickly_as_seen
from reef_lsp.lsp.client import sentences
from reef_lsp.lsp.commands.targets import full_target
from reef_lsp.lsp.publisher import ROOT, by_file
from reef_lsp.lsp.state import State
from reef_lsp.model.ack import AckState, AckStatus
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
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
            seen = item.pop("seen", ())
            if "id" in item:
                item["target"] = full_target(folder, [item["id"]], seen)
            owner = {"workspace": folder.status.workspace, "workspaceName": state.name_of(folder)}
            items.append(item | place | owner)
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
        held = [findings[id_] for id_ in status.finding_ids if id_ in findings]
        if status.state is AckState.LAPSED and held[1:]:  # a row for each that it may be about
            yield from (_ack_item(view, status, each) for each in held)
        else:
            yield _ack_item(view, status, held[0] if held else None)


def _ack_item(view: View, status: AckStatus, held: Finding | None) -> Item:
    ack, lapse = status.ack, held.lapse if held and status.cause else None
    return {
        "state": status.state,
        "label": f"{ack.code} {held.place if held else ack.path}",
        "text": ack.reason,
        "id": ack.id,
        "by": ack.by,
        "path": held.report.path if held else ack.path,
        "line": held.line if held else 1,
        "seen": quickly_as_seen(view, [held] if held and held.is_unresolved else []),
        **({"lapse": lapse.summary} if lapse else {}),
    }
