"""The paths to which a middleware's own `if`s limit it, in Python or JavaScript."""

import re
from collections.abc import Iterator, Mapping

from tree_sitter import Node

from reef_lsp.index.extract.guards import DENIAL, distinct
from reef_lsp.index.extract.source import Source, holds, parts
from reef_lsp.index.file_facts import PathConditions

_SIGN = re.compile(rb"pathname|\.path(?:_info)?\b|\.url\b|\bif\W+\w+\(req")
_IF = re.compile(rb"if\b")
_VARIABLE = re.compile(rb"(?<![=!<>])=(?![=>])")
_ABOUT_PATHS = re.compile(r"path|route|url|\bis(?!auth|log|sign)\w+\(req", re.IGNORECASE)
_LEAVES = re.compile(rb"\b(?:return|throw|raise)\b")
_MAX_NODES = 2000


def path_conditions(
    source: Source, body: Node, values: Mapping[str, Node]
) -> PathConditions | None:
    """None if it does not look at the path."""
    data = source.data
    if not _SIGN.search(data, body.start_byte, body.end_byte):
        return None
    known = dict(values)
    for node in source.find(_VARIABLE, body):
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if value and node.type in ("variable_declarator", "assignment"):
            known[source.text(node.child(0))] = value
    only, exempt, limited = list[str](), list[str](), list[Node]()
    is_general = is_unclear = False
    for node in source.find(_IF, body):
        condition, then = map(node.child_by_field_name, ("condition", "consequence"))
        if not (condition and then) or any(holds(outer, node) for outer in limited):
            continue
        denies = DENIAL.search(data, then.start_byte, then.end_byte) is not None
        if not (denies or _LEAVES.search(data, then.start_byte, then.end_byte)):
            continue
        paths = list(_paths(source, condition, known))
        for path, is_negated in paths:
            (only if denies != is_negated else exempt).append(path)
        if any(denies and not is_negated for _, is_negated in paths):
            limited.append(then)
        elif not paths and _ABOUT_PATHS.search(source.text(condition)):
            is_unclear = True
        elif denies and not only and b"if" not in data[then.start_byte : then.end_byte].split():
            is_general = True
    return PathConditions(() if is_general else distinct(only), distinct(exempt), is_unclear)


def _paths(
    source: Source, condition: Node, known: Mapping[str, Node]
) -> Iterator[tuple[str, bool]]:
    """Those that it compares with, also through variables, and whether it holds for other paths."""
    pending, seen = [(condition, False)], set[str]()
    for node, is_negated in pending:
        text = source.text(node)
        if len(pending) > _MAX_NODES:
            return
        if node.type in ("string", "template_string"):
            if text[1:2] == "/":
                yield re.split(r"[(:*$]", text[1:-1])[0], is_negated
        elif node.type == "identifier":
            if text in known and text not in seen:
                seen.add(text)
                pending.append((known[text], is_negated))
        else:
            is_not = any(one.type in ("!", "not", "!=", "!==", "not in") for one in node.children)
            pending += ((part, is_negated != is_not) for part in parts(node))
