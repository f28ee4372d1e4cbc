"""clang-tidy, on one source file at a time. A header is checked through those that include it."""

import os
import re
from collections.abc import Sequence
from typing import TypeVar

import msgspec
import yaml
from msgspec import Struct

from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import compiled
from reef_lsp.analyzers.process_output import complaint, unreadable
from reef_lsp.analyzers.rule_ids import is_in
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Related, Report, Severity
from reef_lsp.system.process import Completed

T = TypeVar("T")

_INCLUDED = re.compile(r"^\.+ (.+)", re.MULTILINE)
# With `-v`, the compiler says where it runs, and that it has begun.
_BEGUN = b"End of search list.\n"
_FOLDER = re.compile(r'(")?-fdebug-compilation-dir=((?(1)[^"\n]|\S)+)')


class _Range(Struct, rename="pascal"):
    file_path: str
    file_offset: int
    length: int


class _Replacement(Struct, rename="pascal"):
    file_path: str
    offset: int
    length: int
    replacement_text: str


class _TidyMessage(Struct, rename="pascal"):
    message: str
    file_path: str
    file_offset: int
    replacements: list[_Replacement] = []
    ranges: list[_Range] = []


class _TidyDiagnostic(Struct, rename="pascal"):
    diagnostic_name: str
    diagnostic_message: _TidyMessage
    level: str
    build_directory: str = ""
    notes: list[_TidyMessage] = []


class _Export(Struct, rename="pascal"):
    diagnostics: list[_TidyDiagnostic] = []


class _Configuration(Struct, rename="pascal"):
    checks: str
    header_filter_regex: str = ""
    exclude_header_filter_regex: str = ""


def check(job: Job, paths: Sequence[str]) -> None:
    has_database = os.path.isfile(job.cwd / "build/compile_commands.json")
    options = ["-p=build"] if has_database and not job.packages.has_option("-p") else []
    configurations: dict[str, _Configuration] = {}
    sources = [path for path in paths if not compiled.is_header(path)]
    read, stopped = set[str](), dict[str, str]()
    for path in sources:
        if (folder := os.path.dirname(path)) not in configurations:
            done = job.run([job.argument(path)], "--dump-config")
            configurations[folder] = _decoded(done, _Configuration, done.stdout)
        headers, fault = _check_file(job, path, options, configurations[folder])
        if fault:
            stopped |= dict.fromkeys([path, *headers], fault)
        read |= {path, *headers}
    for path in paths:
        # It may have stopped before it came to a header.
        if path not in job.files and stopped and (path in stopped or path not in read):
            job.fail(path, stopped.get(path) or next(iter(stopped.values())))
    compiled.settle(job, paths, read)


def _check_file(
    job: Job, path: str, options: Sequence[str], configuration: _Configuration
) -> tuple[list[str], str]:
    """Returns the headers that it reports on, and why it did not finish, if so."""
    export = job.scratch / "fixes.yaml"
    export.unlink(missing_ok=True)
    done = job.run([job.argument(path)], *options, ok=range(-64, 256))
    setup, has_begun, rest = done.stderr.rpartition(_BEGUN)
    log, folder = rest.decode(errors="replace"), _FOLDER.search(setup.decode(errors="replace"))
    done = Completed(done.code, done.stdout, _INCLUDED.sub("", log).encode())
    if b"no checks enabled" in done.stderr:
        raise ReefError("it has no checks", "Enable some in its configuration.")
    said = _decoded(done, _Export, export.read_bytes()).diagnostics if export.exists() else []
    reports = [_report(job, diagnostic) for diagnostic in said]
    headers = [
        job.path_of(os.path.join(folder[2] if folder else "", name))
        for name in _INCLUDED.findall(log)
        if _matches(configuration.header_filter_regex, name)
        if not _matches(configuration.exclude_header_filter_regex, name)
    ]
    if errors := [each for each in reports if is_in(job.definition.rules.syntax, each.code)]:
        for error in (error for error in errors if error.path in job.tree):
            job.add(error)
        return headers, f"{path} does not compile: {errors[0].message}"
    if not has_begun or done.code not in (0, 1) or (done.code and not reports):
        return headers, f"it {done.ending} on {path}: {complaint(done) or 'no output'}"
    for report in reports:
        job.add(report)
    return headers, ""


def _matches(pattern: str, name: str) -> bool:
    try:
        return bool(pattern and re.search(pattern, name))
    except re.error:  # it matches nothing with such a filter
        return False


def _decoded(done: Completed, kind: type[T], data: bytes) -> T:
    try:
        value = yaml.load(data.decode(errors="replace"), yaml.BaseLoader)
        return msgspec.convert(value, kind, strict=False)
    except (yaml.YAMLError, msgspec.ValidationError) as error:
        raise unreadable(done, "its YAML is missing or cut off") from error


def _report(job: Job, said: _TidyDiagnostic) -> Report:
    def path_of(name: str) -> str:
        return job.path_of(os.path.join(said.build_directory, name)) if name else "."

    def placed(it: _TidyMessage) -> Related:
        path, start = path_of(it.file_path), it.file_offset
        around = (r for r in it.ranges if r.file_path == it.file_path and r.file_offset <= start)
        ends = (end for r in around if (end := r.file_offset + r.length) > start)
        span = job.ruler(path).flagged_between(start, next(ends, start))
        return Related(path, span if path in job.tree else None, it.message)

    message = said.diagnostic_message
    main, parts, fixes = placed(message), message.replacements, []
    if {path_of(part.file_path) for part in parts} == {main.path}:
        between = job.ruler(main.path).between
        edits = (Edit(between(p.offset, p.offset + p.length), p.replacement_text) for p in parts)
        # It does not say which are safe, and one that renames knows only this file's uses.
        fixes.append(Fix(f"Fix {said.diagnostic_name}", tuple(edits)))
    return Report(
        said.diagnostic_name,
        main.message,
        Severity.ERROR if said.level == "Error" else Severity.WARN,
        main.path,
        main.span,
        related=tuple(note for note in map(placed, said.notes) if note.span),
        fixes=tuple(fixes),
    )
