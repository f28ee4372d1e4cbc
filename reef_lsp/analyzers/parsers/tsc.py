"""tsc. It lists the files that it read, and its timings show that it came to an end."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from msgspec import Struct, field

from reef_lsp.analyzers.inputs import fingerprint
from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.process_output import decoded, expect_findings, unreadable
from reef_lsp.anchors.structured.entry import EntryTree, TooLarge, Unreadable
from reef_lsp.anchors.structured.readers import markup
from reef_lsp.files.paths import is_within
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Related, Report, Severity, Span
from reef_lsp.system import links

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
    files: list[str] = field(default_factory=list)
    options: dict[str, object] = field(default_factory=dict, name="compilerOptions")


def check(job: Job, paths: Sequence[str]) -> None:
    has_sources = any(path.endswith((".ts", ".tsx", ".mts", ".cts")) for path in paths)
    for project in _projects(job):
        _check_project(job, project, has_sources)


def _check_project(job: Job, project: str, has_sources: bool, is_narrowed: bool = False) -> None:
    errors, files = _compile(job, project, "--listFiles")
    if [error.code for error in errors] == [_NO_INPUTS] and not has_sources:
        return  # a base for other configurations
    for error in errors:
        path = job.path_of(error.file) if error.file else None
        if path is None or path.endswith(".json"):
            raise ReefError(f"{path or project}: {error.code}: {error.message}")
        if error.code == _NOT_BUILT:
            raise ReefError(f"a reference needs `tsc --build` first: {error.message}")
    # Stopping before the type check, it reports just the errors that can prevent one.
    blockers = _compile(job, project, "--listFilesOnly")[0] if errors else []
    if blockers and len(blockers) >= len(errors):
        reports = [_report(job, error) for error in blockers]
        broken, left_out = {report.path for report in reports}, job.packages.left_out("")
        if not is_narrowed and any(is_within(path, left_out) for path in broken):
            _check_project(job, _narrowed(job, project, broken), has_sources, is_narrowed=True)
            return
        for report in reports:
            job.unparsed(report.path, report.code, report.message, report.span)
        job.stopped_by(reports[0], files)
        return
    for error in errors:
        job.add(_report(job, error))
    for path in files:
        # vue-tsc passes over the rest of a component in which something is left open.
        text = job.tree.text(path) if path.endswith(".vue") and path in job.tree else None
        if text and (line := _left_open(text.content)):
            job.unparsed(path, "syntax", "something is left open", job.ruler(path).flagged(line))
        job.analyzed(path)


def _left_open(content: str) -> int | None:
    try:
        markup.VUE.read(EntryTree(content))
    except Unreadable as error:
        return content.count("\n", 0, error.offsets[0]) + 1
    except TooLarge:
        pass
    return None


def _narrowed(job: Job, project: str, broken: set[str]) -> str:
    """A configuration without the files that `exclude` names. Their declarations may be needed."""
    file, shown, left_out = job.cwd / project, _shown(job, project), job.packages.left_out("")
    paths = {name: job.path_of(str(file.parent / name)) for name in shown.files}
    kept = [
        str(file.parent / name)
        for name, path in paths.items()
        if not is_within(path, left_out) or (".d." in name and path not in broken)
    ]
    # What it would otherwise look for beside the configuration.
    modules = [place / "node_modules" for place in file.parents]
    defaults = {"rootDir": file.anchor, "typeRoots": [str(each / "@types") for each in modules]}
    folder = job.scratch / fingerprint(project)
    folder.mkdir()
    if nearest := next(filter(os.path.isdir, modules), None):
        links.make_link(folder / "node_modules", nearest)
    config = {
        "extends": str(file),
        "files": kept,
        "include": [],
        "references": [{"path": str(file.parent / each.path)} for each in shown.references],
        "compilerOptions": {k: v for k, v in defaults.items() if k not in shown.options},
    }
    (folder / "tsconfig.json").write_text(json.dumps(config))
    return str(folder / "tsconfig.json")


def _compile(job: Job, project: str, listing: str) -> tuple[list[_Error], list[str]]:
    # What it remembers goes by the files' contents, so that cache is sound.
    folder = job.cache() if listing == "--listFiles" and not os.path.isabs(project) else job.scratch
    record = f"{folder / fingerprint(project)}.tsbuildinfo"
    done = job.run(["--project", project, listing, "--tsBuildInfoFile", record])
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


def _projects(job: Job) -> Iterator[str]:
    """The package's configuration and those that it refers to, which `-p` does not check."""
    named = [name for option, name in pairwise(job.args) if option in ("-p", "--project")]
    pending, seen = [job.cwd / (named[-1] if named else "tsconfig.json")], set()
    others = {job.tree.file(path) for f, path in job.packages.marked.items() if f != job.folder}
    while pending:
        file = Path(os.path.normpath(pending.pop(0)))
        file = file / "tsconfig.json" if os.path.isdir(file) else file
        if file in seen or (file in others and not named):
            continue
        seen.add(file)
        yield (project := os.path.relpath(file, job.cwd))
        if "references" in text_of(file):
            pending += [file.parent / each.path for each in _shown(job, project).references]


def _shown(job: Job, project: str) -> _Shown:
    return decoded(job.call(["--project", project, "--showConfig"], ok=(0,)), _Shown)


def _report(job: Job, error: _Error) -> Report:
    related = tuple(
        Related(path, _span(job, path, other), other.message)
        for other in error.related
        if (path := job.path_of(other.file or "")) in job.tree
    )
    path = job.path_of(error.file or "")
    span = _span(job, path, error)
    return Report(error.code, error.message, Severity.ERROR, path, span, related=related)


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
