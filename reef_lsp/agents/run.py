"""One governed run: a worker changes a copy, fresh runs judge the patch, and all is on record."""

import contextlib
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from reef_lsp import __version__
from reef_lsp.agents import diff
from reef_lsp.agents.acceptance.criteria import Acceptance, Criterion, Judgement, Result
from reef_lsp.agents.acceptance.judge import Judge, note_survey
from reef_lsp.agents.contract import Contract, with_tests
from reef_lsp.agents.copies import checkout
from reef_lsp.agents.copies.collect_changes import WorkerChanges, collect_changes
from reef_lsp.agents.copies.original import capture
from reef_lsp.agents.folder import FINDINGS_FILE, PATCH_FILE, runs_home
from reef_lsp.agents.journal import Journal, require_empty
from reef_lsp.agents.patch import Change
from reef_lsp.agents.patch_files import write_patch
from reef_lsp.agents.sandbox import bubblewrap
from reef_lsp.agents.states import State
from reef_lsp.agents.targets import select
from reef_lsp.agents.worker import Assignment, Effort, Usage, Worker
from reef_lsp.agents.workers.autofix import Autofix
from reef_lsp.engine import Workspace, json
from reef_lsp.engine.sources.recording import record_of
from reef_lsp.evidence import Ref
from reef_lsp.files import git
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding
from reef_lsp.model.source import SourceState
from reef_lsp.system.process import Cancellation, Cancelled

_REJECTED = "An earlier patch for this task was rejected, and is not in the files. The reasons:"


def new_id(prefix: str = "run") -> str:
    """Sorts by time, and is safe as a folder's name."""
    return f"{prefix}_{datetime.now(UTC):%Y%m%dT%H%M%S}_{os.urandom(4).hex()}"


class Request(Struct, frozen=True):
    task: str
    findings: Sequence[str] = ()  # ids, their starts, or PATH:LINE[:CODE]
    codes: Sequence[str] = ()
    worker: Worker = field(default_factory=Autofix)
    contract: Contract = field(default_factory=Contract)
    out: Path | None = None
    sandbox: bool = False
    id: str = field(default_factory=new_id)
    targets: Sequence[Finding] = ()  # further ones, which the caller has looked up already
    attempts: int = 1  # a rejection goes back to the worker until so many are made


class Outcome(Struct, frozen=True):
    id: str
    folder: Path
    verdict: Acceptance
    reason: str = ""
    criteria: Sequence[Criterion] = ()
    usage: Usage = field(default_factory=Usage)
    head: str | None = None  # of the events; None if the run was cancelled, and so not sealed
    seal: str | None = None  # the SHA-256 of seal.json, which pins the whole folder
    changes: Sequence[Change] = ()
    targets: Sequence[Finding] = ()
    has_answer: bool = True  # false if an analyzer or the machine failed, and not the worker


def govern(
    workspace: Workspace,
    request: Request,
    on_line: Callable[[str], None],
    cancellation: Cancellation | None = None,
    judge: Judge | None = None,
) -> Outcome:
    """Raises ReefError, with nothing recorded, for a request that cannot start.

    Runs that share a `judge` start from its original, in place of the tree as it is now.
    """
    folder = (request.out or runs_home(workspace.root) / request.id).absolute()
    cancellation = cancellation or Cancellation()
    with cancellation.applied(), contextlib.ExitStack() as stack:
        try:
            request = admitted(workspace, request)
            judge = judge or Judge(stack.enter_context(capture(workspace)))
        except Cancelled:
            return Outcome(request.id, folder, Acceptance.CANCELLED, "it was cancelled")
        secrets = judge.original.secrets
        journal = stack.enter_context(Journal(folder, request.id, on_line, secrets))
        outcome = _Run(request, judge, journal, cancellation).to_its_end()
    if outcome.seal:
        content = {"verdict": outcome.verdict.value, "seal": outcome.seal, "head": outcome.head}
        workspace.chain.append([record_of("governed_run", Ref("run", request.id), content)])
    return outcome


