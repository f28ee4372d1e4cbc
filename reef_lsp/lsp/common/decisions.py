"""Make acks from what a command or a draft says, and word the outcome."""

from collections.abc import Sequence
from typing import Any, Literal

from msgspec import Struct

from reef_lsp.engine import View, Workspace
from reef_lsp.lsp import drafts
from reef_lsp.model.ack import Ack, Scope
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding

ACKED = "Acknowledged"
TOOK_BACK = "Took back the ack of"
RENEWED = "Renewed the ack of"
APPROVED = "Approved the ack of"


class AckOptions(Struct, frozen=True, forbid_unknown_fields=True):
    scope: Literal["statement", "function", ""] | None = None
    expires: str | None = None


def answers_of(reason: str, options: AckOptions | None) -> drafts.Answers:
    chosen = options or AckOptions()
    return drafts.Answers(reason, chosen.scope or "", chosen.expires or "")


def ack(
    workspace: Workspace, ids: Sequence[str], answers: drafts.Answers, shown: View | None = None
) -> list[Ack]:
    if answers.scope and answers.scope not in list(Scope):
        raise ReefError(f"{answers.scope!r} is not a scope", "Use `statement` or `function`.")
    scope = Scope(answers.scope) if answers.scope else None
    expires = answers.expires or None
    return workspace.ack(ids, answers.reason, scope=scope, expires=expires, shown=shown)


def submit(workspace: Workspace, draft: drafts.Draft, typed: str | None, view: View) -> list[Ack]:
    """`typed` is the draft's text in the editor, if the editor has told it."""
    answers = drafts.read(_saved(draft) if typed is None else typed)
    _require_unchanged(draft.findings, view.findings)
    acks = ack(workspace, [finding.id for finding in draft.findings], answers, view)
    draft.file.unlink(missing_ok=True)
    return acks


def closed_draft() -> ReefError:
    return ReefError("this draft is no longer open", "Acknowledge the finding again.")


def how_to_submit(draft: drafts.Draft) -> str:
    """For an editor that would not open the draft."""
    return (
        f"Write the reason in {draft.file} and save it. "
        f'Then choose the code action "{drafts.SUBMIT}" on the finding.'
    )


def message_for(did: str, acks: Sequence[Ack]) -> str:
    what = f"{acks[0].code} in {acks[0].path}" if len(acks) == 1 else counted(len(acks), "finding")
    return f"{did} {what}."


def result_for(acks: Sequence[Ack]) -> dict[str, Any]:
    return {"acks": [{"ackId": a.id, "code": a.code, "path": a.path} for a in acks]}


def _saved(draft: drafts.Draft) -> str:
    try:
        return decode(draft.file.read_bytes())
    except OSError as error:
        raise ReefError(f"cannot read the draft {draft.file}: {error.strerror}") from error


def _require_unchanged(reviewed: Sequence[Finding], now: Sequence[Finding]) -> None:
    """A finding keeps its id through edits, and a draft can stay open for a long time."""
    anchors = {finding.id: finding.anchor for finding in now}
    for finding in reviewed:
        then, anchor = finding.anchor, anchors.get(finding.id)
        if anchor is None or (anchor.content, anchor.context) != (then.content, then.context):
            raise ReefError(
                f"the code around {finding.place} has changed since this draft was opened",
                "Review it again, and acknowledge it afresh.",
            )
