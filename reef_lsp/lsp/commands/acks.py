"""Commands that make, renew, approve and take back acks."""

from typing import Any

from lsprotocol import types
from msgspec.structs import replace
from pygls.exceptions import JsonRpcException

from reef_lsp.engine import NeedsConsent, View, Workspace
from reef_lsp.lsp import drafts
from reef_lsp.lsp.commands.targets import Named, resolve
from reef_lsp.lsp.common import decisions
from reef_lsp.lsp.common.decisions import AckOptions, Decide
from reef_lsp.lsp.folder import Folder
from reef_lsp.lsp.state import State
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

Result = dict[str, Any]


async def ack(
    state: State, finding_id: Named, reason: str | None = None, options: AckOptions | None = None
) -> Result:
    folder, ids, seen = await resolve(state, finding_id)
    if reason is None:
        return await _open_draft(state, folder, ids)
    answers = decisions.answers_of(reason, options)
    with state.kept_answers.unless_taken(folder.root, ids, answers):
        return await _apply(state, folder, ids, decisions.ack(ids, answers, seen))


async def submit_draft(state: State, uri: str) -> Result:
    draft = state.draft_at(uri)
    if draft is None or draft.root not in state.folders:
        raise decisions.closed_draft()
    documents = state.documents.values()
    typed = next((d.content for d in documents if state.draft_at(d.uri) is draft), None)
    answers, folder = decisions.answers_in(draft, typed), state.folders[draft.root]
    with state.kept_answers.unless_taken(draft.root, draft.ids, answers):
        decide = decisions.ack(draft.ids, answers, draft.seen)
        result = await _apply(state, folder, draft.ids, decide)
    draft.file.unlink(missing_ok=True)
    state.drafts.pop(draft.file, None)
    return result


async def unack(state: State, finding_id: Named) -> Result:
    folder, ids, _ = await resolve(state, finding_id)
    return await _apply(state, folder, ids, decisions.unack(ids), unasked_agree=True)


async def renew(
    state: State, ack_id: Named, reason: str | None = None, options: AckOptions | None = None
) -> Result:
    folder, ids, seen = await resolve(state, ack_id)
    answers = decisions.answers_of(reason, options)
    with state.kept_answers.unless_taken(folder.root, ids, answers):
        return await _apply(state, folder, ids, decisions.renew(ids, answers, seen))


async def approve(state: State, ack_id: Named) -> Result:
    folder, ids, seen = await resolve(state, ack_id)
    return await _apply(state, folder, ids, decisions.approve(ids, seen))


async def toggle(state: State) -> Result:
    show = not state.client.options.show_acks
    state.client.options = replace(state.client.options, show_acks=show)
    for folder in state.folders.values():
        folder.redraw()
    state.client.tell(f"Acknowledged findings are {'shown as hints' if show else 'hidden'}.")
    return {"showAcks": show}


def open_findings(view: View, ids: list[str]) -> list[Finding]:
    known = {finding.id: finding for finding in view.findings if finding.is_unresolved}
    if unknown := [each for each in ids if each not in known]:
        raise ReefError(f"there is no open finding {unknown[0]}", "Re-check, then try again.")
    return [known[each] for each in ids]


async def _apply(
    state: State, folder: Folder, ids: list[str], decide: Decide, *, unasked_agree: bool = False
) -> Result:
    """With `unasked_agree`, a client that cannot put a question is only told of it."""
    try:
        decided = await folder.change(lambda workspace: decide(workspace, None, False))
    except NeedsConsent as question:
        answer = await _ask(state, folder, question)
        if answer is None and unasked_agree:
            state.client.warn(state.about(folder, decisions.without_links(question.cause)))
        elif not answer:
            raise
        decided = await folder.change(lambda workspace: decide(workspace, None, True))
    state.offered.forget(folder.root, ids)
    state.client.tell(state.about(folder, decisions.message_for(decided)))
    return decisions.result_for(decided)


async def _ask(state: State, folder: Folder, question: NeedsConsent) -> bool | None:
    """None if the client has no way to ask."""
    choices = [types.MessageActionItem(title) for title in (question.action, "Cancel")]
    message = state.about(folder, decisions.question_for(question))
    params = types.ShowMessageRequestParams(types.MessageType.Warning, message, choices)
    try:
        answer = await state.client.ask(types.WINDOW_SHOW_MESSAGE_REQUEST, params)
    except JsonRpcException:
        return None
    return isinstance(answer, dict) and answer.get("title") == question.action


async def _open_draft(state: State, folder: Folder, ids: list[str]) -> Result:
    kept, earlier = state.kept_answers.of(folder.root, ids), list(state.drafts.values())

    def write(workspace: Workspace) -> drafts.Draft:
        view = workspace.snapshot().view()
        return drafts.write(view, open_findings(view, ids), kept, earlier)

    draft = await folder.call(write)
    # An earlier draft for the same findings would offer a second, identical action.
    state.drafts = {f: d for f, d in state.drafts.items() if (d.root, d.ids) != (draft.root, ids)}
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
