"""The commands behind Reef's code actions. They take what `reef lsp`'s take, but for the first."""

import inspect
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from reef_lsp.engine import NeedsConsent, Seen, View, all_as_seen
from reef_lsp.lsp import drafts
from reef_lsp.lsp.common import decisions
from reef_lsp.lsp.common.decisions import AckOptions, Decide, KeptAnswers
from reef_lsp.lsp.common.double_clicks import LastCommand
from reef_lsp.model.errors import ReefError, explain
from reef_lsp.wrap.diagnostics import Diagnostics
from reef_lsp.wrap.documents import Documents, real_file
from reef_lsp.wrap.ends import ERROR, OWN_PREFIX, WARNING, End
from reef_lsp.wrap.frames import Frame, Json, field
from reef_lsp.wrap.judge import Judge
from reef_lsp.wrap.project import WrappedProject

_INVALID_PARAMS, _REQUEST_FAILED = -32602, -32803
_UNASKED = object()


class CommandTarget(Struct, frozen=True):
    """With its file, since two checkouts of one project have the same ids."""

    uri: str
    ids: Annotated[list[str], Meta(min_length=1)]
    seen: list[Seen] | None = None


class _Question(Exception):
    """The command is run again once the person has answered. Diagnostics do not wait for that."""

    def __init__(self, consent: NeedsConsent) -> None:
        choices = [{"title": consent.action}, {"title": "Cancel"}]
        self.params = {
            "type": WARNING,
            "message": decisions.question_for(consent),
            "actions": choices,
        }


