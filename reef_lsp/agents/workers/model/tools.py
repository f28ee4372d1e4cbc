"""The tools that a model is offered. Each docstring is what the model is told."""

import itertools
from collections.abc import Iterable
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from reef_lsp.agents.actions import MAX_SHOWN, Actions, cut
from reef_lsp.agents.workers.model.client import Offer
from reef_lsp.files.paths import from_os, to_os
from reef_lsp.model.errors import ReefError
from reef_lsp.model.finding import Finding
from reef_lsp.system import command_line

_MAX_ROWS = 200


class Step(Struct, frozen=True):
    def take(self, actions: Actions, touched: set[str]) -> str:
        """`touched` holds the files that the findings are checked in."""
        raise NotImplementedError


class ReadFile(Step, frozen=True):
    """Read a text file, from a line on. The line numbers are not part of it."""

    path: str
    line: Annotated[int, Meta(ge=1)] = 1

    def take(self, actions: Actions, touched: set[str]) -> str:
        lines = actions.read(self.path).removesuffix("\n").split("\n")
        shown, room = [], MAX_SHOWN - 100
        for number, line in enumerate(lines[self.line - 1 :], self.line):
            row = f"{number}\t{cut(line, 2000)}"
            if (room := room - len(row) - 1) < 0:
                shown.append(f"[Of {len(lines)} lines. Read on from line {number}.]")
                break
            shown.append(row)
        return "\n".join(shown) or f"The file ends at line {len(lines)}."


class ListFiles(Step, frozen=True):
    """List the files in a folder and below it."""

    path: str = "."

    def take(self, actions: Actions, touched: set[str]) -> str:
        return rows(actions.files(self.path)) or "No files."


class Search(Step, frozen=True):
    """Find the lines that hold an exact text, in a file or a folder."""

    text: Annotated[str, Meta(min_length=1)]
    path: str = "."

    def take(self, actions: Actions, touched: set[str]) -> str:
        return rows(actions.search(self.text, self.path)) or "No match."


class EditFile(Step, frozen=True):
    """Replace `old`, which must stand exactly once in the file, with `new`."""

    path: str
    old: str
    new: str

    def take(self, actions: Actions, touched: set[str]) -> str:
        actions.edit(self.path, self.old, self.new)
        touched.add(_real(actions, self.path))
        return "Edited."


class WriteFile(Step, frozen=True):
    """Create a file, or replace all of its content."""

    path: str
    content: str

    def take(self, actions: Actions, touched: set[str]) -> str:
        actions.write(self.path, self.content)
        touched.add(_real(actions, self.path))
        return "Written."


class RunCommand(Step, frozen=True):
    """Run an allowed command in the project's folder. There is no shell."""

    command: str | list[str]

    def take(self, actions: Actions, touched: set[str]) -> str:
        try:
            words = (
                command_line.split(self.command) if isinstance(self.command, str) else self.command
            )
        except ValueError as error:
            raise ReefError(f"the command cannot be split into words: {error}") from error
        return actions.run(words)


class CheckFindings(Step, frozen=True):
    """Run the analyzers again, and list what they report in the files of this task."""

    def take(self, actions: Actions, touched: set[str]) -> str:
        findings, doubts = actions.check(sorted(touched))
        return rows([*doubts, *map(finding_line, findings)]) or "Nothing is reported."


class Finish(Step, frozen=True):
    """End the work, and say in a sentence or two what you changed."""

    summary: str = ""

    def take(self, actions: Actions, touched: set[str]) -> str:
        return self.summary


STEPS: dict[str, type[Step]] = {
    "read_file": ReadFile,
    "list_files": ListFiles,
    "search": Search,
    "edit_file": EditFile,
    "write_file": WriteFile,
    "run_command": RunCommand,
    "check_findings": CheckFindings,
    "finish": Finish,
}


def offers() -> list[Offer]:
    return [_offer(name, kind) for name, kind in STEPS.items()]


def finding_line(finding: Finding) -> str:
    return f"{finding.place}: {finding.source} {finding.report.code} {finding.report.message}"


def rows(lines: Iterable[str]) -> str:
    shown = list(itertools.islice(lines, _MAX_ROWS + 1))
    if len(shown) > _MAX_ROWS:
        shown[-1] = "[There are more.]"
    return "\n".join(shown)


def _offer(name: str, kind: type[Step]) -> Offer:
    schema = msgspec.json.schema_components([kind])[1][kind.__name__]
    del schema["title"]
    return Offer(name, schema.pop("description", name), schema)


def _real(actions: Actions, path: str) -> str:
    return from_os(actions.gate.bounds.readable(to_os(path)).relative_to(actions.root).as_posix())
