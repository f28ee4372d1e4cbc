"""Clippy, once for each Cargo workspace. The compiler's dependency files name what it read."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from reef_lsp.analyzers.executables import upwards
from reef_lsp.analyzers.inputs import fingerprint, key_of
from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.parsers import compiled
from reef_lsp.analyzers.process_output import decoded, unreadable
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Edit, Fix, Report, Severity, Span
from reef_lsp.system.links import make_link

_MANIFEST, _LOCK = "Cargo.toml", "Cargo.lock"
_DENIED = re.compile(r"#!?\[(?:deny|forbid)\(|`-[DF] ")
_OFFLINE = re.compile(
    r"error: ((?:no matching package|failed to (?:download|get|select)).*)(?s:.*)offline"
)
_READ = re.compile(r"^([^#\n].*):$", re.MULTILINE)


class _Expansion(Struct):
    span: "_Span"


class _Span(Struct):
    file_name: str
    line_start: int
    column_start: int
    line_end: int
    column_end: int
    is_primary: bool
    suggested_replacement: str | None = None
    suggestion_applicability: str | None = None
    expansion: _Expansion | None = None


class _Code(Struct):
    code: str


class _RustcDiagnostic(Struct):
    message: str
    level: str
    spans: list[_Span]
    children: list["_RustcDiagnostic"]
    code: _Code | None = None
    rendered: str | None = None


class _CargoMessage(Struct):
    reason: str
    message: _RustcDiagnostic | None = None
    success: bool = False


def check(job: Job, paths: Sequence[str]) -> None:
    by_crate: dict[Path, list[str]] = defaultdict(list)
    by_workspace: dict[Path, list[str]] = defaultdict(list)
    for path in paths:
        places = (*upwards(job.tree.root, path.rpartition("/")[0]), *job.tree.root.parents)
        if crate := next((p for p in places if os.path.isfile(p / _MANIFEST)), None):
            by_crate[crate].append(path)
        else:
            job.fail(path, "it is in no Cargo package")
    errors = []
    for crate, own in by_crate.items():
        try:
            words = ["locate-project", "--workspace", "--message-format=plain"]
            done = job.call(words, ok=(0,), cwd=crate)
            if not done.stdout.strip():
                raise unreadable(done, "it printed nothing")
            by_workspace[Path(os.fsdecode(done.stdout.strip())).parent] += own
        except ReefError as error:
            errors.append((own, error))
    for workspace, own in by_workspace.items():
        try:
            _check_workspace(job, workspace, own)
        except ReefError as error:
            errors.append((own, error))
    if errors and sum(len(own) for own, _ in errors) == len(paths):
        raise errors[0][1]
    for own, failure in errors:
        for path in own:
            job.fail(path, failure.cause)


def _check_workspace(job: Job, workspace: Path, paths: Collection[str]) -> None:
    cache = job.cache() / fingerprint(str(workspace))[:12]
    has_lock = (workspace / _LOCK).exists()
    manifest = (workspace if has_lock else _linked(job, workspace, cache / "links")) / _MANIFEST
    # Cargo goes by modification times, and replays old warnings. Other options make it lint again.
    mark = f"--cfg=reef_{fingerprint(key_of(job.setup, job.packages))}"
    end = job.args.index("--") if "--" in job.args else len(job.args)
    options = [
        *(f"--manifest-path={manifest}", f"--target-dir={cache / 'target'}"),
        *["--locked"] * has_lock,
        *["--workspace"] * (not job.packages.has_option("-p", "--package", "--workspace", "--all")),
    ]
    words = job.filled(job.definition.command or (), [*options, *job.args[:end]], ())
    # A lint that is denied would keep it from the crates that depend on this one.
    words += ["--", *job.args[end + 1 :], "--cap-lints=warn", mark]
    done = job.call(words, ok=(0, 101), cwd=workspace)
    lines = (line for line in done.stdout.splitlines() if line.startswith(b'{"reason"'))
    messages = [decoded(done, _CargoMessage, line) for line in lines]
    said = [m.message for m in messages if m.message and (m.message.spans or m.message.code)]
    denied = {d.code.code for d in said if d.code and _DENIED.search(d.rendered or "")}
    if errors := [_report(job, workspace, d, denied) for d in said if d.level.startswith("error")]:
        return compiled.stop(job, errors, paths)
    if done.code and (said_offline := _OFFLINE.search(done.stderr.decode(errors="replace"))):
        raise ReefError(f"{said_offline[1]}, so run `cargo fetch`")
    if done.code or not any(m.reason == "build-finished" and m.success for m in messages):
        raise unreadable(done, "did not finish the build")
    for diagnostic in said:
        job.add(_report(job, workspace, diagnostic, denied))
    read = {_path(job, workspace, name) for name in _names_read(cache / "target", mark)}
    if not read:
        raise ReefError("it built the workspace, but linted no crate")
    return compiled.settle(job, paths, read)


def _linked(job: Job, workspace: Path, links: Path) -> Path:
    """The workspace as links to its files, where Cargo can write the lock file that it lacks."""
    root = Path(os.path.realpath(job.tree.root))
    top = root if workspace.is_relative_to(root) else workspace
    shutil.rmtree(links, ignore_errors=True)
    inner = workspace.relative_to(top)
    for folder in (inner, *inner.parents):
        (links / folder).mkdir(parents=True, exist_ok=True)
        for name in set(os.listdir(top / folder)) - set(os.listdir(links / folder)):
            make_link(links / folder / name, top / folder / name)
    return links / inner


def _names_read(target: Path, mark: str) -> Iterator[str]:
    for folder, below, names in os.walk(target):
        below[:] = set(below) - {"incremental", ".fingerprint"}
        for name in (name for name in names if name.endswith(".d")):
            text = os.fsdecode(Path(folder, name).read_bytes())
            if mark in text:
                yield from (name.replace("\\ ", " ") for name in _READ.findall(text))


def _path(job: Job, workspace: Path, name: str) -> str:
    """A name is absolute if it lies outside the workspace, and may then lead through the links."""
    return job.path_of(os.path.realpath(name) if os.path.isabs(name) else str(workspace / name))


def _report(job: Job, workspace: Path, said: _RustcDiagnostic, denied: Collection[str]) -> Report:
    code = said.code.code if said.code else said.level
    is_error = code in denied or said.level != "warning"
    severity = Severity.ERROR if is_error else Severity.WARN
    at = next((span for span in said.spans if span.is_primary), None)
    while at and at.expansion and _path(job, workspace, at.file_name) not in job.tree:
        at = at.expansion.span  # where another crate's macro is used
    if at is None:
        return Report(code, said.message, severity, ".")
    path, fixes = _path(job, workspace, at.file_name), []
    ruler = job.ruler(path)
    for child in said.children:
        parts = [part for part in child.spans if part.suggested_replacement is not None]
        edits = tuple(
            Edit(
                Span(
                    *ruler.position(part.line_start, part.column_start),
                    *ruler.position(part.line_end, part.column_end),
                ),
                part.suggested_replacement or "",
            )
            for part in parts
        )
        kinds = {part.suggestion_applicability for part in parts}
        is_choice = len({edit.span for edit in edits}) < len(edits)
        is_here = {part.file_name for part in parts} == {at.file_name}
        if is_here and not is_choice and "HasPlaceholders" not in kinds:
            fixes.append(Fix(child.message, edits, kinds == {"MachineApplicable"}))
    span = ruler.flagged(at.line_start, at.column_start, at.line_end, at.column_end)
    return Report(code, said.message, severity, path, span, fixes=tuple(fixes))
