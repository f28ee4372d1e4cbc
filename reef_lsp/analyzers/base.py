"""What the engine needs from an analyzer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.run import RunResult
from reef_lsp.settings.schema import AnalyzerSettings
from reef_lsp.system.process import Completed


class Setup(Struct, frozen=True):
    name: str
    tree: FileTree
    settings: AnalyzerSettings
    trusted: bool
    # Where the project's environments are. It is the snapshot's root, unless that is a copy.
    tools_root: Path
    # Report what suppression comments hide, too. Only for analyzers with `sees_past_comments`.
    ignore_comments: bool = False
    listed: bool = False  # in the settings, and not only detected
    # In place of `process.run`. It also takes `scratch`, a folder that has to be writable.
    launcher: Callable[..., Completed] | None = None


class Analyzer(ABC):
    """An analyzer as it stands for one snapshot. Only `run` and `run_buffer` start a process."""

    takes_buffers: ClassVar[bool] = False
    sees_past_comments: ClassVar[bool] = False
    alternative: ClassVar[str | None] = None  # where that one is listed, this is not detected

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.name = setup.name
        self.tree = setup.tree

    @abstractmethod
    def detected(self) -> str | None:
        """Why the project seems to use it (`found mypy.ini`), or None if it does not."""

    @abstractmethod
    def claims(self, path: str) -> bool:
        """Might it analyze this file? A run must give an outcome for each one that it is asked."""

    @abstractmethod
    def key(self, path: str) -> str:
        """A digest of all that it could read for a file's result, but the file. Never raises."""

    @abstractmethod
    def run(self, paths: Sequence[str]) -> RunResult:
        """Analyze at least `paths`. Raises ReefError if the output cannot be relied on."""

    def run_buffer(self, path: str, text: Text) -> RunResult:
        """Analyze unsaved text. Only called if `takes_buffers`."""
        raise NotImplementedError

    def is_configuration(self, path: str) -> bool:
        return False

    @property
    def is_configured(self) -> bool:
        """Is it listed in the settings, or does the project have a configuration for it?"""
        return True

    @property
    def runs_project_code(self) -> bool:
        return True

    @property
    def is_stand_in(self) -> bool:
        """Is Reef's own copy running because the project's is not trusted?"""
        return False
