"""Put every question to a patch, on trees that are built from the original and nothing else."""

import contextlib
import re
import threading
from collections.abc import Iterator, Mapping, Sequence

from reef_lsp.agents.acceptance import files, own_analyzers, suppressions
from reef_lsp.agents.acceptance.analysis import Analysis, analyze
from reef_lsp.agents.acceptance.criteria import Acceptance, Criterion, Judgement, Result, criterion
from reef_lsp.agents.acceptance.outcomes import Comparison, counterparts
from reef_lsp.agents.acceptance.pairing import pair, renames
from reef_lsp.agents.acceptance.settings import settings_in
from reef_lsp.agents.contract import Contract, words_of
from reef_lsp.agents.copies import checkout, confinement, running, search_paths
from reef_lsp.agents.copies.original import Original
from reef_lsp.agents.evasion.objections import objections
from reef_lsp.agents.patch import Change
from reef_lsp.agents.transcript import Transcript
from reef_lsp.agents.worker import Note
from reef_lsp.engine import Masks, Workspace
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
from reef_lsp.system import command_line
from reef_lsp.system.process import ProcessError

_NOTHING_TO_CHECK = (
    "nothing was checked, as there are no targets and no commands; "
    "name targets with --finding ID or --code RULE, or commands with --contract FILE "
    "or `agents.test-command`"
)
# What a criterion's problem needs before it, to be a sentence about the patch.
_LEADS = {"nothing silenced": "it silences an analyzer: ", "command": "the command "}


def _unheard(kind: str, summary: str, content: Mapping[str, object] | None = None) -> None:
    """For a caller that keeps no log."""


class Judge:
    """Of patches to one original. Threads may share it, and then analyze that only once."""

    def __init__(self, original: Original) -> None:
        self.original = original
        self._surveying = threading.Lock()
        self._before: Analysis | None = None
        self._hampered: dict[str, str] | None = None

    def before(self) -> Analysis:
        """Call it before any worker starts, so that none can sway it."""
        with self._surveying:
            if self._before is None:
                with _to_analyze(self.original, sandbox=False) as copy:
                    self._before = analyze(copy, self.original.scratch)
                    self.original.secrets.learn(Masks.of(self._before.snapshot).flagged_values())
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
            for each in self._of_findings(changes, targets, strays, sandbox, note):
                answer(each)
            for each in self.evasions(changes, targets, contract):
                answer(each)
            if contract.allowed_paths:
                answer(files.is_allowed(changes, contract.allowed_paths))
            for each in _of_commands(patched, contract, sandbox, note):
                answer(each)
        return _added_up(criteria, has_goal)

    def evasions(
        self, changes: Sequence[Change], targets: Sequence[Finding], contract: Contract
    ) -> Iterator[Criterion]:
        patched = self.original.after(changes)
        checkers = [it for it in patched.analyzers if it.definition.rules.type_checker]
        own = counterparts(targets, self.before().findings) if targets else []
        return objections(
            changes,
            [found or target for found, target in zip(own, targets, strict=True)],
            contract,
            patched.settings,
            paths=patched.listed,
            read=lambda path: Text.decode(it.data) if (it := patched.version(path)) else None,
            is_type_checked=lambda path: any(each.is_source(path) for each in checkers),
        )

    def _of_findings(
        self,
        changes: Sequence[Change],
        targets: Sequence[Finding],
        strays: Sequence[Change],
        sandbox: bool,
        note: Note,
    ) -> Iterator[Criterion]:
        before, (code, silenced) = self.before(), silencing(changes, self.original, targets)
        doubts: list[str] = []
        hampered = self._hampered_by_the_sandbox() if sandbox else {}
        with _to_analyze(self.original.after(code), sandbox) as copy:
            after = analyze(copy, self.original.scratch, before).without(hampered)
            self.original.secrets.learn(Masks.of(after.snapshot).flagged_values())
            note_survey(after, "with the patch", note)
            try:
                if not (silenced or hampered):
                    hidden = own_analyzers.hidden(copy, before.findings, after.findings, code)
                    doubts += hidden.doubts
                    silenced += hidden.faults or suppressions.hidden_more(copy, after, code)
            except ReefError as error:
                doubts.append(error.cause)
        silenced += [
            f"{file}, outside the tree, changed during the run"
            for file in sorted({*before.outside, *after.outside})
            if before.outside.get(file) != after.outside.get(file)
            and before.sources.keys() == after.sources.keys()
        ]
        doubts += hampered.values()
        comparison = Comparison(before.without(hampered), after, code)
        if targets:
            yield comparison.targets(targets, strays)
        unread = search_paths.read_unpatched(self.original, [change.path for change in code])
        yield comparison.nothing_new(list(unread))
        fine = "no suppression comment, ack, baseline, ignore file or setting was added or changed"
        yield criterion("nothing silenced", fine, silenced, doubts)
        if targets:
            yield files.keeps_files(changes, targets)

    def _hampered_by_the_sandbox(self) -> dict[str, str]:
        """The sources that see less in there. What they do not report would seem resolved."""
        before = self.before()
        with self._surveying:
            if self._hampered is None:
                self._hampered = _hampered(self.original, before)
            return self._hampered


