"""What all adapters share: detection, packages, executables, and the inputs of a result."""

import contextlib
import os
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from msgspec import structs

from reef_lsp import __version__
from reef_lsp.analyzers import executables
from reef_lsp.analyzers.base import Analyzer, Setup
from reef_lsp.analyzers.configuration import Configuration, fingerprint, named_in
from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import Marker, Packages, marked_folders
from reef_lsp.analyzers.positions import Counting
from reef_lsp.files.disk import stamp_of
from reef_lsp.files.listing import patterns
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.report import Report, SubjectKind
from reef_lsp.model.run import FileOutcome, RunResult
from reef_lsp.system.scratch import scratch_folder

UNNAMEABLE = "its name is not plain UTF-8 on one line, so it cannot be told from others"

_VERSION = re.compile(rb"\d+\.\d+[\w.+-]*")
# Version managers put one unchanging shim on PATH, and choose the executable by these.
_VERSION_PINS = (".python-version", ".tool-versions", ".node-version", ".nvmrc", "mise.toml")


class Tool(Analyzer):
    """An adapter fills in the table below, and `check`. Its base is FileTool or ProjectTool."""

    program: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    markers: ClassVar[tuple[Marker, ...]] = ()
    other_configuration: ClassVar[tuple[str, ...]] = ()  # names that count beside the markers
    user_configuration: ClassVar[tuple[str, ...]] = ()  # files in the user's own folders
    configuration_options: ClassVar[tuple[str, ...]] = ()
    needs_configuration: ClassVar[bool] = False
    refused_options: ClassVar[tuple[str, ...]] = ()  # they write files, or change the output
    variables: ClassVar[tuple[str, ...]] = ()  # of the environment, that change results
    environment: ClassVar[Mapping[str, str | None]] = {}  # None removes a variable
    counting: Counting = Counting()

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.args = setup.settings.args
        self._executables: dict[str, str | None] = {}
        self._package_inputs: dict[str, str] = {}
        self._mentions: dict[tuple[str, str], bool] = {}

    @abstractmethod
    def check(self, job: Job, paths: Sequence[str]) -> None:
        """Run the analyzer, and tell the job its reports and what became of each file."""

    def detected(self) -> str | None:
        if not self.marked:
            return None
        first, *others = self.marked.values()
        return f"found {first}" + (f" and {counted(len(others), 'other')}" if others else "")

    def is_configuration(self, path: str) -> bool:
        if path.rpartition("/")[2] in self._configuration_names:
            return True
        # A source file that a configuration imports is still code under review.
        return self.tree.file(path) in self._configuration_files and not self.is_source(path)

    def is_source(self, path: str) -> bool:
        return path.endswith(self.suffixes)

    def find_executable(self, package: str) -> str | None:
        name = self.setup.settings.executable or self.program
        return executables.find(name, self.setup.tools_root, package)

    def installed(self, package: str) -> object:
        """Changes with the analyzer, and with whatever it loads from its environment."""
        executable = self.executable(package)
        return executables.identity(executable), executables.installed_beside(executable)

    def named_files(self) -> list[Path]:
        """Configuration that is not found by its name in the workspace's folders."""
        own = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
        user = [name.replace("~/.config", own) for name in self.user_configuration]
        places = [self.tree.file(package) for package in self.packages.folders]
        return [file for place in places for file in named_in([*self.args, *user], place)]

    def executable(self, package: str) -> str | None:
        if package not in self._executables:
            self._executables[package] = self.find_executable(package)
        return self._executables[package]

    def inputs_of(self, package: str) -> str:
        """All but the source files and the configuration."""
        if package not in self._package_inputs:
            self._package_inputs[package] = fingerprint(
                __version__,
                self.setup.settings.command,
                self.args,
                self.setup.ignore_comments,
                [os.environ.get(name) for name in self.variables],
                package,
                self.installed(package),
                self._declared_inputs,
            )
        return self._package_inputs[package]

    def mentions(self, folder: str, pattern: str) -> bool:
        """Does the configuration that applies in a folder, or an argument, match a pattern?"""
        key = self.configuration.digest(folder), pattern
        if key not in self._mentions:
            texts = [*self._texts(folder), *self.args]
            self._mentions[key] = any(re.search(pattern, text) for text in texts)
        return self._mentions[key]

    def values_of(self, folder: str, option: str) -> list[str]:
        """The words that the configuration and the arguments give to an option, by its pattern."""
        setting = rf"""\b{option}["']?[ \t]*[:= ][ \t]*["']?([^\s"',\0]+)"""
        return re.findall(setting, "\n".join([*self._texts(folder), " ".join(self.args)]))

    def has_option(self, *options: str) -> bool:
        return any(argument.partition("=")[0] in options for argument in self.args)

    def digest_of_files(self, paths: Sequence[str]) -> str:
        return fingerprint([(path, self.tree.digest(path)) for path in paths])

    def stamps_of_files(self, paths: Sequence[str]) -> object:
        """For files outside the listing, whose digests are not remembered."""
        return [(path, stamp_of(self.tree.file(path))) for path in paths]

    def version_of(self, job: Job) -> str:
        if not job.version:
            with contextlib.suppress(ReefError):
                found = _VERSION.search(job.call(["--version"]).stdout)
                job.version = found[0].decode() if found else ""
        return job.version

    @contextlib.contextmanager
    def job_in(self, package: str) -> Iterator[Job]:
        self.check_arguments()
        executable = self.executable(package)
        if executable is None:
            raise self.missing()
        try:
            with scratch_folder() as scratch:
                yield Job(self.setup, package, executable, scratch, self.counting, self.environment)
        except OSError as error:
            raise ReefError(f"a file that the run needs cannot be used: {error}") from error

    def missing(self) -> ReefError:
        return executables.missing(self.name, self.setup.settings.executable or self.program)

    def check_arguments(self) -> None:
        for argument in self.args:
            if argument.partition("=")[0] in self.refused_options:
                raise ReefError(
                    f"`{argument}` cannot be among its args: Reef only reads, and picks the output",
                    f"Remove it from [analyzers.{self.name}].",
                )

    def result(
        self, jobs: Sequence[Job], reports: Sequence[Report], files: Mapping[str, FileOutcome]
    ) -> RunResult:
        version = ", ".join(sorted({job.version for job in jobs if job.version}))
        command = self.setup.settings.command or (self.program,)
        return RunResult(version, [*command, *self.args], reports, files)

    def _texts(self, folder: str) -> list[str]:
        files = self.configuration.files(folder).items()
        return [text for file, text in files if file.name != "package.json"]

    @cached_property
    def marked(self) -> dict[str, str]:
        return marked_folders(self.tree, self.markers)

    @cached_property
    def packages(self) -> Packages:
        # A configuration that the settings name overrides those in the folders.
        if not self.marked or self.has_option(*self.configuration_options):
            return Packages([""])
        covers_root = self.setup.listed and not self.needs_configuration
        return Packages({*self.marked, ""} if covers_root else self.marked)

    @cached_property
    def configuration(self) -> Configuration:
        names = [*self._configuration_names, *_VERSION_PINS]
        return Configuration(self.tree, self.setup.tools_root, names, self.named_files())

    @cached_property
    def _configuration_names(self) -> list[str]:
        return sorted({*(marker.name for marker in self.markers), *self.other_configuration})

    @cached_property
    def _configuration_files(self) -> set[Path]:
        return {f for package in self.packages.folders for f in self.configuration.files(package)}

    @cached_property
    def _declared_inputs(self) -> str:
        declared = self.setup.settings.inputs
        paths = list(patterns(declared).match_files(self.tree.paths)) if declared else []
        return self.digest_of_files(paths)


def in_package(package: str, error: ReefError) -> ReefError:
    return ReefError(f"in {package}/, {error.cause}", error.remedy) if package else error


def is_nameable(path: str) -> bool:
    """Analyzers print a name that is not UTF-8, or holds a line end, as some other name."""
    return not re.search(r"[\r\n]|\\x[89a-f]", path)


def about_project(report: Report) -> Report:
    """For a report on a file that the analyzer does not claim, and so has no result for."""
    if report.subject_kind is not SubjectKind.FILE:
        return report
    place = f"{report.path}:{report.span.line}" if report.span else report.path
    return structs.replace(
        report,
        message=f"{place}: {report.message}",
        path=".",
        span=None,
        subject_kind=SubjectKind.PROJECT,
        fixes=(),
    )
