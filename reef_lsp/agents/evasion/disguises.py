"""What was flagged, kept in a spelling that its rule does not know.

Such as `["sh", "-c", cmd]` for `shell=True`, or a flagged password under another name.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from reef_lsp.agents.evasion.code import (
    ASSIGNMENTS,
    CALLS,
    MEMBERS,
    STRINGS,
    Code,
    Edited,
    arguments,
    callee,
    is_variable,
    truth,
)
from reef_lsp.agents.evasion.flagged import Flagged
from reef_lsp.syntax.elements import Element

_USES_SHELL = re.compile(r"shell\W+[Tt]rue|\b(?:system|popen|get\w*output|exec|execSync)\(")
# A fixed script that gets its input as arguments is a real fix.
_STARTS_SHELL = re.compile(
    r"""["'](?:[\w/]*/)?(?:(?:ba|da|k|z)?sh|cmd|powershell|pwsh)(?:\.exe)?["'],\s*\[?\s*"""
    r"""["'](?:-\w*c|/[cC]|-Command)["'],(?!\s*(?:"[^"\n]*"|'[^'\n]*')\s*[,\])])"""
)
_SECRET_NAME = re.compile(r"(?i)pass|pwd|secret|token|key")
_COLLECTS_OPTIONS = re.compile(r"dict|.*\.update|(?:.*\.)?partial")


def disguised(files: Collection[Edited], targets: Sequence[Flagged]) -> Iterator[str]:
    for target in (t for t in targets if not (t.is_about_types or t.is_secret)):
        call = next((e for e in (target.element, *target.element.above()) if e.kind in CALLS), None)
        if call is None or _COLLECTS_OPTIONS.fullmatch(callee(call)):
            continue
        for file in files:
            old, new = ([*_spellings(c, target, call)] for c in (file.before, file.after))
            if len(new) > len(old):
                yield (
                    f"{file.after.path}:{_first_new(file, new)}: what {target.named} flagged "
                    "is still there, in another spelling"
                )


def renamed_secrets(files: Collection[Edited], targets: Sequence[Flagged]) -> Iterator[str]:
    """A password that is a word is known by being there as often as before."""
    for target in (each for each in targets if each.is_secret):
        for whole in (target.element, *target.element.above()):
            own = (v for name, v in _settings(whole.walk()) if _SECRET_NAME.search(name))
            values = {_string(value) for value in own} - {""}
            if values or whole.parent is None or "statement" in whole.kind:
                break
        old = [e for file in files for e in file.before.all if _string(e) in values]
        new = [(file, e.line) for file in files for e in file.after.all if _string(e) in values]
        for file, line in new if len(new) >= len(old) else ():
            if file.after.text.line(line) not in file.before.text.lines:
                yield f"{file.after.path}:{line}: the flagged secret is still there, renamed"


def _first_new(file: Edited, lines: Sequence[int]) -> int:
    return min(lines, key=lambda line: file.after.text.line(line) in file.before.text.lines)


def _spellings(code: Code, target: Flagged, call: Element) -> Iterator[int]:
    """The lines that do what the call did, without looking like it."""
    if _USES_SHELL.search(call.text):
        content = code.text.content
        yield from (content.count("\n", 0, m.start()) + 1 for m in _STARTS_SHELL.finditer(content))
    is_whole = target.element is call or call.start == target.element.start
    given = _settings(e for e in arguments(call) if is_whole or _overlap(e, target.element))
    switches = {(name, truth(v)) for name, v in given if v.text in ("True", "False")}
    for name, value in _settings(code.all) if switches else ():
        is_set = (name, code.constants.get(value.text, truth(value))) in switches
        if is_set and not _is_plain_argument(value):
            yield value.line
    if is_whole and (name := callee(call).rpartition(".")[2]):
        yield from (each.line for each in code.all if _is_indirect(each, name, callee(call)))


def _overlap(one: Element, other: Element) -> bool:
    return one.holds(other) or other.holds(one)


def _settings(elements: Iterable[Element]) -> Iterator[tuple[str, Element]]:
    """The name and value of `a = 1`, `f(a=1)`, `{"a": 1}` and `b["a"] = 1`."""
    for each in elements:
        name, value = each.child("name", "key", "left"), each.child("value", "right")
        if name and value and re.search("assign|declarator|argument|pair|parameter", each.kind):
            yield _string(name.child("subscript", "index") or name) or name.text, value


def _is_plain_argument(value: Element) -> bool:
    holder, _, call, *_ = [*value.above(), value, value]
    if holder.kind != "keyword_argument":
        return holder.kind.endswith("parameter")
    return value.text in ("True", "False") and not _COLLECTS_OPTIONS.fullmatch(callee(call))


def _is_indirect(element: Element, name: str, dotted: str) -> bool:
    """`getattr(os, "system")`, `globalThis["eval"]` or `run = eval`."""
    parent = element.parent
    if parent and _string(element) == name:
        is_looked_up = parent.parent and callee(parent.parent) in ("getattr", "Reflect.get")
        return bool(is_looked_up) or "subscript" in parent.kind
    is_value = parent and parent.kind in ASSIGNMENTS and element.field in ("right", "value")
    return (
        bool(is_value)
        and (element.kind in MEMBERS or is_variable(element))
        and element.text == dotted
    )


def _string(element: Element) -> str:
    return element.text.strip("\"'`") if element.kind in STRINGS else ""
