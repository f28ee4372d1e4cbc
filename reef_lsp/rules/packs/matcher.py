"""The matching process: reads a `Request` on stdin, and prints one `Answer` on each line.

ast-grep holds the interpreter's lock, cannot be interrupted, and can overflow its stack on a rule
or a file. In a process of its own, none of that takes a server down with it.
"""

import re
import sys
from collections.abc import Sequence
from typing import Any

import msgspec
from ast_grep_py import SgNode, SgRoot

from reef_lsp.model.report import Span
from reef_lsp.rules.packs import vetting
from reef_lsp.rules.packs.values import (
    Answer,
    Match,
    Matched,
    PackRule,
    Refused,
    Request,
    Starting,
    Task,
)
from reef_lsp.syntax.bounded import OverLimit
from reef_lsp.syntax.grammar import load
from reef_lsp.syntax.languages import language_name
from reef_lsp.system import os_calls

_MAX_MATCHES = 2000  # of one rule in one file
_MAX_TREE, _MAX_MEMORY = 300_000_000, 550_000_000  # bytes
_QUOTED = 80  # characters of a metavariable in a message
_VARIABLE = re.compile(r"\$(\$\$)?([A-Z_][A-Z0-9_]*)")


def main() -> None:
    request = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Request)
    os_calls.limit_own_memory(_MAX_MEMORY + sum(len(task.content) for task in request.tasks))
    not_for_tsx = set()
    for number, rule in enumerate(request.rules):
        _start(number, None, request.seconds)
        for language in rule.languages:
            if fault := vetting.fault(rule, language):
                _say(Refused(number, *fault))
                return
        if "typescript" in rule.languages and vetting.complaint(rule.config, "tsx"):
            not_for_tsx.add(number)
    for task in request.tasks:
        numbers = [n for n in task.rules if task.language != "tsx" or n not in not_for_tsx]
        _say(_matched(task, numbers, request))


def _matched(task: Task, numbers: Sequence[int], request: Request) -> Matched:
    _start(None, task.path, request.seconds)
    # ast-grep's parser has no bounds, so Reef's own tries the file first where it can.
    if grammar := language_name(task.path):
        try:
            load(grammar).parse(task.content, _MAX_TREE)
        except OverLimit as cause:
            return Matched(task.path, (), 0, str(cause))
    content = task.content.decode(errors="replace")
    root = SgRoot(content, task.language).root()
    error = root.find(kind="ERROR")
    matches: list[Match] = []
    problem = ""
    for number in numbers:
        _start(number, task.path, request.seconds)
        rule = request.rules[number]
        config: Any = rule.config
        nodes = root.find_all(config)
        if len(nodes) > _MAX_MATCHES:
            problem = f"`{rule.id}` at {rule.place} matches more than {_MAX_MATCHES:,} times"
        found = (_match(number, rule, node, content) for node in nodes[:_MAX_MATCHES])
        # A statement and its only expression are two nodes in one place.
        matches += {match.span: match for match in found}.values()
    return Matched(task.path, tuple(matches), error.range().start.line + 1 if error else 0, problem)


def _match(number: int, rule: PackRule, node: SgNode, content: str) -> Match:
    def value(variable: re.Match[str]) -> str:
        name = variable[2]
        one = node.get_match(name)
        if nodes := [one] if one else node.get_multiple_matches(name):
            return content[nodes[0].range().start.index : nodes[-1].range().end.index]
        transformed = node.get_transformed(name)
        return transformed if transformed is not None else "" if variable[1] else variable[0]

    def quoted(variable: re.Match[str]) -> str:
        text = " ".join(value(variable).split())
        return text if len(text) <= _QUOTED else f"{text[:_QUOTED]}…"

    start, end = node.range().start, node.range().end
    span = Span(start.line + 1, start.column + 1, end.line + 1, end.column + 1)
    replacement = None if rule.fix is None else _VARIABLE.sub(value, rule.fix.rstrip("\n"))
    if replacement and "\n" in replacement:
        replacement = None  # it would need indenting
    return Match(number, span, _VARIABLE.sub(quoted, rule.message), replacement)


def _start(rule: int | None, path: str | None, seconds: float) -> None:
    _say(Starting(rule, path))
    os_calls.limit_own_cpu(seconds)


def _say(answer: Answer) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(answer) + b"\n")
    sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
