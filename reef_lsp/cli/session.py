"""The workspace as seen from the folder that the user is in."""

import os
from collections.abc import Sequence
from pathlib import Path

from reef_lsp.agents.staging import recover
from reef_lsp.cli import terminal
from reef_lsp.engine import LOCATION, Store, Workspace
from reef_lsp.files.paths import find_root, from_os, real, to_os, workspace_paths_of
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import SubjectKind
from reef_lsp.settings.home import state_folder


class Session:
    def __init__(self) -> None:
        self.folder = real(Path.cwd())
        self.workspace = Workspace(self.folder, consent=True)
        self._is_at_root = self.folder == self.workspace.root
        for notice in (*self.workspace.notices, *recover(self.workspace.root)):
            terminal.warn(notice)

    def path(self, typed: str) -> str:
        return self._spellings(typed)[0]

    def _spellings(self, typed: str) -> list[str]:
        paths = workspace_paths_of(self.workspace.root, self.folder / to_os(typed))
        if not paths:
            raise ReefError(
                f"{from_os(typed)} is outside the workspace {self.workspace.root}",
                "Use `reef -C DIR` to work on another project.",
            )
        return paths

    def paths(self, typed: Sequence[str], *, must_exist: bool = True) -> list[str] | None:
        for each in typed:
            if must_exist and not os.path.lexists(to_os(each)):
                raise ReefError(f"{from_os(each)}: no such file or folder")
        return [path for each in typed for path in self._spellings(each)] or None

    def targets(self, typed: Sequence[str]) -> list[str]:
        """With the path in each `PATH:LINE` made relative to the workspace."""
        return [
            self.path(found["path"]) + each[found.end("path") :] if found else each
            for each in typed
            for found in [LOCATION.fullmatch(each)]
        ]

    def shown(self, path: str) -> str:
        """A workspace path as the user would type it here."""
        if self._is_at_root:
            return path
        return from_os(os.path.relpath(self.workspace.root / to_os(path), self.folder))

    def place(self, finding: Finding) -> str:
        report = finding.report
        if report.subject_kind is SubjectKind.PROJECT:
            return "(project)"
        path = self.shown(report.path) if report.subject_kind is SubjectKind.FILE else report.path
        return f"{path}:{finding.line}:{finding.column}" if report.span else path


def existing_store() -> Store | None:
    """For commands that work anywhere, and so must not start a workspace's state."""
    if not (state_folder(find_root(Path.cwd())) / "reef.db").is_file():
        return None
    try:
        return Session().workspace.store
    except ReefError as error:
        terminal.warn(error.cause, error.remedy)
        return None
