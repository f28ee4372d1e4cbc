"""Runs any analyzer, as its definition says."""

import contextlib
import importlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cached_property

from reef_lsp.analyzers import executables, inputs, merging, outputs
from reef_lsp.analyzers.base import Analyzer, Setup
from reef_lsp.analyzers.definition import FILES
from reef_lsp.analyzers.job import Job, SomeFileFailed, is_nameable
from reef_lsp.analyzers.packages import Packages, matcher, text_of
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.report import Report
from reef_lsp.model.run import FileOutcome, RunResult
from reef_lsp.settings.trust import redefinitions
from reef_lsp.system.programs import room_for_files
from reef_lsp.system.scratch import scratch_folder

_UNNAMEABLE = "its name is not plain UTF-8 on one line, so it cannot be told from others"


class Runner(Analyzer):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        it = setup.definition
        self.packages = Packages(setup)
        self._takes_files = FILES in (*(it.command or ()), *it.args)
        self.is_project_wide = it.scope == "project" or not (it.scope or self._takes_files)

    def detected(self) -> str | None:
        if self.definition.detect == "files":
            kind = " ".join(self.definition.languages[:1]) or "its"
            return f"found {kind} files" if any(map(self.is_source, self.tree.paths)) else None
        if not self.packages.marked:
            return None
        first, *others = self.packages.marked.values()
        return f"found {first}" + (f" and {counted(len(others), 'other')}" if others else "")

    def is_source(self, path: str) -> bool:
        if self.definition.files is None:
            # Nor a huge file, or a link to a folder.
            return path not in self._written and self.tree.digest(path) is not None
        if self._matches_files(path):
            return True
        if not self.definition.shebangs or "." in path.rpartition("/")[2]:
            return False
        return bool(self._shebang.match(self.tree.data(path) or b""))

    def claims(self, path: str) -> bool:
        if not self.packages.selection.keeps(path):
            return False
        # A type checker reaches files outside every package through imports.
        if not self.is_project_wide and self.packages.owner(path) is None:
            return False
        if self.is_source(path):
            return True
        may_be = any(matches(path) for matches in self._more_files)
        return may_be and is_nameable(path) and self.tree.digest(path) is not None

    def key(self, path: str) -> str:
        return self._key + "x" if self.tree.is_executable(path) else self._key

    @cached_property
    def state(self) -> object:
        packages = self.packages
        return self._key, self.definition, self._written, packages.marked, packages.folders

    def is_configuration(self, path: str) -> bool:
        if self.packages.is_named_as_config(path):
            return True
        is_code = self.definition.files is not None and self.is_source(path)
        return self.tree.file(path) in self.packages.named_files and not is_code

    @property
    def is_configured(self) -> bool:
        return self.setup.listed or bool(self.packages.marked)

    @property
    def runs_project_code(self) -> bool:
        table = self.setup.settings.analyzers.get(self.name)
        if not self.definition.bundled or (table and (table.command or redefinitions(table))):
            return True
        bundled = executables.bundled()
        return any(self.packages.executable(each) != bundled for each in self.packages.folders)

    @property
    def is_stand_in(self) -> bool:
        if not self.definition.bundled or self.runs_project_code:
            return False
        packages = self.packages
        return any(packages.executable(f) != packages.preferred(f) for f in packages.folders)

    def run(self, paths: Sequence[str]) -> RunResult:
        self._install()  # if that fails, it does so once, and not for each package
        with outputs.noted(self.setup):
            if self.is_project_wide:
                jobs, errors = self._in_each_package(self._claimed)
                return self._result(jobs, *merging.of_project(self, self._claimed, jobs, errors))
            result = self._run_on(paths)
            # Only a run on every file can say that a report on some other file has gone.
            is_stray = any(report.path not in result.files for report in result.reports)
            if is_stray and len(paths) < len(self._claimed):
                return self._run_on(self._claimed)
            return result

    def run_buffer(self, path: str, text: Text) -> RunResult:
        if self.packages.install and not self.packages.install.is_ready:
            raise ReefError("its packages are not installed yet")  # no keystroke waits for that
        with self.job_in(self.packages.owner(path) or "") as job:
            job.buffer = path, text
            self._parser("check")(job, [path])
        return self._result([job], merging.distinct(job.reports), job.files)

    @contextlib.contextmanager
    def job_in(self, package: str) -> Iterator[Job]:
        for argument in self.definition.args:
            self._refuse(argument, f"[analyzers.{self.name}]")
        for name in self.definition.args_files:
            for argument in text_of(self.tree.file(package) / name).split():
                self._refuse(argument.strip("'\""), name)
        if (refused := self.definition.refused_config) and self.packages.mentions(refused, package):
            raise ReefError(
                "its configuration has it fix or write, and Reef only reads",
                "Move that setting to the command line that needs it.",
            )
        self._install()
        executable = self.packages.executable(package)
        if executable is None:
            key = "executable" if self.definition.scope else "command"
            raise ReefError(
                f"the executable `{self.packages.program}` was not found",
                f"Install it, or set `{key}` or `enabled = false` under [analyzers.{self.name}].",
            )
        try:
            with scratch_folder() as scratch:
                job = Job(self.setup, self.packages, package, executable, scratch)
                try:
                    yield job
                except ReefError:
                    job.require_version()  # the likelier cause, and the clearer message
                    raise
        except OSError as error:
            raise ReefError(f"a file that the run needs cannot be used: {error}") from error

    def _install(self) -> None:
        if self.packages.install:
            from reef_lsp.analyzers import installing  # slow to import, and often not needed

            installing.ensure(self.packages.install, self.name)

    def _run_on(self, paths: Sequence[str]) -> RunResult:
        jobs, errors = self._in_each_package(paths)
        return self._result(jobs, *merging.of_files(self, paths, jobs, errors))

    def _in_each_package(self, paths: Sequence[str]) -> tuple[list[Job], dict[str, ReefError]]:
        """One can fail while the others are checked."""
        by_package: dict[str | None, list[str]] = defaultdict(list)
        for path in paths:
            by_package[self.packages.owner(path)].append(path)
        jobs, errors = [], {}
        for package in self.packages.folders:
            # One that needs its configuration may be told there to check files from elsewhere.
            if by_package[package] or (self.is_project_wide and self.definition.needs_config):
                try:
                    jobs.append(self._run_in(package, by_package[package]))
                except ReefError as error:
                    place = f"in {package}/, " if package else ""
                    errors[package] = ReefError(place + error.cause, error.remedy)
        if errors and not jobs:
            raise next(iter(errors.values()))
        return jobs, errors

    def _run_in(self, package: str, paths: Sequence[str]) -> Job:
        with self.job_in(package) as job:
            for path in paths:
                if not is_nameable(path):
                    job.fail(path, _UNNAMEABLE)
            self._parser("prepare")(job, paths)
            left = [path for path in paths if path not in job.files]
            if self.is_project_wide:
                job.args += job.arguments(left) if self.definition.pass_filenames else ()
                self._parser("check")(job, left)
            elif left:
                room = room_for_files(job.executable) - sum(len(word) + 3 for word in job.args)
                for batch in _batches(left, room) if self._takes_files else [left]:
                    self._narrow_down(job, batch)
            job.require_version()
        keeps = self.packages.selection.keeps
        job.reports = [r for r in job.reports if r.path not in self.tree or keeps(r.path)]
        return job

    def _narrow_down(self, job: Job, paths: Sequence[str]) -> None:
        try:
            self._parser("check")(job, paths)
        except SomeFileFailed as error:
            if len(paths) == 1:
                job.fail(paths[0], error.cause)
            else:
                self._narrow_down(job, paths[: len(paths) // 2])
                self._narrow_down(job, paths[len(paths) // 2 :])

    def _parser(self, step: str) -> Callable[[Job, Sequence[str]], None]:
        module = importlib.import_module(f"reef_lsp.analyzers.parsers.{self.definition.format}")
        return getattr(module, step, lambda job, paths: None)

    def _refuse(self, argument: str, place: str) -> None:
        option = argument.partition("=")[0]
        if any(fnmatchcase(option, refused) for refused in self.definition.refused_args):
            way_out = "Remove it from" if option.startswith("--") else "Spell it out in full under"
            raise ReefError(
                f"`{argument}` cannot be among its args: Reef only reads, and picks the output",
                f"{way_out} {place}.",
            )

    def _result(
        self, jobs: Sequence[Job], reports: Sequence[Report], files: Mapping[str, FileOutcome]
    ) -> RunResult:
        it = self.definition
        version = ", ".join(sorted({job.known_version for job in jobs if job.known_version}))
        command = (it.command or ())[: 1 if it.scope else None]
        return RunResult(version, [*command, *it.args], reports, files)

    @cached_property
    def _key(self) -> str:
        return inputs.key_of(self.setup, self.packages)

    @cached_property
    def _claimed(self) -> list[str]:
        return [path for path in self.tree.paths if self.claims(path) and self.tree.digest(path)]

    @cached_property
    def _written(self) -> set[str]:
        return outputs.written(self.tree.root, self.setup.tools_root)

    @cached_property
    def _matches_files(self) -> Callable[[str], bool]:
        return matcher(self.definition.files or ())

    @cached_property
    def _more_files(self) -> list[Callable[[str], bool]]:
        more = self.definition.more_files
        return [matcher(m.files) for m in more if not m.when or self.packages.mentions(m.when)]

    @cached_property
    def _shebang(self) -> re.Pattern[bytes]:
        programs = "|".join(map(re.escape, self.definition.shebangs)).encode()
        return re.compile(rb"(?:\xef\xbb\xbf)?#![^\n]*[/ ](?:%b)(?:\s|$)" % programs)


def _batches(paths: Sequence[str], room: int) -> Iterator[Sequence[str]]:
    """As many files at a time as fit on a command line."""
    start = size = 0
    for index, path in enumerate(paths):
        own = len(path.encode()) + len(' "./"')
        if size and size + own > room:
            yield paths[start:index]
            start, size = index, 0
        size += own
    yield paths[start:]
