"""A commit's code and acks in a scratch folder, with all else that the working tree has.

A link to one of the workspace's own packages, an editable install of one, or a search path in a
variable leads to the commit's version.
"""

import stat
from functools import cached_property
from pathlib import Path

from reef_lsp.anchors.document import has_grammar
from reef_lsp.engine.state import WorkspaceState
from reef_lsp.engine.tree_copy import Files, TreeCopy
from reef_lsp.files import git
from reef_lsp.files.paths import to_os

_PROSE = (".md", ".rst", ".txt", ".lock")


class BaseCopy(TreeCopy):
    """Configuration, ignored files and environments are today's. Submodules are the commit's."""

    def __init__(self, today: WorkspaceState, commit: str, folder: Path) -> None:
        super().__init__(today, folder)
        self.commit = commit
        self.borrowed: set[str] = set()  # listed files that are not the commit's own
        self._stored = self.stored(commit, git.tree_at(today.root, commit, may_fetch=today.trusted))
        files = self._with_todays_configuration()
        self.paths = list(files)
        self.lay_out(files)

    @property
    def may_have_newer_generated_code(self) -> bool:
        """Has something changed that may be its source: a schema, or code of the same name?"""
        stems = {_stem(path) for path in self._generated_code} - {"__init__"}
        listed = self._listing.members | self._stored.keys() if self._generated_code else ()
        return any(
            self._has_changed(path)
            for path in listed
            if (_stem(path) in stems if has_grammar(path) else self._may_be_schema(path))
        )

    def remove_generated_code(self) -> None:
        for path in self._generated_code:
            (self.root / to_os(path)).unlink()

    @cached_property
    def _generated_code(self) -> list[str]:
        return [p for p in self._lent if has_grammar(p) and not self._is_configuration(p)]

    def _may_be_schema(self, path: str) -> bool:
        return not (path.endswith(_PROSE) or "/." in f"/{path}" or self._is_configuration(path))

    def _has_changed(self, path: str) -> bool:
        if path not in self._stored or path not in self._listing.members:
            return True
        mode, then = self._stored[path]
        now = then if stat.S_ISLNK(mode) else self._today.disk.data(path)
        return now is not None and now != then and now.splitlines() != then.splitlines()

    def _is_configuration(self, path: str) -> bool:
        return any(results.analyzer.is_configuration(path) for results in self._today.local)

    def _with_todays_configuration(self) -> Files:
        tree = self._today.disk
        files = {p: it for p, it in self._stored.items() if not self._is_configuration(p)}
        for path in filter(self._is_configuration, self._listing.paths):
            if (data := tree.data(path)) is not None:
                files[path] = tree.file(path).stat().st_mode, data
                if self._stored.get(path, (0, b""))[1].splitlines() != data.splitlines():
                    self.borrowed.add(path)
        return files


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
