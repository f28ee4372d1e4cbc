"""Anchoring takes far longer than most analyzers do, so the same reports are anchored only once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from reef_lsp.analyzers.base import Analyzer
from reef_lsp.model.finding import Finding
from reef_lsp.model.report import Report, SubjectKind, Tag
from reef_lsp.model.run import RunResult


class Repeats:
    """Every file is still analyzed. Where an unchanged one gets just its earlier reports again,
    they are held back from the store, and `findings` has the earlier findings in their place."""

    def __init__(self, earlier: Sequence[Finding], changed: Collection[str]) -> None:
        self._earlier: dict[tuple[str, str], list[Finding]] = defaultdict(list)
        for finding in earlier:
            report = finding.report
            if report.subject_kind is SubjectKind.FILE and report.path not in changed:
                self._earlier[finding.source, report.path].append(finding)
        self._repeated: dict[tuple[str, str], bool] = {}

    @property
    def findings(self) -> list[Finding]:
        return [f for key, same in self._repeated.items() if same for f in self._earlier[key]]

    def adapt(self, analyzer: Analyzer) -> Analyzer:
        return _Sifted(analyzer, self)

    def sift(self, source: str, result: RunResult) -> RunResult:
        by_path: dict[str, Counter[Report]] = defaultdict(Counter)
        for report in result.reports:
            by_path[report.path][report] += 1
        for path in result.files:
            earlier = Counter(f.report for f in self._earlier.get((source, path), ()))
            # A source's state depends on its syntax errors being in the store.
            is_parsed = not any(Tag.UNCHECKED in report.tags for report in earlier)
            self._repeated[source, path] = is_parsed and by_path[path] == earlier
        kept = [each for each in result.reports if not self._repeated.get((source, each.path))]
        return replace(result, reports=kept)


class _Sifted(Analyzer):
    def __init__(self, inner: Analyzer, repeats: Repeats) -> None:
        super().__init__(inner.setup)
        self._inner, self._repeats = inner, repeats

    def detected(self) -> str | None:
        return self._inner.detected()

    def claims(self, path: str) -> bool:
        return self._inner.claims(path)

    def key(self, path: str) -> str:
        return self._inner.key(path)

    def run(self, paths: Sequence[str]) -> RunResult:
        return self._repeats.sift(self.name, self._inner.run(paths))

    @property
    def runs_project_code(self) -> bool:
        return self._inner.runs_project_code

    @property
    def is_stand_in(self) -> bool:
        return self._inner.is_stand_in
