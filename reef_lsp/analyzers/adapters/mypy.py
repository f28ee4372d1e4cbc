"""mypy. Its verbose log tells which files it read, and its JUnit report how much it printed."""

import contextlib
import io
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

import msgspec
from msgspec import Struct, structs

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.adapters import python
from reef_lsp.analyzers.configuration import text_of
from reef_lsp.analyzers.job import Job, decoded, expect_findings, failure, unreadable
from reef_lsp.analyzers.packages import Marker, tool_table
from reef_lsp.analyzers.positions import Counting
from reef_lsp.analyzers.project_tool import ProjectTool
from reef_lsp.gate.process import Completed
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Related, Report, Severity, Tag
from reef_lsp.tree import disk
from reef_lsp.tree.paths import to_os
from reef_lsp.tree.text import Unit

_READ = re.compile(r"^LOG:  (?:Parsing (.+) \(.+\)|Metadata fresh for .+?: file (.+?))\r?$", re.M)
_BAD_CONFIGURATION = re.compile(r"^(?!LOG:).*\.(?:ini|toml|cfg): (?!note:).*", re.M)
_IGNORE = re.compile(r"#\s*type:\s*ignore\b")
_TAGS = {
    "unused-ignore": (Tag.UNNECESSARY,),
    "unreachable": (Tag.UNNECESSARY,),
    "redundant-cast": (Tag.UNNECESSARY,),
    "deprecated": (Tag.DEPRECATED,),
}


class _Row(Struct, gc=False):
    file: str
    line: int
    column: int
    message: str
    severity: str
    end_line: int | None = None
    end_column: int | None = None
    hint: str | None = None
    code: str | None = None


