"""pyright, and its fork basedpyright."""

import contextlib
import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec import Struct, field

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.adapters import python
from reef_lsp.analyzers.configuration import fingerprint
from reef_lsp.analyzers.job import Job, decoded, expect_findings, unreadable
from reef_lsp.analyzers.packages import Marker, marked_folders, tool_table
from reef_lsp.analyzers.positions import Counting
from reef_lsp.analyzers.project_tool import ProjectTool
from reef_lsp.files import disk
from reef_lsp.files.text import Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Tag

_SHARED = (Marker("pyrightconfig.json"), tool_table("pyright"))
_BASELINE = ".basedpyright/baseline.json"
_BASED = (tool_table("basedpyright"), Marker(".basedpyright/"))
_TIMED = re.compile(r"^\d+ms: (.+?)\r?$", re.M)
# It checks with defaults in place of what it could not read, and can still exit with 0.
_COMPLAINT = re.compile(r"^.*(?:config|pyproject|invalid|does not exist).*", re.I | re.M)
_UNNECESSARY = re.compile(r"report(?:Unused(?:Import|Variable|Class|Function|Parameter)|Unreach)")
_SEVERITIES = {"error": Severity.ERROR, "warning": Severity.WARN}


class _Position(Struct, gc=False):
    line: int
    character: int


class _Range(Struct, gc=False):
    start: _Position
    end: _Position


class _Row(Struct, gc=False):
    file: str
    severity: str
    message: str
    range: _Range | None = None
    rule: str | None = None


class _Summary(Struct):
    files: int = field(name="filesAnalyzed")


class _Output(Struct, rename="camel"):
    version: str
    general_diagnostics: list[_Row]
    summary: _Summary


