"""Why a comment that hides nothing here may still be needed. In doubt, it is never called dead."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from reef_lsp.analyzers.definition import definition_of
from reef_lsp.analyzers.packages import config_files, marked_folders, text_of
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.engine.adoption.attribution import Case
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.setup import pre_commit
from reef_lsp.engine.state import WorkspaceState


def of_coverage(cases: Sequence[Case], plain: WorkspaceState, past: View) -> None:
    """Where the comment's analyzer has not looked, both with and without comments."""
    local = {results.source_key.source: results for results in plain.local}
    blind = {results.source_key.source: results for results in past.state.local}
    reported = {(finding.source, finding.report.code) for finding in past.findings}
    for case in cases:
        source, path, syntax = case.directive.source, case.path, case.directive.syntax
        readers = [name for name in case.directive.readers if name in local]
        # A fork reads the comments of the analyzer that it replaces.
        forks = (local[name].analyzer.definition.replaces for name in readers)
        is_owned = source in (*readers, *forks) or _judge_of(case, plain)
        missed = [
            name
            for name in readers
            if local[name].looks_at(path)
            if not (local[name].has_analyzed(path) and blind[name].has_analyzed(path))
        ]
        if not readers or not (is_owned or case.hidden):
            case.doubt(f"{source} does not run here")
        elif missed or not any(local[name].has_analyzed(path) for name in readers):
            case.doubt(f"{(missed or readers)[0]} did not check the file")
        elif plain.tree.digest(path) != past.state.disk.digest(path):
            case.doubt("the file changed meanwhile")
        elif syntax.rules_vary:
            # Teams run other rule sets in CI, and its output does not list those that ran.
            known = {case.directive.names(code) for tool, code in reported if tool == source}
            unknown = [rule for rule in case.rules if rule and rule not in known]
            case.doubt(f"its rule may not be among those that {source} runs here", unknown)
        elif syntax.skips_code and not case.hidden and _has(plain, path, syntax.skips_code):
            case.doubt(f"{source} may skip its code, as that for another platform or version")
        foreign = [r for r in case.rules if r and is_in(syntax.not_rules, r)]
        case.doubt(f"it is for a command of {source} that Reef does not run", foreign)


def _judge_of(case: Case, state: WorkspaceState) -> str:
    """The source to ask whether it is unused: its analyzer or one based on that, if it checked."""
    own = (
        results.name
        for results in state.local
        if case.directive.source in (results.name, results.analyzer.definition.based_on)
        if results.has_analyzed(case.path)
    )
    return min(own, default="")


def _has(state: WorkspaceState, path: str, pattern: str) -> bool:
    text = state.tree.text(path)
    return bool(text and re.search(pattern, text.content))


def of_other_readers(cases: Sequence[Case], state: WorkspaceState) -> None:
    """Those whose findings Reef cannot see: it only imports them, or does not know them at all."""
    in_use = {each.name for each in state.active} - {each.name for each in state.local}
    running = {each.name: each.analyzer.definition.replaces for each in state.local}
    hooks = re.findall(r"- id: ([\w-]+)", text_of(state.root / pre_commit.FILE))
    # One that Reef does not run is in use if the project has a configuration or a hook for it.
    for name in {name for case in cases for name in case.directive.form.also_read_by}:
        it = definition_of(name, state.settings)
        is_run = {name, it.replaces} & {*running} or name in running.values()
        if not is_run and (name in hooks or marked_folders(state.disk, config_files(it))):
            in_use.add(name)
    for case in cases:
        if other := next(
            (tool for tool in case.directive.form.also_read_by if tool in in_use), None
        ):
            why = f"{other} is used here, and reads it too"
            case.doubt(why, case.unused_rules)
            case.obstacle = why


def to_confirm(cases: Sequence[Case], plain: View) -> dict[Case, str]:
    """Those that a source could call unused, each with that source."""
    unsure = (c for c in cases if c.unused_rules and c.directive.syntax.unused_rule)
    # Without a list of rules, it is asked only about a comment that hides nothing at all.
    asked = (c for c in unsure if c.directive.syntax.unused_codes or not c.hidden)
    return {case: judge for case in asked if (judge := _judge_of(case, plain.state))}


def unless_confirmed(cases: Mapping[Case, str], probe: View) -> None:
    """Only the analyzer knows which rules are on, and which code it skips as unreachable."""
    said = defaultdict(list)
    for finding in probe.findings:
        report = finding.report
        said[finding.source, report.code, report.path, finding.line].append(report.message)
    for case, source in cases.items():
        directive, syntax = case.directive, case.directive.syntax
        messages = said[source, syntax.unused_rule, case.path, directive.line]
        if syntax.unused_codes:
            confirmed = _named_in(messages, syntax.unused_codes)
            others = [name for form in syntax.forms for name in form.also_read_by]
            such = f" such as {others[0]}" if others else ""
            why = f"its rule is not enabled in {source} here, and another tool{such} may read it"
            doubtful = [rule for rule in case.unused_rules if rule not in confirmed]
            case.doubt(why if directive.codes else f"{source} does not call it unused", doubtful)
        elif syntax.unused_rule and not (messages or case.hidden):
            why = f"{source} does not call it unused, as in code for another platform or version"
            case.doubt(why, case.unused_rules)


def _named_in(messages: Sequence[str], pattern: str) -> Collection[str]:
    """A match that lists no rule is about a blanket comment."""
    lists = [listed for message in messages for listed in re.findall(pattern, message)]
    return {rule for listed in lists for rule in re.findall(r"[\w/@-]+", listed) or [""]}
