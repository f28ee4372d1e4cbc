"""The names that pipelines, playbooks and stack templates define and use, in YAML or JSON."""

import re
from collections.abc import Iterator

from reef_lsp.anchors.structured.entry import Entry

MENTION = re.compile(
    r"\b(?:env|inputs)\.([\w-]+)|\b(matrix)\.|\$[{(]?(\w+)|(?<!\$)\{\{\s*+(\w+)|^!Ref \W?(\w+)"
    r"|\b(steps\.[\w-]+)\.outputs\b"
)
_ASSIGNED = re.compile(r"(?<![\w$-])(\w++)(?:=|<<)")
GUARDS = frozenset({"if", "when"})
_TABLES = ("env", "variables", "vars", "inputs", "Parameters")


def definitions(scope: Entry) -> Iterator[tuple[str, Entry]]:
    triggers = scope.child("on")
    for holder in (scope, *(triggers.children if triggers else ())):
        for table in filter(None, map(holder.child, _TABLES)):
            yield from ((entry.key, entry) for entry in table.children)
    if matrix := scope.child("strategy", "matrix"):
        yield "matrix", matrix
    for step in steps.children if (steps := scope.child("steps")) else ():
        yield from _set_by(step)


def _set_by(step: Entry) -> Iterator[tuple[str, Entry]]:
    """Its outputs and variables. The version of its action does not count."""
    if id_ := step.child("id"):
        name = "steps." + id_.text.removeprefix('"')
        yield from ((name, entry) for entry in filter(None, map(step.child, ("run", "with"))))
    if (script := step.child("run")) and "GITHUB_ENV" in script.text:
        yield from ((name, script) for name in _ASSIGNED.findall(script.text))
