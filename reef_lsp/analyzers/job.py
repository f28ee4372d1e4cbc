"""One analyzer at work in one package: starts it there, and collects what it says."""

import contextlib
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import msgspec
from msgspec.structs import replace

from reef_lsp.analyzers import executables, startup
from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.inputs import fingerprint
from reef_lsp.analyzers.packages import Packages
from reef_lsp.analyzers.positions import Counting, PositionConverter
from reef_lsp.analyzers.process_output import failure, printed, unreadable
from reef_lsp.analyzers.rule_ids import is_in, precise_rule, rule_link
from reef_lsp.files.names import plain
from reef_lsp.files.paths import from_os, real, relative_to, to_os
from reef_lsp.files.text import Text, Unit
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Span, SubjectKind, Tag
from reef_lsp.model.run import ANALYZED, FileOutcome, Outcome
from reef_lsp.settings.home import state_folder
from reef_lsp.system import process, programs

_PRELOADS = Path(__file__).with_name("preloads")
_LAST_POSITION = 2**31 - 1
_ENVIRONMENT = {
    "NO_COLOR": "1",
    "FORCE_COLOR": "",
    "PYTHONDONTWRITEBYTECODE": "1",  # a plugin or a script would leave __pycache__ in the project
    "PYTHONUTF8": "1",
}
UNITS = {"code-points": Unit.CODE_POINTS, "bytes": Unit.BYTES, "utf-16": Unit.UTF16}
_PLACEHOLDER = re.compile(r"\{(?:scratch|cache|(?:absolute-)?(?:config|path)|python|copy)\}")
_VERSION = re.compile(rb"\d+\.\d+[\w.+-]*")
_UNNAMEABLE = re.compile(r"[\r\n]|\\x[89a-f]")


class SomeFileFailed(ReefError):
    """Raised before the job is told anything, if the analyzer does not say which file it was."""


