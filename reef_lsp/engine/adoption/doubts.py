"""Why a comment that hides nothing here may still be needed. In doubt, it is never called dead."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from reef_lsp.engine.adoption.attribution import Case
from reef_lsp.engine.adoption.passes import UNUSED_RULES
from reef_lsp.engine.findings.view import View
from reef_lsp.engine.state import WorkspaceState

_FLAKE8_FILES = {
    ".flake8": "",
    "setup.cfg": r"^\[flake8\]",
    "tox.ini": r"^\[flake8\]",
    "pyproject.toml": r"^\[tool\.flake8\]",
    ".pre-commit-config.yaml": r"^[ \t]*- id: flake8\b",
}
_UNUSED_CODES = re.compile(r"\(unused: ([^;)]*)")


def of_coverage(cases: Sequence[Case], plain: WorkspaceState, past: View) -> None:
    """Where the comment's analyzer has not looked, both with and without comments."""
    local = {results.source_key.source: results for results in plain.local}
    blind = {results.source_key.source: results for results in past.state.local}
    reported = {(finding.source, finding.report.code) for finding in past.findings}
    for case in cases:
        source, path = case.directive.source, case.path
        if source not in local or source not in blind:
            case.doubt(f"{source} does not run here")
        elif not local[source].analyzer.sees_past_comments:
            case.doubt(f"Reef cannot see past the comments of {source}")
        elif not (local[source].has_analyzed(path) and blind[source].has_analyzed(path)):
            case.doubt(f"{source} did not check the file")
        elif plain.tree.digest(path) != past.state.disk.digest(path):
            case.doubt("the file changed meanwhile")
        elif source == "semgrep":
            # Teams run other rule sets in CI, and semgrep's output does not list those that ran.
            known = {case.directive.names(code) for tool, code in reported if tool == source}
            unknown = [rule for rule in case.rules if rule and rule not in known]
            case.doubt("its rule may not be among those that semgrep runs here", unknown)


def of_other_readers(cases: Sequence[Case], state: WorkspaceState) -> None:
    in_use = {results.source_key.source for results in state.active}
    in_use |= {"flake8"} if _uses_flake8(state) else set()
    for case in cases:
        if other := next((tool for tool in case.directive.kind.others if tool in in_use), None):
            why = f"{other} is used here, and reads it too"
            case.doubt(why, case.unused_rules)
            case.obstacle = why


def to_confirm(cases: Sequence[Case]) -> set[str]:
    return {case.directive.source for case in cases if case.unused_rules} & set(UNUSED_RULES)


def unless_confirmed(cases: Sequence[Case], probe: View) -> None:
    """Only the analyzer knows which rules are on, and which code it skips as unreachable."""
    said = defaultdict(list)
    for finding in probe.findings:
        if finding.report.code == UNUSED_RULES[finding.source][1]:
            said[finding.source, finding.report.path, finding.line].append(finding.report.message)
    for case in cases:
        directive = case.directive
        messages = said[directive.source, case.path, directive.line]
        if directive.source == "mypy" and not (messages or case.hidden):
            why = "mypy does not call it unused, as in code for another platform or version"
            case.doubt(why, case.unused_rules)
        elif directive.source == "ruff":
            confirmed = _unused_by_ruff(messages)
            why = (
                "its rule is not enabled in ruff here, and another tool such as flake8 may read it"
            )
            doubtful = [rule for rule in case.unused_rules if rule not in confirmed]
            case.doubt(why if directive.codes else "ruff does not call it unused", doubtful)


def _unused_by_ruff(messages: Sequence[str]) -> Collection[str]:
    lists = (listed for message in messages for listed in _UNUSED_CODES.findall(message))
    rules = {rule for listed in lists for rule in re.findall(r"`([^`]+)`", listed)}
    return rules | {"" for message in messages if "blanket" in message}


def _uses_flake8(state: WorkspaceState) -> bool:
    return any(
        text and re.search(_FLAKE8_FILES[name], text.content, re.MULTILINE)
        for path in state.disk.paths
        if (name := path.rpartition("/")[2]) in _FLAKE8_FILES
        for text in [state.disk.text(path)]
    )
