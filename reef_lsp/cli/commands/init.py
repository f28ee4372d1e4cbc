"""`reef init`."""

from collections.abc import Sequence

import click

from reef_lsp.cli import terminal
from reef_lsp.cli.formats.coverage import coverage_lines
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import (
    CheckRequest,
    CheckResult,
    Workspace,
    adopt,
    broken_test_data,
    exclude_broken_test_data,
    has_comments,
    left_out,
    list_sources,
    offers,
    rival_hooks,
)
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.settings.reading import SETTINGS_FILE


class _Questions:
    """With `--yes`, or without a terminal, nobody is asked."""

    def __init__(self, yes: bool) -> None:
        self._yes = yes
        self._may_ask = not yes and terminal.is_interactive()
        self.undone: list[str] = []

    def agree(self, what: str, later: str, *, is_routine: bool = False) -> bool:
        if self._may_ask:
            answer = click.confirm(terminal.plain(f"{what[0].upper()}{what[1:]}?"), is_routine)
        else:
            answer = self._yes and is_routine
        if not answer:
            self.undone.append(f"To {what}, run {later}.")
        return answer


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and write only in .reef/.")
def init(yes: bool) -> int:
    """Set Reef up with the analyzers, versions and arguments that the project has today.

    It checks, then offers to adopt comments, to baseline the rest, and to write the hook and the
    CI job. `--yes` accepts what stays in .reef/, but only the first time.
    """
    workspace, questions = Session().workspace, _Questions(yes)
    listed = list_sources(workspace.snapshot())
    if listed.tables:
        terminal.say(f"{'Wrote' if listed.has_changed else 'Nothing to add to'} {SETTINGS_FILE}:")
        terminal.say(*(f"  {t.name}: {t.origin or 'listed already'}" for t in listed.tables))
    result = _check(workspace, questions, listed.is_first_time)
    names = [source.name for source in result.sources]
    # Until every source runs, a baseline would be partial, and a hook would stop each commit.
    if not result.errors:
        result = _take_over_findings(workspace, result, questions, listed.is_first_time)
        for offer in offers(workspace.root, names):
            if questions.agree(offer.what, "`reef init` in a terminal"):
                try:
                    terminal.say(offer.accept())
                except ReefError as error:
                    terminal.warn(error.cause, error.remedy)
    terminal.say("", *coverage_lines(result), *left_out(workspace.snapshot()), *listed.notes)
    _conclude(result, [*rival_hooks(workspace.root, names), *questions.undone])
    return terminal.NO_ANSWER if result.errors else terminal.FINE


def _check(workspace: Workspace, questions: _Questions, is_first_time: bool) -> CheckResult:
    """Again after each exclusion, as a type checker names one broken file at a time."""
    offered: set[tuple[str, str]] = set()
    while True:
        result = workspace.check(CheckRequest(), Progress())
        state = result.view.state
        broken = {(name, path) for name, own in broken_test_data(state).items() for path in own}
        if broken <= offered:
            return result
        offered |= broken
        terminal.say(
            *(f"{name} cannot read the test data {path}." for name, path in sorted(broken))
        )
        what = "exclude the test data that cannot be read"
        if not questions.agree(what, "`reef init` in a terminal", is_routine=is_first_time):
            return result
        exclude_broken_test_data(state)
        terminal.say(f"Added that to `exclude` in {SETTINGS_FILE}.")


def _take_over_findings(
    workspace: Workspace, result: CheckResult, questions: _Questions, is_first_time: bool
) -> CheckResult:
    """Later on, neither is routine: it would hide what has come in since, with no review."""
    what = "adopt suppression comments as acks and baseline entries"
    is_due = (is_first_time or not result.view.state.ack_set.acks) and has_comments(result.view)
    if is_due and questions.agree(what, "`reef adopt`", is_routine=is_first_time):
        done = adopt(workspace, dry_run=False, remove_comments=False, on_progress=Progress())
        added = counted(len(done.acks), "ack"), counted(len(done.entries), "baseline entry")
        terminal.say(f"Added {' and '.join(added)} for comments, which stay where they are.")
        for status in done.failed:
            terminal.warn(status.detail, f"Its comments were not adopted. {status.remedy}")
    what = f"baseline {counted(len(result.findings), 'open finding')}, so that only new ones fail"
    if result.findings and questions.agree(what, "`reef baseline`", is_routine=is_first_time):
        baselined = workspace.baseline(on_progress=Progress()).added
        terminal.say(
            f"Baselined {counted(baselined, 'finding')}, as debt that nobody has reviewed."
        )
        return workspace.snapshot().check_result(CheckRequest(), has_run=True)
    return result


def _conclude(result: CheckResult, steps: Sequence[str]) -> None:
    if steps:
        terminal.say("", "Left to do:", *(f"  {step}" for step in dict.fromkeys(steps)))
    for warning in result.warnings:
        terminal.warn(warning.cause, warning.remedy)
    for error in result.errors:
        terminal.error(error.cause, error.remedy)
    if result.errors:
        terminal.say("", "The set-up is not complete. Mend that, then run `reef init` again.")
    else:
        state = f"fails: {'; '.join(result.failures)}" if result.failures else "passes"
        terminal.say(
            "", f"`reef check` {state}. Commit .reef/, and run `reef trust` for your editor."
        )
