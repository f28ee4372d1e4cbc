"""Commands that make, renew, approve and take back acks."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from lsprotocol import types
from msgspec import Meta
from msgspec.structs import replace
from pygls.exceptions import JsonRpcException

from reef_lsp.engine import Workspace
from reef_lsp.lsp import drafts
from reef_lsp.lsp.common import decisions
from reef_lsp.lsp.common.decisions import AckOptions
from reef_lsp.lsp.folder import Folder
from reef_lsp.lsp.jobs import in_thread
from reef_lsp.lsp.state import State
from reef_lsp.model.ack import Ack
from reef_lsp.model.errors import ReefError

Ids = str | Annotated[list[str], Meta(min_length=1)]
Result = dict[str, Any]


async def ack(
    state: State, finding_id: Ids, reason: str | None = None, options: AckOptions | None = None
) -> Result:
    ids = _listed(finding_id)
    folder = await _owner(state, ids[0])
    if reason is None:
        return await _open_draft(state, folder, ids)
    answers = decisions.answers_of(reason, options)
    return await _apply(state, folder, decisions.ACKED, lambda w: decisions.ack(w, ids, answers))


async def submit_draft(state: State, uri: str) -> Result:
    draft = state.draft_at(uri)
    if draft is None or draft.root not in state.folders:
        raise decisions.closed_draft()
    documents = state.documents.values()
    typed = next((d.content for d in documents if state.draft_at(d.uri) is draft), None)

    def submit(workspace: Workspace) -> list[Ack]:
        return decisions.submit(workspace, draft, typed, workspace.snapshot().view())

    result = await _apply(state, state.folders[draft.root], decisions.ACKED, submit)
    state.drafts.pop(draft.file, None)
    return result


async def unack(state: State, finding_id: Ids) -> Result:
    ids = _listed(finding_id)
    folder = await _owner(state, ids[0])
    return await _apply(state, folder, decisions.TOOK_BACK, lambda w: w.unack(ids))


async def renew(state: State, ack_id: str, reason: str | None = None) -> Result:
    folder = await _owner(state, ack_id)
    return await _apply(state, folder, decisions.RENEWED, lambda w: w.renew([ack_id], reason))


async def approve(state: State, ack_id: str) -> Result:
    folder = await _owner(state, ack_id)
    return await _apply(state, folder, decisions.APPROVED, lambda w: w.approve([ack_id]))


async def toggle(state: State) -> Result:
    show = not state.client.options.show_acks
    state.client.options = replace(state.client.options, show_acks=show)
    for folder in state.folders.values():
        folder.redraw()
    state.client.tell(f"Acknowledged findings are {'shown as hints' if show else 'hidden'}.")
    return {"showAcks": show}


async def _apply(
    state: State, folder: Folder, did: str, change: Callable[[Workspace], list[Ack]]
) -> Result:
    acks = await folder.change(change)
    state.client.tell(decisions.message_for(did, acks))
    return decisions.result_for(acks)


async def _owner(state: State, target: str) -> Folder:
    """The workspace that knows an id. If none does, the first one gets to say so."""
    folders = state.all_folders()
    # Ids come from the code, so two checkouts of one project have the same ones.
    if (offered := state.last_offer.get(target)) in folders:
        return offered
    owners = [f for f in folders if await _knows(f, target)] if len(folders) > 1 else []
    if len(owners) > 1:
        roots = " and ".join(str(folder.root) for folder in owners)
        raise ReefError(f"{target} is known in {roots}", "Use a terminal in the one you mean.")
    return (owners or folders)[0]


async def _knows(folder: Folder, target: str) -> bool:
    def knows(workspace: Workspace) -> bool:
        view = workspace.snapshot().view()
        return target in {*(f.id for f in view.findings), *(status.ack.id for status in view.acks)}

    try:
        return await folder.call(knows)
    except ReefError:
        return False


async def _open_draft(state: State, folder: Folder, ids: Sequence[str]) -> Result:
    findings = await folder.call(lambda workspace: workspace.snapshot().view().findings)
    known = {finding.id: finding for finding in findings if finding.is_unresolved}
    if unknown := [each for each in ids if each not in known]:
        raise ReefError(f"there is no open finding {unknown[0]}", "Re-check, then try again.")
    draft = await in_thread(lambda: drafts.write(folder.root, [known[each] for each in ids]))
    # An earlier draft for the same findings would offer a second, identical action.
    state.drafts = {f: d for f, d in state.drafts.items() if [x.id for x in d.findings] != ids}
    state.drafts[draft.file] = draft
    state.client.spawn(_show(state, draft))
    return {"draft": draft.file.as_uri()}


async def _show(state: State, draft: drafts.Draft) -> None:
    start = types.Range(types.Position(0, 0), types.Position(0, 0))
    params = types.ShowDocumentParams(draft.file.as_uri(), take_focus=True, selection=start)
    try:
        # Asked of every client, since Helix can do it and does not say so.
        answer = await state.client.ask(types.WINDOW_SHOW_DOCUMENT, params)
    except JsonRpcException:
        answer = None
    if not (isinstance(answer, dict) and answer.get("success")):
        state.client.tell(decisions.how_to_submit(draft))


def _listed(ids: str | list[str]) -> list[str]:
    return [ids] if isinstance(ids, str) else ids
