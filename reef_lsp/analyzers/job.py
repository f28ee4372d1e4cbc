"""One analyzer at work in one package: starts it there, and collects what it says."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from reef_lsp.analyzers.base import Setup
from reef_lsp.analyzers.configuration import fingerprint
from reef_lsp.analyzers.positions import Counting, PositionConverter
from reef_lsp.files.paths import from_os, relative_to, to_os
from reef_lsp.files.text import Text
from reef_lsp.model.errors import ReefError
from reef_lsp.model.report import Report, Severity, Span, Tag
from reef_lsp.model.run import FileOutcome, Outcome
from reef_lsp.settings.home import state_folder
from reef_lsp.system import process

T = TypeVar("T")

_LAST_POSITION = 2**31 - 1
_NOISE = re.compile(
    rb"\x1b\[[\d;]*m|^Traceback \(most recent call last\):(?:\r?\n[ \t].*)*|^ +at .*", re.MULTILINE
)
_ENVIRONMENT = {
    "NO_COLOR": "1",
    "FORCE_COLOR": None,
    "PYTHONDONTWRITEBYTECODE": "1",  # a plugin or a script would leave __pycache__ in the project
    "PYTHONUTF8": "1",
}


class Job:
    """A file counts as analyzed only once the adapter has said so."""

    def __init__(
        self,
        setup: Setup,
        folder: str,
        executable: str,
        scratch: Path,
        counting: Counting,
        environment: Mapping[str, str | None],
    ) -> None:
        self.folder = folder
        self.cwd = setup.tree.file(folder)
        self.executable = executable
        self.scratch = scratch
        self.version = ""
        self.reports: list[Report] = []
        self.files: dict[str, FileOutcome] = {}
        self.buffers: dict[str, Text] = {}
        self._setup = setup
        self._counting = counting
        self._environment = _ENVIRONMENT | dict(environment)
        self._last: tuple[str, PositionConverter] | None = None

    def call(
        self, arguments: Sequence[str], *, ok: Collection[int] = (0, 1), stdin: bytes = b""
    ) -> process.Completed:
        launcher = self._setup.launcher
        launch = partial(launcher, scratch=self.scratch) if launcher else process.run
        try:
            done = launch(
                [self.executable, *arguments],
                cwd=self.cwd,
                timeout=self._setup.settings.timeout,
                stdin=stdin,
                env=self._environment,
            )
        except process.ProcessError as error:
            key = "executable" if isinstance(error.__cause__, OSError) else "timeout"
            remedy = f"Check `{key}` under [analyzers.{self._setup.name}]."
            raise ReefError(error.cause, remedy) from error
        if done.code not in ok:
            raise failure(done)
        return done

    def cache(self) -> Path:
        """A folder outside the project that outlasts the run, unless the tree is only a copy."""
        setup = self._setup
        if setup.tree.root != setup.tools_root or setup.ignore_comments:
            return self.scratch
        name = f"{setup.name}-{fingerprint(self.folder)[:12]}"
        folder = state_folder(setup.tools_root) / "caches" / name
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError:
            return self.scratch
        return folder

    def argument(self, path: str) -> str:
        """A file's name for the command line. With `./`, one that starts with `-` stays a name."""
        return f"./{to_os(path.removeprefix(f'{self.folder}/') if self.folder else path)}"

    def path_of(self, printed: str) -> str:
        """The workspace path of a file that the analyzer names; absolute if it lies outside."""
        if "\0" in printed:
            raise ReefError("it reported on a file with a name that no file can have")
        root = self._setup.tree.root
        file = os.path.normpath(os.path.join(self.cwd, printed))
        if file.startswith(prefix := os.path.join(root, "")):
            return from_os(file.removeprefix(prefix))
        return relative_to(Path(os.path.realpath(root)), Path(file)) or from_os(file)

    def asked(self, printed: str, paths: Collection[str]) -> str:
        path = self.path_of(printed)
        if path not in paths:
            raise ReefError(f"it reported on {path}, which it was not asked to check")
        return path

    def ruler(self, path: str) -> PositionConverter:
        if self._last is None or self._last[0] != path:
            tree = self._setup.tree
            text = self.buffers.get(path) or (tree.text(path) if path in tree else Text(""))
            if text is None:
                self.fail(path, tree.problem(path) or "it changed during the run")
            self._last = path, PositionConverter(text or Text(""), self._counting)
        return self._last[1]

    def add(self, report: Report) -> None:
        spans = [report.span, *(edit.span for fix in report.fixes for edit in fix.edits)]
        for span in filter(None, spans):
            if max(map(abs, msgspec.structs.astuple(span))) > _LAST_POSITION:
                raise ReefError(f"it reported on a place in {report.path} that no file has")
        self.reports.append(report)

    def analyzed(self, path: str, dependencies: Iterable[str] = ()) -> None:
        self.files.setdefault(path, FileOutcome(Outcome.ANALYZED, "", tuple(dependencies)))

    def excluded(self, path: str, cause: str = "") -> None:
        self.files.setdefault(path, FileOutcome(Outcome.EXCLUDED, cause))

    def fail(self, path: str, cause: str) -> None:
        self.files[path] = FileOutcome(Outcome.FAILED, cause)

    def unparsed(self, path: str, code: str, message: str, span: Span | None) -> None:
        self.add(Report(code, message, Severity.ERROR, path, span, tags=(Tag.UNCHECKED,)))
        known = self.files.get(path)
        if known is None or known.outcome is not Outcome.UNPARSED:
            place = f" on line {span.line}" if span else ""
            self.files[path] = FileOutcome(Outcome.UNPARSED, f"syntax error{place}")


def complaint(done: process.Completed) -> str:
    """What a process said of its failure, less colours and stack frames."""
    said = _NOISE.sub(b"", done.stderr.strip() or done.stdout[:4000])
    return process.Completed(done.code, b"", said).complaint


def failure(done: process.Completed) -> ReefError:
    return ReefError(f"it {done.ending}: {complaint(done) or 'no output'}")


def decoded(done: process.Completed, kind: type[T], data: bytes | None = None) -> T:
    """The JSON that a process printed, or `data` out of it."""
    data = done.stdout if data is None else data
    try:
        try:
            return msgspec.json.decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeError):
            # Analyzers quote source text, with its invalid bytes and its halves of surrogate pairs.
            value = json.loads(data.decode(errors="replace"))
            mended = json.dumps(value, ensure_ascii=False).encode(errors="replace")
            return msgspec.json.decode(mended, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError) as error:
        if not data.strip():
            raise unreadable(done, "it printed nothing") from error
        raise unreadable(done, f"its output is cut off or is not its JSON ({error})") from error


def unreadable(done: process.Completed, fault: str) -> ReefError:
    is_prose = not done.stdout.lstrip().startswith((b"{", b"["))
    said = complaint(done) if done.stderr.strip() or is_prose else ""
    return ReefError(f"it {done.ending}, and {fault}" + (said and f": {said}"))


def expect_findings(done: process.Completed, count: int) -> None:
    """For analyzers that exit with 1 both for findings and for trouble of their own."""
    if done.code and not count:
        raise unreadable(done, "reported nothing")


def link(url: object) -> str | None:
    """Only a web address, since editors open it."""
    return url if isinstance(url, str) and url.startswith(("https://", "http://")) else None
