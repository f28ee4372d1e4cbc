"""What analyzers that compile a whole module have in common."""

import os
import re
from collections.abc import Collection, Iterable, Sequence

from reef_lsp.analyzers.executables import upwards
from reef_lsp.analyzers.job import Job
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report

_GO_ERROR = re.compile(r"^(?P<path>.+?\.go):(?P<line>\d+):(?P<column>\d+): (?P<message>.+)", re.M)
_NO_GO_PACKAGE = re.compile(r"(?:^|/)(?:[._]|(?:testdata|vendor)(?:/|$))")
_OFFLINE = re.compile(r"(\S+): module lookup disabled by GOPROXY=off")


def is_header(path: str) -> bool:
    return path.endswith((".h", ".hh", ".hpp", ".hxx", ".ipp"))


def settle(job: Job, paths: Iterable[str], compiled: Collection[str]) -> None:
    """The build itself leaves the others out, as it does those for another platform."""
    flagged = {report.path for report in job.reports}
    for path in paths:
        if path in compiled or path in flagged:
            job.analyzed(path)
        else:
            job.excluded(path)


def stop(job: Job, errors: Sequence[Report], paths: Collection[str]) -> None:
    """After a compile error, no file is known to have been checked."""
    own = [error for error in errors if error.path in paths]
    first = (own or errors)[0]
    said = " ".join(first.message.split())[:400]
    place = f"{first.path}:{first.span.line}" if first.span else first.path
    if not own:
        raise ReefError(said if first.path == "." else f"{place}: {said}")
    for path in paths:
        job.fail(path, f"{place} does not compile: {said}")
    for error in own:
        job.unparsed(error.path, error.code, error.message, error.span)


def stop_go(job: Job, errors: Sequence[Report], paths: Collection[str]) -> None:
    """The compiler's own errors come as one text for each package."""
    require_go_modules("\n".join(error.message for error in errors))
    placed = []
    for error in errors:
        inner = [
            Report(error.code, said["message"], error.severity, path, span)
            for said in _GO_ERROR.finditer(error.message)
            if (path := job.path_of(said["path"])) in paths
            for span in [job.ruler(path).flagged(int(said["line"]), int(said["column"]))]
        ]
        placed += inner or [error]
    stop(job, placed, paths)


def require_go_modules(said: str) -> None:
    if missing := _OFFLINE.search(said):
        raise ReefError(f"{missing[1]} is not downloaded, so run `go mod download`")


def go_patterns(job: Job, paths: Sequence[str]) -> list[str]:
    """`./...`, less the folders that are excluded or have a configuration of their own."""
    places = (*upwards(job.tree.root, job.folder), *job.tree.root.parents)
    if not any(os.path.isfile(place / "go.mod") for place in places):
        for path in paths:
            job.fail(path, "it is in no Go module")
        return []
    holes = [*job.packages.left_out(job.folder), *job.packages.inside(job.folder)]
    holes = [f"./{hole}/" for hole in holes if os.path.isdir(job.cwd / hole)]
    holes = [hole for hole in holes if not os.path.isfile(job.cwd / hole / "go.mod")]
    patterns = set()
    # Go's tools pass over a module in `testdata`, say, unless they are started there.
    above = max(
        (f for f in job.packages.marked if f"{job.folder}/".startswith(f"{f}/")), default=""
    )
    between = job.folder.removeprefix(above)
    for folder in {name.rpartition("/")[0] for name in job.arguments(paths)}:
        if not _NO_GO_PACKAGE.search(between + folder[1:]):
            starts = (f"{folder}/"[: slash.end()] for slash in re.finditer("/", f"{folder}/"))
            whole = (start for start in starts if not any(h.startswith(start) for h in holes))
            patterns.add(next((f"{start}..." for start in whole), folder))
    if not patterns:
        settle(job, paths, ())
    return sorted(patterns)
