"""Commands that re-check, verify and trust."""

import asyncio
from collections import Counter
from functools import partial
from typing import Any

from lsprotocol import types

from reef_lsp.engine import CheckRequest, Workspace
from reef_lsp.lsp import status
from reef_lsp.lsp.folder import Folder
from reef_lsp.lsp.publisher import ROOT
from reef_lsp.lsp.state import State
from reef_lsp.model.ack import AckState
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.source import SourceState

Result = dict[str, Any]


async def recheck(state: State, uri: str | None = None) -> Result:
    places = _places(state, uri)
    await asyncio.gather(*(folder.recheck(path) for folder, path in places))
    return status.summary([folder.status for folder, _ in places], state.client.options.mute)


async def verify(state: State, uri: str | None = None) -> Result:
    answers = []
    for folder, path in _places(state, uri):
        whole = state.name_of(folder) or folder.root.name
        name = whole if path == ROOT else state.about(folder, path)
        selection = folder.selection if path == ROOT else [path]
        answers.append(await folder.call(partial(_verify, name, selection)))
    result: Result = {key: all(v[key] for v in answers) for key in ("ok", "current", "intact")}
    result["message"] = " ".join(answer["message"] for answer in answers)
    kind = types.MessageType.Info if result["ok"] else types.MessageType.Warning
    state.client.tell(result["message"], kind)
    return result


async def trust(state: State, uri: str | None = None) -> Result:
    folders = [folder for folder, _ in _places(state, uri)]
    waiting = [folder for folder in folders if SourceState.UNTRUSTED in folder.status.states]
    folder, *others = waiting or folders
    if others:
        raise ReefError(
            "several workspaces are open, and each is trusted by itself",
            "Give the command a folder's URI, or run `reef trust` in that folder.",
        )
    await folder.call(Workspace.trust)
    folder.disk_changed()
    state.client.tell(f"Reef now runs the analyzers of {folder.root}.")
    return {"trusted": folder.status.workspace}


def _places(state: State, uri: str | None) -> list[tuple[Folder, str]]:
    return [state.require(uri)] if uri else [(folder, ROOT) for folder in state.all_folders()]


def _verify(name: str, selection: list[str] | None, workspace: Workspace) -> Result:
    check, proof = workspace.snapshot().check_result(CheckRequest(selection)), workspace.verify()
    view = check.view
    behind = [f"{s.name}: {s.state}" for s in view.sources if not s.is_current]
    checked_by = [
        s.name + ", imported" * s.source_key.imported for s in view.sources if s.checked_files
    ]
    if behind:
        results = f"results are not current ({', '.join(behind)})"
    elif checked_by:
        results = f"results are current ({'; '.join(checked_by)})"
    else:
        results = "no analyzer has checked it"
    reviews = Counter(each.state for each in view.acks)
    acks = ", ".join(f"{reviews[each]} {each}" for each in AckState if reviews[each]) or "none"
    if proof.invalid:
        acks += f"; {counted(len(proof.invalid), 'invalid file')}, such as {proof.invalid[0].file}"
    chain = "broken; run `reef verify` for the details" if proof.problem else "intact"
    verdict = f"Verdict: {check.verdict}."
    is_current = bool(checked_by) and not behind
    return {
        "ok": is_current and proof.ok,
        "current": is_current,
        "intact": proof.ok,
        "message": f"{name}: {results}. Acks: {acks}. The chain is {chain}. {verdict}",
    }
