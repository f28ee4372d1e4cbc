"""Commit a run: its findings, its coverage and its record on the chain, together or not at all."""

import hashlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import msgspec
from msgspec.structs import replace

from reef_lsp import __version__, evidence
from reef_lsp.engine.sources import anchor_reports, file_anchors, stored_findings
from reef_lsp.engine.sources.finding_ids import FindingIds, Resolved
from reef_lsp.engine.sources.result_cache import BufferResult, StoredResults
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.report import Report, SubjectKind, Tag
from reef_lsp.model.run import FileOutcome, Outcome, SourceKey
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.flagged import FileVersion, FlaggedFile
from reef_lsp.store.store import Store

_FEW_FILES = 3  # more were not just edited, so their syntax trees are not worth keeping


class Analyzed(msgspec.Struct, frozen=True):
    path: str
    reports: Sequence[Report]
    result: FileOutcome | None  # without one, the reports are only added
    key: str = ""


class _Changes(msgspec.Struct, frozen=True):
    """What a run makes of the results that are stored."""

    last_run: LastRun | None  # that they are of
    gone: Collection[str]
    same: Collection[str]  # the paths whose findings stay just as they are
    rewritten: Collection[str]  # the other paths that it has looked at, and that had findings
    files: Sequence[FlaggedFile]
    versions: Sequence[FileVersion]
    resolved: Sequence[StoredFinding]
    returned: Collection[str]  # the ids of findings that were resolved


def record_of(
    kind: str, subject: evidence.Ref, content: Mapping[str, object], by: str | None = None
) -> evidence.Record:
    return evidence.create_record(
        kind,
        subject=[subject],
        actor=evidence.Ref("person", by) if by else None,
        content=content,
        provenance=evidence.Provenance("reef", clock.now()),
    )


