"""Type checkers: any file can change the result of any other, also across packages."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import ClassVar

from msgspec import structs

from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.configuration import fingerprint
from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.tool import UNNAMEABLE, Tool, about_project, in_package, is_nameable
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, SubjectKind
from reef_lsp.model.run import FileOutcome, Outcome, RunResult

_EXCLUDED = FileOutcome(Outcome.EXCLUDED)
_WORST_FIRST = (Outcome.UNPARSED, Outcome.FAILED, Outcome.ANALYZED)
_INSTALLED = re.compile(r"/(?:node_modules|site-packages|dist-packages|typeshed)/")
_GENERATED = re.compile(r"/node_modules/\.[^/]+/(?!.*node_modules/)")  # as Prisma's client is


class ProjectTool(Tool):
    """`check` gets the files that lie in the package, and names every file that was read.

    That includes files of other packages, files that git ignores, and files outside the workspace.
    """

    input_suffixes: ClassVar[tuple[str, ...]]  # of sources, manifests and lock files

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._keys: dict[tuple[str, ...], str] = {}

    def claims(self, path: str) -> bool:
        # Also outside any package, since one may import it.
        return self.is_source(path)

    def key(self, path: str, dependencies: Sequence[str] = ()) -> str:
        noted = tuple(dependencies)
        if noted not in self._keys:
            others = [path for name in noted for path in self._files_meant(name)]
            self._keys[noted] = fingerprint(self._inputs, self.digest_of_files(others))
        return self._keys[noted]

    def run(self, paths: Sequence[str]) -> RunResult:
        self.key("", ())  # pins the inputs as they are before the analyzer reads them
        claimed = list(filter(self.claims, self.tree.paths))
        jobs: dict[str, Job] = {}
        errors: dict[str, ReefError] = {}
        for package in self.packages.folders:
            own = [path for path in claimed if self.packages.owner(path) == package]
            if not self.has_work(package, own):
                continue
            try:
                with self.job_in(package) as job:
                    self.check(job, own)
                    self.version_of(job)
                for report in job.reports:
                    job.analyzed(report.path)
                jobs[package] = job
            except ReefError as error:
                errors[package] = in_package(package, error)
        if errors and not jobs:
            raise next(iter(errors.values()))
        return self._merged(claimed, jobs, errors)

    def has_work(self, package: str, paths: Sequence[str]) -> bool:
        return bool(paths)

    def other_inputs(self, job: Job) -> list[str]:
        """What else it read: generated code, a script, or a library installed as editable."""
        return [
            path
            for path in job.files
            if not (path in self.tree and path.endswith(self.input_suffixes))
            and (not _INSTALLED.search(f"/{path}") or _GENERATED.search(f"/{path}"))
        ]

    def within_reach(self, unlisted: Sequence[str]) -> object:
        """Code that an import may find next time. What was read is in `other_inputs`."""
        return unlisted

    def stopped_by(self, job: Job, broken: Report, paths: Iterable[str]) -> None:
        """One file's syntax error kept the analyzer from checking the others."""
        place = f"{broken.path}:{broken.span.line}" if broken.span else broken.path
        if not (broken.path in self.tree and self.claims(broken.path)):
            raise ReefError(f"{broken.path} has a syntax error: {broken.message}")
        for path in paths:
            if job.files.get(path, _EXCLUDED).outcome is not Outcome.UNPARSED:
                job.fail(path, f"{place} has a syntax error")

    def _merged(
        self, claimed: Sequence[str], jobs: Mapping[str, Job], errors: Mapping[str, ReefError]
    ) -> RunResult:
        """A file's own package speaks for it. If that did not read it, any other that did."""
        # Every file's outcome repeats these, so whole folders are noted where that will do.
        others = {
            path.rpartition("/")[0] + "/" if path.endswith(self.input_suffixes) else path
            for job in jobs.values()
            for path in self.other_inputs(job)
        }
        dependencies = tuple(sorted(others))
        speakers: dict[str, list[Job]] = {}
        files = {}
        for path in claimed:
            owner = self.packages.owner(path)
            readers = [job for job in jobs.values() if path in job.files]
            speakers[path] = [job for job in readers if job.folder == owner] or readers
            outcomes = [job.files[path] for job in speakers[path]]
            if errors and not any(job.folder == owner for job in readers):
                error = errors.get(owner or "") or next(iter(errors.values()))
                outcomes.append(FileOutcome(Outcome.FAILED, error.cause))
            if not outcomes and not is_nameable(path):
                outcomes.append(FileOutcome(Outcome.FAILED, UNNAMEABLE))
            worst = min(outcomes, key=lambda o: _WORST_FIRST.index(o.outcome), default=_EXCLUDED)
            files[path] = structs.replace(worst, dependencies=dependencies)
        reports: list[Report] = []
        for job in jobs.values():
            earlier = set(reports)
            reports += [r for r in self._kept(job, speakers) if r not in earlier]
        return self.result(list(jobs.values()), reports, files)

    def _kept(self, job: Job, speakers: Mapping[str, Sequence[Job]]) -> Iterator[Report]:
        """All but those that another package speaks for, and those on ignored files."""
        for report in job.reports:
            if report.path in speakers:
                if job in speakers[report.path]:
                    yield report
            elif report.path in self.tree:
                yield about_project(report)
            elif not self._is_ignored(report.path):
                yield structs.replace(report, subject_kind=SubjectKind.EXTERNAL)

    def _is_ignored(self, path: str) -> bool:
        is_foreign = os.path.isabs(path) or _INSTALLED.search(f"/{path}")
        return not is_foreign and self.tree.exists(path)

    def _files_meant(self, dependency: str) -> list[str]:
        if not dependency.endswith("/"):
            return [dependency]
        place = self.tree.file(dependency.removesuffix("/"))
        try:
            names = sorted(name for name in os.listdir(place) if name.endswith(self.input_suffixes))
        except OSError:
            return []
        return [os.path.relpath(place / name, self.tree.root) for name in names]

    @cached_property
    def _inputs(self) -> str:
        packages = self.packages.folders
        paths = [path for path in self.tree.paths if path.endswith(self.input_suffixes)]
        return fingerprint(
            [(self.inputs_of(p), self.configuration.digest(p)) for p in packages],
            self.digest_of_files(paths),
            self.within_reach([p for p in self.tree.unlisted if p.endswith(self.suffixes)]),
        )
