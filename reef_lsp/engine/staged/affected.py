"""The files in which a commit can change what an analyzer finds, or what the acks cover."""

import dataclasses
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from reef_lsp.acks.folder import ACKS_FOLDER
from reef_lsp.analyzers.packages import matcher
from reef_lsp.analyzers.runner import Runner
from reef_lsp.engine.fixing.guard import watching_files
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.sources.local import LocalResults
from reef_lsp.files.paths import REEF_FOLDER, is_within
from reef_lsp.model.ack import AckState, Scope

_WORD = re.compile(rb"[\w\x80-\xff-]+")
_NAMED_BY_FOLDER = ("index", "__init__")


@dataclass(frozen=True, eq=False)
class NarrowedResults(LocalResults):
    """Of an analyzer that has to speak of only some files."""

    only: frozenset[str]

    def _find_files(self) -> Sequence[str]:
        return list(filter(self.analyzer.claims, sorted(self.only)))

    def _inputs(self) -> object:
        return super()._inputs(), self.only

    def _files_in(self, selection: Collection[str] | None) -> Sequence[str]:
        return [path for path in self.files if is_within(path, selection)]

    @cached_property
    def _outside_packages(self) -> Sequence[str]:
        return [p for p in self.only if self.analyzer.is_source(p) and not self.analyzer.claims(p)]


def affected_files(
    staged: Snapshot, changes: Mapping[str, str], today: Snapshot
) -> dict[str, set[str]]:
    """By source. One that is left out has to check everything."""
    # With nothing staged no commit is being made: `pre-commit run --all-files` in CI, say.
    if not changes or any(_may_uncover(path, how) for path, how in changes.items()):
        return {}
    # A submodule is one change, with many files.
    changed = {p for p in staged.tree.paths if p in changes or is_within(p, changes)}
    in_doubt = _with_acks_in_doubt(staged, today)
    affected = {}
    for source in staged.local:
        runner = source.analyzer
        if not isinstance(runner, Runner) or runner.is_project_wide:
            continue
        if in_doubt is not None and not any(_configures(runner, path) for path in changes):
            users = set() if runner.definition.scope == "file" else _naming(source, changes)
            affected[source.name] = changed | in_doubt | users
    return affected


def narrowed(state: Snapshot, affected: Mapping[str, Collection[str]]) -> Snapshot:
    saved = [
        NarrowedResults(s.source_key, s.stored, s.store, s.tree, s.analyzer, frozenset(only))
        if isinstance(s, LocalResults) and (only := affected.get(s.name)) is not None
        else s
        for s in state.saved
    ]
    return dataclasses.replace(state, saved=saved)


def _may_uncover(path: str, how: str) -> bool:
    """Any change to Reef's own files but a new ack. What an ack covered may have moved anywhere."""
    is_new_ack = how == "A" and path.rpartition("/")[0] == ACKS_FOLDER
    return is_within(path, [REEF_FOLDER]) and not is_new_ack


def _configures(runner: Runner, path: str) -> bool:
    packages, inputs = runner.packages, runner.definition.inputs
    if packages.is_named_as_config(path) or runner.tree.file(path) in packages.named_files:
        return True
    if inputs and matcher(inputs)(path):
        return True
    if runner.definition.files is not None and runner.is_source(path):
        return False
    # One configuration can extend another, which extends a third.
    name = path.rpartition("/")[2]
    endings = {file.suffix for file in packages.config_files()} - {""}
    return name.endswith(tuple(endings))


def _naming(source: LocalResults, changes: Collection[str]) -> set[str]:
    """The files that may import or include a changed one, directly or not: they have its name."""
    words = {path: set(_WORD.findall(source.tree.data(path) or b"")) for path in source.files}
    found: set[str] = set()
    new = set(changes)
    while new:
        names = {word for path in new for word in _WORD.findall(_stem(path).encode())}
        new = {path for path, own in words.items() if path not in found and own & names}
        found |= new
    return found


def _stem(path: str) -> str:
    *folders, name = path.split("/")
    stem = name.lstrip(".").partition(".")[0]
    return f"{stem}/{folders[-1]}" if folders and stem in _NAMED_BY_FOLDER else stem


def _with_acks_in_doubt(staged: Snapshot, today: Snapshot) -> set[str] | None:
    """An edit to one file can lapse an ack in another. None if that ack could be anywhere.

    The last check's findings, followed into the staged text, show which acks still hold.
    """
    watching = [ack for ack in staged.ack_set.acks if ack.scope is Scope.FLOW]
    if not watching:
        return set()
    paths = watching_files(staged)
    saved = [dataclasses.replace(each, tree=staged.disk) for each in today.saved]
    view = dataclasses.replace(staged, saved=saved).view(paths)
    holding = {s.ack.id for s in (*view.acks, *view.baseline) if s.state is AckState.HOLDING}
    homes = {ack.path for ack in watching if ack.id not in holding}
    return homes if all(path in staged.tree for path in homes) else None
