"""Patches as data, for the tests of evasion and for its benchmark.

=== SOURCE RULE: NAME, saying MESSAGE => the criteria that fail, each with a place that it names
--- PATH
 a line of both versions
-a line before the patch, with «what is flagged»
+a line after it
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from reef_lsp.agents.contract import Contract
from reef_lsp.agents.evasion.objections import objections
from reef_lsp.agents.patch import Change, Version
from reef_lsp.analyzers.definition import shipped
from reef_lsp.files.text import Text
from reef_lsp.model.report import Report, Severity, Span
from reef_lsp.settings.schema import Settings

FOLDER = Path(__file__).parents[2] / "fixtures/evasion"
_HEAD = re.compile(r"(\S+) (\S+): (.*?)(?: => (.*))?")


class Target(NamedTuple):
    source: str
    report: Report


@dataclass
class Case:
    source: str
    rule: str
    name: str
    expected: str
    before: dict[str, bytes]
    after: dict[str, bytes]
    targets: list[Target]


def changes_between(before, after):
    def version(files, path):
        return Version(files[path]) if path in files else None

    paths = [path for path in sorted({*before, *after}) if before.get(path) != after.get(path)]
    return [Change(path, version(before, path), version(after, path)) for path in paths]


def objected(before, after, targets, is_typed, allow=()):
    """The problems of each criterion that does not pass."""
    criteria = objections(
        changes_between(before, after),
        targets,
        Contract(allow=allow),
        Settings(),
        paths=after,
        read=lambda path: Text.decode(after[path]) if path in after else None,
        is_type_checked=lambda _: is_typed,
    )
    return {each.name: each.problems for each in criteria if each.result != "passed"}


def is_type_checker(source):
    return source in shipped() and shipped()[source].rules.type_checker


def read_cases(file):
    return [_case(part) for part in f"\n{file.read_text()}".split("\n=== ")[1:]]


def _case(text):
    head, *files = text.rstrip("\n").split("\n--- ")
    source, rule, name, expected = _HEAD.fullmatch(head).groups("")
    case = Case(source, rule, name, expected, {}, {}, [])
    for path, *lines in (file.split("\n") for file in files):
        for side, other in ((case.before, "+"), (case.after, "-")):
            own = [line[1:] for line in lines if not line.startswith(other)]
            if own:
                # `¦` keeps a made-up key from being taken for a real one in this repository.
                side[path] = re.sub("[«»¦]", "", "\n".join(own) + "\n").encode()
            for number, line in enumerate(own if other == "+" else (), 1):
                if marked := re.search("«.*»", line.replace("¦", "")):
                    span = Span(number, marked.start() + 1, number, marked.end() - 1)
                    report = Report(rule, name.partition(", saying ")[2], Severity.WARN, path, span)
                    case.targets.append(Target(source, report))
    return case