class Commands:
    def __init__(
        self,
        editor: End,
        documents: Documents,
        diagnostics: Diagnostics,
        judge: Judge,
        later: Callable[[Callable[[], object]], None],
    ) -> None:
        self._later = later
        self._reply: object = _UNASKED  # to the question of the command that is running
        self._editor = editor
        self._documents = documents
        self._diagnostics = diagnostics
        self._judge = judge
        self._drafts: dict[Path | None, tuple[drafts.Draft, CommandTarget]] = {}
        self._last = LastCommand()
        self._kept = KeptAnswers()
        self._table: dict[str, Callable[..., Json]] = {
            "ack": self._ack,
            "ackWithOptions": self._ack,
            "submitDraft": self._submit_draft,
            "unack": self._unack,
            "renew": self._renew,
            "approve": self._approve,
            "preview": self._preview,
        }

    def drafts_about(self, file: Path | None) -> list[drafts.Draft]:
        """Those for findings in this file; or if the file is a draft, that one."""
        each = self._drafts.items()
        return [d for at, (d, target) in each if file in (at, self._documents.file_of(target.uri))]

    def execute(self, request: Frame, reply: object = _UNASKED) -> Frame | None:
        code, self._reply = _INVALID_PARAMS, reply
        try:
            command, arguments = self._parsed(request.params)
            code = _REQUEST_FAILED
            result = self._run(request.params["command"], command, arguments)
            return Frame.of({"id": request.id, "result": result})
        except _Question as question:

            def resume(reply: object) -> None:
                if answer := self.execute(request, reply):
                    self._editor.write(answer)

            self._editor.request(
                "window/showMessageRequest",
                question.params,
                lambda r: self._later(partial(resume, r)),
            )
            return None
        except Exception as error:
            message = explain(error).in_one_line
            self._editor.tell(f"Reef: {message}", ERROR)  # Helix hides a command's error
            return Frame.of({"id": request.id, "error": {"code": code, "message": message}})

    def _run(self, name: str, command: Callable[..., Json], arguments: list[Any]) -> object:
        asked_at = time.monotonic()
        try:
            self._last.note(name, arguments, command(*arguments))
        except Exception as error:
            if not self._last.excuses(name, arguments, asked_at, error):
                raise
        return self._last.result

    def _parsed(self, params: Json) -> tuple[Callable[..., Json], list[Any]]:
        """The arguments are checked against the annotations of the command's method."""
        name = params["command"].removeprefix(OWN_PREFIX)
        if name not in self._table:
            raise ReefError(f"there is no command {params['command']!r}")
        signature = inspect.signature(self._table[name])
        try:
            given = signature.bind(*(params.get("arguments") or ())).arguments.items()
            checked = [msgspec.convert(v, signature.parameters[n].annotation) for n, v in given]
        except (TypeError, msgspec.ValidationError) as error:
            raise ReefError(f"{name} takes [{', '.join(signature.parameters)}]: {error}") from error
        return self._table[name], checked

    def _ack(
        self, target: CommandTarget, reason: str | None = None, options: AckOptions | None = None
    ) -> Json:
        if reason is None:
            return self._open_draft(target)
        answers = decisions.answers_of(reason, options)
        with self._kept.unless_taken(Path(target.uri), target.ids, answers):
            return self._apply(target, decisions.ack(target.ids, answers, target.seen))

    def _submit_draft(self, uri: str) -> Json:
        file = real_file(uri)
        if file is None or file not in self._drafts:
            raise decisions.closed_draft()
        (draft, target), buffer = self._drafts[file], self._documents.open.get(file)
        answers = decisions.answers_in(draft, buffer.content if buffer else None)
        with self._kept.unless_taken(Path(target.uri), target.ids, answers):
            result = self._apply(target, decisions.ack(draft.ids, answers, draft.seen))
        draft.file.unlink(missing_ok=True)
        del self._drafts[file]
        return result

    def _unack(self, target: CommandTarget, reason: str | None = None) -> Json:
        """It needs no reason, and a client that appends one to every command does no harm."""
        return self._apply(target, decisions.unack(target.ids), unasked_agree=True)

    def _renew(
        self, target: CommandTarget, reason: str | None = None, options: AckOptions | None = None
    ) -> Json:
        answers = decisions.answers_of(reason, options)
        with self._kept.unless_taken(Path(target.uri), target.ids, answers):
            return self._apply(target, decisions.renew(target.ids, answers, target.seen))

    def _approve(self, target: CommandTarget, reason: str | None = None) -> Json:
        return self._apply(target, decisions.approve(target.ids, target.seen))

    def _preview(self, target: CommandTarget) -> Json:
        """As `reef/preview`, for an editor that asks for the reason itself."""
        _, view = self._view_of(target)
        findings = [f for id_ in target.ids for f in view.findings if f.id == id_]
        shown = CommandTarget(target.uri, target.ids, list(all_as_seen(view, findings)))
        return {
            "target": msgspec.to_builtins(shown),
            "reason": self._kept.of(Path(target.uri), target.ids).reason,
            "watches": decisions.watches_by_scope(view, findings),
        }

    def _apply(self, target: CommandTarget, decide: Decide, *, unasked_agree: bool = False) -> Json:
        project, view = self._view_of(target)
        try:
            decided = decide(project.source().workspace, view, False)
        except NeedsConsent as question:
            if self._reply is _UNASKED:
                raise _Question(question) from question
            if self._reply is False and unasked_agree:  # the editor cannot put a question
                self._editor.tell(decisions.without_links(question.cause), WARNING)
            elif field(self._reply, "title") != question.action:
                raise
            decided = decide(project.source().workspace, view, True)
        project.changed()
        self._diagnostics.refresh(self._diagnostics.of(self._documents.file_of(target.uri)))
        self._editor.tell(decisions.message_for(decided))
        return decisions.result_for(decided)

    def _view_of(self, target: CommandTarget) -> tuple[WrappedProject, View]:
        file = self._documents.file_of(target.uri)
        if file and (place := self._judge.place_of(file)):
            place[0].source().rescan()  # an ack remembers the look-alikes that there are now
            for batch in self._diagnostics.of(file):
                self._judge.catch_up(batch)
                judged = self._judge.judge(batch)
                if judged and (view := judged.view):
                    known = {*(f.id for f in view.findings), *(each.ack.id for each in view.acks)}
                    if known.issuperset(target.ids):
                        return place[0], view
        name = f"the code of {target.seen[0].name}" if target.seen else "the code"
        raise ReefError(
            f"{name} has changed since this action was offered, or is no longer reported",
            "Review it again, and choose the action afresh.",
        )

    def _open_draft(self, target: CommandTarget) -> Json:
        _, view = self._view_of(target)
        findings = [finding for finding in view.findings if finding.id in target.ids]
        kept, earlier = self._kept.of(Path(target.uri), target.ids), self._drafts.values()
        draft = drafts.write(view, findings, kept, [each for each, _ in earlier])
        # An earlier draft for the same findings would offer a second, identical action.
        self._drafts = {
            file: each
            for file, each in self._drafts.items()
            if (each[1].uri, each[1].ids) != (target.uri, target.ids)
        }
        self._drafts[real_file(uri := draft.file.as_uri())] = draft, target

        def on_result(result: object) -> None:
            if not field(result, "success"):
                self._editor.tell(decisions.how_to_submit(draft))

        start = dict.fromkeys(("start", "end"), {"line": 0, "character": 0})  # noqa: RUF024
        # Asked of every client, since Helix can do it and does not say so.
        params = {"uri": uri, "takeFocus": True, "selection": start}
        self._editor.request("window/showDocument", params, on_result)
        return {"draft": uri}
