"""Turn what a command or a draft says into a decision, and word the outcome."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from reef_lsp.engine import (
    Decided,
    Effect,
    NeedsConsent,
    Seen,
    View,
    Workspace,
    read_scope,
    watch_json,
    watch_of,
)
from reef_lsp.lsp import drafts
from reef_lsp.lsp.drafts import Answers
from reef_lsp.model.ack import Ack, Scope
from reef_lsp.model.decoding import decode
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding

# Takes the view that it is about, if the caller has one, and whether the person has consented.
Decide = Callable[[Workspace, View | None, bool], Decided]

_SAID = {
    Effect.ACKED: "Acknowledged {}.",
    Effect.RENEWED: "Renewed the ack of {}.",
    Effect.APPROVED: "Approved the ack of {}.",
    Effect.PROPOSED: "Proposed an ack of {}.",
    Effect.KEPT: "Left {} as already acknowledged.",
    Effect.REPLACED: "Replaced the earlier ack of {}.",
    Effect.TAKEN_BACK: "Took back the ack of {}.",
    Effect.REJECTED: "Rejected the proposed ack of {}.",
}
_NAMED = 6
_PREVIEWED = 10  # findings


class AckOptions(Struct, frozen=True, forbid_unknown_fields=True):
    scope: str | None = None
    expires: str | None = None
    replace: bool = False


class KeptAnswers:
    """What was typed for an ack that was refused. The next prompt or draft starts with it."""

    def __init__(self) -> None:
        self._answers: dict[tuple[Path, str], Answers] = {}

    def of(self, root: Path, ids: Sequence[str]) -> Answers:
        return self._answers.get((root, ids[0])) or Answers("")

    @contextlib.contextmanager
    def unless_taken(self, root: Path, ids: Sequence[str], answers: Answers) -> Iterator[None]:
        try:
            yield
        except ReefError as error:
            if not answers.reason.strip():
                raise
            self._answers[root, ids[0]] = answers
            remedy = f"{error.remedy} Your reason is kept: “{answers.reason}”"
            raise ReefError(error.cause, remedy.strip()) from error
        self._answers.pop((root, ids[0]), None)


def answers_of(reason: str | None, options: AckOptions | None) -> Answers:
    chosen = options or AckOptions()
    return Answers(reason or "", chosen.scope or "", chosen.expires or "", chosen.replace)


def answers_in(draft: drafts.Draft, typed: str | None) -> Answers:
    """`typed` is the draft's text in the editor, if the editor has told it."""
    try:
        return drafts.read(decode(draft.file.read_bytes()) if typed is None else typed)
    except OSError as error:
        raise ReefError(f"cannot read the draft {draft.file}: {error.strerror}") from error


def ack(ids: Sequence[str], answers: Answers, seen: Sequence[Seen] | None) -> Decide:
    return lambda workspace, view, consent: workspace.ack(
        ids,
        answers.reason,
        scope=read_scope(answers.scope),
        expires=answers.expires,
        replace=answers.replace or consent,
        seen=seen,
        shown=view,
    )


def renew(ids: Sequence[str], answers: Answers, seen: Sequence[Seen] | None) -> Decide:
    return lambda workspace, view, consent: workspace.renew(
        ids,
        answers.reason or None,
        scope=read_scope(answers.scope),
        expires=answers.expires,
        replace=answers.replace or consent,
        seen=seen,
        shown=view,
    )


def approve(ids: Sequence[str], seen: Sequence[Seen] | None) -> Decide:
    return lambda workspace, view, _: workspace.approve(ids, seen=seen, shown=view)


def unack(ids: Sequence[str]) -> Decide:
    return lambda workspace, view, consent: workspace.unack(ids, consent=consent, shown=view)


def watches_by_scope(view: View, findings: Sequence[Finding]) -> dict[str, Any]:
    scopes = {"default": None} | {scope.value: scope for scope in Scope}
    return {
        name: [watch_json(watch_of(view, each, scope)) for each in findings[:_PREVIEWED]]
        for name, scope in scopes.items()
    }


def closed_draft() -> ReefError:
    return ReefError("this draft is no longer open", "Acknowledge the finding again.")


def how_to_submit(draft: drafts.Draft) -> str:
    """For an editor that would not open the draft."""
    return (
        f"Write the reason in {draft.file} and save it. "
        f'Then choose the code action "{drafts.SUBMIT}" on the finding.'
    )


def question_for(question: NeedsConsent) -> str:
    return without_links(f"{question.cause}. {question.action}?")


def message_for(decided: Decided) -> str:
    said = [_SAID[effect].format(_subject(acks)) for effect, acks in decided.by_effect.items()]
    watches = decided.watches.values()
    if places := list(dict.fromkeys(q.place() for watch in watches for q in watch.places)):
        said.append(f"It watches {_some(places)}.")
    if unfollowed := list(dict.fromkeys(words for watch in watches for words in watch.unfollowed)):
        said.append(f"Reef cannot follow: {_some(unfollowed)}.")
    return without_links(" ".join([*said, *decided.warnings]))


def result_for(decided: Decided) -> dict[str, Any]:
    effects = {ack.id: effect.value for effect, ack in decided.effects}
    rows = ({"ackId": a.id, "code": a.code, "path": a.path} for a in decided)
    return {"acks": [row | {"effect": effects[row["ackId"]]} for row in rows]}


def without_links(text: str) -> str:
    """Editors make links of Markdown's in a message, and a reason comes from the repository."""
    return " ".join(text.split()).replace("](", "] (")


def _subject(acks: Sequence[Ack]) -> str:
    places = {
        (ack.code, ack.path, ack.anchor.symbol, ack.anchor.content, ack.anchor.rank) for ack in acks
    }
    if len(places) > 1:
        return counted(len(places), "finding")
    return f"{acks[0].code} in {acks[0].path}" + (f" (all {len(acks)} acks)" if acks[1:] else "")


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _NAMED:,} more" if len(items) > _NAMED else ""
    return ", ".join(items[:_NAMED]) + more
