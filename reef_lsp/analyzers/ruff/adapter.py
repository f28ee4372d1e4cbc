"""Run ruff, and establish which files it really read."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import ClassVar

from ruff import find_ruff_bin

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.configuration import fingerprint
from reef_lsp.analyzers.file_tool import FileTool, SomeFileFailed
from reef_lsp.analyzers.job import Job, decoded, expect_findings, failure, unreadable
from reef_lsp.analyzers.packages import Marker, Packages, marked_folders, tool_table
from reef_lsp.analyzers.ruff import output
from reef_lsp.analyzers.ruff.inputs import CONFIG_NAMES, Inputs
from reef_lsp.analyzers.ruff.modules import imported_modules
from reef_lsp.files.paths import to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.system.process import Completed

# Without these, the project's own configuration could make ruff rewrite files or leave a cache.
_READ_ONLY = ("--no-fix", "--no-fix-only", "--no-cache", "--force-exclude")
_ANY_CODE = range(-(2**32), 2**32)


class Ruff(FileTool):
    program = "ruff"
    suffixes = (".py", ".pyi", ".pyw", ".ipynb")
    markers = tuple(map(Marker, CONFIG_NAMES))
    refused_options = (
        *("--fix", "--fix-only", "--diff", "--watch", "--add-noqa", "--add-ignore", "--help", "--"),
        *("--output-file", "--output-format", "--statistics", "--show-files", "--show-settings"),
        *("--silent", "--quiet", "--stdin-filename"),
    )
    environment: ClassVar = {"RUFF_OUTPUT_FILE": None, "RUFF_OUTPUT_FORMAT": None}
    takes_buffers = True
    sees_past_comments = True

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._inputs = Inputs(self.tree, self.args)
        own = [*_READ_ONLY, *(["--ignore-noqa"] if setup.ignore_comments else [])]
        self._command = [
            "check",
            *(option for option in own if option not in self.args),
            *self.args,
        ]

    def detected(self) -> str | None:
        return "found Python files" if any(map(self.is_source, self.tree.paths)) else None

    def claims(self, path: str) -> bool:
        if self.is_source(path) or path.rpartition("/")[2] in CONFIG_NAMES:
            return True
        return self._inputs.may_include_any_file and self.tree.digest(path) is not None

    def is_configuration(self, path: str) -> bool:
        is_named_so = path.rpartition("/")[2] in CONFIG_NAMES
        return is_named_so or self.tree.file(path) in self._inputs.configuration_files

    @property
    def is_configured(self) -> bool:
        own = (Marker("ruff.toml"), Marker(".ruff.toml"), tool_table("ruff"))
        return self.setup.listed or bool(marked_folders(self.tree, own))

    @property
    def runs_project_code(self) -> bool:
        return any(self.executable(package) != self._bundled for package in self.packages.folders)

    @property
    def is_stand_in(self) -> bool:
        return any(self.executable(p) != self._preferred(p) for p in self.packages.folders)

    def key(self, path: str, dependencies: Sequence[str] = ()) -> str:
        package = self.packages.owner(path) or ""
        return fingerprint(self.inputs_of(package), self._inputs.of(path, dependencies))

    def installed(self, package: str) -> object:
        return executables.identity(self.executable(package))  # it has no plugins

    def find_executable(self, package: str) -> str | None:
        return self._preferred(package) if self.setup.trusted else self._bundled

    def check_arguments(self) -> None:
        super().check_arguments()
        # Short options can be run together, and `@` reads more from a file.
        for argument in self.args:
            if re.match(r"@|-(?!-)", argument):
                raise ReefError(
                    f"`{argument}` cannot be among its args",
                    f"Spell options out in full under [analyzers.{self.name}].",
                )

    def can_name(self, path: str) -> bool:
        return True

    def batches(self, paths: Sequence[str]) -> Iterator[Sequence[str]]:
        """Names that are not UTF-8 go one by one, since ruff can print two of them alike."""
        yield from super().batches([path for path in paths if "\\x" not in path])
        yield from ([path] for path in paths if "\\x" in path)

    def prepare(self, job: Job, paths: Sequence[str]) -> None:
        """Ruff skips an excluded file in silence, so ask it which ones it would read."""
        nested = [to_os(folder) for folder in self.packages.inside(job.folder)]
        others = [
            f"--extend-exclude=./{name}" for name in nested if re.fullmatch(r"[\w./ -]+", name)
        ]
        command = [word for word in self._command if word != "--ignore-noqa"]  # it would conflict
        done = job.call([*command, *others, "--show-files", "."])
        listed, root = done.stdout.decode(errors="replace"), _lossy(os.path.join(job.cwd, ""))
        is_empty = b"No Python files found" in done.stderr
        if not (is_empty or (listed.startswith(root) and listed.endswith("\n"))):
            raise unreadable(done, "it did not list the files that it reads")
        names = f"\n{listed[:-1]}".split(f"\n{root}")
        included = {root + name.removesuffix("\r") for name in names}
        for path in paths:
            if self._as_printed(path) not in included:
                job.excluded(path)

    def check(self, job: Job, paths: Sequence[str]) -> None:
        command = [*self._command, "--output-format=json", *map(job.argument, paths)]
        done = job.call(command, ok=_ANY_CODE)
        if done.code not in (0, 1):
            if b"overflowed its stack" in done.stderr:
                raise SomeFileFailed("it is nested too deeply, and ruff overflowed its stack")
            raise failure(done)
        self._read(job, done, {path: self.tree.data(path) for path in paths})

    def check_buffer(self, job: Job, path: str, data: bytes) -> None:
        # Given a relative name, ruff misses a configuration above the workspace.
        source = [f"--stdin-filename={self.tree.file(path)}", "-"]
        done = job.call([*self._command, "--output-format=json", *source], stdin=data)
        self._read(job, done, {path: data})

    def _read(self, job: Job, done: Completed, files: Mapping[str, bytes | None]) -> None:
        rows = decoded(done, list[output.Row])
        expect_findings(done, len(rows))
        paths = {self._as_printed(path): path for path in files}
        for row in rows:
            path = paths.get(row.filename) or job.asked(row.filename, files)
            report = output.to_report(row, path, None if row.cell is None else job.ruler(path).text)
            if report.code in output.SYNTAX_ERRORS:
                job.unparsed(path, report.code, report.message, report.span)
                continue
            job.add(report)
            if report.code == output.IO_ERROR:
                job.fail(path, report.message)
        # Unless rule E902 is on, a file that ruff cannot read is only a warning.
        for warning in done.stderr.decode(errors="replace").split("warning: Failed to lint ")[1:]:
            names = ((path, f"{_lossy(job.argument(path)[2:])}: ") for path in files)
            path, name = next((pair for pair in names if warning.startswith(pair[1])), ("", ""))
            if not path:
                raise ReefError(f"it failed to lint {warning.splitlines()[0]}")
            job.fail(path, warning.removeprefix(name).partition("\n")[0])
        for path, data in files.items():
            if data is not None:
                job.analyzed(path, imported_modules(data))

    def _as_printed(self, path: str) -> str:
        return _lossy(os.path.join(self.tree.root, to_os(path).replace("/", os.sep)))

    def _preferred(self, package: str) -> str | None:
        root = self.setup.tools_root
        if chosen := self.setup.settings.executable:
            return executables.find(chosen, root, package)
        own = executables.in_project("ruff", root, package)
        if own and not (self._bundled and os.path.samefile(own, self._bundled)):
            return own
        return self._bundled

    @cached_property
    def packages(self) -> Packages:
        """Ruff finds each file's configuration by itself, so only another ruff makes a package."""
        if any(argument.endswith(".toml") for argument in self.args):
            return Packages([""])
        own = (
            f for f in self.marked if self._preferred(f) != self._preferred(f.rpartition("/")[0])
        )
        return Packages({"", *own})

    @cached_property
    def _bundled(self) -> str | None:
        try:
            return _find_bundled()
        except FileNotFoundError:
            return None


@cache
def _find_bundled() -> str:
    """Asking Python where its scripts are would add a tenth to each look at a workspace."""
    return str(find_ruff_bin())


def _lossy(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")
