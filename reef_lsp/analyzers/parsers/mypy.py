"""mypy. Its verbose log tells which files it read, and its JUnit report how much it printed."""

import os
import re
from collections.abc import Sequence

from msgspec import Struct, structs

from reef_lsp.analyzers import inputs
from reef_lsp.analyzers.job import Job
from reef_lsp.analyzers.packages import text_of
from reef_lsp.analyzers.parsers.mypy_files import guarded_cache, shadow_options
from reef_lsp.analyzers.process_output import decoded, expect_findings, failure, unreadable
from reef_lsp.files.names import folded
from reef_lsp.files.paths import is_within, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity
from reef_lsp.system.process import Completed

_READ = re.compile(r"^LOG:  (?:Parsing (.+) \(.+\)|Metadata fresh for .+?: file (.+?))\r?$", re.M)
_FOUND = re.compile(r"""^LOG:  Found source: +BuildSource\(path=['"](.+?)['"], module=""", re.M)
_PLAIN_ERROR = re.compile(
    r"^(.+?)(?::(\d+))?(?::\d+)*: error: (.+?)(?:  \[([\w-]+)\])?\r?$", re.MULTILINE
)
_ANY_CODE = range(-64, 256)


class _MypyError(Struct, gc=False):
    file: str
    line: int
    column: int
    message: str
    severity: str
    end_line: int | None = None
    end_column: int | None = None
    hint: str | None = None
    code: str | None = None


def check(job: Job, paths: Sequence[str]) -> None:
    sources = [path for path in job.tree.paths if path.endswith((".py", ".pyi"))]
    environment = inputs.installed(job.setup, job.packages)
    cache = guarded_cache(job.cache(), job.tree, sources, environment)
    # The native parser, which workers imply, miscounts columns after multi-byte text.
    classic = [] if job.is_older_than("2") else ["--no-native-parser", "--num-workers=0"]
    done = _call(job, paths, sources, f"--cache-dir={cache}", *classic)
    if classic and done.code == 2 and b'"code": "syntax"' in done.stdout:
        # The classic one knows only the syntax of the Python that runs it.
        own_cache = cache if cache == os.devnull else os.path.join(cache, "native")
        junit = (job.scratch / "junit.xml").read_bytes()
        native = _call(job, paths, sources, f"--cache-dir={own_cache}", "--num-workers=0")
        if native.code in (0, 1) and b'"code": "syntax"' not in native.stdout:
            done = native
        else:
            (job.scratch / "junit.xml").write_bytes(junit)
    log = done.stderr.decode(errors="replace")
    said = "\n".join(line for line in log.splitlines() if not line.startswith("LOG:"))
    done = structs.replace(done, stderr=said.encode())
    read = [job.path_of(parsed or cached) for parsed, cached in _READ.findall(log)]
    guarded_cache(job.cache(), job.tree, read, environment)
    rows = _rows(job, done)
    if done.code == 2:
        _blocked(job, done, rows, [*paths, *(p for p in sources if job.packages.owner(p) is None)])
        return
    if "LOG:  Build finished" not in log:
        raise unreadable(done, "it did not say that it finished")
    for row in rows:
        _add(job, row)
    for path in read:
        job.analyzed(path)


