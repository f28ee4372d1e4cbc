"""What is known of the files at one moment, and how fresh each part of it is."""

from collections.abc import Callable, Collection
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeVar

from reef_lsp.index.contents import Contents
from reef_lsp.index.extract import has_facts
from reef_lsp.index.extracting import CHANGED_MEANWHILE
from reef_lsp.index.file_facts import FileFacts
from reef_lsp.index.import_graph import Graph
from reef_lsp.index.links import Links, Targets
from reef_lsp.index.project.facts import ProjectFacts
from reef_lsp.index.project.tables import Tables
from reef_lsp.index.project.wiring import Wires
from reef_lsp.index.status import FileChange, IndexStatus
from reef_lsp.index.stored import Stored
from reef_lsp.model.finding import Freshness
from reef_lsp.model.index.database import Schema
from reef_lsp.model.index.fact import FactProvenance, FactSource, IndexedFile, KnownSchema

T = TypeVar("T")

NEW_FILES_READ = 3000  # beyond this a question would take too long, and `reef index` is due


class LiveReading(Enum):
    """Which files are read on the spot, without being stored."""

    BUFFERS = auto()
    NEW_FILES = auto()
    ALL_DIRTY = auto()


class IndexSnapshot:
    """Use it inside `Index.snapshot`, where the store stands still."""

    def __init__(
        self,
        stored: Stored,
        status: IndexStatus,
        contents: Contents,
        links: Links,
        live_reading: LiveReading,
        unfilter: "Callable[[], IndexSnapshot] | None" = None,
    ) -> None:
        self.stored = stored
        self.status = status
        self.links = links
        self._contents = contents
        self._live_reading = live_reading
        self._unfilter = unfilter
        self._derived: dict[object, Any] = {}
        self.live = contents.live(status, self._to_read())
        entries = {**status.entries, **{path: file.entry for path, file in self.live.items()}}
        self.entries: dict[str, IndexedFile] = dict(sorted(entries.items()))

    def freshness(self, path: str) -> Freshness:
        if path in self.live:
            return Freshness.LIVE
        if self.status.is_current(path):
            return Freshness.FRESH
        if self.status.is_gone(path):
            return Freshness.HISTORICAL
        return Freshness.STALE if path in self.entries else Freshness.UNKNOWN

    def provenance(self, path: str) -> FactProvenance:
        entry = self.entries[path]
        return FactProvenance(FactSource.CODE, entry.indexed_at, entry.digest, self.freshness(path))

    def files(self, paths: Collection[str]) -> dict[str, FileFacts]:
        stored = self._contents.stored([self.entries[p] for p in paths if p not in self.live])
        return {path: stored[path] if path in stored else self.live[path].facts for path in paths}

    def targets(self, path: str, facts: FileFacts) -> Targets:
        return self.links.targets(path, facts)

    def occurrences(self, word: str) -> dict[tuple[str, str], int]:
        """By path and field of `Words`."""
        paths, stored = self._paths_by_id, self.stored.occurrences(word)
        found = {(paths[id_], field): n for (id_, field), n in stored.items() if id_ in paths}
        for path, file in self.live.items():
            for field, counts in file.words.items():
                if word in counts:
                    found[path, field] = counts[word]
        return found

    def derived(self, key: object, work_out: Callable[[], T]) -> T:
        """Remember something that depends on nothing but this snapshot."""
        if key not in self._derived:
            self._derived[key] = work_out()
        result: T = self._derived[key]
        return result

    @cached_property
    def unfiltered(self) -> "IndexSnapshot":
        """Of the whole workspace at the same moment, whatever this one selects."""
        return self._unfilter() if self._unfilter else self

    @cached_property
    def wires(self) -> Wires:
        return Wires(self.project)

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.project)

    @cached_property
    def present(self) -> dict[str, IndexedFile]:
        return {path: e for path, e in self.entries.items() if not self.status.is_gone(path)}

    @cached_property
    def migrations(self) -> tuple[KnownSchema | None, Freshness]:
        status = self.status
        known = self.stored.migrations
        is_unsaved = any(map(status.tree.is_buffer, status.migrations))
        if status.is_folded(known) and not is_unsaved:
            return known, Freshness.FRESH
        is_new = known is None and self._live_reading is LiveReading.NEW_FILES
        if is_unsaved or is_new or self._live_reading is LiveReading.ALL_DIRTY:
            return self._contents.folded(status), Freshness.LIVE
        return known, Freshness.STALE

    @cached_property
    def database(self) -> KnownSchema | None:
        return self.stored.database

    @cached_property
    def gaps(self) -> dict[str, str]:
        """The files that were skipped or only partly read, each with why."""
        gaps = {path: entry.problem for path, entry in self.present.items() if entry.problem}
        if known := self.migrations[0]:
            problems = {**known.schema.unfollowed, **known.schema.problems}.items()
            gaps |= {p: why for p, why in problems if self.status.covers(p) and p in self.present}
        return dict(sorted((gaps | self.status.unreadable).items()))

    @cached_property
    def project(self) -> ProjectFacts:
        status = self.status
        files = self.files([path for path in self.present if has_facts(path)])
        for path in filter(has_facts, status.digests):
            is_known = self.freshness(path) in (Freshness.FRESH, Freshness.LIVE)
            if not is_known and self._live_reading is LiveReading.ALL_DIRTY:
                files[path] = FileFacts(problem=status.unreadable.get(path, CHANGED_MEANWHILE))
        known = self.migrations[0]
        targets = {path: self.targets(path, facts) for path, facts in files.items()}
        return ProjectFacts(files, targets, known.schema if known else Schema())

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.project.targets)

    @cached_property
    def is_complete(self) -> bool:
        """Could every file be read that was to be? If not, a second try may do better."""
        return len(self.live) == len(self._to_read())

    @cached_property
    def _paths_by_id(self) -> dict[int, str]:
        return {entry.id: path for path, entry in self.present.items() if path not in self.live}

    def _to_read(self) -> list[str]:
        status = self.status
        paths = [path for path in status.tree.buffers if path in status.digests]
        if self._live_reading is LiveReading.ALL_DIRTY:
            return paths + [path for path in status.dirty if status.digests.get(path)]
        if self._live_reading is LiveReading.NEW_FILES:
            new = [path for path, change in status.dirty.items() if change is FileChange.NEW]
            return paths + sorted(new, key=lambda path: not has_facts(path))[:NEW_FILES_READ]
        return paths
