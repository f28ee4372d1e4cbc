"""What acceptance would object to in the working tree's own changes since a commit."""

import os
from pathlib import Path
from typing import NamedTuple

from reef_lsp.acks.baseline import BASELINE_FOLDER
from reef_lsp.acks.folder import ACKS_FOLDER
from reef_lsp.agents.acceptance.criteria import Criterion, Result, criterion
from reef_lsp.agents.acceptance.judge import Judge, silencing
from reef_lsp.agents.acceptance.pairing import pair
from reef_lsp.agents.contract import Contract
from reef_lsp.agents.copies.original import Original, capture
from reef_lsp.agents.patch import LINK, Change, Version
from reef_lsp.analyzers.definition import definition_of
from reef_lsp.analyzers.languages import languages_of
from reef_lsp.engine import Workspace, coverage
from reef_lsp.engine.findings.view import View
from reef_lsp.files import git
from reef_lsp.files.paths import is_within, to_os

_PATHS_AT_ONCE = 200


class OwnEdit(NamedTuple):
    objections: list[Criterion]
    unchecked: list[str]  # the code that it adds or changes, and that no source has a result for


def edit_since(workspace: Workspace, ref: str, now: View) -> OwnEdit:
    """The targets are the findings that the changes made go away. `now` has those that are left."""
    base = git.merge_base(workspace.root, ref)
    with capture(workspace) as tree:
        changes = _changes_since(tree, base)
        judge = Judge(tree.after([change.reversed() for change in changes]))
        edited = {change.path for change in changes if change.before}
        before = judge.before() if edited else None
        earlier, runs = (before.findings, before.sources.values()) if before else ((), ())
        doubts = [f"at {ref}, {run.status.detail}" for run in runs if not run.has_run]
        gone = pair(earlier, now.findings, changes).gone
        targets = [finding for finding in gone if finding.report.path in edited]
        found = [
            criterion("nothing silenced", "", silencing(changes, judge.original, targets)[1]),
            criterion("code kept", "", (), doubts),
            *judge.evasions(changes, targets, Contract()),
        ]
        hidden = tree.secrets.hidden
        objections = [
            Criterion(it.name, it.result, hidden(it.detail), tuple(map(hidden, it.problems)))
            for it in found
            if it.result is not Result.PASSED
        ]
    # A scan for secrets reads every file, and says nothing of its code.
    settings = now.state.settings
    sources = [s for s in now.sources if definition_of(s.name, settings).rules.secret != ".*"]
    code = sorted(change.path for change in changes if _is_code(change))
    return OwnEdit(objections, coverage.unchecked(now.state, sources, code))


def _is_code(change: Change) -> bool:
    if not change.after or change.after.mode == LINK:
        return False
    return bool({*languages_of(change.path, change.texts[1].content)} - {"Markdown", "YAML"})


def _changes_since(tree: Original, commit: str, prefix: str = "") -> list[Change]:
    """Less acks and the baseline: they are a person's, and a check lists them as decisions."""
    root = tree.root / to_os(prefix)
    paths = sorted(
        p for p in _candidates(root, commit) if not is_within(p, [ACKS_FOLDER, BASELINE_FOLDER])
    )
    stored = {
        path: Version(data, mode)
        for start in range(0, len(paths), _PATHS_AT_ONCE)
        for path, mode, data in git.files_at(
            root, commit, *map(to_os, paths[start : start + _PATHS_AT_ONCE])
        )
    }
    own = (Change(prefix + path, stored.get(path), tree.version(prefix + path)) for path in paths)
    # Git may have changed the line ends on the way out.
    changes = [c for c in own if _lines(c.before) != _lines(c.after) and _is_known(tree, c)]
    for entry in (each for each in git.tree_at(root, commit) if each.mode == git.SUBMODULE):
        if git.has_commit(root / to_os(entry.path), recorded := entry.name.decode()):
            changes += _changes_since(tree, recorded, f"{prefix}{entry.path}/")
    return changes


def _candidates(root: Path, commit: str) -> set[str]:
    tracked = ("diff-index", "--name-only", "-z", "--relative", "--ignore-submodules", commit, "--")
    untracked = ("ls-files", "--others", "--exclude-standard", "-z")
    return {path for words in (tracked, untracked) for path in git.paths_in(git.ask(root, *words))}


def _lines(version: Version | None) -> list[bytes] | None:
    return version.data.splitlines() if version else None


def _is_known(tree: Original, change: Change) -> bool:
    """A file that is there, but that no copy gets, was not deleted."""
    return change.after is not None or not os.path.isfile(tree.root / to_os(change.path))
