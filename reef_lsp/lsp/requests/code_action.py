"""`textDocument/codeAction`: acks, the analyzers' own fixes, re-check and verify."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from lsprotocol import types

from reef_lsp.engine import Seen
from reef_lsp.lsp import diagnostics, drafts, fixes
from reef_lsp.lsp.commands.targets import full_target
from reef_lsp.lsp.common.offers import MOST_FINDINGS, MenuEntry, offers_for, seen_for, which_of
from reef_lsp.lsp.file_state import FileState
from reef_lsp.lsp.folder import Folder
from reef_lsp.lsp.state import State
from reef_lsp.model.finding import Finding

_QUICK_FIX = types.CodeActionKind.QuickFix.value
_FIX_ALL = "source.fixAll.reef"
_FIX_ALL_CELLS = f"notebook.{_FIX_ALL}"  # as VS Code asks on saving, once for all cells
_TOOLS = "source.reef"
KINDS = [_QUICK_FIX, _FIX_ALL, _FIX_ALL_CELLS, _TOOLS]


async def handle(state: State, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    if draft := state.draft_at(uri):
        actions = [_submit(draft)]
    elif (place := state.locate(uri)) and (file := await place[0].file_state(place[1])):
        folder, path = place
        document = folder.documents.get(path)
        actions = await folder.call(lambda _: _actions(state, place, file, params))
        if folder.documents.get(path) is not document:  # typed into while the fixes were tried
            return []
    else:
        actions = []
    wanted = params.context.only
    return [a for a in actions if not wanted or any(_is_of(a.kind, kind) for kind in wanted)]


def _actions(
    state: State, place: tuple[Folder, str], file: FileState, params: types.CodeActionParams
) -> list[types.CodeAction]:
    (folder, path), uri = place, params.text_document.uri
    editor = fixes.Editor(state.client, uri, file)
    audible = [f for f in file.findings if f.source not in state.client.options.mute]
    own = [f for f in audible if f.id not in file.claimed and file.ruler.is_in(f.report.span, uri)]
    here = _at(params.range, own, file)[:MOST_FINDINGS]
    offers = {f.id: list(offers_for(f, here, audible, file.acks)) for f in here}
    seen = seen_for(file.view, chain(*offers.values()))
    menu = list(_submissions(state, folder, here))
    own_fixes = {finding.id: list(editor.actions(finding)) for finding in here}
    fix_titles = Counter(action.title for action in chain(*own_fixes.values()))
    for finding in here:
        actions = own_fixes[finding.id]
        for action in actions:
            action.title += which_of(finding, here) if fix_titles[action.title] > 1 else ""
        actions += (_review(state, folder, offer, seen) for offer in offers[finding.id])
        for action in actions if diagnostics.is_shown(finding, state.client.options) else ():
            action.diagnostics = [diagnostics.for_finding(finding, file.ruler)]
        menu += actions
    is_lightbulb = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    if is_lightbulb and not params.context.only:
        return menu  # asked at each move of the cursor, by a client that would not show the rest
    only = params.context.only or [""]
    if any(_is_of(_FIX_ALL, kind) for kind in only) and (edit := editor.fix_all(path)):
        menu.append(types.CodeAction("Reef: apply all safe fixes", _FIX_ALL, edit=edit))
    is_asked = file.ruler.notebook and any(_is_of(_FIX_ALL_CELLS, kind) for kind in only)
    if is_asked and (edit := editor.fix_all(path, every_cell=True)):
        title = "Reef: apply all safe fixes in this notebook"
        menu.append(types.CodeAction(title, _FIX_ALL_CELLS, edit=edit))
    menu.append(_command("Reef: re-check this file", "reef.recheck", uri, _TOOLS))
    menu.append(_command("Reef: verify this file", "reef.verify", uri, _TOOLS))
    return menu


def _review(
    state: State, folder: Folder, offer: MenuEntry, seen: Mapping[str, Seen]
) -> types.CodeAction:
    shown = [seen[finding.id] for finding in offer.findings]
    state.offered.note(folder.root, offer.ids, shown)
    target = full_target(folder, offer.ids, shown) if len(state.folders) > 1 else offer.target
    return _command(offer.title, f"reef.{offer.command}", target)


def _submissions(
    state: State, folder: Folder, here: Sequence[Finding]
) -> Iterator[types.CodeAction]:
    ids = {finding.id for finding in here}
    waiting = [d for d in [*state.drafts.values()] if d.root == folder.root and ids & {*d.ids}]
    for draft in waiting:
        action = _submit(draft)
        action.title += f" ({draft.file.name})" if waiting[1:] else ""
        yield action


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
