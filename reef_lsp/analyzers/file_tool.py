"""Analyzers that take files one by one, so that only changed files are checked again."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import ClassVar

from reef_lsp.analyzers.configuration import SCRIPTS, fingerprint
from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.tool import UNNAMEABLE, Tool, in_package, is_nameable
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.model.run import FileOutcome, Outcome, RunResult

_COMMAND_BYTES = 7_000 if os.name == "nt" else 100_000  # npm's commands go through cmd.exe


class SomeFileFailed(ReefError):
    """Raised by `check`, before it tells the job anything, if the analyzer does not say which."""


class FileTool(Tool):
    # Matches a configuration that turns on rules which look into other files.
    cross_file_rules: ClassVar[str] = ""

    def claims(self, path: str) -> bool:
        return self.packages.owner(path) is not None and self.is_source(path)

    def key(self, path: str, dependencies: Sequence[str] = ()) -> str:
        folder = path.rpartition("/")[0]
        looks_around = self.cross_file_rules and self.mentions(folder, self.cross_file_rules)
        return fingerprint(
            self.inputs_of(self.packages.owner(path) or ""),
            self.configuration.digest(folder),
            dependencies and self.digest_of_files(dependencies),
            looks_around and self._all_sources,
        )

    def run(self, paths: Sequence[str]) -> RunResult:
        by_package = defaultdict(list)
        for path in paths:
            by_package[self.packages.owner(path) or ""].append(path)
        jobs, errors = [], []
        files: dict[str, FileOutcome] = {}
        for package, own in by_package.items():
            try:
                jobs.append(self._run_in(package, own))
                files |= {path: jobs[-1].files[path] for path in own if path in jobs[-1].files}
            except ReefError as error:
                errors.append(in_package(package, error))
                files |= dict.fromkeys(own, FileOutcome(Outcome.FAILED, errors[-1].cause))
        if errors and not jobs:
            raise errors[0]
        return self.result(jobs, [report for job in jobs for report in job.reports], files)

    def run_buffer(self, path: str, text: Text) -> RunResult:
        with self.job_in(self.packages.owner(path) or "") as job:
            job.buffers[path] = text
            self.check_buffer(job, path, text.original.encode("utf-8", "replace"))
        return self.result([job], job.reports, job.files)

    def check_buffer(self, job: Job, path: str, data: bytes) -> None:
        """Like `check`, for an adapter that `takes_buffers`."""
        raise NotImplementedError

    def prepare(self, job: Job, paths: Sequence[str]) -> None:
        """Once for each package. A file that gets its outcome here is not checked."""

    def can_name(self, path: str) -> bool:
        return is_nameable(path)

    def batches(self, paths: Sequence[str]) -> Iterator[Sequence[str]]:
        """As many files at a time as fit on a command line."""
        start = size = 0
        for index, path in enumerate(paths):
            size += len(path.encode()) + 3
            if size > _COMMAND_BYTES or index == len(paths) - 1:
                yield paths[start : index + 1]
                start, size = index + 1, 0

    def _run_in(self, package: str, paths: Sequence[str]) -> Job:
        with self.job_in(package) as job:
            for path in paths:
                if not self.can_name(path):
                    job.fail(path, UNNAMEABLE)
            self.prepare(job, paths)
            for batch in self.batches([path for path in paths if path not in job.files]):
                self._narrow_down(job, batch)
            self.version_of(job)
        # A file with a report was read, even if the analyzer's own list of files lacks it.
        for path in {report.path for report in job.reports} & job.files.keys():
            if job.files[path].outcome is Outcome.EXCLUDED:
                job.files[path] = FileOutcome(Outcome.ANALYZED)
        return job

    def _narrow_down(self, job: Job, paths: Sequence[str]) -> None:
        try:
            self.check(job, paths)
        except SomeFileFailed as error:
            if len(paths) == 1:
                job.fail(paths[0], error.cause)
            else:
                self._narrow_down(job, paths[: len(paths) // 2])
                self._narrow_down(job, paths[len(paths) // 2 :])

    @cached_property
    def _all_sources(self) -> str:
        sources = (*self.suffixes, ".json")  # manifests decide what an import means
        listed = [path for path in self.tree.paths if path.endswith(sources)]
        # Development servers keep rewriting their hidden folders.
        generated = [p for p in self.tree.unlisted if p.endswith(SCRIPTS) and "/." not in f"/{p}"]
        return fingerprint(self.digest_of_files(listed), self.stamps_of_files(generated))
