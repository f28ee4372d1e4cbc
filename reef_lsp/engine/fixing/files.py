"""`reef fix`: the rounds take place in a copy, and each of the user's files is written once."""

import contextlib
import dataclasses
import errno
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from reef_lsp.engine.check import CheckRequest, CheckResult
from reef_lsp.engine.findings.masking import Masks
from reef_lsp.engine.fixing.checkers import CopyFixChecker
from reef_lsp.engine.fixing.edits import encoded_like
from reef_lsp.engine.fixing.guard import AckGuard, awaits_review, watching_files
from reef_lsp.engine.fixing.offers import may_fix
from reef_lsp.engine.fixing.rounds import FixedFile, FixRounds
from reef_lsp.engine.fixing.unified import unified_diff
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.sources.running import Progress
from reef_lsp.engine.tree_copy import TreeCopy
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files import disk
from reef_lsp.files.tree import FileTree
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding, Status
from reef_lsp.system.scratch import scratch_folder

_LAPSED = "its ack has lapsed, so it needs a review"


@dataclass(frozen=True)
class Fixes:
    changed: Mapping[str, int]  # how many findings were fixed, by path
    diff: list[str]  # masked; only for a dry run
    held_back: list[tuple[Finding, str]]  # open findings that have a fix, with why it was not made
    unwritten: list[ReefError]
    check: CheckResult  # of the files as they are now


def fix_files(
    workspace: Workspace,
    paths: Collection[str] | None,
    *,
    unsafe: bool = False,
    dry_run: bool = False,
    on_progress: Progress | None = None,
) -> Fixes:
    # An ack can only be seen to hold where its finding is known.
    checked = paths and {*paths, *watching_files(workspace.snapshot())}
    before = state = workspace.run(checked, None, on_progress)
    fixable = [
        finding
        for finding in before.view(paths).findings
        if finding.status is Status.OPEN and may_fix(finding, before.settings, unsafe=unsafe)
    ]
    files = _fixed_in_a_copy(workspace, before, fixable, unsafe) if fixable else {}
    changed = {path: file for path, file in files.items() if file.steps}
    diff: list[str] = []
    unwritten = []
    if dry_run:
        texts = {path: file.text for path, file in changed.items()}
        masks = Masks.of(before), Masks.of(dataclasses.replace(before, buffers=texts))
        for path, file in changed.items():
            diff += unified_diff(path, (file.versions[0], file.text), masks)
    elif changed:
        for path, file in list(changed.items()):
            try:
                _write(before.disk, path, file)
            except ReefError as error:
                unwritten.append(error)
                del changed[path]
        state = workspace.run(checked, None, on_progress)
    result = state.check_result(CheckRequest(paths), has_run=True)
    causes = {key: why for file in files.values() for key, (_, why) in file.held_back.items()}
    causes |= {finding.match_id: _LAPSED for finding in fixable if awaits_review(finding)}
    held_back = [(f, causes[f.match_id]) for f in result.findings if f.match_id in causes]
    counts = {path: len({f.id for f in file.fixed}) for path, file in changed.items()}
    return Fixes(counts, diff, held_back, unwritten, result)


def _fixed_in_a_copy(
    workspace: Workspace, state: Snapshot, fixable: Collection[Finding], unsafe: bool
) -> dict[str, FixedFile]:
    tree = state.disk
    paths = {f.report.path for f in fixable if not tree.file(f.report.path).is_symlink()}
    # One analyzer's fix can leave work for another. Those that never fix need not run each round.
    sources = {finding.source for finding in fixable} | {
        each.name
        for each in state.local
        if each.analyzer.takes_buffers or each.analyzer.definition.fix.command
    }
    with scratch_folder() as folder:
        copy = TreeCopy(state, folder / "tree")
        copy.lay_out(copy.saved())
        overrides = replace(
            workspace.overrides, tools_root=state.root, settings=state.settings, paths=tree.paths
        )
        own = Workspace(
            copy.root, consent=state.trusted, state=folder / "state", overrides=overrides
        )
        with contextlib.closing(own):
            checker = CopyFixChecker(own, paths, sources, state)
            _require_same_coverage(state, checker, paths)
            guard = AckGuard(state, spares_lapsed=True)
            return FixRounds(checker, lambda f: not awaits_review(f), guard, unsafe).run(paths)


def _require_same_coverage(
    state: Snapshot, checker: CopyFixChecker, paths: Collection[str]
) -> None:
    real = {source.name: source for source in state.local}
    for source in filter(checker.runs, checker.state.local):
        for path in paths:
            is_missed = real[source.name].has_analyzed(path) and not source.has_analyzed(path)
            if is_missed and state.disk.is_unchanged(path):
                raise ReefError(
                    f"{source.name} cannot check {path} in a copy of the project, so nothing was "
                    f"fixed: {source.status([path]).detail}",
                    "Its configuration may name files outside the repository by a relative path.",
                )


def _write(tree: FileTree, path: str, file: FixedFile) -> None:
    data, target = tree.data(path), tree.file(path)
    new = None if data is None else encoded_like(data, file.text)
    if new is None or not tree.is_unchanged(path):
        raise ReefError(f"{path} changed meanwhile, so it was not fixed", "Run `reef fix` again.")
    try:
        if not os.access(target, os.W_OK):  # replacing it would get round that
            raise OSError(errno.EACCES, "it is read-only")
        disk.write_atomically(target, new)
    except OSError as error:
        remedy = "Make it and its folder writable, and run `reef fix` again."
        raise ReefError(f"cannot fix {path}: {error.strerror}", remedy) from error
