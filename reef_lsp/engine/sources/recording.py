"""Commit a run: its findings, its coverage and its record on the chain, together or not at all."""

import hashlib
from collections.abc import Callable, Collection, Mapping, Sequence

import msgspec
from msgspec.structs import replace

from reef_lsp import __version__, evidence
from reef_lsp.engine.sources import anchor_reports
from reef_lsp.engine.sources.finding_ids import FindingIds
from reef_lsp.engine.sources.result_cache import BufferResult
from reef_lsp.engine.sources.results import SourceResults
from reef_lsp.files.tree import FileTree
from reef_lsp.model import clock
from reef_lsp.model.finding import AnchoredReport, StoredFinding
from reef_lsp.model.report import Report, SubjectKind, Tag
from reef_lsp.model.run import FileOutcome, Outcome, SourceKey
from reef_lsp.model.source import Coverage, LastRun
from reef_lsp.store.results import deflate
from reef_lsp.store.store import Store
from reef_lsp.system.parallel import spread

_FEW_FILES = 3  # more were not just edited, so their syntax trees are not worth keeping
_DECODE = msgspec.msgpack.Decoder(list[AnchoredReport]).decode


class Analyzed(msgspec.Struct, frozen=True):
    path: str
    reports: Sequence[Report]
    result: FileOutcome | None  # without one, the reports are only added
    key: str = ""
    known: Sequence[AnchoredReport] = ()  # these very reports, anchored in this very text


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
    """Gathers one run file by file. Anchoring is slow, so it comes before the store's lock."""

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
        self._texts: dict[str, bytes] = {}
        self._replaces_fileless = False

    def add_files(self, files: Sequence[Analyzed]) -> list[Analyzed]:
        """Returns those that have changed meanwhile, and so were left out."""
        digests = {file.path: self._tree.digest(file.path) for file in files}

        def anchored(file: Analyzed) -> tuple[bytes, bytes] | None:
            digest = digests[file.path]
            if digest is None or (text := self._tree.text(file.path)) is None:
                return None
            source, version = self.source_key.source, self._version
            seen = anchor_reports.anchor_reports(
                source,
                file.reports,
                text,
                digest,
                file.key,
                version,
                len(flagged) <= _FEW_FILES,
                self._is_type_checker,
            )
            kept = b"" if self._tree.is_buffer(file.path) else deflate(text.utf8)
            return msgspec.msgpack.encode(seen), kept  # far quicker than a pickle

        flagged = [file for file in files if file.reports and not file.known]
        results = dict(zip((file.path for file in flagged), spread(anchored, flagged), strict=True))
        left_out = []
        for file in files:
            digest, result = digests[file.path], results.get(file.path)
            if digest is None or (file.path in results and result is None):
                left_out.append(file)
                continue
            self.anchored_reports += [
                replace(s, key=file.key, version=self._version) for s in file.known
            ]
            if result:
                self.anchored_reports += _DECODE(result[0])
                self._texts[digest] = result[1]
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
        known_ids: Mapping[str, str] | None = None,
    ) -> None:
        results, source_key, now = store.results, self.source_key, clock.now()
        with store.writing():
            if not source_key.imported:  # a log is not read again, so nothing of it may go
                self._leave_out(self._overtaken(results.coverage(source_key)))
            flagged = results.unresolved_paths(source_key)
            gone = (
                set()
                if self.failure
                else self._gone({*flagged, *results.covered_paths(source_key)})
            )
            concerned = [
                path
                for path in flagged
                if self._replaces_fileless
                or path in self._coverage
                or path in self._added_to
                or path in gone
            ]
            ids, left = self._continue(
                results.unresolved(source_key, concerned),
                gone,
                lambda code: results.resolved(source_key, code),
            )
            findings = ids.findings(now, results.existing_ids, known_ids or {})
            resolved = [replace(finding, resolved_at=now) for finding in left]

            content = {**details, **self._summary(), "resolved": len(resolved)}
            kind = "ingest" if source_key.imported else "run"
            number = store.chain.append(
                [record_of(kind, evidence.Ref("source", source_key.source), content)]
            )
            before = results.last_runs().get(source_key)
            reached = tuple(sorted({*reach, *(before.reach if before else ())}))
            version = self._version or (before.version if before else "")
            results.set_last_run(
                source_key, LastRun(number, now, version, self.failure, self._remedy, reached)
            )
            coverage = {path: replace(file, run=number) for path, file in self._coverage.items()}
            results.set_coverage(source_key, coverage, gone)
            results.set_findings(source_key, findings)
            if resolved:
                results.trim_resolved(source_key, {f.anchored.report.path for f in resolved})
                results.set_findings(source_key, resolved)
            results.keep_texts(self._texts)

    def for_buffer(self, source: SourceResults, path: str) -> BufferResult | None:
        """In place of `commit`. None if the file has changed meanwhile."""
        coverage, text = self._coverage.get(path), self._tree.text(path)
        if coverage is None or text is None:
            return None
        before = source.stored.findings.get(path, ())
        shown = {finding.id for finding in before}
        saved = (source.below or source).stored.findings.get(path, ())
        ids, left = self._continue(before, (), lambda _: [f for f in saved if f.id not in shown])

        def taken(wanted: Collection[str]) -> Collection[str]:
            return shown | source.store.results.existing_ids(wanted, unresolved=True)

        findings = [f for f in ids.findings(clock.now(), taken, {}) if f.anchored.digest]
        done = {finding.id for finding in (*findings, *left)}
        carried = [finding for finding in before if finding.id not in done]
        last = source.stored.live.get(path)
        needed = {finding.anchored.digest for finding in carried}
        texts = {d: old for d, old in (last.texts if last else {}).items() if d in needed}
        return BufferResult(coverage, [*findings, *carried], {**texts, coverage.digest: text})

    def _continue(
        self,
        earlier: Sequence[StoredFinding],
        gone: Collection[str],
        resolved: Callable[[Collection[str]], Sequence[StoredFinding]],
    ) -> tuple[FindingIds, list[StoredFinding]]:
        """Which reports continue earlier findings, and the earlier ones that are now resolved."""
        ids = FindingIds(self.source_key, self.anchored_reports)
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
        return {
            "category": self.source_key.category,
            "version": self._version,
            "outcome": "failed" if self.failure else "completed",
            "files": len(inputs),
            "inputsDigest": _sha256(inputs),
            "findings": len(self.anchored_reports),
            "findingsDigest": _sha256(sorted(s.match_id for s in self.anchored_reports)),
        }


def is_unchecked(finding: StoredFinding) -> bool:
    return Tag.UNCHECKED in finding.anchored.report.tags


def _sha256(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()