class Job:
    """A file counts as analyzed only once the parser has said so."""

    def __init__(
        self, setup: Setup, packages: Packages, folder: str, executable: str, scratch: Path
    ) -> None:
        self.setup = setup
        self.definition = it = setup.definition
        self.tree = setup.tree
        self.packages = packages
        self.folder = folder
        self.cwd = setup.tree.file(folder)
        self.executable = executable
        self.scratch = scratch
        self.args = [*(it.comments.ignore_args or ()) * setup.ignore_comments, *it.args]
        self.buffer: tuple[str, Text] | None = None  # a path, and its unsaved text
        self.known_version: str | None = None
        self.reports: list[Report] = []
        self.files: dict[str, FileOutcome] = {}
        self._counting = Counting(
            UNITS[it.columns], it.first_column, it.counts_bom, it.unicode_line_ends
        )
        self._has_started = False
        self._last: tuple[str, PositionConverter] | None = None

    def run(
        self, targets: Iterable[str], *options: str, ok: Collection[int] | None = None
    ) -> process.Completed:
        """Start the definition's command. `options` go before the user's own arguments."""
        it, data = self.definition, b""
        if self.buffer:
            bom = "\ufeff" * (self.buffer[1].has_bom and it.counts_bom)
            data = (bom + self.buffer[1].original).encode("utf-8", "replace")
        template = it.stdin if self.buffer else it.command or ()
        newer = [w for v, own in it.args_since.items() if not self.is_older_than(v) for w in own]
        words = self.filled(template, [*options, *newer, *self.args], targets)
        done = self.call(words, ok=it.ok_exit_codes if ok is None else ok, stdin=data)
        result = done if it.output == "stdout" else self._with_output(done)
        log = done.stderr if it.output == "stderr" else result.stderr
        # A folder's name is no complaint.
        said = log.decode(errors="replace").replace(str(self.cwd), ".") if it.bad_config else ""
        if it.bad_config and (fault := re.search(it.bad_config, said, re.MULTILINE)):
            raise ReefError(" ".join(fault[0].split())[:600], "Correct its configuration.")
        if it.finished and not re.search(it.finished, printed(done), re.MULTILINE):
            raise unreadable(done, "did not say that it finished")
        return result

    def _with_output(self, done: process.Completed) -> process.Completed:
        """With its results in place of stdout, and all else in place of stderr."""
        if self.definition.output == "stderr":
            return process.Completed(done.code, done.stderr, done.stdout)
        file = self.scratch / self.definition.output
        results = file.read_bytes() if file.exists() else b""
        file.unlink(missing_ok=True)  # or it could pass for that of the next batch
        return process.Completed(done.code, results, b"\n".join((done.stderr, done.stdout)))

    def filled(
        self, template: Sequence[str], args: Sequence[str], files: Iterable[str]
    ) -> list[str]:
        """The words after the program. One whose placeholder has no value is left out."""
        words: list[str] = []
        for word in template[1:] if "{args}" in template else [*template[1:], "{args}"]:
            if word == "{args}":
                words += args
            elif (filled := self._filled_word(word)) or not word:
                words.append(filled)
        names = list(files)
        return [each for word in words for each in (names if word == "{files}" else [word])]

    def call(
        self,
        arguments: Sequence[str],
        *,
        ok: Collection[int] = (0, 1),
        stdin: bytes = b"",
        cwd: Path | None = None,
        without: Collection[str] = (),
        program: str = "",
    ) -> process.Completed:
        """Start the executable with other arguments. `without` names variables to remove.

        `program` is another one to start, from beside the executable or else from PATH.
        """
        launcher = self.setup.launcher
        launch = partial(launcher, scratch=self.scratch) if launcher else process.run
        pinned = self.packages.install.variables if self.packages.install else {}
        variables = (
            _ENVIRONMENT | pinned | (self._search_paths() if self.setup.imports_from_copy else {})
        )
        own = self.definition.environment
        variables |= {name: self._filled_word(value) for name, value in own.items()}
        variables |= self._preloading() | dict.fromkeys(without, "")
        beside = program and programs.which(program, os.path.dirname(self.executable))
        try:
            done = launch(
                [beside or program or self.executable, *arguments],
                cwd=cwd or self.cwd,
                timeout=self.definition.timeout,
                stdin=stdin,
                env={name: value or None for name, value in variables.items()},
            )
        except process.ProcessError as error:
            key = "executable" if isinstance(error.__cause__, OSError) else "timeout"
            remedy = f"Check `{key}` under [analyzers.{self.setup.name}]."
            raise ReefError(error.cause, remedy) from error
        self._has_started = True
        if programs.WINDOWS:  # a pattern's `$` does not match before a CR
            outputs = (data.replace(b"\r\n", b"\n") for data in (done.stdout, done.stderr))
            done = process.Completed(done.code, *outputs)
        if done.code not in ok:
            raise failure(done)
        return done

    def is_older_than(self, version: str) -> bool:
        """False if it does not say which version it is."""
        if self.known_version is None:
            self.known_version = ""
            with contextlib.suppress(ReefError):
                if self.definition.version_args:
                    found = _VERSION.search(self.call(self.definition.version_args).stdout)
                    self.known_version = found[0].decode() if found else ""
        own, other = (
            list(map(int, re.findall(r"\d{1,9}", v))) for v in (self.known_version, version)
        )
        return any(own[:3]) and own < other  # a build from source says 0.0.0

    def require_version(self) -> None:
        needed = self.definition.min_version
        if self._has_started and self.is_older_than(needed):
            raise ReefError(
                f"it is version {self.known_version}, and Reef needs {needed} or later",
                f"Upgrade it, or set `executable` under [analyzers.{self.setup.name}].",
            )

    def cache(self) -> Path:
        """A folder outside the project that outlasts the run, unless the tree is only a copy."""
        setup = self.setup
        if (setup.tree.root != setup.tools_root and not setup.series) or setup.ignore_comments:
            return self.scratch
        name = f"{setup.name}-{fingerprint(self.folder)[:12]}{setup.series}"
        folder = state_folder(setup.tools_root) / "caches" / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            return self.scratch
        return folder

    def argument(self, path: str) -> str:
        """A file's name for the command line. With `./`, one that starts with `-` stays a name."""
        return f"./{to_os(path.removeprefix(f'{self.folder}/') if self.folder else path)}"

    def arguments(self, paths: Iterable[str]) -> Iterator[str]:
        return map(self.argument, paths)

    def path_of(self, printed: str) -> str:
        """The workspace path of a file that the analyzer names; absolute if it lies outside."""
        if "\0" in printed:
            raise ReefError("it reported on a file with a name that no file can have")
        root = self.setup.tree.root
        file = plain(os.path.join(self.cwd, printed))
        if file.startswith(prefix := os.path.join(root, "")):
            return self.tree.as_listed(from_os(file.removeprefix(prefix)))
        return relative_to(real(root), Path(file)) or from_os(file)

    def asked(self, printed: str, paths: Collection[str]) -> str:
        path = self.path_of(printed)
        if path not in paths:
            raise ReefError(f"it reported on {path}, which it was not asked to check")
        return path

    def ruler(self, path: str, code: str = "") -> PositionConverter:
        if code and is_in(self.definition.rules.in_code_points, code):
            counting = replace(self._counting, unit=Unit.CODE_POINTS)
            return PositionConverter(self.ruler(path).text, counting)
        if self._last is None or self._last[0] != path:
            text = self.tree.text(path) if path in self.tree else Text("")
            if self.buffer and self.buffer[0] == path:
                text = self.buffer[1]
            if text is None:
                self.fail(path, self.tree.problem(path) or "it changed during the run")
            self._last = path, PositionConverter(text or Text(""), self._counting)
        return self._last[1]

    def add(self, report: Report) -> None:
        """Adds what the definition says of the report's rule. An empty `url` asks for none."""
        it = self.definition
        code = precise_rule(it.rules, report.code, report.message)
        report = replace(report, code=code)
        spans = [report.span, *(edit.span for fix in report.fixes for edit in fix.edits)]
        for span in filter(None, spans):
            if max(map(abs, msgspec.structs.astuple(span))) > _LAST_POSITION:
                raise ReefError(f"it reported on a place in {report.path} that no file has")
        if Tag.UNCHECKED not in report.tags:
            if is_in(it.rules.syntax, code) and report.subject_kind is SubjectKind.FILE:
                return self.unparsed(report.path, code, report.message, report.span)
            if is_in(it.rules.deprecated, code):
                report = replace(report, tags=tuple(dict.fromkeys([*report.tags, Tag.DEPRECATED])))
            elif is_in(it.rules.unnecessary, code):
                report = replace(report, tags=tuple(dict.fromkeys([*report.tags, Tag.UNNECESSARY])))
            if not report.url:
                report = replace(report, url=rule_link(it, code) if report.url is None else None)
        if report.fixes and it.fix.since and self.is_older_than(it.fix.since):
            report = replace(report, fixes=())
        return self.reports.append(report)

    def analyzed(self, path: str) -> None:
        self.files.setdefault(path, ANALYZED)

    def excluded(self, path: str) -> None:
        """Only if the analyzer's own configuration leaves the file out."""
        self.files.setdefault(path, FileOutcome(Outcome.EXCLUDED))

    def fail(self, path: str, cause: str) -> None:
        self.files[path] = FileOutcome(Outcome.FAILED, cause)

    def unparsed(self, path: str, code: str, message: str, span: Span | None) -> None:
        self.add(Report(code, message, Severity.ERROR, path, span, tags=(Tag.UNCHECKED,)))
        known = self.files.get(path)
        if known is None or known.outcome is not Outcome.UNPARSED:
            place = f" on line {span.line}" if span else ""
            self.files[path] = FileOutcome(Outcome.UNPARSED, f"syntax error{place}")

    def stopped_by(self, broken: Report, paths: Iterable[str]) -> None:
        """One file's syntax error kept the analyzer from checking the others."""
        place = f"{broken.path}:{broken.span.line}" if broken.span else broken.path
        if broken.path not in self.tree:
            raise ReefError(f"{broken.path} has a syntax error: {broken.message}")
        for path in paths:
            if self.files.get(path, ANALYZED).outcome is not Outcome.UNPARSED:
                self.fail(path, f"{place} has a syntax error")

    def _search_paths(self) -> dict[str, str]:
        """Or the copy would be checked against the working tree's code, which is another."""
        root = self.setup.tools_root
        paths = {v: os.environ.get(v, "").split(os.pathsep) for v in self.definition.variables}

        def in_copy(path: str) -> str:
            is_own = Path(path).is_relative_to(root)
            return str(self.tree.root / Path(path).relative_to(root)) if is_own else path

        if "PYTHONPATH" in paths:
            added = executables.added_paths(self.packages.python(self.folder) or self.executable)
            copies = {os.path.realpath(p): in_copy(p) for p in added if in_copy(p) != p}
            if self.definition.reads_pth_files:
                paths["PYTHONPATH"] += copies.values()
            elif copies:  # on PYTHONPATH, a file of theirs would run in place of Python's own
                paths["PYTHONPATH"].insert(0, startup.install(f"{self.scratch}/startup", copies))
        return {v: os.pathsep.join(map(in_copy, filter(None, own))) for v, own in paths.items()}

    def _preloading(self) -> dict[str, str]:
        if not self.definition.preload:
            return {}
        # In the scratch folder, as a sandbox may show no other.
        scripts = (shutil.copy(_PRELOADS / name, self.scratch) for name in self.definition.preload)
        options = (f"--import={Path(script).as_uri()}" for script in scripts)
        return {
            "NODE_OPTIONS": " ".join([os.environ.get("NODE_OPTIONS", ""), *options]),
            "REEF_ROOT": str(self.tree.root),
            "REEF_UNSAVED": str(self.tree.file(self.buffer[0])) if self.buffer else "",
        }

    def _filled_word(self, word: str) -> str:
        """Empty if one of its placeholders has no value."""
        values = {name: self._value_of(name) or "" for name in _PLACEHOLDER.findall(word)}
        return _PLACEHOLDER.sub(lambda name: values[name[0]], word) if all(values.values()) else ""

    def _value_of(self, placeholder: str) -> str | None:
        if placeholder in ("{scratch}", "{cache}"):
            return str(self.scratch if placeholder == "{scratch}" else self.cache())
        if placeholder == "{python}":
            return self.packages.python(self.folder)
        if placeholder == "{config}":
            if self.packages.has_config_arg:
                return None
            path = self.packages.marked.get(self.folder)
            return self.argument(path) if path else self.definition.default_config
        if placeholder == "{absolute-config}":
            return (name := self._value_of("{config}")) and str(self.cwd / name)
        if self.buffer is None:
            return placeholder
        path = self.buffer[0]
        if placeholder == "{copy}":
            (copy := self.scratch / "unsaved" / to_os(path)).parent.mkdir(
                parents=True, exist_ok=True
            )
            bom = "\ufeff" * self.buffer[1].has_bom
            copy.write_bytes((bom + self.buffer[1].original).encode(errors="replace"))
            return str(copy)
        return self.argument(path) if placeholder == "{path}" else str(self.tree.file(path))


def is_nameable(path: str) -> bool:
    """Analyzers print a name that is not UTF-8, or holds a line end, as some other name."""
    return not _UNNAMEABLE.search(path)
