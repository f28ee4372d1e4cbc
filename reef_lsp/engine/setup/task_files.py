"""Find what tox, make or a CI job tells a type checker to check, where no hook says it."""

import configparser
import re
from collections.abc import Iterator

from reef_lsp.analyzers.packages import text_of
from reef_lsp.engine.setup.uses import Use, commands_in, runnable, use_in
from reef_lsp.files.tree import FileTree

_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml")
_BEFORE_COMMAND = re.compile(r"^\s*(?:-\s+)?(?:run:\s*)?@?")


def only_use(tree: FileTree, source: str) -> list[Use]:
    """Nothing unless every command agrees: to take one of several would check too little."""
    it = runnable()[source]
    if it.scope != "project" or it.needs_config:
        return []
    uses: list[Use] = []
    for path, line in _lines(tree):
        if re.search(rf"\b{re.escape(source)}\b", line):
            commands = list(commands_in(line))
            if not commands:  # it has variables, or changes the folder
                return []
            uses += filter(None, (use_in(each, f"the command in {path}") for each in commands))
    uses = [use for use in uses if use.source == source]
    if len({tuple(use.args) for use in uses}) != 1:
        return []
    args = uses[0].args
    words = [word for word in args if not word.startswith("-")]
    is_here = words and (args[0] in ("-p", "-m") or tree.file(words[-1]).exists())
    return uses[:1] if is_here and not re.search(r"[{}*\\]", "".join(args)) else []


def _lines(tree: FileTree) -> Iterator[tuple[str, str]]:
    tox = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        tox.read_string(text_of(tree.file("tox.ini")))
    except configparser.Error:
        tox.clear()
    for section in tox.values():
        commands = re.sub(r"\{posargs:?([^}]*)\}", r"\1", section.get("commands", ""))
        yield from (("tox.ini", line) for line in commands.splitlines())
    for path in ("Makefile", *filter(_WORKFLOW.fullmatch, tree.paths)):
        for line in text_of(tree.file(path)).splitlines():
            is_command = (
                line.startswith("\t") if path == "Makefile" else "run:" in line or ":" not in line
            )
            if is_command and not line.lstrip().startswith("#"):
                yield path, _BEFORE_COMMAND.sub("", line)
