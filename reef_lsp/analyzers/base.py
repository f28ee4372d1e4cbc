"""What the engine needs from an analyzer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.files.text import Text
from reef_lsp.files.tree import FileTree
from reef_lsp.model.run import RunResult
from reef_lsp.settings.definition import Definition
from reef_lsp.settings.schema import Settings
from reef_lsp.store.store import Store
from reef_lsp.system.process import Completed


class Setup(Struct, frozen=True):
    name: str
    tree: FileTree
    definition: Definition
    settings: Settings
    store: Store
    trusted: bool
    # Where the project's environments are. It is the snapshot's root, unless that is a copy.
    tools_root: Path
    # Report what suppression comments hide, too. Without `sees_past_comments`, that takes a copy.
    ignore_comments: bool = False
    # The tree is a copy of another version, so search paths into the project must lead into it.
    imports_from_copy: bool = False
    ceded: frozenset[str] = frozenset()  # packages in which another analyzer takes its place
    listed: bool = False  # in the settings, and not only detected
    # In place of `process.run`. It also takes `scratch`, a folder that has to be writable.
    launcher: Callable[..., Completed] | None = None
    series: str = ""  # copies that are made one after another under this name share a cache


class Analyzer(ABC):
    """An analyzer as it stands for one snapshot. Only `run` and `run_buffer` start a process."""

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.name = setup.name
        self.tree = setup.tree
        self.definition = setup.definition
        self.takes_buffers = bool(setup.definition.stdin)
        # Nothing is known of what such a one reads, or of how its comments and settings look.
        self.is_own_command = setup.definition.is_own_command
        self.sees_past_comments = setup.definition.comments.ignore_args is not None

    @abstractmethod
    def detected(self) -> str | None:
        """Why the project seems to use it (`found mypy.ini`), or None if it does not."""

    @abstractmethod
    def claims(self, path: str) -> bool:
        """Might it analyze this file? A run must give an outcome for each one that it is asked."""

    def is_source(self, path: str) -> bool:
        """Is the file of its own kind? It also claims those that it can be configured to check."""
        return self.claims(path)

    @abstractmethod
    def key(self, path: str) -> str:
        """While this and the file are the same, a stored result is fresh. Never raises."""

    @property
    def state(self) -> object:
        """While it and the tree are the same, so is what `claims`, `is_source` and `key` say."""
        return object()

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
