"""Ask the model, carry out what the gate admits, and tell the model what came of it.

A denial or a malformed call is told to the model, which may go on. An answer that is cut off at
`max-tokens` is not acted on, and a second one ends the run. One with no call gets one reminder.
"""

import msgspec

from reef_lsp.agents.actions import Actions, cut
from reef_lsp.agents.deadline import Deadline, OutOfTime
from reef_lsp.agents.policy.action import NotAllowed, Unknown
from reef_lsp.agents.policy.endpoints import require_sound
from reef_lsp.agents.policy.enforce import Unrecorded
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.worker import Assignment, Effort, Usage
from reef_lsp.agents.workers.keys import MissingKey, require_variable_name
from reef_lsp.agents.workers.model import prompt, tools
from reef_lsp.agents.workers.model.client import Answer, Ending, ToolCall, ToolResult
from reef_lsp.agents.workers.model.mcp_tools import McpTools
from reef_lsp.agents.workers.model.session import Session, client_type
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.report import SubjectKind
from reef_lsp.settings.workers import WorkerSettings

_MAX_CALLS = 32  # in one answer
_GO_ON = "Nothing was done, as you called no tool. Call one, or `finish` if the work is done."
_SHORTER = "Nothing was done, as your answer was cut off for its length. Make smaller edits."


def build(name: str, settings: WorkerSettings) -> "ModelWorker":
    if not (settings.provider and settings.model):
        raise ReefError(
            f"[workers.{name}] needs a `provider` and a `model`",
            'The provider is "anthropic", or "openai" for any server that is compatible with it.',
        )
    require_variable_name(name, settings)
    if settings.address:
        variable = f"{settings.provider.upper()}_BASE_URL"
        key = f"workers.{name}.base-url" if settings.base_url else variable
        require_sound(settings.address, key, has_secret=bool(settings.key_variable))
    client_type(settings)
    return ModelWorker(name, settings)


class ModelWorker:
    def __init__(self, name: str, settings: WorkerSettings) -> None:
        self.name = name
        self._settings = settings

    def complete(self, prompt: str) -> str:
        """One question without tools. Raises ReefError."""
        return self.completion(prompt)[0]

    def completion(self, prompt: str) -> tuple[str, Usage]:
        secrets = Secrets(worker=self._settings)
        session = Session(self.name, self._settings, Deadline(self.name, self._settings.timeout))
        client = session.open("", ())
        client.say(secrets.withheld(prompt))
        answer = session.ask(client)
        if answer.ending is Ending.TOO_LONG:
            raise session.too_long()
        return secrets.withheld(answer.text), session.usage

    def work(self, assignment: Assignment) -> Effort:
        settings = self._settings
        deadline = Deadline(self.name, settings.timeout)
        try:
            session = Session(self.name, settings, deadline)
        except MissingKey as error:
            return Effort("asked no model", error.in_one_line, Usage("pending key"))
        actions = Actions(assignment, settings, deadline, settings.tools)
        try:
            summary = _Loop(actions, session, settings).run()
        except ReefError as error:
            failure = actions.secrets.withheld(error.in_one_line)
            return Effort("stopped early", failure, session.usage)
        return Effort(cut(actions.secrets.withheld(summary), 1000), usage=session.usage)


class _Loop:
    def __init__(self, actions: Actions, session: Session, settings: WorkerSettings) -> None:
        self._actions = actions
        self._session = session
        self._settings = settings
        self._mcp_tools = McpTools(actions, settings.tools)
        reports = (target.report for target in actions.assignment.targets)
        self._touched = {it.path for it in reports if it.subject_kind is SubjectKind.FILE}

    def run(self) -> str:
        """The model's own summary."""
        offers = [*tools.offers(), *self._mcp_tools.offers]
        client = self._session.open(prompt.system(self._actions), offers)
        client.say(prompt.opening(self._actions))
        was_idle = was_too_long = False
        for turn in range(1, self._settings.max_turns + 1):
            answer = self._session.ask(client, self._note_cut)
            self._note(turn, answer)
            if answer.ending is Ending.TOO_LONG:
                if was_too_long:
                    raise self._session.too_long()
                was_too_long = True
                client.keep(Answer(answer.text), ())  # half a call or thought cannot go back
                client.say(_SHORTER)
                continue
            results = self._results(turn, answer)
            if results and _has_finished(results[-1]):
                return results[-1].text or "finished"
            if was_idle and not results:
                return f"the model called no more tools: {answer.text.strip()}"
            client.keep(answer, results)
            if was_idle := not results:
                client.say(_GO_ON)
        raise ReefError(
            f"the model did not finish in {counted(self._settings.max_turns, 'turn')}",
            "Raise `max-turns`, or give it less to do.",
        )

    def _results(self, turn: int, answer: Answer) -> list[ToolResult]:
        results: list[ToolResult] = []
        for number, call in enumerate(list(answer.calls.values())[:_MAX_CALLS]):
            call.id, call.name = call.id or f"call_{turn}_{number}", str(call.name or "unnamed")
            if call.name == "finish" and any(result.is_error for result in results):
                # It was written before the model could know.
                results.append(ToolResult(call, "Not finished: an earlier call failed.", True))
                continue
            results.append(self._result(call))
            if _has_finished(results[-1]):
                break
        return results

    def _result(self, call: ToolCall) -> ToolResult:
        self._actions.deadline.left()
        try:
            text, is_error = self._carry_out(call), False
        except (Unrecorded, OutOfTime):
            raise
        except NotAllowed as denial:
            text, is_error = f"Denied: {denial}.", True
        except ReefError as error:
            self._actions.note("result", f"{call.name} failed: {error.cause}", {"ok": False})
            text, is_error = f"Failed: {error.cause}. {error.remedy}".strip(), True
        return ToolResult(call, cut(self._actions.secrets.withheld(text)), is_error)

    def _carry_out(self, call: ToolCall) -> str:
        kind = tools.STEPS.get(call.name)
        if kind is None and not self._mcp_tools.has(call.name):
            self._actions.gate.admit(Unknown(call.name))
        try:
            arguments = call.parsed
            step = None if kind is None else msgspec.convert(arguments, kind, strict=False)
        except (ValueError, msgspec.ValidationError) as error:
            raise ReefError(f"its arguments are malformed: {error}", "Call it again.") from error
        if step is None:
            return self._mcp_tools.call(call.name, arguments)
        return step.take(self._actions, self._touched)

    def _note(self, turn: int, answer: Answer) -> None:
        said = " ".join(self._actions.secrets.withheld(answer.text).split())
        names = [str(call.name) for call in answer.calls.values()][:_MAX_CALLS]
        content = {
            "turn": turn,
            "text": answer.text,
            "calls": names,
            "inputTokens": answer.input_tokens,
            "outputTokens": answer.output_tokens,
        }
        summary = cut(said, 160) or ", ".join(names) or "no answer"
        self._actions.note("model", f"turn {turn}: {summary}", content)

    def _note_cut(self) -> None:
        self._actions.note("model", "the answer broke off, so nothing in it was done", {})


def _has_finished(result: ToolResult) -> bool:
    return result.call.name == "finish" and not result.is_error
