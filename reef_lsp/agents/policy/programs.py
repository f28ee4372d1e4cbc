"""The commands that are allowed without any setting.

No option here runs another program, reads a list of arguments or names a file to write.
"""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct

from reef_lsp.analyzers.definition import shipped

Operands = Literal["none", "paths", "files to change"]


class Program(Struct, frozen=True):
    words: tuple[str, ...]
    options: frozenset[str]  # `-q`; `-k=` takes a value; `--junit=PATH` takes a path
    operands: Operands = "paths"
    needs_sandbox: bool = False  # it runs the project's code, which a worker can write
    added: tuple[str, ...] = ()  # options that overrule the project's configuration


def _git(command: str, options: str, added: str = "") -> Program:
    return Program(("git", command), frozenset(options.split()), added=tuple(added.split()))


def _reader(name: str, options: str) -> Program:
    return Program((name,), frozenset(options.split()))


def _of_analyzers() -> Iterator[Program]:
    for it in shipped().values():
        # Only named files: in a folder, an unconfined one would follow a link out of the copy.
        operands: Operands = "paths" if it.loads_code else "files to change"
        for each in it.worker_commands:
            yield Program(
                each.command, frozenset(each.options), operands, it.loads_code, each.added
            )


def _project_code(words: str, options: str) -> Program:
    return Program(tuple(words.split()), frozenset(options.split()), needs_sandbox=True)


_DIFF = "--stat --name-only --name-status --oneline -p -w -U= --unified="
_OWN_DIFF = "--no-ext-diff --no-textconv"
_PYTEST = "-q -v -x -s -k= -m= --tb= --maxfail= --no-header --collect-only"

BUILT_IN = (
    _reader("ls", "-l -a -1"),
    _reader("cat", "-n"),
    _reader("head", "-n= -c="),
    _reader("tail", "-n= -c="),
    _reader("wc", "-l -w -c"),
    _git("status", "-s --short --porcelain -b"),
    _git("ls-files", "-m --modified"),
    _git("diff", f"{_DIFF} --cached", _OWN_DIFF),
    _git("log", f"{_DIFF} -n= --max-count=", _OWN_DIFF),
    _git("show", _DIFF, _OWN_DIFF),
    _git("blame", "-L= -w", "--no-textconv"),
    *_of_analyzers(),
    _project_code("pytest", _PYTEST),
    _project_code("python -m pytest", _PYTEST),
    _project_code("python -m unittest", "-q -v -f -k="),
    _project_code("npm test", ""),
)


def runs_code(command: Sequence[str]) -> bool:
    """Could it do anything that its words do not say? Nothing is known of a project's own."""
    known = (program.words for program in BUILT_IN if not program.needs_sandbox)
    return not any(tuple(command[: len(words)]) == words for words in known)
