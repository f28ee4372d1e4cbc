"""A worker that hands the task to one tool, and writes the files that the tool returns."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from reef_lsp.agents.actions import Actions
from reef_lsp.agents.deadline import Deadline
from reef_lsp.agents.policy.action import NotAllowed
from reef_lsp.agents.worker import Assignment, Effort
from reef_lsp.agents.workers.tool.server import Server, require_complete
from reef_lsp.engine.json import finding_json
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.report import SubjectKind
from reef_lsp.settings.workers import WorkerSettings

_USUAL = {"task": "{task}", "findings": "{findings}", "files": "{files}"}
_PLACEHOLDER = re.compile(r"\{(task|findings|files|root|path|content)\}")


def build(name: str, settings: WorkerSettings) -> "ToolWorker":
    require_complete(name, settings)
    if settings.call is None and len(settings.allow_tools) > 1:
        raise ReefError(f"[workers.{name}] does not say which tool to call", "Name it in `call`.")
    return ToolWorker(name, settings)


class ToolWorker:
    def __init__(self, name: str, settings: WorkerSettings) -> None:
        self.name = name
        self._settings = settings
        self._tool = settings.call or settings.allow_tools[0]
        self._template = msgspec.to_builtins(settings.arguments or _USUAL)
        self._wanted = set(_PLACEHOLDER.findall(msgspec.json.encode(self._template).decode()))

    def work(self, assignment: Assignment) -> Effort:
        deadline = Deadline(self.name, self._settings.timeout)
        actions = Actions(assignment, self._settings, deadline, (self.name,))
        calls, written = 0, set()
        try:
            server = Server(self.name, self._settings, actions)
            for values in self._values(actions):
                reply = server.call(self._tool, _filled(self._template, values))
                calls += 1
                for path, content in _files_in(reply).items():
                    actions.write(path, content)
                    written.add(path)
        except NotAllowed as denial:
            failure = f"the gate denied an action: {denial}"
        except ReefError as error:
            failure = error.in_one_line
        else:
            made = f"{counted(calls, 'call')} of {self._tool}"
            return Effort(f"{made} returned {counted(len(written), 'file')}")
        return Effort("stopped early", actions.secrets.withheld(failure))

    def _values(self, actions: Actions) -> Iterator[Mapping[str, object]]:
        """For each call: one in all, or one for each file if the arguments speak of a file."""
        targets = actions.assignment.targets
        in_files = [it for it in targets if it.report.subject_kind is SubjectKind.FILE]
        paths = sorted({target.report.path for target in in_files})
        shared: dict[str, object] = {"task": actions.assignment.task, "root": str(actions.root)}
        if "files" in self._wanted:
            shared["files"] = {path: actions.read(path) for path in paths}
        if not self._wanted & {"path", "content"}:
            yield shared | {"findings": [finding_json(target) for target in targets]}
            return
        for path in paths:
            findings = [finding_json(it) for it in in_files if it.report.path == path]
            content = actions.read(path) if "content" in self._wanted else ""
            yield shared | {"findings": findings, "path": path, "content": content}


def _filled(template: Any, values: Mapping[str, object]) -> Any:
    if isinstance(template, dict):
        return {key: _filled(each, values) for key, each in template.items()}
    if isinstance(template, list):
        return [_filled(each, values) for each in template]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return values[whole[1]]
    return _PLACEHOLDER.sub(lambda found: _as_text(values[found[1]]), template)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _files_in(reply: str) -> dict[str, str]:
    try:
        document = msgspec.json.decode(reply, type=dict[str, Any])
    except (msgspec.MsgspecError, RecursionError):
        return {}  # the tool may have changed the copy by itself
    try:
        return msgspec.convert(document.get("files", {}), dict[str, str])
    except msgspec.ValidationError as error:
        raise ReefError(
            f"the tool's `files` are malformed: {error}", "It must map each path to its new text."
        ) from error
