"""Put every question to a patch, on trees that are built from the original and nothing else."""

import shlex
import threading
from collections.abc import Iterator, Mapping, Sequence

from reef_lsp.agents.acceptance import files, suppressions
from reef_lsp.agents.acceptance.criteria import Criterion, Judgement, Result, Verdict, criterion
from reef_lsp.agents.acceptance.outcomes import Comparison
from reef_lsp.agents.acceptance.pairing import renames
from reef_lsp.agents.acceptance.repeats import Repeats
from reef_lsp.agents.acceptance.settings import settings_in
from reef_lsp.agents.acceptance.survey import Survey, survey
from reef_lsp.agents.contract import Contract, words_of
from reef_lsp.agents.copies import checkout, running
from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.patch import Change
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.worker import Note
from reef_lsp.gate.process import ProcessError
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding

_NOTHING_TO_CHECK = (
    "nothing was checked, as there are no targets and no commands; "
    "name targets with --finding ID or --code RULE, or commands with --contract FILE"
)


def _unheard(kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
    """For a caller that keeps no log."""


class Judge:
    """Of patches to one original. Threads may share it, and then analyze that only once."""

    def __init__(self, original: Original) -> None:
        self.original = original
        self._surveying = threading.Lock()
        self._before: Survey | None = None

    def before(self) -> Survey:
        """Call it before any worker starts, so that none can sway it."""
        with self._surveying:
            if self._before is None:
                with checkout.for_analyzers(self.original) as copy:
                    self._before = survey(copy.workspace, self.original.scratch)
            return self._before

    def judge(
        self,
        changes: Sequence[Change],
        targets: Sequence[Finding],
        contract: Contract | None = None,
        *,
        sandbox: bool = False,
        note: Note = _unheard,
        strays: Sequence[Change] = (),
    ) -> Judgement:
        contract = contract or Contract()
        has_goal = bool(targets or contract.commands)
        criteria: list[Criterion] = []

        def answer(each: Criterion) -> None:
            criteria.append(each)
            content = {name: getattr(each, name) for name in each.__struct_fields__}
            note("criterion", f"{each.name}: {each.result}: {each.detail}", content)

        if changes or has_goal:
            patched = self.original.after(changes)
            answer(files.is_sound(changes, patched))
        if changes:
            for each in self._of_findings(changes, targets, strays, note):
                answer(each)
            if contract.allowed_paths:
                answer(files.is_allowed(changes, contract.allowed_paths))
            for each in _of_commands(patched, contract, sandbox, note):
                answer(each)
        return _added_up(criteria, has_goal)

    def _of_findings(
        self,
        changes: Sequence[Change],
        targets: Sequence[Finding],
        strays: Sequence[Change],
        note: Note,
    ) -> Iterator[Criterion]:
        before, settings = self.before(), settings_in(changes, self.original, targets)
        # A worker's settings never run: they could hide a finding, and some of them are programs.
        code = [change for change in changes if change.path not in settings]
        silenced = [
            f"{c.path} was {c.kind} ({settings[c.path]})" for c in changes if c.path in settings
        ]
        silenced += suppressions.added_by(code, renames(code))
        doubts, repeats = [], Repeats(before.findings, _touched(self.original, code))
        with checkout.for_analyzers(self.original.after(code)) as copy:
            after = survey(copy.workspace, self.original.scratch, repeats)
            note_survey(after, "with the patch", note)
            try:
                silenced = silenced or list(suppressions.hidden_more(copy.workspace, after, code))
            except ReefError as error:
                doubts.append(error.cause)
        silenced += [
            f"{file}, outside the tree, changed during the run"
            for file in sorted({*before.outside, *after.outside})
            if before.outside.get(file) != after.outside.get(file)
            and before.sources.keys() == after.sources.keys()
        ]
        comparison = Comparison(before, after, code)
        if targets:
            yield comparison.targets(targets, strays)
        yield comparison.nothing_new()
        fine = "no suppression comment, ack, baseline, ignore file or setting was added or changed"
        yield criterion("nothing silenced", fine, silenced, doubts)
        if targets:
            yield files.keeps_files(changes, targets)


def _touched(original: Original, changes: Sequence[Change]) -> set[str]:
    """A link may lead to a changed file."""
    return {change.path for change in changes} | set(original.links)


def note_survey(found: Survey, when: str, note: Note) -> None:
    for name, run in found.sources.items():
        status, count = run.status, sum(finding.source == name for finding in found.findings)
        content = {
            "source": name,
            "when": when,
            "state": status.state,
            "version": status.version,
            "findings": count,
            "files": status.checked_files,
        }
        note("analyzer", f"{name}, {when}: {status.detail}, found {count:,}", content)


def _of_commands(
    patched: Original, contract: Contract, sandbox: bool, note: Note
) -> Iterator[Criterion]:
    if not contract.commands:
        return
    with checkout.for_commands(patched) as copy:
        for words in map(words_of, contract.commands):
            line = shlex.join(words)
            note("ruling", f"allowed: {line} (the contract names it)", running.ruling(words))
            try:
                done = running.run_in(
                    copy.workspace, words, timeout=contract.timeout, is_sandboxed=sandbox
                )
            except ProcessError as error:
                yield criterion("command", "", [f"`{line}`: {error.cause}"])
                continue
            if done.code:
                running.note_output(done, note, Secrets(patched.settings))
            outcome = f"`{line}` {done.ending}"
            yield criterion("command", outcome, [outcome] if done.code else [])


def _added_up(criteria: Sequence[Criterion], has_goal: bool) -> Judgement:
    for result, verdict, verb in (
        (Result.FAILED, Verdict.REJECTED, "did not pass"),
        (Result.UNCHECKED, Verdict.UNVERIFIED, "could not be checked"),
    ):
        if names := dict.fromkeys(each.name for each in criteria if each.result is result):
            return Judgement(verdict, f"{verb}: {', '.join(names)}", tuple(criteria))
    if not has_goal:
        return Judgement(Verdict.UNVERIFIED, _NOTHING_TO_CHECK, tuple(criteria))
    return Judgement(Verdict.ACCEPTED, "every criterion passed", tuple(criteria))
