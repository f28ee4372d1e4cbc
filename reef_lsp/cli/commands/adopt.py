"""`reef adopt`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import click

from reef_lsp.cli import options, terminal
from reef_lsp.cli.progress import Progress
from reef_lsp.cli.session import Session
from reef_lsp.engine import KEPT_FROM_FIXER, Adoption, Case, Json
from reef_lsp.engine import adopt as adopt_comments
from reef_lsp.model.errors import counted

_NAMED = 10  # for each cause; the JSON has them all


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--remove-comments", is_flag=True, help="Also remove adopted and dead comments.")
@click.option(
    "--even-fixable", is_flag=True, help="Also remove those that keep a fixer from their code."
)
@options.sign
@options.text_or_json
def adopt(
    dry_run: bool, remove_comments: bool, even_fixable: bool, sign: bool, format_: str
) -> int:
    """Turn suppression comments into acks and baseline entries.

    A comment with a reason becomes an ack, any other a baseline entry. Dead ones are listed.
    """
    if even_fixable and not remove_comments:
        raise click.UsageError("--even-fixable needs --remove-comments.")
    session = Session()
    done = adopt_comments(
        session.workspace,
        dry_run=dry_run,
        remove_comments=remove_comments,
        even_fixable=even_fixable,
        sign=sign,
        on_progress=Progress(),
    )
    if format_ == "json":
        counts = {"acks": len(done.acks), "baselined": len(done.entries), "already": done.already}
        rows = [_case_json(case) for case in done.cases]
        files = [
            {
                "path": each.path,
                "sourceTool": each.source,
                "hides": len(each.hidden),
                "emptied": each.is_emptied,
                "keptBecause": [each.obstacle] if each.obstacle else [],
            }
            for each in done.baselines
        ]
        counts["unexplained"] = len(done.unexplained)
        terminal.write_json({"comments": rows, "baselines": files, **counts})
    else:
        terminal.say(*(_planned(session, done, remove_comments) if dry_run else ()))
        terminal.say(*_of_baselines(session, done))
        terminal.say(*_listed(session, done, remove_comments), *_summary(done, dry_run))
        terminal.say(*_next_steps(done, dry_run, remove_comments))
    for status in done.failed:
        terminal.error(status.detail, f"Its comments there were left alone. {status.remedy}")
    return terminal.NO_ANSWER if done.failed else terminal.FINE


def _state(case: Case) -> str:
    if case.is_dead:
        return "dead"
    if not case.hidden:
        return "unchecked"
    names = map(case.rule_for, case.hidden)
    return "refused" if all(name in case.doubts for name in names) else "adopted"


def _becomes(case: Case) -> str | None:
    return ("ack" if case.reason else "baseline") if _state(case) == "adopted" else None


def _planned(session: Session, done: Adoption, remove_comments: bool) -> Iterator[str]:
    for case in done.cases:
        count = sum(case.rule_for(finding) not in case.doubts for finding in case.hidden)
        fate = {
            "ack": f"{counted(count, 'ack')}: {case.reason}",
            "baseline": f"{counted(count, 'baseline entry')}, as it gives no reason",
            None: f"nothing ({_state(case)})",
        }[_becomes(case)]
        if remove_comments:
            fate += " [comment removed]" if case.is_removable else " [comment kept]"
        yield f"{session.shown(case.path)}:{case.directive.line}: {case.directive.text} -> {fate}"


def _of_baselines(session: Session, done: Adoption) -> Iterator[str]:
    for each in done.baselines:
        kept = f" It stays, as {each.obstacle}." if each.obstacle else ""
        yield (
            f"{session.shown(each.path)}: the baseline of {each.source} hides "
            f"{counted(len(each.hidden), 'finding')}, for Reef's baseline."
            + (" It is empty now." if each.is_emptied else kept)
        )


def _causes(case: Case, with_obstacle: bool = True) -> list[str]:
    causes = [*case.doubts.values(), case.obstacle if with_obstacle else None]
    return list(dict.fromkeys(filter(None, causes)))


def _case_json(case: Case) -> Json:
    directive = case.directive
    return {
        "path": case.path,
        "line": directive.line,
        "text": directive.text,
        "sourceTool": directive.source,
        "state": _state(case),
        "becomes": _becomes(case),
        "reason": case.reason or None,
        "hides": [finding.report.code for finding in case.hidden],
        "removed": case.is_removed and not case.doubts,
        "keptBecause": _causes(case),
    }


def _listed(session: Session, done: Adoption, remove_comments: bool) -> Iterator[str]:
    def lines(cases: Sequence[Case]) -> Iterator[str]:
        return (f"  {session.shown(c.path)}:{c.directive.line}: {c.directive.text}" for c in cases)

    if dead := [case for case in done.cases if case.is_dead]:
        yield f"{counted(len(dead), 'dead comment')}, hiding nothing with today's configuration:"
        yield from lines(dead)
    by_cause = defaultdict(list)
    for case in done.cases:
        for cause in _causes(case, remove_comments):
            by_cause[cause].append(case)
    for cause, cases in by_cause.items():
        yield f"{counted(len(cases), 'comment')} to keep, as {cause}:"
        yield from lines(cases[:_NAMED])
        if len(cases) > _NAMED:
            yield f"  and {len(cases) - _NAMED:,} more, which `--format json` lists"
    if done.unexplained:
        yield f"{counted(len(done.unexplained), 'hidden finding')} not traced to a comment:"
        yield from (f"  {session.place(f)}: {f.report.code}" for f in done.unexplained[:_NAMED])


def _summary(done: Adoption, dry_run: bool) -> Iterator[str]:
    if not (done.cases or done.baselines):
        yield "No suppression comments."
        return
    states = Counter(map(_state, done.cases))
    parts = ", ".join(f"{count:,} {state}" for state, count in sorted(states.items()))
    if done.cases:
        yield f"{counted(len(done.cases), 'suppression comment')}: {parts}."
    added = f"{counted(len(done.acks), 'ack')} and {counted(len(done.entries), 'baseline entry')}"
    before = f" {counted(done.already, 'finding')} had one already." if done.already else ""
    yield f"{'Would add' if dry_run else 'Added'} {added}.{before}"


def _next_steps(done: Adoption, dry_run: bool, remove_comments: bool) -> Iterator[str]:
    removable = [case for case in done.cases if case.is_removable]
    amount = counted(sum(not case.doubts for case in removable), "comment")
    if shortened := sum(bool(case.doubts) for case in removable):
        amount += f", and some rules from {shortened:,} more"
    if not remove_comments:
        if removable:
            yield f"No source file was changed. `--remove-comments` would remove up to {amount}."
    elif dry_run:
        yield f"Would remove up to {amount}."
    else:
        yield f"Removed {amount}. The open findings are unchanged."
    if remove_comments and any(case.obstacle == KEPT_FROM_FIXER for case in done.cases):
        yield "Once `reef fix` has replaced the analyzers' own fixers, add `--even-fixable`."
    if not dry_run and (done.acks or done.entries):
        yield "Commit .reef/ to share the result."
