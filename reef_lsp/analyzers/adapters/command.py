"""A command of the project's own, which prints SARIF or lines that a pattern describes."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.adapters import lines
from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.configuration import fingerprint, named_in, text_of
from reef_lsp.analyzers.file_tool import FileTool
from reef_lsp.analyzers.job import Job, unreadable
from reef_lsp.analyzers.outputs import Outputs
from reef_lsp.analyzers.positions import Counting
from reef_lsp.analyzers.tool import about_project
from reef_lsp.anchors.document import has_grammar
from reef_lsp.files.listing import list_files, patterns
from reef_lsp.files.paths import from_os
from reef_lsp.files.text import Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Tag, Tie
from reef_lsp.model.run import Outcome, RunResult
from reef_lsp.system.process import Completed

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

FILES = "{files}"
# The dependency of every file once the command has spoken of something that it was not given.
_EVERYTHING = "<every file>"
_CONFIGURATION = re.compile(
    r"(?:^|/)\.[^/]+$|\.(?:toml|ya?ml|jsonc?|xml|ini|cfg|conf|lock|mod|sum|gradle|properties)$"
)
_PATH = re.compile(r"[\w./][\w./-]{0,200}")
_SCRIPT_CHARACTERS = 100_000
_UNITS = {"code-points": Unit.CODE_POINTS, "bytes": Unit.BYTES, "utf-16": Unit.UTF16}


class Command(FileTool):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self._program, *self._words = [*(setup.settings.command or ()), *self.args]
        self._is_per_file = FILES in self._words
        self._outputs = Outputs(self.tree.root, setup.tools_root, self.name)
        self.counting = Counting(_UNITS[setup.settings.columns])

    def claims(self, path: str) -> bool:
        if self._files is None:
            # Nor a huge file, or a link to a folder.
            return path not in self._outputs and self.tree.digest(path) is not None
        return self._files.match_file(path)

    def key(self, path: str, dependencies: Sequence[str] = ()) -> str:
        is_alone = self._is_per_file and _EVERYTHING not in dependencies
        return self._own_inputs if is_alone else self._all_inputs

    def run(self, paths: Sequence[str]) -> RunResult:
        with self._outputs.noted(self._possible_outputs):
            return self._run(paths)

    def _run(self, paths: Sequence[str]) -> RunResult:
        if not self._is_per_file:
            return super().run(self._claimed)
        result = super().run(paths)
        if all(report.path in result.files for report in result.reports):
            return result
        # Only a run on every file can say that such a report has gone.
        if len(paths) < len(self._claimed):
            result = super().run(self._claimed)
        files = {
            path: structs.replace(outcome, dependencies=(_EVERYTHING,))
            for path, outcome in result.files.items()
        }
        return structs.replace(result, files=files)

    def batches(self, paths: Sequence[str]) -> Iterator[Sequence[str]]:
        return super().batches(paths) if self._is_per_file else iter([paths])

    def check(self, job: Job, paths: Sequence[str]) -> None:
        settings, names = self.setup.settings, [job.argument(path) for path in paths]
        words = [each for word in self._words for each in (names if word == FILES else [word])]
        done = job.call(words, ok=settings.ok_exit_codes)
        earlier, job.reports = job.reports, []
        if settings.format == "lines":
            lines.read(job, done, lines.compiled(settings.pattern or ""), self.name, self.tree)
        else:
            self._read_sarif(job, done)
        known, claimed = set(earlier), set(self._claimed)
        reports = (r if r.path in claimed else about_project(r) for r in job.reports)
        job.reports = earlier + [report for report in reports if report not in known]
        for path in paths:
            job.analyzed(path)

    def find_executable(self, package: str) -> str | None:
        name = self.setup.settings.executable or self._program
        # A script in a copy of the tree has to find that copy, if it looks beside itself.
        in_copy = self.tree.root / name
        if os.path.dirname(name) and os.access(in_copy, os.X_OK):
            return str(in_copy)
        return executables.find(name, self.setup.tools_root)

    def named_files(self) -> list[Path]:
        return [file for file in self._mentioned() if self._name_of(file) not in self._outputs]

    def is_source(self, path: str) -> bool:
        return self._files is not None and self.claims(path)

    def version_of(self, job: Job) -> str:
        return job.version  # `--version` could mean anything to it

    def missing(self) -> ReefError:
        name = self.setup.settings.executable or self._program
        return ReefError(
            f"the executable `{name}` was not found",
            f"Install it, or correct `command` under [analyzers.{self.name}].",
        )

    def _mentioned(self) -> list[Path]:
        """The files that the command names, and those of the workspace that its scripts name."""
        root, words = self.tree.root, [self._program, *self._words]
        in_scripts = [part.strip("'\"") for word in words for part in word.split()]  # as in `sh -c`
        named = named_in([*words, *in_scripts], root)
        found, pending = dict.fromkeys(named), [file for file in named if file.is_relative_to(root)]
        while pending:
            script = pending.pop()
            names = set(_PATH.findall(text_of(script)[:_SCRIPT_CHARACTERS]))
            names |= {name.lstrip("/") for name in names}  # as in "$HERE/helper"
            for file in {*named_in(names, root), *named_in(names, script.parent)} - found.keys():
                runs = os.access(file, os.X_OK)
                if file.is_relative_to(root) and (runs or not self._is_code(self._name_of(file))):
                    found[file] = None
                    pending += [file] if runs else []
        return sorted(found)

    def _possible_outputs(self) -> Iterator[str]:
        listed = list_files(self.tree.root).paths
        names = (*listed, *map(self._name_of, self._mentioned()))
        return (name for name in names if not self._is_code(name))

    def _is_code(self, path: str) -> bool:
        return self.is_source(path) or has_grammar(path)

    def _name_of(self, file: Path) -> str:
        root = self.tree.root
        return from_os(str(file.relative_to(root) if file.is_relative_to(root) else file))

    def _read_sarif(self, job: Job, done: Completed) -> None:
        from reef_lsp.analyzers.sarif.reader import read_log  # large, and seldom needed

        if not done.stdout.strip():
            raise unreadable(done, "it printed nothing")
        try:
            runs = read_log(done.stdout, self.tree, name="its output")
        except ReefError as error:
            raise unreadable(done, error.cause) from error
        if not runs:
            raise unreadable(done, "its log has no runs")
        for run in runs:
            if run.failure:
                raise ReefError(run.failure)
            job.version = job.version or run.version
            job.reports += [structs.replace(report, tie=Tie.CURRENT) for report in run.reports]
            named = {report.path for report in run.reports if Tag.UNCHECKED in report.tags}
            for path, outcome in run.unanalyzed.items():
                if outcome.outcome is not Outcome.UNPARSED:
                    job.fail(path, outcome.detail)
                elif path in named:
                    job.files[path] = outcome
                else:
                    job.unparsed(path, "syntax", outcome.detail, None)

    @cached_property
    def _files(self) -> "GitIgnoreSpec | None":
        chosen = self.setup.settings.files
        return None if chosen is None else patterns(chosen)

    @cached_property
    def _claimed(self) -> list[str]:
        return [p for p in self.tree.paths if self.claims(p) and self.tree.digest(p)]

    @cached_property
    def _own_inputs(self) -> str:
        settings = structs.replace(self.setup.settings, timeout=1)
        return fingerprint(settings, self.inputs_of(""), self.configuration.digest(""))

    @cached_property
    def _all_inputs(self) -> str:
        paths = [p for p in self.tree.paths if self.claims(p) or _CONFIGURATION.search(p)]
        paths = [path for path in paths if path not in self._outputs]
        return fingerprint(self._own_inputs, self.digest_of_files(paths))
