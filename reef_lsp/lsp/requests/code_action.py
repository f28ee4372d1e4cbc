"""`textDocument/codeAction`: acks, the analyzers' own fixes, re-check and verify."""

from collections.abc import Iterator, Sequence

from lsprotocol import types

from reef_lsp.engine import refusal
from reef_lsp.lsp import diagnostics, drafts, fixes
from reef_lsp.lsp.file_state import FileState
from reef_lsp.lsp.state import State
from reef_lsp.model.ack import AckKind
from reef_lsp.model.finding import Finding

_QUICK_FIX = types.CodeActionKind.QuickFix.value
_FIX_ALL = "source.fixAll.reef"
_TOOLS = "source.reef"
KINDS = [_QUICK_FIX, _FIX_ALL, _TOOLS]
_MOST_FINDINGS = 25  # in one menu; a minified file has thousands on a line


async def handle(state: State, params: types.CodeActionParams) -> list[types.CodeAction]:
    uri = params.text_document.uri
    if draft := state.draft_at(uri):
        actions = [_submit(draft)]
    elif (place := state.locate(uri)) and (file := await place[0].file_state(place[1])):
        actions = list(_actions(state, file, params))
        ids = [*(f.id for f in file.findings), *(status.ack.id for status in file.acks)]
        state.last_offer = dict.fromkeys(ids, place[0])
    else:
        actions = []
    wanted = params.context.only
    return [a for a in actions if not wanted or any(_is_of(a, kind) for kind in wanted)]


def _actions(
    state: State, file: FileState, params: types.CodeActionParams
) -> Iterator[types.CodeAction]:
    uri = params.text_document.uri
    editor = fixes.Editor(state.client, uri, file)
    audible = [f for f in file.findings if f.source not in state.client.options.mute]
    here = _at(params.range, audible, file)[:_MOST_FINDINGS]
    ids = {finding.id for finding in here}
    yield from (_submit(d) for d in state.drafts.values() if ids & {f.id for f in d.findings})
    offered_in_bulk = set()
    for finding in here:
        rule = finding.source, finding.report.code
        actions = [*editor.actions(finding), *_reviews(finding, file)]
        alike = [f for f in audible if (f.source, f.report.code) == rule and _is_ackable(f)]
        if len(alike) > 1 and finding in alike and rule not in offered_in_bulk:
            offered_in_bulk.add(rule)
            title = f"Acknowledge all {len(alike)} {rule[1]} findings in this file…"
            actions.append(_command(title, "reef.ackWithOptions", [f.id for f in alike]))
        for action in actions:
            if diagnostics.is_shown(finding, state.client.options):
                action.diagnostics = [diagnostics.for_finding(finding, file.ruler)]
            yield action
    is_lightbulb = params.context.trigger_kind == types.CodeActionTriggerKind.Automatic
    if is_lightbulb and not params.context.only:
        return  # asked at each move of the cursor, by a client that would not show the rest
    if edit := editor.fix_all(audible):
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


def _reviews(finding: Finding, file: FileState) -> Iterator[types.CodeAction]:
    code = finding.report.code
    if finding.ack and finding.ack.kind is AckKind.REVIEW:
        yield _command(f"Take back the ack of {code}", "reef.unack", finding.id)
    if not _is_ackable(finding):
        return
    yield _command(f"Acknowledge {code}…", "reef.ack", finding.id)
    yield _command(f"Acknowledge {code} with a scope or expiry…", "reef.ackWithOptions", finding.id)
    if lapse := finding.lapse:
        title = f"Renew the ack of {code}: {_quoted(lapse.ack.reason)}"
        yield _command(title, "reef.renew", lapse.ack.id)
    for proposal in file.proposals_for(finding):
        title = f"Approve the proposed ack of {code}: {_quoted(proposal.reason)}"
        yield _command(title, "reef.approve", proposal.id)


def _is_ackable(finding: Finding) -> bool:
    return finding.is_unresolved and refusal(finding) is None


def _submit(draft: drafts.Draft) -> types.CodeAction:
    return _command(drafts.SUBMIT, "reef.submitDraft", draft.file.as_uri())


def _command(title: str, name: str, argument: object, kind: str = _QUICK_FIX) -> types.CodeAction:
    return types.CodeAction(title, kind, command=types.Command(title, name, arguments=[argument]))


def _quoted(reason: str) -> str:
    line = " ".join(reason.split())
    return f"“{line[:79]}…”" if len(line) > 80 else f"“{line}”"


def _is_of(action: types.CodeAction, kind: str) -> bool:
    prefix = kind.value if isinstance(kind, types.CodeActionKind) else kind
    return not prefix or f"{action.kind}.".startswith(f"{prefix}.")
