"""Answers the questions that matching asks about the workspace."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from posixpath import splitext
from typing import Self

from reef_lsp.acks.match.candidates import Candidate
from reef_lsp.engine.findings.relocate import Relocator, identity_of
from reef_lsp.engine.findings.symbols import Symbols
from reef_lsp.engine.sources.file_anchors import code_of
from reef_lsp.files.tree import FileTree
from reef_lsp.model.anchor import Anchor
from reef_lsp.model.finding import Finding, Freshness
from reef_lsp.model.report import SubjectKind, Tag

NO_FILE = "."  # the path of every finding that is about no file of the workspace


FileState = tuple[bool, str | None]  # whether a file exists, and its digest


def home_path(finding: Finding) -> str:
    return finding.report.path if finding.report.subject_kind is SubjectKind.FILE else NO_FILE


class WorkspaceCandidates:
    """`sought` has each statement that `unreported` is asked for, so a file is read only once.

    For an older algorithm, `current` has today's candidates, whose ids these take.
    """

    def __init__(
        self, relocator: Relocator, sought: Collection[str], current: Self | None = None
    ) -> None:
        self._current = current
        self._findings: dict[str, Finding] = {}  # by candidate id
        self.by_finding: dict[str, Candidate] = {}  # of the files that have been asked for
        self.consulted: dict[str, FileState] = {}  # the files that some answer rests on
        self._relocator = relocator
        self._tree = relocator.tree
        self._sought = sought
        self._candidates: dict[str, list[Candidate]] = {}
        self._unreported: dict[str, dict[str, list[tuple[str, Anchor]]]] = {}
        self._symbols = Symbols()
        self._names_consulted: set[str] = set()
        self._paths_by_code: dict[tuple[str, str], dict[str, list[str]]] = {}  # by rule
        self._top_levels: dict[str, Anchor | None] = {}

    def seek(self, statements: Collection[str]) -> None:
        if any(statement not in self._sought for statement in statements):
            self._unreported, self._sought = {}, statements

    def move_to(self, relocator: Relocator) -> bool:
        """Keep what is worked out, for a later state with the same findings, files and settings.

        False, and nothing moves, if a file that an answer rested on has changed.
        """
        if not still_hold(self.consulted, relocator.tree):
            return False
        if self.not_generated != _not_generated(relocator):
            return False
        self._relocator, self._tree = relocator, relocator.tree
        return True

    def candidates_in(self, path: str) -> Sequence[Candidate]:
        if path not in self._candidates:
            paths = [path] if path != NO_FILE else self._fileless_paths
            distinct: dict[object, Candidate] = {}
            for finding in (f for each in paths for f in self._relocator.findings_in(each)):
                if home_path(finding) == path and can_be_acked(finding):
                    candidate = Candidate(
                        finding.id,
                        finding.source,
                        finding.report.code,
                        path,
                        finding.anchor,
                        finding.analyzer_version,
                    )
                    same = distinct.setdefault(self._sameness(finding), candidate)
                    self.by_finding[finding.id] = same
                    self._findings.setdefault(same.id, finding)
            self._candidates[path] = list(distinct.values())
        return self._candidates[path]

    def candidate_of(self, finding: Finding) -> Candidate | None:
        """None for a finding that no ack can hold."""
        self.candidates_in(home_path(finding))
        return self.by_finding.get(finding.id)

    def finding_of(self, candidate: Candidate) -> Finding:
        """With today's anchor."""
        return (self._current or self)._findings[candidate.id]

    def flow_digest(self, candidate: Candidate) -> str:
        return self._relocator.flows.of(self.finding_of(candidate), whole=False).digest

    def paths_with(self, source: str, code: str, reviewed: str) -> list[str]:
        if (source, code) not in self._paths_by_code:
            flagged = self._paths_by_rule.get((source, code), set())
            self._relocator.prepare(flagged - self._candidates.keys())
            paths = self._paths_by_code[source, code] = defaultdict(list)
            for path in sorted({NO_FILE, *flagged}):
                for digest in self._reviewed_in(path, source, code):
                    paths[digest].append(path)
        return self._paths_by_code[source, code].get(reviewed, [])

    def candidates_of(self, source: str, code: str, paths: Collection[str]) -> Iterable[Candidate]:
        flagged = self._paths_by_rule.get((source, code), set()).intersection(paths)
        self._relocator.prepare(flagged - self._candidates.keys())
        found = (each for path in sorted({NO_FILE, *flagged}) for each in self.candidates_in(path))
        return [each for each in found if each.code == code and each.source == source]

    def uncovered(self, source: str) -> list[str]:
        """The files that the source would report on, and none of its runs has a result for."""
        relocator = self._relocator
        sources = [each for each in relocator.state.active if each.name == source]
        doubtful = {path for each in sources for path in each.uncovered}
        doubtful = {p for p in doubtful if not any(each.has_analyzed(p) for each in sources)}
        # The run behind a ticket was made elsewhere, so nothing is known of any file like its own.
        endings = {splitext(f.report.path)[1] for f in relocator.added if f.source == source}
        if endings:
            doubtful.update(path for path in self._tree.paths if splitext(path)[1] in endings)
        return sorted(doubtful)

    def unreported(self, source: str, statement: str) -> Sequence[tuple[str, Anchor]]:
        if source not in self._unreported:
            found = defaultdict(list)
            for path in self.uncovered(source):
                self._consult(path)
                document = self._relocator.document(path)
                for anchor in document.look_alikes(self._sought) if document else ():
                    found[anchor.statement].append((path, anchor))
            self._unreported[source] = found
        return self._unreported[source].get(statement, ())

    def exists(self, path: str) -> bool:
        if path not in self._tree:
            self._consult(path)
        return self._tree.exists(path) or path in self.not_generated

    @cached_property
    def not_generated(self) -> frozenset[str]:
        """The files of acks that git ignores and this clone lacks. Such an ack stays at home."""
        return _not_generated(self._relocator)

    def has_symbol(self, path: str, symbol: str, signature: str = "") -> bool:
        if not symbol:
            return True
        self._consult(path)
        return self._symbols.is_in(self._relocator, path, symbol, signature)

    def namesakes_with(self, path: str, symbol: str) -> Iterator[str]:
        name = path.rpartition("/")[2]
        likely = self._symbols.likely(self._relocator, path, symbol)
        if name not in self._names_consulted:
            self._names_consulted.add(name)
            for other in self._tree.listing.by_name.get(name, ()):
                self._consult(other)
        return (other for other in likely if other != path and self.has_symbol(other, symbol))

    def top_level(self, path: str) -> Anchor | None:
        if path not in self._top_levels:
            self._consult(path)
            document = self._relocator.document(path)
            self._top_levels[path] = document.site(None).anchor if document else None
        return self._top_levels[path]

    def namesakes(self, path: str) -> Sequence[str]:
        named_so = self._tree.listing.by_name.get(path.rpartition("/")[2], ())
        return [other for other in named_so if other != path]

    def _reviewed_in(self, path: str, source: str, code: str) -> set[str]:
        """In an unchanged file the stored anchors say it, far quicker than candidates would."""
        relocator = self._relocator
        if not (self._current or relocator.added or path == NO_FILE):
            own = (each.stored.findings for each in relocator.state.sources if each.name == source)
            stored = (finding.anchored for each in own for finding in each.get(path, ()))
            seen, digest = [it for it in stored if it.report.code == code], self._tree.digest(path)
            if all(it.digest == digest for it in seen):
                return set(map(code_of, seen))
        return {each.anchor.code for each in self.candidates_in(path) if each.code == code}

    def _sameness(self, finding: Finding) -> object:
        """A run and a log of one source can report the same thing: one ack covers all."""
        if self._current:
            self._current.candidates_in(home_path(finding))
            return self._current.by_finding[finding.id].id
        return identity_of(finding), finding.anchor.measure, finding.anchor.wording

    def _consult(self, path: str) -> None:
        if path not in self.consulted:
            self.consulted[path] = _state(self._tree, path)

    @cached_property
    def _paths_by_rule(self) -> dict[tuple[str, str], set[str]]:
        paths = defaultdict(set)
        for results in self._relocator.state.sources:
            for path, findings in results.stored.findings.items():
                for code in {finding.anchored.report.code for finding in findings}:
                    paths[results.name, code].add(path)
        for finding in self._relocator.added:
            paths[finding.source, finding.report.code].add(finding.report.path)
        return paths

    @cached_property
    def _fileless_paths(self) -> list[str]:
        return sorted(
            {
                path
                for results in self._relocator.state.active
                for path, findings in results.stored.findings.items()
                if any(f.anchored.report.subject_kind is not SubjectKind.FILE for f in findings)
            }
            | {f.report.path for f in self._relocator.added if home_path(f) == NO_FILE}
        )


def still_hold(consulted: Mapping[str, FileState], tree: FileTree) -> bool:
    return all(_state(tree, path) == was for path, was in consulted.items())


def _not_generated(relocator: Relocator) -> frozenset[str]:
    return relocator.state.disk.ignored_and_missing(relocator.state.ack_set.by_path)


def _state(tree: FileTree, path: str) -> FileState:
    return tree.exists(path), tree.digest(path)


def can_be_acked(finding: Finding) -> bool:
    is_history = finding.freshness is Freshness.HISTORICAL
    return not is_history and Tag.UNCHECKED not in finding.report.tags
