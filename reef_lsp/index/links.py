"""Imports resolved to files, on demand: no refresh pays for it."""

from functools import cached_property

from reef_lsp.files.tree import FileTree
from reef_lsp.imports.resolver import Resolver
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.index.inputs import IndexInputs

Targets = list[tuple[str, ...]]


def targets_of(resolver: Resolver, path: str, facts: FileFacts) -> Targets:
    """For each import of a file, the workspace's files that it loads, if any."""
    return [resolver.resolve(facts.language, path, one.module, one.names) for one in facts.imports]


class Links:
    """Good for as long as the listing and the configuration files stay as they are."""

    def __init__(self, tree: FileTree, inputs: IndexInputs) -> None:
        self._tree = tree
        self._inputs = inputs
        self._digests = list(map(tree.digest, inputs.configs))
        self._known: dict[str, tuple[object, Targets]] = {}
        self._missed_one = False

    def holds_for(self, tree: FileTree, inputs: IndexInputs) -> bool:
        if self._missed_one or inputs is not self._inputs:
            return False
        return self._digests == list(map(tree.digest, inputs.configs))

    def targets(self, path: str, facts: FileFacts) -> Targets:
        known = self._known.get(path)
        if known is None or known[0] != facts.imports:
            known = self._known[path] = facts.imports, targets_of(self.resolver, path, facts)
        return known[1]

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self._inputs.paths, self._read)

    def _read(self, path: str) -> str | None:
        text = self._tree.text(path) if path in self._tree else None
        if text is None and path in self._tree and self._tree.digest(path):
            self._missed_one = True  # it is being changed, and may be changed back
        return None if text is None else text.content
