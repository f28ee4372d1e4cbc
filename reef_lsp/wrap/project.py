"""One workspace: its acks as they are on disk now, or why Reef cannot read them."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from reef_lsp.engine import ServedSource, ServerIdentity, Workspace
from reef_lsp.files.disk import stamp_of
from reef_lsp.files.paths import REEF_FOLDER
from reef_lsp.model import clock
from reef_lsp.model.errors import ReefError, explain
from reef_lsp.settings.home import state_folder
from reef_lsp.wrap.chore import Chore


class WrappedProject:
    """It polls `.reef/`. A watcher would cost more memory, and a start-up of its own."""

    def __init__(self, root: Path, server: ServerIdentity, warn: Callable[[str], None]) -> None:
        self.root = root
        self.is_news = False  # its acks have changed, and not every file has been judged again
        self._server = server
        self._warn = warn
        self._source: ServedSource | None = None
        self._is_read = False
        self._is_unreadable = False
        self._told: set[str] = set()
        self._notices = 0
        self._damage: tuple[ReefError, object] | None = None  # with the new store's revision
        self._subfolders: list[str] = []
        # Acks of secrets that git ignores are kept in the second.
        self._folders = root / REEF_FOLDER, state_folder(root) / REEF_FOLDER
        self._all = self._stamps_of_all()
        self._top = self._stamps_of_top()
        self._survey = Chore(self._look_at_all)

    def source(self) -> ServedSource:
        """Raises ReefError for as long as the settings or the store cannot be read."""
        self._look_at_top()
        if self._source is None:
            self._source = ServedSource(self.root, self._server)
        if not self._is_read:
            self._source.reread()
        self._require_sound_store(self._source.workspace)
        self._is_read, self._is_unreadable = True, False
        return self._source

    @property
    def name(self) -> str | None:
        """Of the source that the server stands for here."""
        return self._source.name if self._source and not self._is_unreadable else None

    def expire(self) -> None:
        if self._source:
            self._source.expire()

    def poll(self) -> None:
        self._look_at_top()
        if self._source and self._damage and self._source.workspace.revision() != self._damage[1]:
            self._damage = None
            self.changed()
        self._survey.do_if_due()

    def changed(self) -> None:
        self._is_read, self.is_news = False, True

    def failed(self, error: Exception) -> None:
        """Says so once, however many files and keystrokes meet it."""
        said = explain(error)
        if not (self._is_unreadable or said.cause in self._told):
            line = ReefError(said.cause.rstrip("."), said.remedy).in_one_line
            self._warn(f"Reef cannot apply acks, so all diagnostics are shown: {line}")
        if self._is_read:
            self._told.add(said.cause)
        else:
            self._is_unreadable = True

    def _require_sound_store(self, workspace: Workspace) -> None:
        """A damaged one is replaced at once, but counts as damaged until something is put in it."""
        if len(workspace.notices) > self._notices:
            self._notices = len(workspace.notices)
            error = ReefError(workspace.notices[-1], "Run `reef check` to fill the new one.")
            self._damage = error, workspace.revision()
        if self._damage:
            self._is_read = False
            raise ReefError(self._damage[0].cause, self._damage[0].remedy)

    def _look_at_top(self) -> None:
        if (top := self._stamps_of_top()) != self._top:
            self._top, self._all = top, self._stamps_of_all()
            self.changed()

    def _look_at_all(self) -> None:
        if (stamps := self._stamps_of_all()) != self._all:
            self._all = stamps
            self.changed()

    def _stamps_of_top(self) -> object:
        """Quick, and it misses only an ack file that is rewritten in place."""
        stamps: dict[object, object] = {}
        for folder in self._folders:
            with contextlib.suppress(OSError):
                stamps |= {(folder, name): stamp_of(folder / name) for name in os.listdir(folder)}
        return clock.today(), stamps, list(map(stamp_of, self._subfolders))

    def _stamps_of_all(self) -> object:
        walked = [each for folder in self._folders for each in os.walk(folder)]
        self._subfolders = [folder for folder, _, _ in walked]
        files = (os.path.join(folder, name) for folder, _, names in walked for name in names)
        return hash(frozenset(map(stamp_of, files)))
