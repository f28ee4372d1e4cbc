"""tsc. Only its output for terminals has the ends of ranges and the related locations."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from msgspec import Struct, field

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.adapters import javascript
from reef_lsp.analyzers.configuration import fingerprint, text_of
from reef_lsp.analyzers.job import Job, decoded, expect_findings, unreadable
from reef_lsp.analyzers.packages import Marker
from reef_lsp.analyzers.positions import Counting
from reef_lsp.analyzers.project_tool import ProjectTool
from reef_lsp.files.text import Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Related, Report, Severity, Span, Tag

# The colours tell tsc's own lines from the source that it quotes.
_COLOUR = re.compile(r"\x1b\[\d+m")
_PLACE = (
    r"\x1b\[96m(?P<file>.+?)\x1b\[0m"
    r":\x1b\[93m(?P<line>\d+)\x1b\[0m:\x1b\[93m(?P<column>\d+)\x1b\[0m"
)
_HEADING = re.compile(
    rf"(?:{_PLACE} - )?\x1b\[\d+merror\x1b\[0m\x1b\[90m (?P<code>TS\d+): (?P<text>.*)"
)
_RELATED = re.compile(rf"  {_PLACE}(?: - (?P<text>.*))?")
_QUOTED = re.compile(r" *\x1b\[7m *(\d*|\.\.\.)\x1b\[0m (.*)")
_NO_INPUTS, _NOT_BUILT = "TS18003", "TS6305"
_UNUSED = frozenset(f"TS{n}" for n in (6133, 6138, 6192, 6196, 6198, 6199, 6205, 7027, 7028, 2578))


class _Error(Struct):
    file: str | None
    line: int
    column: int
    code: str
    text: list[str]
    end_line: int | None = None
    end_column: int | None = None
    related: list["_Error"] = field(default_factory=list)

    @property
    def message(self) -> str:
        return "\n".join(self.text).strip()


class _Reference(Struct):
    path: str


class _Shown(Struct):
    references: list[_Reference] = field(default_factory=list)


class Tsc(ProjectTool):
    program = "tsc"
    suffixes = javascript.TYPESCRIPT
    input_suffixes = (*javascript.SOURCES, ".json", "pnpm-lock.yaml", "yarn.lock", "bun.lock")
    markers = (Marker("tsconfig.json"),)
    configuration_options = ("-p", "--project")
    needs_configuration = True
    refused_options = (
        "-b",
        "--build",
        "-w",
        "--watch",
        "--init",
        "--noEmit",
        "--pretty",
        "--locale",
    )
    counting = Counting(Unit.UTF16, unicode_line_ends=True)

    def is_source(self, path: str) -> bool:
        return super().is_source(path) or (path.endswith(javascript.JAVASCRIPT) and self._takes_js)

    def is_configuration(self, path: str) -> bool:
        is_named_so = re.search(r"(?:^|/)tsconfig[^/]*\.json$", path)
        return bool(is_named_so) or super().is_configuration(path)

    def installed(self, package: str) -> object:
        return super().installed(package), executables.node_packages(self.setup.tools_root, package)

    def has_work(self, package: str, paths: Sequence[str]) -> bool:
        return True  # it may include files from elsewhere

    def check(self, job: Job, paths: Sequence[str]) -> None:
        for project in self._projects(job):
            earlier, job.reports = job.reports, []
            self._check_project(job, project, paths)
            known = set(earlier)
            job.reports = earlier + [report for report in job.reports if report not in known]

    def _check_project(self, job: Job, project: str, paths: Sequence[str]) -> None:
        errors, files = self._compile(job, project, "--listFiles")
        if [error.code for error in errors] == [_NO_INPUTS] and not paths:
            return  # a base for other configurations
        for error in errors:
            path = job.path_of(error.file) if error.file else None
            if path is None or path.endswith(".json"):
                raise ReefError(f"{path or project}: {error.code}: {error.message}")
            if error.code == _NOT_BUILT:
                raise ReefError(f"a reference needs `tsc --build` first: {error.message}")
        # Stopping before the type check, it reports just the errors that can prevent one.
        blockers = self._compile(job, project, "--listFilesOnly")[0] if errors else []
        if blockers and len(blockers) >= len(errors):
            for error in blockers:
                report = self._report(job, error)
                job.unparsed(report.path, report.code, report.message, report.span)
            self.stopped_by(job, job.reports[0], files)
            return
        for error in errors:
            job.add(self._report(job, error))
        for path in files:
            job.analyzed(path)

    def _compile(self, job: Job, project: str, listing: str) -> tuple[list[_Error], list[str]]:
        folder = job.cache() if listing == "--listFiles" else job.scratch
        options = [
            *("--noEmit", "--emitDeclarationOnly", "false", "--pretty", "true", "--diagnostics"),
            *("--explainFiles", "false", "--traceResolution", "false"),
            *("--incremental", "--tsBuildInfoFile", f"{folder / fingerprint(project)}.tsbuildinfo"),
        ]
        done = job.call([*self.args, "--project", project, listing, *options], ok=(0, 1, 2))
        lines = re.split(r"\r?\n", done.stdout.decode(errors="replace"))
        try:
            errors = list(_errors_in(lines))
        except ValueError as error:
            raise unreadable(done, "it reported on a line that no file has") from error
        # Its timings come last. Only an error in the configuration stops it before them.
        if not any(line.startswith("Total time:") for line in lines):
            if errors and all(e.file is None or e.file.endswith(".json") for e in errors):
                return errors, []
            raise unreadable(done, "its output is cut off" if done.stdout else "it printed nothing")
        expect_findings(done, len(errors))
        files = [job.path_of(line) for line in lines if os.path.isabs(line)]
        is_empty = _NO_INPUTS in (error.code for error in errors)
        if not (files or is_empty or "references" in text_of(job.cwd / project)):
            raise unreadable(done, "it did not name the files that it checked")
        return errors, files

    def _projects(self, job: Job) -> Iterator[str]:
        """The package's configuration and those that it refers to, which `-p` does not check."""
        named = [name for option, name in pairwise(self.args) if option in ("-p", "--project")]
        pending, seen = [job.cwd / (named[-1] if named else "tsconfig.json")], set()
        others = {self.tree.file(path) for f, path in self.marked.items() if f != job.folder}
        while pending:
            file = Path(os.path.normpath(pending.pop(0)))
            file = file / "tsconfig.json" if os.path.isdir(file) else file
            if file in seen or (file in others and not named):
                continue
            seen.add(file)
            yield (project := os.path.relpath(file, job.cwd))
            if "references" in text_of(file):
                shown = decoded(job.call(["--project", project, "--showConfig"], ok=(0,)), _Shown)
                pending += [file.parent / reference.path for reference in shown.references]

    def _report(self, job: Job, error: _Error) -> Report:
        related = tuple(
            Related(path, _span(job, path, other), other.message)
            for other in error.related
            if (path := job.path_of(other.file or "")) in self.tree
        )
        path = job.path_of(error.file or "")
        tags = (Tag.UNNECESSARY,) if error.code in _UNUSED else ()
        span = _span(job, path, error)
        return Report(
            error.code, error.message, Severity.ERROR, path, span, tags=tags, related=related
        )

    @cached_property
    def _takes_js(self) -> bool:
        named = (p for p in self.tree.paths if "tsconfig" in p and p.endswith(".json"))
        texts = [*self.args, *(text_of(self.tree.file(path)) for path in named)]
        # A base from node_modules may turn it on, too.
        pattern = r'allowJs|checkJs|"extends"\s*:\s*\[?\s*"(?!\.\.?/[^.])'
        return any(re.search(pattern, text) for text in texts) or any(
            self.mentions(package, "allowJs|checkJs") for package in self.packages.folders
        )


def _span(job: Job, path: str, error: _Error) -> Span | None:
    return job.ruler(path).flagged(error.line, error.column, error.end_line, error.end_column)


def _errors_in(lines: Sequence[str]) -> Iterator[_Error]:
    """Each is yielded at its heading, and filled in from the lines that follow."""
    error = current = None
    for line in lines:
        if heading := _HEADING.fullmatch(line):
            error = current = _from_heading(heading, heading["code"])
            yield error
        elif error is None or current is None:
            continue
        elif heading := _RELATED.fullmatch(line):
            current = _from_heading(heading, "")
            error.related.append(current)
        elif quoted := _QUOTED.fullmatch(line):
            if quoted[1].isdigit():
                current.end_line = int(quoted[1])
            elif not quoted[1]:
                current.end_column = len(_COLOUR.sub("", quoted[2])) + 1
        elif line.startswith("  "):
            current.text.append(line)
        elif line:
            error = None


def _from_heading(heading: re.Match[str], code: str) -> _Error:
    text = _COLOUR.sub("", heading["text"] or "")
    return _Error(
        heading["file"], int(heading["line"] or 0), int(heading["column"] or 0), code, [text]
    )
