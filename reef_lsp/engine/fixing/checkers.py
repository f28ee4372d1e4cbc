"""Where fixes are tried out and checked, away from the user's files."""

import dataclasses
from collections.abc import Collection, Mapping
from typing import Protocol

from reef_lsp.engine.fixing.edits import encoded_like
from reef_lsp.engine.snapshot import Snapshot
from reef_lsp.engine.sources import running
from reef_lsp.engine.sources.local import LocalResults
from reef_lsp.engine.workspace import Workspace
from reef_lsp.files.text import Text


class FixChecker(Protocol):
    state: Snapshot
    has_files: bool  # that an analyzer may write to

    def runs(self, source: LocalResults) -> bool: ...

    def can_hold(self, path: str, text: Text) -> bool: ...

    def check(self, texts: Mapping[str, Text]) -> None:
        """Take these texts, and bring `state` up to date with them."""


class CopyFixChecker:
    """A workspace that is only a copy. With `original`, the acks are that one's."""

    has_files = True

    def __init__(
        self,
        copy: Workspace,
        paths: Collection[str],
        sources: Collection[str],
        original: Snapshot | None = None,
    ) -> None:
        self._copy = copy
        self._sources = sources
        self._original = original
        self._run(paths)
        self._data = {path: self.state.disk.data(path) or b"" for path in paths}

    def runs(self, source: LocalResults) -> bool:
        return source.may_run and source.name in self._sources

    def can_hold(self, path: str, text: Text) -> bool:
        is_link = self.state.disk.file(path).is_symlink()
        return not is_link and encoded_like(self._data[path], text) is not None

    def check(self, texts: Mapping[str, Text]) -> None:
        for path, text in texts.items():
            if (data := encoded_like(self._data[path], text)) is not None:
                self.state.disk.file(path).write_bytes(data)
        self._run(texts)

    def _run(self, paths: Collection[str]) -> None:
        self.state = self._copy.run(set(paths), self._sources, anchored_in=self._original)
        if self._original:
            self.state = dataclasses.replace(self.state, read_acks=self._original.read_acks)


class BufferFixChecker:
    """Unsaved text that no editor sees. Only the analyzers that read stdin check it again."""

    has_files = False

    def __init__(self, state: Snapshot) -> None:
        self.state = state

    def runs(self, source: LocalResults) -> bool:
        return source.may_run and source.analyzer.takes_buffers

    def can_hold(self, path: str, text: Text) -> bool:
        return True

    def check(self, texts: Mapping[str, Text]) -> None:
        state = dataclasses.replace(self.state, buffers={**self.state.buffers, **texts})
        known = state.buffer_results
        new = {p: {**known.get(p, {}), **dict(running.run_buffer(state, p))} for p in texts}
        self.state = dataclasses.replace(state, buffer_results={**known, **new})
