"""Run ruff, and establish which files it really read."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import msgspec
from ruff import find_ruff_bin

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.base import Analyzer
from reef_lsp.analyzers.ruff import output
from reef_lsp.analyzers.ruff.inputs import CONFIG_NAMES, IGNORE_FILES, Inputs, imported_modules
from reef_lsp.gate import process
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report
from reef_lsp.model.run import FileOutcome, Outcome, RunResult
from reef_lsp.tree.disk import digest_of
from reef_lsp.tree.paths import to_os
from reef_lsp.tree.text import Text

_PYTHON = (".py", ".pyi", ".ipynb")
# Without these, the project's own configuration could make ruff rewrite files or leave a cache.
_READ_ONLY = ("--no-fix", "--no-fix-only", "--no-cache", "--force-exclude")
_REFUSED_OPTIONS = frozenset(
    {"--fix", "--fix-only", "--diff", "--watch", "--add-noqa", "--add-ignore", "--output-file"}
    | {"--output-format", "--statistics", "--show-files", "--show-settings", "--silent"}
    | {"--quiet", "--stdin-filename", "--help", "--"}
)
_ENVIRONMENT = {"RUFF_OUTPUT_FILE": None, "RUFF_OUTPUT_FORMAT": None, "NO_COLOR": "1"}
_COMMAND_BYTES = 30_000 if os.name == "nt" else 100_000


class Ruff(Analyzer):
    takes_buffers = True
    sees_past_comments = True

    def detected(self) -> str | None:
        return (
            "found Python files" if any(p.endswith(_PYTHON) for p in self.snapshot.paths) else None
        )

    def claims(self, path: str) -> bool:
        usual = path.endswith(_PYTHON) or self.is_configuration(path)
        return usual or self._inputs.may_include_any_file

    def is_configuration(self, path: str) -> bool:
        return path.rpartition("/")[2] in CONFIG_NAMES

    @property
    def runs_project_code(self) -> bool:
        return self._executable != self._bundled

    @property
    def is_stand_in(self) -> bool:
        return self._executable != self._preferred

    def key(self, path: str, dependencies: Sequence[str]) -> str:
        inputs = self._identity, self._options, self._inputs.of(path, dependencies)
        return digest_of(msgspec.msgpack.encode(inputs))

    def run(self, paths: Sequence[str]) -> RunResult:
        version = self._call(["--version"]).stdout.decode(errors="replace")
        included = self._included()
        left_out = FileOutcome(Outcome.EXCLUDED, dependencies=(IGNORE_FILES,))
        files = {path: left_out for path in paths if self._as_printed(path) not in included}
        reports: list[Report] = []
        for batch in self._batches([path for path in paths if path not in files]):
            names = [f"./{to_os(path)}" for path in batch.values()]
            done = self._check([*self._options, "--output-format=json", *names])
            found = self._reports(done, batch, None)
            files |= self._outcomes(done, found, {p: self.snapshot.data(p) for p in batch.values()})
            reports += found
        command = ["ruff", "check", *self._options]
        return RunResult(version.strip().removeprefix("ruff ")[:80], command, reports, files)

    def run_buffer(self, path: str, text: Text) -> RunResult:
        data = text.original.encode("utf-8", "replace")
        name = f"--stdin-filename=./{to_os(path)}"
        done = self._check([*self._options, "--output-format=json", name, "-"], data)
        reports = self._reports(done, {self._as_printed(path): path}, text)
        return RunResult("", [], reports, self._outcomes(done, reports, {path: data}))

    def _included(self) -> set[str]:
        """Ruff skips an excluded file in silence, so ask it which ones it would read."""
        done = self._check([*self._options, "--show-files", "."])
        listed = done.stdout.decode(errors="replace")
        root = self._as_printed("")
        if not listed.startswith(root) and b"No Python files found" not in done.stderr:
            raise ReefError(
                f"it did not list the files that it reads: {done.complaint or 'no output'}"
            )
        return {root + name.removesuffix("\r") for name in f"\n{listed[:-1]}".split(f"\n{root}")}

    def _batches(self, paths: Sequence[str]) -> Iterator[dict[str, str]]:
        """Paths by the name that ruff prints, which two names that are not UTF-8 can share."""
        batch: dict[str, str] = {}
        size = 0
        for path in paths:
            printed = self._as_printed(path)
            if printed in batch or size > _COMMAND_BYTES:
                yield batch
                batch, size = {}, 0
            batch[printed] = path
            size += len(path.encode()) + 3
        if batch:
            yield batch

    def _reports(
        self, done: process.Completed, paths: Mapping[str, str], buffer: Text | None
    ) -> list[Report]:
        try:
            rows = output.rows_in(done.stdout)
        except ReefError as error:
            said = f": {done.complaint}" if done.stderr.strip() else ""
            raise ReefError(f"it {done.ending}, and {error.cause}{said}") from error
        if done.code and not rows:
            raise ReefError(f"it {done.ending} but reported nothing: {done.complaint}")
        reports = []
        for row in rows:
            path = paths.get(row.filename)
            if path is None:
                raise ReefError(f"it reported on {row.filename}, which it was not asked to check")
            notebook = None if row.cell is None else buffer or self.snapshot.text(path)
            reports.append(output.to_report(row, path, notebook))
        return reports

    def _outcomes(
        self, done: process.Completed, reports: Sequence[Report], files: Mapping[str, bytes | None]
    ) -> dict[str, FileOutcome]:
        outcomes = {
            path: FileOutcome(Outcome.ANALYZED, dependencies=imported_modules(data))
            for path, data in files.items()
            if data is not None
        }
        for report in reversed(reports):
            if report.code in output.SYNTAX_ERRORS:
                line = report.span.line if report.span else 1
                outcomes[report.path] = FileOutcome(
                    Outcome.UNPARSED, f"syntax error on line {line}"
                )
            elif report.code == output.IO_ERROR:
                outcomes[report.path] = FileOutcome(Outcome.FAILED, report.message)
        # Unless rule E902 is on, a file that ruff cannot read is only a warning.
        for warning in done.stderr.decode(errors="replace").split("warning: Failed to lint ")[1:]:
            named = [p for p in files if warning.startswith(f"{_lossy(to_os(p))}: ")]
            if not named:
                raise ReefError(f"it failed to lint {warning.splitlines()[0]}")
            cause = warning[len(_lossy(to_os(named[0]))) + 2 :].partition("\n")[0]
            outcomes[named[0]] = FileOutcome(Outcome.FAILED, cause)
        return outcomes

    def _check(self, arguments: Sequence[str], stdin: bytes = b"") -> process.Completed:
        for argument in self.setup.settings.args:
            is_short = argument.startswith(("-", "@")) and not argument.startswith("--")
            if is_short or argument.partition("=")[0] in _REFUSED_OPTIONS:
                raise ReefError(
                    f"`{argument}` cannot be among its args: Reef only reads, and picks the output",
                    f"Remove it from [analyzers.{self.name}], and spell options out in full.",
                )
        return self._call(["check", *arguments], stdin)

    def _call(self, arguments: Sequence[str], stdin: bytes = b"") -> process.Completed:
        if self._executable is None:
            raise executables.missing(self.name, self.setup.settings.executable or "ruff")
        done = process.run(
            [self._executable, *arguments],
            cwd=self.snapshot.root,
            timeout=self.setup.settings.timeout,
            stdin=stdin,
            env=_ENVIRONMENT,
        )
        if done.code not in (0, 1):
            raise ReefError(f"it {done.ending}: {done.complaint or 'no output'}")
        return done

    def _as_printed(self, path: str) -> str:
        return _lossy(os.path.join(self.snapshot.root, to_os(path).replace("/", os.sep)))

    @cached_property
    def _options(self) -> list[str]:
        args = self.setup.settings.args
        own = [*_READ_ONLY, *(["--ignore-noqa"] if self.setup.ignore_comments else [])]
        return [*(option for option in own if option not in args), *args]

    @cached_property
    def _inputs(self) -> Inputs:
        return Inputs(self.snapshot, self.setup.settings.args)

    @cached_property
    def _identity(self) -> object:
        return executables.identity(self._executable)

    @cached_property
    def _executable(self) -> str | None:
        return self._preferred if self.setup.trusted else self._bundled

    @cached_property
    def _preferred(self) -> str | None:
        root = self.setup.tools_root
        if chosen := self.setup.settings.executable:
            return executables.find(chosen, root)
        own = executables.in_project("ruff", root)
        if own and not (self._bundled and os.path.samefile(own, self._bundled)):
            return own
        return self._bundled

    @cached_property
    def _bundled(self) -> str | None:
        try:
            return str(find_ruff_bin())
        except FileNotFoundError:
            return None


def _lossy(name: str) -> str:
    return name if name.isascii() else os.fsencode(name).decode(errors="replace")
