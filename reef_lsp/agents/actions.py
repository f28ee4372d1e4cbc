"""All that a model or a tool can do to the copy. Each action passes the gate first."""

import hashlib
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from reef_lsp.agents.copies import environments
from reef_lsp.agents.copies.settings_files import configuration_of
from reef_lsp.agents.deadline import Deadline
from reef_lsp.agents.policy.action import Check, Look, NotAllowed, Run, Write
from reef_lsp.agents.policy.bounds import Bounds
from reef_lsp.agents.policy.enforce import Gate
from reef_lsp.agents.policy.programs import runs_code
from reef_lsp.agents.sandbox import environment, toolchains
from reef_lsp.agents.sandbox.executor import Executor
from reef_lsp.agents.secrets import Secrets
from reef_lsp.agents.worker import Assignment
from reef_lsp.files import disk
from reef_lsp.files.listing import list_files, patterns
from reef_lsp.files.paths import from_os, is_within, to_os
from reef_lsp.files.text import Text
from reef_lsp.model.decoding import decode, encoding_of
from reef_lsp.model.errors import ReefError, counted
from reef_lsp.model.finding import Finding
from reef_lsp.settings.workers import WorkerSettings

MAX_SHOWN = 16_000  # characters of one result
_MAX_NOTED = 2_000  # characters of one text in an event
_MAX_BYTES = 2 * 1024 * 1024