class Recording:
    """Gathers one run file by file. What is slow comes before the store's lock."""

    def __init__(
        self,
        source_key: SourceKey,
        tree: FileTree,
        version: str,
        failure: str | None = None,
        remedy: str = "",
        is_type_checker: bool = False,
    ) -> None:
        self.source_key = source_key
        self.failure = failure
        self._remedy = remedy
        self._is_type_checker = is_type_checker
        self.anchored_reports: list[AnchoredReport] = []
        self._tree = tree
        self._version = version
        self._coverage: dict[str, Coverage] = {}
        self._added_to: set[str] = set()
        self._stored = self._elsewhere = StoredResults()
        self._repeated: set[str] = set()  # the paths with the very findings of `_stored`
        self._replaces_fileless = False

    def take_over(self, stored: StoredResults, elsewhere: StoredResults | None) -> None:
        """About most files, an analyzer says just what it said before, here or in another copy."""
        self._stored, self._elsewhere = stored, elsewhere or stored

    def add_files(self, files: Sequence[Analyzed]) -> list[Analyzed]:
        """Returns those that have changed meanwhile, and so were left out."""
        known = {file.path: self._known(file) for file in files if file.reports}
        are_few = sum(not each for each in known.values()) <= _FEW_FILES
        left_out = []
        for file in files:
            digest = self._tree.digest(file.path)
            anchored = known.get(file.path, [])
            if digest and file.reports and not anchored and (text := self._tree.text(file.path)):
                anchored = anchor_reports.anchor_reports(
                    self.source_key.source,
                    file.reports,
                    text,
                    digest,
                    file.key,
                    self._version,
                    are_few,
                    self._is_type_checker,
                )
            if digest is None or (file.reports and not anchored):
                left_out.append(file)
                continue
            self.anchored_reports += anchored
            if file.reports:
                self._added_to.add(file.path)
            if file.result:
                self._coverage[file.path] = Coverage(
                    digest, file.key, file.result, reef=__version__
                )
        return left_out

    def add_fileless(self, reports: Sequence[Report], *, replacing: bool) -> None:
        self.anchored_reports += anchor_reports.anchor_reports(
            self.source_key.source, reports, None, "", "", self._version
        )
        self._added_to.update(report.path for report in reports)
        self._replaces_fileless = replacing

    def commit(
        self,
        store: Store,
        details: Mapping[str, object],
        reach: Collection[str] = (".",),
        shown: Mapping[str, Sequence[StoredFinding]] | None = None,
    ) -> None:
        results, source_key, now = store.results, self.source_key, clock.now()
        changes = self._changes(store, now, shown or {})
        with store.writing():
            before = results.last_runs().get(source_key)
            if before != changes.last_run:
                changes = self._changes(store, now, shown or {})
            content = {**details, **self._summary(), "resolved": len(changes.resolved)}
            kind = "ingest" if source_key.imported else "run"
            number = store.chain.append(
                [record_of(kind, evidence.Ref("source", source_key.source), content)]
            )
            reached = tuple(sorted({*reach, *(before.reach if before else ())}))
            version = self._version or (before.version if before else "")
            results.set_last_run(
                source_key, LastRun(number, now, version, self.failure, self._remedy, reached)
            )
            coverage = {path: replace(file, run=number) for path, file in self._coverage.items()}
            results.set_coverage(source_key, coverage, changes.gone)
            store.flagged.see_again(source_key, changes.same, now)
            store.flagged.replace(source_key, changes.rewritten, changes.files, changes.versions)
            store.resolved.remove(changes.returned)
            stored_findings.resolve(store, source_key, changes.resolved, now)

    def for_buffer(self, source: SourceResults, path: str) -> BufferResult | None:
        """In place of `commit`. None if the file has changed meanwhile."""
        coverage, text = self._coverage.get(path), self._tree.text(path)
        if coverage is None or text is None:
            return None
        before = source.stored.findings.get(path, ())
        shown = {finding.id for finding in before}
        saved = (source.below or source).stored.findings.get(path, ())
        others = [finding for finding in saved if finding.id not in shown]
        ids, left = self._continue(self.anchored_reports, before, (), lambda _: others)

        def taken() -> Collection[str]:
            return [f.id for own in (saved, *source.stored.findings.values()) for f in own]

        findings = [f for f in ids.findings(clock.now(), taken, {}) if f.anchored.digest]
        done = {finding.id for finding in (*findings, *left)}
        carried = [finding for finding in before if finding.id not in done]
        last = source.stored.live.get(path)
        needed = {finding.anchored.digest for finding in carried}
        texts = {d: old for d, old in (last.texts if last else {}).items() if d in needed}
        return BufferResult(coverage, [*findings, *carried], {**texts, coverage.digest: text})

    def _known(self, file: Analyzed) -> list[AnchoredReport]:
        """Its reports as they were anchored before in this very text, if they are the same."""
        digest = self._tree.digest(file.path)
        coverage = self._elsewhere.coverage.get(file.path)
        if not (coverage and coverage.reef == __version__ and coverage.digest == digest):
            return []
        earlier = [finding.anchored for finding in self._elsewhere.findings.get(file.path, ())]
        anchors = file_anchors.files_of(earlier)
        if len(anchors) != 1 or not anchors[0].is_for(digest, self._is_type_checker):
            return []
        reports = [seen.report for seen in earlier]
        if reports != file.reports and Counter(reports) != Counter(file.reports):
            return []
        if any((seen.key, seen.version) != (file.key, self._version) for seen in earlier):
            return [replace(seen, key=file.key, version=self._version) for seen in earlier]
        if self._elsewhere is self._stored:
            self._repeated.add(file.path)
        return earlier

    def _changes(
        self, store: Store, now: str, shown: Mapping[str, Sequence[StoredFinding]]
    ) -> _Changes:
        results, source_key = store.results, self.source_key
        with store.reading():
            last_run = results.last_runs().get(source_key)
            is_as_seen = last_run and last_run == self._stored.last_run
            coverage = self._stored.coverage if is_as_seen else results.coverage(source_key)
            if not source_key.imported:  # a log is not read again, so nothing of it may go
                self._leave_out(self._overtaken(coverage))
            flagged = store.flagged.paths(source_key)
            gone = set() if self.failure else self._gone({*flagged, *coverage})
            same = self._repeated & self._coverage.keys() if is_as_seen else set()
            looked_at = {*self._coverage, *self._added_to, *gone}
            concerned = {p for p in flagged if self._replaces_fileless or p in looked_at} - same
            earlier = stored_findings.unresolved(store, source_key, concerned)
            has_history = store.resolved.has_any(source_key)
        new = [each for each in self.anchored_reports if each.report.path not in same]
        history = partial(store.resolved.of, source_key) if has_history else None
        ids, resolved = self._continue(new, earlier, gone, history)
        findings = ids.findings(
            now, lambda: store.flagged.ids(source_key) | store.resolved.ids(source_key), shown
        )
        done = {finding.id for finding in (*findings, *resolved)}
        kept = [*findings, *(finding for finding in earlier if finding.id not in done)]
        anchors = file_anchors.files_of(finding.anchored for finding in reversed(kept))
        return _Changes(
            last_run,
            gone,
            same,
            concerned,
            stored_findings.packed(kept),
            [each.version() for each in anchors],
            resolved,
            [finding.id for finding in findings] if has_history else (),
        )

    def _continue(
        self,
        new: Sequence[AnchoredReport],
        earlier: Sequence[StoredFinding],
        gone: Collection[str],
        resolved: Resolved | None,
    ) -> tuple[FindingIds, list[StoredFinding]]:
        """Which reports continue earlier findings, and the earlier ones that are now resolved."""
        ids = FindingIds(self.source_key, new)
        settled = [finding for finding in earlier if self._settles(finding, gone)]
        unsettled = [finding for finding in earlier if not self._settles(finding, gone)]
        return ids, ids.track(settled, unsettled, resolved)

    def _overtaken(self, stored: Mapping[str, Coverage]) -> set[str]:
        """Files that changed after they were read, and that another run may have stored since."""
        return {
            path
            for path, own in self._coverage.items()
            if (other := stored.get(path)) and other.digest != own.digest
            if not self._tree.is_unchanged(path)
        }

    def _leave_out(self, paths: set[str]) -> None:
        if paths:
            self._coverage = {p: own for p, own in self._coverage.items() if p not in paths}
            self._added_to -= paths
            self.anchored_reports = [s for s in self.anchored_reports if s.report.path not in paths]
            self._replaces_fileless = False

    def _gone(self, paths: Collection[str]) -> set[str]:
        return {path for path in paths if not self._tree.exists(path)}

    def _settles(self, finding: StoredFinding, gone: Collection[str]) -> bool:
        """Absence is not resolution: it counts only where the run is known to have looked."""
        report = finding.anchored.report
        if report.subject_kind is not SubjectKind.FILE:
            return self._replaces_fileless
        file = self._coverage.get(report.path)
        if file is None:
            return report.path in gone
        # An earlier syntax error is settled by any later look at the file, parsed or not.
        is_replaced = is_unchecked(finding) and file.result.outcome is not Outcome.EXCLUDED
        return is_replaced or file.result.outcome is Outcome.ANALYZED

    def _summary(self) -> dict[str, object]:
        """Digests stand in for the lists, which may be long and may quote secrets."""
        inputs = sorted((p, c.digest, c.key, c.result.outcome) for p, c in self._coverage.items())
        places = [(s.report.path, s.report.code, s.report.span) for s in self.anchored_reports]
        return {
            "category": self.source_key.category,
            "version": self._version,
            "outcome": "failed" if self.failure else "completed",
            "files": len(inputs),
            "inputsDigest": _sha256(inputs),
            "findings": len(self.anchored_reports),
            "findingsDigest": _sha256(places),
        }


def is_unchecked(finding: StoredFinding) -> bool:
    return Tag.UNCHECKED in finding.anchored.report.tags


def _sha256(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()