def admitted(workspace: Workspace, request: Request) -> Request:
    """The request with its targets looked up, or a ReefError that says why it cannot run."""
    snapshot = workspace.snapshot()
    settings = snapshot.settings
    if not request.task.strip():
        raise ReefError("the task is empty", "Say what is to be done.")
    has_targets = request.targets or request.findings or request.codes
    if not (has_targets or isinstance(request.worker, Autofix)):
        request = replace(request, contract=with_tests(request.contract, settings))
    runs_programs = not isinstance(request.worker, Autofix) or request.contract.commands
    if runs_programs and not snapshot.trusted:
        cause = "this run would start programs in a project that is not trusted"
        raise ReefError(cause, "Run `reef trust` to allow it.")
    diff.require_git()
    if request.out:
        require_empty(request.out)
    if is_sandboxed := request.sandbox or settings.agents.sandbox:
        bubblewrap.require()
    targets = [*request.targets, *select(workspace, request.findings, request.codes)]
    return replace(request, findings=(), codes=(), targets=targets, sandbox=is_sandboxed)


def _in_one_line(error: ReefError | OSError) -> str:
    return (error if isinstance(error, ReefError) else ReefError(str(error))).in_one_line


class _Run:
    def __init__(
        self, request: Request, judge: Judge, journal: Journal, cancellation: Cancellation
    ) -> None:
        self._request, self._judge, self._journal = request, judge, journal
        self._cancellation = cancellation
        self._usage = Usage()
        self._changes: Sequence[Change] = ()
        self._output: list[str] = []  # of the contract's commands, for the next attempt
        self._findings = b'{"findings":[],"sources":[]}'

    def to_its_end(self) -> Outcome:
        """A run that is stopped or that crashes is not sealed, and so reads as unfinished."""
        journal, request, has_answer = self._journal, self._request, True
        try:
            try:
                judgement = self._steps()
            except (ReefError, OSError) as error:
                judgement = Judgement(Acceptance.FAILED, _in_one_line(error))
                has_answer = False
            self._write_files(judgement.verdict)
            verdict, reason = judgement.verdict, journal.secrets.hidden(judgement.reason)
            self._note("verdict", f"{verdict}: {reason}", {"verdict": verdict, "reason": reason})
            journal.move(State.DONE if verdict is Acceptance.ACCEPTED else State.FAILED)
            seal = journal.seal(verdict.value)
        except BaseException as error:
            is_crash = isinstance(error, Exception) and not isinstance(error, Cancelled)
            with contextlib.suppress(Exception):
                if is_crash:
                    journal.move(State.FAILED, f"Reef itself failed: {type(error).__name__}")
                else:
                    journal.move(State.CANCELLED, "the run was stopped, and is unfinished")
            if not isinstance(error, Cancelled):
                raise
            return Outcome(request.id, journal.folder, Acceptance.CANCELLED, "it was cancelled")
        return Outcome(
            request.id,
            journal.folder,
            verdict,
            reason,
            judgement.criteria,
            self._usage,
            journal.head,
            seal.digest,
            self._changes,
            request.targets,
            has_answer,
        )

    def _steps(self) -> Judgement:
        request, journal, original = self._request, self._journal, self._judge.original
        details = {"reef": __version__, "commit": git.head(original.root)}
        details_of_work = {"sandbox": request.sandbox, "contract": request.contract}
        journal.start(request.task, request.worker.name, details | details_of_work)
        self._propose()
        journal.move(State.READY)
        journal.move(State.CLAIMED, request.worker.name)
        journal.move(State.IN_PROGRESS)
        judgement = self._attempt(request.task)
        # The fixer would only do the same again.
        for number in range(2, 1 if isinstance(request.worker, Autofix) else request.attempts + 1):
            if judgement.verdict is not Acceptance.REJECTED:
                break
            summary = (
                f"{number} of {request.attempts}, as the last was rejected: {judgement.reason}"
            )
            self._note("attempt", summary, {"number": number, "reason": judgement.reason})
            judgement = self._attempt(f"{request.task}\n\n{self._rejection(judgement)}", number)
        return judgement

    def _attempt(self, task: str, number: int = 1) -> Judgement:
        """Each starts from the original, so nothing of a rejected patch stays by oversight."""
        request, original = self._request, self._judge.original
        # A model can ask for the analyzers, so in the sandbox they are confined too.
        with (
            checkout.for_analyzers(original)
            if isinstance(request.worker, Autofix)
            else checkout.for_worker(original, confined=request.sandbox)
        ) as copy:
            (copy.beside / FINDINGS_FILE).write_bytes(self._findings)
            rejected = copy.beside / PATCH_FILE if number > 1 else None
            if rejected:
                rejected.write_bytes(diff.unified(self._changes))
            assignment = Assignment(
                task,
                request.targets,
                copy.beside / FINDINGS_FILE,
                copy.workspace,
                original.settings,
                self._note,
                request.sandbox,
                request.contract.allowed_paths,
                number,
                rejected,
            )
            self._changes = ()
            effort = self._work(assignment)
            try:
                effects = collect_changes(original, copy)
            except ReefError as error:
                return Judgement(Acceptance.FAILED, error.cause)
        self._record(effects)
        if effort.failure:
            return Judgement(Acceptance.FAILED, f"the worker did not finish: {effort.failure}")
        self._output = []
        return self._judge.judge(
            effects.changes,
            request.targets,
            request.contract,
            sandbox=request.sandbox,
            note=self._note,
            strays=effects.strays,
        )

    def _rejection(self, judgement: Judgement) -> str:
        failed = [each for each in judgement.criteria if each.result is Result.FAILED]
        lines = [f"- {each.name}: {problem}" for each in failed for problem in each.problems[:10]]
        if self._output:
            lines += ["The commands printed:", *self._output[-50:]]
        hidden = map(self._journal.secrets.hidden, lines)
        return "\n".join([_REJECTED, *(line[:400] for line in hidden)])

    def _propose(self) -> None:
        targets = self._request.targets
        rules = sorted({f"{target.source} {target.report.code}" for target in targets})
        summary = counted(len(targets), "finding") + (f": {', '.join(rules)}" if rules else "")
        listed = [
            {"findingId": t.id, "matchBasedId": t.match_id, "code": t.report.code, "at": t.place}
            for t in targets
        ]
        self._note("targets", summary, {"findings": listed})
        before = self._judge.before()
        self._findings = msgspec.json.encode(
            {
                "findings": list(map(json.finding_json, targets)),
                "sources": [json.source_json(run.status) for run in before.sources.values()],
            }
        )
        note_survey(before, "before", self._note)
        for name, run in before.sources.items():
            # Some other file's fault need not stop work that is judged by something else.
            is_needed = any(t.source == name for t in targets) or not run.is_installed
            is_needed |= not (targets or self._request.contract.commands)
            if is_needed and not run.has_run and run.status.state is SourceState.FAILED:
                raise ReefError(run.status.detail, run.status.remedy)

    def _work(self, assignment: Assignment) -> Effort:
        try:
            effort = self._request.worker.work(assignment)
        except ReefError as error:
            effort = Effort(error.cause, failure=_in_one_line(error))
        usage, self._usage = effort.usage, self._usage.plus(effort.usage)
        figures = usage.source
        if usage.input_tokens is not None or usage.output_tokens is not None:
            figures = f"{usage.input_tokens} tokens in, {usage.output_tokens} out, by {figures}"
        content = {"usage": usage, "failure": effort.failure}
        self._note("effort", f"{effort.summary} (usage: {figures})", content)
        return effort

    def _record(self, effects: WorkerChanges) -> None:
        self._changes = effects.changes
        self._journal.secrets.learn_from(effects.changes)
        for change in effects.changes:
            content: dict[str, object] = {"path": change.path, "change": change.kind}
            for side, version in (("before", change.before), ("after", change.after)):
                content[side] = version and version.digest
                content[f"{side}Mode"] = version and f"{version.mode:o}"
            self._note("file", f"{change.kind} {change.path}", content)
        if strays := sorted(change.path for change in effects.strays):
            summary = f"left out of the patch, as git ignores them: {', '.join(strays)}"
            self._note("ignored", summary, {"paths": strays})
        paths = [change.path for change in effects.changes]
        self._note("patch", f"{counted(len(paths), 'file')} in {PATCH_FILE}", {"paths": paths})

    def _write_files(self, verdict: Acceptance) -> None:
        folder, secrets = self._journal.folder, self._journal.secrets
        write_patch(folder, self._changes, secrets, must_apply=verdict is Acceptance.ACCEPTED)
        (folder / FINDINGS_FILE).write_bytes(secrets.masked(self._findings, is_json=True) + b"\n")

    def _note(self, kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
        if self._cancellation.cancelled:
            raise Cancelled  # so a worker that starts no process stops too
        if kind == "output":
            self._output.append(summary)
        self._journal.note(kind, summary, content)