def _call(job: Job, paths: Sequence[str], sources: Sequence[str], *first: str) -> Completed:
    options = list(first)
    if job.setup.ignore_comments:
        options.append(f"@{shadow_options(job.scratch, job.tree, sources)}")
    own = job.packages.python(job.folder)
    if own and not job.packages.mentions(r"python.executable|no.site.packages", job.folder):
        options.append(f"--python-executable={own}")
    left_out = job.packages.left_out(job.folder)
    done = job.run([], *options, *_excluding(job, left_out), ok=_ANY_CODE)
    if done.code == 2 and b"Missing target module" in done.stderr:
        others = [*left_out, *_foreign(job, paths)]
        done = job.run(["."], *options, *_excluding(job, others), ok=_ANY_CODE)
    elif done.code == 2 and left_out and b"There are no .py[i] files" in done.stderr:
        done = job.run([], *options, ok=_ANY_CODE)  # its `files` name a folder that is excluded
    # No pattern takes out what its `files` name, so if such a file stops it, it gets the others.
    found = _FOUND.findall(done.stderr.decode(errors="replace")) if done.code == 2 else []
    kept = [name for name in found if not is_within(job.path_of(name), job.packages.left_out(""))]
    if 0 < len(kept) < len(found):
        (job.scratch / "kept").write_bytes(
            os.fsencode("\n".join(os.path.join(".", n) for n in kept))
        )
        done = job.run([f"@{job.scratch / 'kept'}"], *options, ok=_ANY_CODE)
    return done


def _excluding(job: Job, names: Sequence[str]) -> list[str]:
    """They are still read where an import leads there."""
    names = [re.escape(to_os(name)) for name in names if "\n" not in name]
    if not names:
        return []
    file = job.scratch / "excluded"
    file.write_bytes(os.fsencode(f"--exclude=^(?:{'|'.join(names)})(?:/|$)"))
    return [f"@{file}"]


def _foreign(job: Job, paths: Sequence[str]) -> list[str]:
    """Other packages, and folders such as `build/`, whose modules would clash with ours."""
    own = {folded(job.argument(path).split("/")[1]) for path in paths}  # git may spell it otherwise
    folders = [entry.name for entry in os.scandir(job.cwd) if entry.is_dir()]
    return sorted({*job.packages.inside(job.folder), *(n for n in folders if folded(n) not in own)})


def _rows(job: Job, done: Completed) -> list[_MypyError]:
    lines = [line for line in done.stdout.splitlines() if line.startswith(b"{")]
    rows = [decoded(done, _MypyError, line) for line in lines if done.code in (0, 1, 2)]
    if done.code == 2 and not rows:  # older ones print what stops them early as plain text
        plain = _PLAIN_ERROR.findall((done.stdout + b"\n" + done.stderr).decode(errors="replace"))
        rows = [
            _MypyError(file, int(line), -1, message, "error", code=code or None)
            for file, line, message, code in plain
            if line
        ]
    if done.code not in (0, 1, 2) or (done.code == 2 and not rows):
        raise failure(done)
    report, errors = text_of(job.scratch / "junit.xml"), sum(r.severity == "error" for r in rows)
    if not report or report.count('"severity": "error"') > errors:
        raise unreadable(done, "its output is cut off" if rows else "it printed nothing")
    expect_findings(done, len(rows))
    return rows


def _blocked(job: Job, done: Completed, rows: list[_MypyError], paths: Sequence[str]) -> None:
    blockers = [r for r in rows if r.severity == "error" and r.code in (None, "syntax")]
    if b"INTERNAL ERROR" in done.stderr:
        raise failure(done)
    if not blockers:
        raise ReefError(f"{rows[-1].file}: {rows[-1].message}")
    for row in blockers:
        path = job.path_of(row.file)
        if row.line < 1:
            raise ReefError(f"{path}: {row.message}", " ".join((row.hint or "").split()))
        # Python counts the column of a syntax error in another way.
        job.unparsed(path, "syntax", row.message, job.ruler(path).flagged(row.line))
    job.stopped_by(job.reports[0], paths)


def _add(job: Job, row: _MypyError) -> None:
    path = job.path_of(row.file)
    span = job.ruler(path).flagged(row.line, row.column, row.end_line, row.end_column)
    if row.severity == "note" and row.message.endswith(" defined here"):
        return  # mypy 1 prints it apart from the error that it explains, in any order
    message = f"{row.message}\n{row.hint}" if row.hint else row.message
    severity = Severity.ERROR if row.severity == "error" else Severity.INFO
    job.add(Report(row.code or "misc", message, severity, path, span))