class Mypy(ProjectTool):
    program = "mypy"
    suffixes = python.SOURCES
    input_suffixes = python.INPUTS
    markers = (
        Marker("mypy.ini"),
        Marker(".mypy.ini"),
        tool_table("mypy"),
        Marker("setup.cfg", r"^\[mypy\]"),
    )
    user_configuration = ("~/.config/mypy/config", "~/.mypy.ini")
    configuration_options = ("--config-file",)
    refused_options = ("--install-types", "-O", "--output", "--junit-xml", "--cache-dir", "--help")
    variables = ("MYPYPATH", "PYTHONPATH")
    environment: ClassVar = {
        "MYPY_CACHE_DIR": None,
        "MYPY_NUM_WORKERS": None,
        "MYPY_FORCE_COLOR": None,
    }
    counting = Counting(Unit.BYTES, first_column=0)
    sees_past_comments = True

    def installed(self, package: str) -> object:
        own = python.interpreter(self.setup, package)
        return super().installed(package), executables.installed_beside(own)

    def check(self, job: Job, paths: Sequence[str]) -> None:
        done = self._call(job, paths)
        log = done.stderr.decode(errors="replace")
        said = "\n".join(line for line in log.splitlines() if not line.startswith("LOG:"))
        done = structs.replace(done, stderr=said.encode())
        if fault := _BAD_CONFIGURATION.search(said):  # mypy goes on without the setting
            raise ReefError(fault[0], "Correct its configuration.")
        rows = self._rows(job, done)
        if done.code == 2:
            self._blocked(job, done, rows, paths)
            return
        if "LOG:  Build finished" not in log:
            raise unreadable(done, "it did not say that it finished")
        for row in rows:
            self._add(job, row)
        for parsed, cached in _READ.findall(log):
            job.analyzed(job.path_of(parsed or cached))
        for report in job.reports:
            job.analyzed(report.path)

    def _call(self, job: Job, paths: Sequence[str]) -> Completed:
        options = [
            *("--verbose", "--output=json", "--no-install-types", "--interactive", "--no-pretty"),
            *(f"--junit-xml={job.scratch / 'junit.xml'}", "--junit-format=global"),
            *("--soft-error-limit=-1", f"--cache-dir={self._cache(job)}", *self._shadows(job)),
        ]
        if not self.version_of(job).startswith(("0.", "1.")):
            # The native parser, which workers imply, miscounts columns after multi-byte text.
            options += ["--no-native-parser", "--num-workers=0"]
        own = python.interpreter(self.setup, job.folder)
        if own and not self.mentions(job.folder, r"python.executable|no.site.packages"):
            options.append(f"--python-executable={own}")
        done = job.call([*options, *self.args], ok=range(-64, 256))
        if done.code == 2 and b"Missing target module" in done.stderr:
            foreign = [f"--exclude=^{re.escape(name)}/" for name in self._foreign(job, paths)]
            done = job.call([*options, *foreign, *self.args, "."], ok=range(-64, 256))
        return done

    def _foreign(self, job: Job, paths: Sequence[str]) -> list[str]:
        """Other packages, and folders such as `build/`, whose modules would clash with ours."""
        own = {job.argument(path).split("/")[1] for path in paths}
        folders = [entry.name for entry in os.scandir(job.cwd) if entry.is_dir()]
        nested = map(to_os, self.packages.inside(job.folder))
        return sorted({*nested, *(name for name in folders if name not in own)})

    def _rows(self, job: Job, done: Completed) -> list[_Row]:
        lines = [line for line in done.stdout.splitlines() if line.startswith(b"{")]
        if done.code not in (0, 1, 2) or (done.code == 2 and not lines):
            raise failure(done)
        rows = [decoded(done, _Row, line) for line in lines]
        report = text_of(job.scratch / "junit.xml")
        if not report or report.count('"severity": "error"') > _errors_in(rows):
            raise unreadable(done, "its output is cut off" if rows else "it printed nothing")
        expect_findings(done, len(rows))
        return rows

    def _blocked(self, job: Job, done: Completed, rows: list[_Row], paths: Sequence[str]) -> None:
        blockers = [r for r in rows if r.severity == "error" and r.code in (None, "syntax")]
        if not blockers or b"INTERNAL ERROR" in done.stderr:
            raise failure(done)
        for row in blockers:
            path = job.path_of(row.file)
            if row.line < 1:
                raise ReefError(f"{path}: {row.message}", " ".join((row.hint or "").split()))
            # Python counts the column of a syntax error in another way.
            job.unparsed(path, "syntax", row.message, job.ruler(path).flagged(row.line))
        outside = [p for p in self.snapshot.paths if self.packages.owner(p) is None]
        self.stopped_by(job, job.reports[0], [*paths, *filter(self.claims, outside)])

    def _add(self, job: Job, row: _Row) -> None:
        path = job.path_of(row.file)
        span = job.ruler(path).flagged(row.line, row.column, row.end_line, row.end_column)
        if row.severity == "note" and row.message.endswith(" defined here") and job.reports:
            if path in self.snapshot:
                related = (*job.reports[-1].related, Related(path, span, row.message))
                job.reports[-1] = structs.replace(job.reports[-1], related=related)
            return
        code = row.code or "misc"
        job.add(
            Report(
                code,
                f"{row.message}\n{row.hint}" if row.hint else row.message,
                Severity.ERROR if row.severity == "error" else Severity.INFO,
                path,
                span,
                url=f"https://mypy.readthedocs.io/en/stable/_refs.html#code-{code}",
                tags=_TAGS.get(code, ()),
            )
        )

    def _cache(self, job: Job) -> Path:
        """Mypy takes a file as unchanged if its size and whole second are, so check for it."""
        folder = job.cache()
        record, cache = folder / "sources.json", folder / "cache"
        now = {
            path: (stamp[0], stamp[1] // 10**9, self.snapshot.digest(path))
            for path in filter(self.claims, self.snapshot.paths)
            if (stamp := disk.stamp_of(self.snapshot.file(path)))
        }
        try:
            before = msgspec.json.decode(
                record.read_bytes(), type=dict[str, tuple[int, int, str | None]]
            )
            misleads = any(
                seen[:2] == now[path][:2] and seen != now[path]
                for path, seen in before.items()
                if path in now
            )
        except (OSError, msgspec.MsgspecError):
            misleads = True
        if misleads:
            shutil.rmtree(cache, ignore_errors=True)
        with contextlib.suppress(OSError):
            disk.write_atomically(record, msgspec.json.encode(now))
            return cache
        return job.scratch / "cache"

    def _shadows(self, job: Job) -> list[str]:
        """Copies of the files in which `type: ignore` is an ordinary comment."""
        if not self.setup.ignore_comments:
            return []
        words = []
        for number, path in enumerate(filter(self.claims, self.snapshot.paths)):
            data = self.snapshot.data(path) or b""
            if _IGNORE.search(data.decode("latin-1")):
                shadow = job.scratch / f"shadow-{number}{Path(path).suffix}"
                shadow.write_bytes(b"".join(_without_ignores(data)))
                words += ["--shadow-file", str(self.snapshot.file(path)), str(shadow)]
        listing = job.scratch / "shadows"
        listing.write_bytes(os.fsencode("\n".join(words)))
        return [f"@{listing}"]


def _errors_in(rows: Sequence[_Row]) -> int:
    return sum(row.severity == "error" for row in rows)


def _without_ignores(data: bytes) -> Iterator[bytes]:
    import tokenize

    comments = {}
    # A file that does not tokenize does not parse either, and mypy will say so.
    with contextlib.suppress(tokenize.TokenError, SyntaxError, UnicodeError):
        for token in tokenize.tokenize(io.BytesIO(data).readline):
            if token.type == tokenize.COMMENT and _IGNORE.search(token.string):
                comments[token.start[0]] = token.string.count("#")
    for number, line in enumerate(io.BytesIO(data), 1):
        if number in comments:
            code, *parts = line.rsplit(b"#", comments[number])
            parts = [re.sub(rb"^(\s*)type:(?=\s*ignore\b)", rb"\1     ", part) for part in parts]
            yield b"#".join([code, *parts])
        else:
            yield line