class Actions:
    """Raises Denied for what the gate refuses, and ReefError for what then goes wrong."""

    def __init__(
        self,
        assignment: Assignment,
        worker: WorkerSettings,
        deadline: Deadline,
        servers: tuple[str, ...] = (),
    ) -> None:
        self.assignment = assignment
        self.deadline = deadline
        self.root = assignment.copy.root
        self.secrets = Secrets(assignment.settings, worker)
        self._worker = worker
        self.has_run_code = False  # which may have changed files without a ruling on each
        self._analyzers = [results.analyzer for results in assignment.copy.snapshot().local]
        self._allowed = patterns(assignment.allowed_paths) if assignment.allowed_paths else None
        self.gate = Gate(
            Bounds(self.root, self._objection),
            assignment.settings,
            self.note,
            sandbox=assignment.sandbox,
            servers=servers,
        )

    def note(self, kind: str, summary: str, content: Mapping[str, object]) -> None:
        withheld = self.secrets.withheld
        self.assignment.note(
            kind,
            cut(withheld(summary), 400),
            {key: _short(self.secrets.withheld_in(value)) for key, value in content.items()},
        )

    def executor(self, worker: WorkerSettings) -> Executor:
        real = self.assignment.copy.tools_root
        readable = [*(real / name for name in environments.NAMES), *map(Path, worker.readable)]
        tools = toolchains.of_project(real)
        variables = tools.variables | environment.named(worker.env)
        return Executor(self.root, self.assignment.sandbox, variables, readable + tools.readable)

    def read(self, path: str) -> str:
        self.gate.admit(Look("read", path))
        return self.secrets.withheld(Text.decode(self._bytes_of(path)).content)

    def files(self, folder: str) -> list[str]:
        self.gate.admit(Look("list", folder))
        return list(self._files_in(folder))

    def search(self, text: str, folder: str) -> Iterator[str]:
        self.gate.admit(Look("search", folder))
        return self._matches(text, folder)

    def write(self, path: str, content: str) -> None:
        self.gate.admit(Write(path, self.secrets.are_in(content)))
        exists = os.path.exists(self.gate.bounds.writable(to_os(path)))
        self._store(path, self._bytes_of(path) if exists else None, content.removeprefix("\ufeff"))

    def edit(self, path: str, old: str, new: str) -> None:
        self.gate.admit(Write(path, self.secrets.are_in(new)))
        before = self._bytes_of(path)
        text = decode(before)
        # What was read has `\n` for every line end, and the file may not.
        ending = next((end for end in ("\n", "\r\n", "\r") if _ended(old, end) in text), "\n")
        old, new = _ended(old, ending), _ended(new, ending if "\n" in old else _ending_of(text))
        if not old or (found := text.count(old)) == 0:
            raise ReefError(f"{path} does not hold that text", "Read it, and quote it exactly.")
        if found > 1:
            raise ReefError(f"{path} holds that text {found} times", "Quote more lines around it.")
        self._store(path, before, text.replace(old, new), as_is=True)

    def run(self, command: Sequence[str]) -> str:
        self.gate.admit(Run(tuple(command)))
        self.has_run_code |= runs_code(command)
        timeout = min(self.assignment.settings.agents.command_timeout, self.deadline.left())
        done = self.executor(self._worker).run(self.gate.allowlist.admitted(command), timeout)
        output = self.secrets.withheld(decode(done.stdout) + decode(done.stderr))
        content = {"exitCode": done.code, "outputDigest": sha256(output.encode())}
        self.note("result", f"{command[0]} {done.ending}", content)
        start = "[the start is left out]\n" if len(output) > MAX_SHOWN - 100 else ""
        return f"It {done.ending}.\n{start}{output[100 - MAX_SHOWN :]}"

    def check(self, paths: Sequence[str]) -> tuple[list[Finding], list[str]]:
        """What is unresolved in `paths` now, and what keeps any source from saying so."""
        self.gate.admit(Check())
        # Code in the sandbox may have rewritten a configuration, and not all are confined.
        is_wary = self.assignment.sandbox and self.has_run_code
        barred = {it.name for it in self._analyzers if is_wary and it.runs_project_code}
        others = [it.name for it in self._analyzers if it.name not in barred]
        copy, selection = self.assignment.copy, paths or None
        view = (copy.run(selection, others) if others else copy.snapshot()).view(selection)
        findings = [finding for finding in view.findings if finding.is_unresolved]
        doubts = [
            f"{source.name} is not run here once the project's code has run in the sandbox"
            if source.name in barred
            else f"{source.name} is {source.state}: {source.detail}"
            for source in view.sources
            if not (source.is_current or source.is_idle)
        ]
        unseen = {it.source for it in self.assignment.targets} - {it.name for it in view.sources}
        doubts += [
            f"{name} cannot be run here, so nothing is known of it" for name in sorted(unseen)
        ]
        self.note("result", f"{counted(len(findings), 'finding')} unresolved", {"doubts": doubts})
        return findings, doubts

    @cached_property
    def _settings_of(self) -> dict[str, Collection[Path]]:
        return {each.name: configuration_of(each).keys() for each in self._analyzers}

    def _objection(self, path: str) -> str | None:
        if self._allowed and not self._allowed.match_file(from_os(path)):
            return f"{path} is not among the paths that this run may change"
        # An analyzer's configuration can be code.
        for analyzer in self._analyzers:
            it = analyzer.definition
            words = (*(it.command or ()) * it.is_own_command, *it.args, it.executable or "")
            is_code = it.files is not None and analyzer.is_source(path)  # and so under review
            is_named = analyzer.tree.file(path) in self._settings_of[analyzer.name] and not is_code
            if is_named or analyzer.is_configuration(path) or path in map(os.path.normpath, words):
                return f"{path} decides what {analyzer.name} does"
        return None

    def _files_in(self, folder: str) -> Iterator[str]:
        real = self.gate.bounds.readable(to_os(folder))
        if not os.path.exists(real):
            raise ReefError(f"{folder}: no such file or folder")
        selection = [from_os(real.relative_to(self.root).as_posix())]
        return (path for path in list_files(self.root).paths if is_within(path, selection))

    def _matches(self, text: str, folder: str) -> Iterator[str]:
        for path in self._files_in(folder):
            self.deadline.left()
            with suppress(NotAllowed, ReefError):
                content = self.secrets.withheld(Text.decode(self._bytes_of(path)).content)
                for number, line in enumerate(content.split("\n") if text in content else (), 1):
                    if text in line:
                        yield f"{path}:{number}: {cut(line.strip(), 200)}"

    def _bytes_of(self, path: str) -> bytes:
        try:
            data = disk.read(self.gate.bounds.readable(to_os(path)), _MAX_BYTES)
        except OSError as error:
            raise ReefError(f"cannot read {path}: {error.strerror}") from error
        if b"\0" in data and "\0" in decode(data):
            raise ReefError(f"{path} is not a text file")
        return data

    def _store(self, path: str, before: bytes | None, text: str, *, as_is: bool = False) -> None:
        """In the file's own encoding, with its own line ends and byte order mark."""
        old = decode(before or b"", keep_bom=True)
        if before and not as_is:
            text = _ended(text, _ending_of(old))
        file = self.gate.bounds.writable(to_os(path))
        try:
            data = ("\ufeff" * old.startswith("\ufeff") + text).encode(encoding_of(before or b""))
            disk.write_atomically(file, data)
        except UnicodeError as error:
            raise ReefError(f"the encoding of {path} cannot hold that text") from error
        except OSError as error:
            raise ReefError(f"cannot write {path}: {error.strerror}") from error
        name = from_os(file.relative_to(self.root).as_posix())
        digests = {"before": None if before is None else sha256(before), "after": sha256(data)}
        self.note("result", f"wrote {name}", {"path": name, **digests})


def cut(text: str, limit: int = MAX_SHOWN) -> str:
    if len(text) <= limit:
        return text
    return f"{text[:limit]}... [{counted(len(text) - limit, 'character')} left out]"


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _short(value: object) -> object:
    if isinstance(value, dict):
        return {key: _short(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_short(each) for each in value]
    return cut(value, _MAX_NOTED) if isinstance(value, str) else value


def _ending_of(text: str) -> str:
    crlf = text.count("\r\n")
    counts = {"\n": text.count("\n") - crlf, "\r\n": crlf, "\r": text.count("\r") - crlf}
    return max(counts, key=counts.__getitem__)


def _ended(text: str, ending: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", ending)
