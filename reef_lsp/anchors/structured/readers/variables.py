"""The names that pipelines, playbooks and stack templates define and use, in YAML or JSON."""

import re
from collections.abc import Iterator

from reef_lsp.anchors.structured.entry import Entry

MENTION = re.compile(
    r"\b(?:env|inputs)\.([\w-]+)|\b(matrix)\.|\$[{(]?(\w+)|(?<!\$)\{\{\s*+(\w+)|^!Ref \W?(\w+)"
)
GUARDS = frozenset({"if", "when"})
_TABLES = ("env", "variables", "vars", "inputs", "Parameters")


def definitions(scope: Entry) -> Iterator[tuple[str, Entry]]:
    triggers = scope.child("on")
    for holder in (scope, *(triggers.children if triggers else ())):
        for table in filter(None, map(holder.child, _TABLES)):
            yield from ((entry.key, entry) for entry in table.children)
    if matrix := scope.child("strategy", "matrix"):
        yield "matrix", matrix
