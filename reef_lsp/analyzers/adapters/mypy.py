"""mypy. Its verbose log tells which files it read, and its JUnit report how much it printed."""

import os
import re
from collections.abc import Sequence
from typing import ClassVar

from msgspec import Struct, structs

from reef_lsp.analyzers import executables
from reef_lsp.analyzers.adapters import python
from reef_lsp.analyzers.adapters.mypy_files import guarded_cache, shadow_options
from reef_lsp.analyzers.configuration import text_of
from reef_lsp.analyzers.job import Job, decoded, expect_findings, failure, unreadable
from reef_lsp.analyzers.packages import Marker, tool_table
from reef_lsp.analyzers.positions import Counting
from reef_lsp.analyzers.project_tool import ProjectTool
from reef_lsp.files.paths import to_os
from reef_lsp.files.text import Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Tag
from reef_lsp.system.process import Completed

_READ = re.compile(r"^LOG:  (?:Parsing (.+) \(.+\)|Metadata fresh for .+?: file (.+?))\r?$", re.M)
_BAD_CONFIGURATION = re.compile(r"^(?!LOG:).*\.(?:ini|toml|cfg): (?!note:).*", re.M)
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
        named = python.installed_for(
            self.setup, package, self.values_of(package, "python.executable")
        )
        return super().installed(package), executables.installed_beside(own), named

    def within_reach(self, unlisted: Sequence[str]) -> object:
        obeys_git = any(self.mentions(p, "exclude.gitignore") for p in self.packages.folders)
        rules = self.tree.listing.by_name.get(".gitignore", ()) if obeys_git else ()
        return unlisted, self.digest_of_files(rules)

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
        guarded_cache(job.cache(), self.tree, self.other_inputs(job))

    def _call(self, job: Job, paths: Sequence[str]) -> Completed:
        sources = list(filter(self.claims, self.tree.paths))
        options = [
            *("--verbose", "--output=json", "--no-install-types", "--interactive", "--no-pretty"),
            *("--hide-error-context", "--hide-error-code-links"),
            *(f"--junit-xml={job.scratch / 'junit.xml'}", "--junit-format=global"),
            *(
                "--soft-error-limit=-1",
                f"--cache-dir={guarded_cache(job.cache(), self.tree, sources)}",
            ),
        ]
        if self.setup.ignore_comments:
            options.append(f"@{shadow_options(job.scratch, self.tree, sources)}")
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
        outside = [p for p in self.tree.paths if self.packages.owner(p) is None]
        self.stopped_by(job, job.reports[0], [*paths, *filter(self.claims, outside)])

    def _add(self, job: Job, row: _Row) -> None:
        path = job.path_of(row.file)
        span = job.ruler(path).flagged(row.line, row.column, row.end_line, row.end_column)
        if row.severity == "note" and row.message.endswith(" defined here"):
            return  # mypy 1 prints it apart from the error that it explains, in any order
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


def _errors_in(rows: Sequence[_Row]) -> int:
    return sum(row.severity == "error" for row in rows)