def silencing(
    changes: Sequence[Change], original: Original, targets: Sequence[Finding]
) -> tuple[list[Change], list[str]]:
    """The changes to code, and what the patch silences by a setting or a comment."""
    settings = settings_in(changes, original, targets)
    # A worker's settings never run: they could hide a finding, and some of them are programs.
    code = [change for change in changes if change.path not in settings]
    faults = [f"{c.path} was {c.kind} ({settings[c.path]})" for c in changes if c.path in settings]
    return code, faults + suppressions.added_by(code, renames(code), original.settings)


def _hampered(original: Original, free: Analysis) -> dict[str, str]:
    names = {each.name for each in original.analyzers if confinement.may_load_code(each)}
    if not names:
        return {}
    with _to_analyze(original, sandbox=True) as copy:
        confined = analyze(copy, original.scratch, free)
    pairing = pair(free.findings, confined.findings, ())
    differing = {finding.source for finding in (*pairing.gone, *pairing.new)}
    causes = {}
    for name in sorted(names & free.sources.keys()):
        outside, inside = free.sources[name], confined.sources[name]
        if outside.has_run and not inside.has_run:
            causes[name] = f"in the sandbox, {inside.status.detail}"
        elif name in differing or outside.analyzed != inside.analyzed:
            causes[name] = f"in the sandbox, {name} says other things of the very same code"
    return causes


@contextlib.contextmanager
def _to_analyze(tree: Original, sandbox: bool) -> Iterator[Workspace]:
    with checkout.for_analyzers(tree, confined=sandbox) as copy:
        yield copy.workspace


def note_survey(found: Analysis, when: str, note: Note) -> None:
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
            line = command_line.join(words)
            note("ruling", f"allowed: {line} (the contract names it)", running.ruling(words))
            output = Transcript(note, patched.secrets)
            try:
                done = running.run_in(
                    copy.workspace, words, output, timeout=contract.timeout, is_sandboxed=sandbox
                )
            except ProcessError as error:
                output.end()
                yield criterion("command", "", [f"`{line}`: {error.cause}"])
                continue
            if done.code:
                output.end()
            outcome = f"`{line}` {done.ending}"
            yield criterion("command", outcome, [outcome] if done.code else [])


def _sentence(failed: Criterion) -> str:
    first, *others = failed.problems
    lead = _LEADS.get(failed.name, "") if failed.result is Result.FAILED else ""
    first = re.sub("^new: ", "it adds a new finding: ", first)
    return lead + first + (f" (and {len(others):,} more)" if others else "")


def _added_up(criteria: Sequence[Criterion], has_goal: bool) -> Judgement:
    for result, verdict in (
        (Result.FAILED, Acceptance.REJECTED),
        (Result.UNCHECKED, Acceptance.UNVERIFIED),
    ):
        if found := [each for each in criteria if each.result is result]:
            return Judgement(verdict, "; ".join(map(_sentence, found[:3])), tuple(criteria))
    if not has_goal:
        return Judgement(Acceptance.UNVERIFIED, _NOTHING_TO_CHECK, tuple(criteria))
    return Judgement(Acceptance.ACCEPTED, "every criterion passed", tuple(criteria))
