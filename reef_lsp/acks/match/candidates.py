"""The findings and files that acks are matched against, indexed as the questions come."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Protocol

from msgspec import Struct

from reef_lsp.acks.match.clues import ClueIndex, Scopes, twin_clues
from reef_lsp.model.anchor import Anchor, Reviewed

ScopeId = tuple[str, str]  # a path and a qualified name


class Candidate(Struct, frozen=True, gc=False):
    """A finding as matching sees it. One reported in several SARIF categories counts once."""

    id: str
    source: str
    code: str
    path: str
    anchor: Anchor
    analyzer_version: str

    @property
    def scope_id(self) -> ScopeId:
        return self.path, self.anchor.symbol


class CandidateSource(Protocol):
    def candidates_in(self, path: str) -> Sequence[Candidate]: ...

    def paths_with(self, source: str, code: str, reviewed: str) -> Sequence[str]:
        """Where a rule has this digest of reviewed code. It may parse each file with the rule."""

    def unreported(self, source: str, statement: str) -> Sequence[tuple[str, Anchor]]:
        """Equal statements, with their paths, in files that no current run of the source covers."""

    def exists(self, path: str) -> bool: ...

    def has_symbol(self, path: str, symbol: str, signature: str = "") -> bool: ...

    def top_level(self, path: str) -> Anchor | None:
        """An anchor with the clues of a file's own scope; None if it cannot be read."""

    def namesakes(self, path: str) -> Sequence[str]:
        """The other files with its base name."""

    def namesakes_with(self, path: str, symbol: str) -> Iterable[str]: ...

    def flow_digest(self, candidate: Candidate) -> str: ...


class CandidateIndex:
    def __init__(self, candidates: CandidateSource) -> None:
        self.candidates = candidates
        self._files: dict[str, dict[object, list[Candidate]]] = {}
        self._by_id: dict[str, dict[str, Candidate]] = {}
        self._twins: dict[object, ClueIndex[Candidate]] = {}
        self._scopes: dict[object, Scopes] = {}

    def by_id(self, path: str) -> dict[str, Candidate]:
        if path not in self._by_id:
            self._by_id[path] = {each.id: each for each in self.candidates.candidates_in(path)}
        return self._by_id[path]

    def in_scope(self, source: str, code: str, scope_id: ScopeId) -> list[Candidate]:
        """Every finding of a rule under one qualified name."""
        return self._file(scope_id[0]).get((source, code, scope_id[1]), [])

    def twins(
        self, source: str, code: str, scope_id: ScopeId, anchor: Anchor
    ) -> ClueIndex[Candidate]:
        """Those of them with the anchor's content, by rank."""
        key = source, code, scope_id[1], anchor.content
        if (scope_id[0], key) not in self._twins:
            found = sorted(self._file(scope_id[0]).get(key, []), key=lambda each: each.anchor.rank)
            self._twins[scope_id[0], key] = ClueIndex([(twin_clues(c.anchor), c) for c in found])
        return self._twins[scope_id[0], key]

    def scopes(self, source: str, code: str, anchor: Anchor) -> Scopes | None:
        """Where in the project the content is, or might be; None if it is reported nowhere."""
        key = source, code, _portable(anchor)
        if key not in self._scopes:
            paths = self.candidates.paths_with(source, code, anchor.code)
            equal = (each for path in paths for each in self._file(path).get(key, ()))
            reported = [(each.path, each.anchor) for each in equal]
            if not reported:
                return None
            self._scopes[key] = Scopes(
                [*self.candidates.unreported(source, anchor.statement), *reported]
            )
        return self._scopes[key]

    def unreported_twins(self, candidate: Candidate) -> list[Anchor]:
        """Equal statements beside a finding that has followed an edit, which a run may yet flag."""
        equal = self.candidates.unreported(candidate.source, candidate.anchor.statement)
        beside = [anchor for path, anchor in equal if (path, anchor.symbol) == candidate.scope_id]
        if len(beside) < 2:
            return []
        twins = self.twins(candidate.source, candidate.code, candidate.scope_id, candidate.anchor)
        spare = Counter(anchor.block for anchor in beside)
        spare -= Counter(twin.anchor.block for _, twin in twins.members)
        return list({anchor.block: anchor for anchor in beside if spare[anchor.block]}.values())

    def _file(self, path: str) -> dict[object, list[Candidate]]:
        if path not in self._files:
            index = defaultdict[object, list[Candidate]](list)
            for candidate in self.candidates.candidates_in(path):
                key = candidate.source, candidate.code, candidate.anchor.symbol
                index[key].append(candidate)
                index[*key, candidate.anchor.content].append(candidate)
                index[*key[:2], _portable(candidate.anchor)].append(candidate)
            self._files[path] = index
        return self._files[path]


def _portable(anchor: Anchor) -> object:
    """An element such as one parameter is too small to follow without its statement."""
    return anchor.content, anchor.statement if anchor.reviewed is Reviewed.ELEMENT else ""
