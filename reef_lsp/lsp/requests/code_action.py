"""`textDocument/codeAction`: acks, the analyzers' own fixes, re-check and verify."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from reef_lsp.lsp import diagnostics, drafts, fixes
from reef_lsp.lsp.common.offers import MOST_FINDINGS, offers_for
from reef_lsp.lsp.file_state import FileState
from reef_lsp.lsp.state import State
from reef_lsp.model.finding import Finding

_QUICK_FIX = types.CodeActionKind.QuickFix.value
_FIX_ALL = "source.fixAll.reef"
_TOOLS = "source.reef"
KINDS = [_QUICK_FIX, _FIX_ALL, _TOOLS]


async def handle(state: State, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    if draft := state.draft_at(uri):
        actions = [_submit(draft)]
    elif (place := state.locate(uri)) and (file := await place[0].file_state(place[1])):
        folder, path = place
        document = folder.documents.get(path)
        actions = await folder.call(lambda _: list(_actions(state, path, file, params)))
        if folder.documents.get(path) is not document:  # typed into while the fixes were tried
            return []
        ids = [*(f.id for f in file.findings), *(status.ack.id for status in file.acks)]
        state.last_offer = dict.fromkeys(ids, place[0])
    else:
        actions = []
    wanted = params.context.only
    return [a for a in actions if not wanted or any(_is_of(a.kind, kind) for kind in wanted)]


def _actions(
    state: State, path: str, file: FileState, params: types.CodeActionParams
) -> Iterator[types.CodeAction]:
    uri = params.text_document.uri
    editor = fixes.Editor(state.client, uri, file)
    audible = [f for f in file.findings if f.source not in state.client.options.mute]
    own = [finding for finding in audible if finding.id not in file.claimed]
    here = _at(params.range, own, file)[:MOST_FINDINGS]
    ids = {finding.id for finding in here}
    yield from (_submit(d) for d in [*state.drafts.values()] if ids & {f.id for f in d.findings})
    for finding in here:
        offers = offers_for(finding, here, audible, file.acks)
        reviews = (_command(title, f"reef.{name}", target) for title, name, target in offers)
        actions = [*editor.actions(finding), *reviews]
        for action in actions:
            if diagnostics.is_shown(finding, state.client.options):
                action.diagnostics = [diagnostics.for_finding(finding, file.ruler)]
            yield action
    is_lightbulb = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    if is_lightbulb and not params.context.only:
        return  # asked at each move of the cursor, by a client that would not show the rest
    is_asked = any(_is_of(_FIX_ALL, kind) for kind in params.context.only or [""])
    if is_asked and (edit := editor.fix_all(path)):
        yield types.CodeAction("Reef: apply all safe fixes", _FIX_ALL, edit=edit)
    yield _command("Reef: re-check this file", "reef.recheck", uri, _TOOLS)
    yield _command("Reef: verify this file", "reef.verify", uri, _TOOLS)


def _at(selection: types.Range, findings: Sequence[Finding], file: FileState) -> list[Finding]:
    """By line, since Helix sends only the cursor. Those right under it come first."""
    spans = [(file.ruler.range(finding.report.span), finding) for finding in findings]
    spans.sort(key=lambda pair: pair[0].end < selection.start or selection.end < pair[0].start)
    first, last = selection.start.line, selection.end.line
    return [
        finding for span, finding in spans if span.start.line <= last and first <= span.end.line
    ]


def _submit(draft: drafts.Draft) -> types.CodeAction:
    return _command(drafts.SUBMIT, "reef.submitDraft", draft.file.as_uri())


def _command(title: str, name: str, argument: object, kind: str = _QUICK_FIX) -> types.CodeAction:
    return types.CodeAction(title, kind, command=types.Command(title, name, arguments=[argument]))


def _is_of(own: object, kind: str) -> bool:
    prefix = kind.value if isinstance(kind, types.CodeActionKind) else kind
    return not prefix or f"{own}.".startswith(f"{prefix}.")