class Pyright(ProjectTool):
    program = "pyright"
    alternative = "basedpyright"
    suffixes = python.SOURCES
    input_suffixes = python.INPUTS
    markers: ClassVar[tuple[Marker, ...]] = _SHARED
    configuration_options = ("-p", "--project")
    refused_options = (
        *("-w", "--watch", "--createstub", "--verifytypes", "--writebaseline", "--stats"),
        *("--gitlabcodequality", "--verbose", "--dependencies", "--threads", "--baselinefile"),
    )
    variables = ("PYTHONPATH",)
    # The wrapper on PyPI would ask for newer versions, and say so in the middle of the output.
    environment: ClassVar = {"PYRIGHT_PYTHON_IGNORE_WARNINGS": "1", "GITHUB_ACTIONS": None}
    counting = Counting(Unit.UTF16, first_column=0, counts_bom=True)
    rules_page = "https://github.com/microsoft/pyright/blob/main/docs/configuration.md"

    def detected(self) -> str | None:
        reason = super().detected()
        return reason if reason and self._variant() == self.program else None

    def installed(self, package: str) -> object:
        chosen = python.interpreter(self.setup, package) or shutil.which("python3")
        named = self.values_of(package, "pythonpath") + [
            f"{folder}/{name}/bin/python"
            for folder in self.values_of(package, "venv[Pp]ath")
            for name in self.values_of(package, "venv")
        ]
        own = executables.installed_beside(chosen), python.installed_for(self.setup, package, named)
        return super().installed(package), own

    def within_reach(self, unlisted: Sequence[str]) -> object:
        return self.stamps_of_files(unlisted)  # it does not name the files that it only imports

    def check(self, job: Job, paths: Sequence[str]) -> None:
        done = job.call(["--outputjson", *self.options(job)])
        if fault := _COMPLAINT.search(done.stderr.decode(errors="replace")):
            raise ReefError(fault[0].strip(), "Correct its configuration.")
        # Basedpyright first says what it did to the copy of its baseline.
        output = decoded(done, _Output, done.stdout[done.stdout.find(b"\n{") + 1 :])
        expect_findings(done, len(output.general_diagnostics))
        job.version = output.version
        for row in output.general_diagnostics:
            self._add(job, row)
        for path in self._checked(job, output.summary.files):
            job.analyzed(path)

    def options(self, job: Job) -> list[str]:
        own = python.interpreter(self.setup, job.folder)
        if own is None or self.has_option("--pythonpath", "-v", "--venvpath"):
            return list(self.args)
        return ["--pythonpath", own, *self.args]

    def _add(self, job: Job, row: _Row) -> None:
        path = job.path_of(row.file)
        ruler, span = job.ruler(path), None
        if row.range:
            start, end = row.range.start, row.range.end
            span = ruler.flagged(start.line + 1, start.character, end.line + 1, end.character)
        message = row.message.replace("\xa0", " ")
        # Syntax errors have no rule, but neither do some errors in code that parses.
        if not row.rule and row.severity == "error" and python.syntax_error(ruler.text):
            job.unparsed(path, "syntax", message, span)
            return
        code = row.rule or row.severity
        tags = (Tag.UNNECESSARY,) if _UNNECESSARY.match(code) else ()
        job.add(
            Report(
                code,
                message,
                _SEVERITIES.get(row.severity, Severity.INFO),
                path,
                span,
                url=f"{self.rules_page}#{code}" if row.rule else None,
                tags=(Tag.DEPRECATED,) if code == "reportDeprecated" else tags,
            )
        )

    def _checked(self, job: Job, count: int) -> list[str]:
        """Its JSON only counts the files. Naming them takes a second run, so remember the names."""
        sources = list(filter(self.claims, self.tree.paths))
        inputs = self.inputs_of(job.folder), self.configuration.digest(job.folder)
        key, record = fingerprint(count, sources, inputs), job.cache() / "files.json"
        with contextlib.suppress(OSError, msgspec.MsgspecError, KeyError):
            return msgspec.json.decode(record.read_bytes(), type=dict[str, list[str]])[key]
        done = job.call(["--stats", "--verbose", "--skipunannotated", *self.options(job)])
        timings = done.stdout.decode(errors="replace").partition("Analysis time by file")[2]
        paths = [job.path_of(_file_name(name)) for name in _TIMED.findall(timings)]
        if len(paths) < count or not paths:
            raise unreadable(done, "it did not name the files that it checked")
        with contextlib.suppress(OSError):
            disk.write_atomically(record, msgspec.json.encode({key: paths}))
        return paths

    def _variant(self) -> str:
        """The two share their configuration files, so go by what is installed."""
        root, package = self.setup.tools_root, self.packages.folders[0]
        if marked_folders(self.tree, _BASED):
            return "basedpyright"
        for name in ("basedpyright", "pyright"):
            if executables.in_project(name, root, package):
                return name
        only_based = not executables.find("pyright", root) and executables.find(
            "basedpyright", root
        )
        return "basedpyright" if only_based else "pyright"


class BasedPyright(Pyright):
    program = "basedpyright"
    alternative = "pyright"
    markers = (*_SHARED, *_BASED)
    rules_page = "https://docs.basedpyright.com/latest/configuration/config-files/"

    def options(self, job: Job) -> list[str]:
        """It prunes its baseline whenever an error has gone, so it gets a copy."""
        baseline = job.cwd / _BASELINE
        for file, text in self.configuration.files(job.folder).items():
            named = re.search(r"""\bbaselineFile["']?\s*[:=]\s*["']([^"']+)""", text)
            if named and (file.parent == job.cwd or not os.path.exists(baseline)):
                baseline = file.parent / named[1]
        if not os.path.isfile(baseline):
            return super().options(job)
        copy = shutil.copyfile(baseline, job.scratch / "baseline.json")
        return ["--baselinefile", str(copy), *super().options(job)]


def _file_name(printed: str) -> str:
    from urllib.parse import unquote

    if not printed.startswith("file://"):
        return printed
    return str(Path(re.sub(r"^/(?=[A-Za-z]:)", "", unquote(printed.removeprefix("file://")))))
