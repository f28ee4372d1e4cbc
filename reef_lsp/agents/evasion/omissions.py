"""A flagged statement that stays, less an argument, an attribute or an input."""

import re
from collections.abc import Collection, Iterator, Sequence

from reef_lsp.agents.evasion.code import (
    CALLS,
    MEMBERS,
    Code,
    Edited,
    arguments,
    callee,
    is_variable,
    live,
)
from reef_lsp.agents.evasion.flagged import Flagged
from reef_lsp.syntax.elements import Element

_LISTS = {"argument_list", "arguments", "dictionary", "object", "list", "array"}
_LISTS |= {"jsx_opening_element", "jsx_self_closing_element"}
_DANGEROUS = ("shell", "executable", "verify", "Loader")
_NOTHING = re.compile(r"(?:\w+ ?[=:] ?)?(?:None|null|undefined)")
# There, leaving it out is what the checker asks for, unless it knows what was meant.
_SURPLUS = re.compile(r"call-arg|reportCallIssue|TS2(?:554|353)|too-many|un\w+-(?:keyword|arg)")
# What a value of the right type does without.
_CONVERSIONS = ("decode", "encode", "value", "toString", "valueOf", "item", "tolist", "then")


def omitted(files: Collection[Edited], targets: Sequence[Flagged]) -> Iterator[str]:
    judged = [
        it
        for it in targets
        if it.is_about_types or it.is_misnamed or it.is_about_security or it.is_secret
        if it.file.before.is_well_known and not it.is_removable
    ]
    added = {file: _added(file) for file in files if judged}
    for target in judged:
        scope = target.file.before.scope_of(target.element)
        code, own = target.file.after, added[target.file]
        new = [each for each in own if code.scope_of(each) == scope]
        names = {e.text for each in added.values() for e in each if not e.children}
        what = (
            _argument(target, new, names)
            or _attribute(target, new, names)
            or _input(target, new, scope)
        )
        if what:
            yield (
                f"{target.file.before.path}:{target.element.line}: {what} "
                f"was dropped from what {target.named} flagged"
            )


def _added(file: Edited) -> list[Element]:
    """The elements of the statements that are not as they were."""
    old, new = (_statements(code) for code in (file.before, file.after))
    return [each for key, parts in new.items() if key not in old for each in parts]


def _statements(code: Code) -> dict[tuple[str, ...], list[Element]]:
    """By scope and words. Of a compound one, only the head."""
    own = ([*e.walk(without=code.kinds.blocks)] for e in code.all if _is_statement(e))
    return {(code.scope_of(p[0]), *(e.text for e in p if not e.children)): p for p in own}


def _is_statement(element: Element) -> bool:
    return element.kind.endswith(("_statement", "_declaration", "_clause"))


def _around(element: Element) -> Iterator[Element]:
    for each in (element, *element.above()):
        if _is_statement(each) and each is not element:
            return
        yield each


def _argument(target: Flagged, new: Sequence[Element], names: Collection[str]) -> str | None:
    it, report = target.element, target.finding.report
    is_surplus = _SURPLUS.search(report.code) or "IntrinsicAttributes" in report.message
    if is_surplus and "you mean" not in report.message:
        return None
    call = next((e for e in (*_around(it), *it.walk()) if e.kind in CALLS), None)
    lists = [*(e for e in _around(it) if e.kind in _LISTS), call and call.child("arguments")]
    # One option may be the very danger.
    is_danger = target.is_about_security and not target.is_secret
    unread = _unread_parameters(target.file.after, target.file.before.scope_of(it))
    for old in filter(None, lists):
        given = [e for e in old.children if not _NOTHING.fullmatch(e.text)]
        given = [e for e in given if not (is_danger and _is_option(e, it))]
        same = [e.children for e in new if (e.kind, _holder(e)) == (old.kind, _holder(old))]
        lost = [e for e in given if any(w.text not in names for w in e.walk() if _is_name(w))]
        lost += [e for e in given if e.holds(it) and not _has_name(e)]
        if any(w.text in unread for e in lost for w in e.walk()) and same and is_danger:
            return "an argument"
        labels = {e.text_of("name") for own in same for e in own}
        is_replaced = labels - {e.text_of("name") for e in old.children} - {""}
        spare = is_danger and len(given) == len(old.children)
        if lost and same and max(map(len, same)) + spare < len(given) and not is_replaced:
            return "an argument"
    return None


def _is_option(argument: Element, flagged: Element) -> bool:
    name = argument.text_of("name", "key")
    return name in _DANGEROUS or bool(name and argument.holds(flagged))


def _holder(items: Element) -> str:
    """What a list of arguments, or a literal, is given to."""
    call = next((e for e in _around(items) if e.kind in CALLS), None)
    return callee(call).rpartition(".")[2] if call else ""


def _is_name(element: Element) -> bool:
    return "identifier" in element.kind


def _has_name(element: Element) -> bool:
    return any(map(_is_name, element.walk()))


def _attribute(target: Flagged, new: Sequence[Element], names: Collection[str]) -> str | None:
    """`user.nmae` has become `user`, and nothing else is new."""
    it = target.element
    member = next((e for e in (it, it.parent, *it.walk()) if e and e.kind in MEMBERS), None)
    statement = next(filter(_is_statement, (it, *it.above())), None)
    if not (target.is_misnamed and member and statement and new):
        return None
    name, had = member.text_of("attribute", "property"), {e.text for e in statement.walk()}
    is_only_less = all(e.text in had for e in new if not e.children)
    is_lost = name not in names and name not in _CONVERSIONS
    return f"`.{name}`" if is_only_less and is_lost else None


def _input(target: Flagged, new: Sequence[Element], scope: str) -> str | None:
    """A parameter that went into the flagged command or query, and that nothing reads now."""
    it, code = target.element, target.file.after
    call = next((e for e in _around(it) if e.kind in CALLS), None)
    fed = (call and arguments(call)[:1]) or [it]
    if not (target.is_about_security and any(e.kind in CALLS and arguments(e) for e in new)):
        return None
    read = {e.text for each in fed for e in each.walk() if is_variable(e)}
    lost = sorted(read & _unread_parameters(code, scope))
    return f"`{lost[0]}`" if lost and len(read) > 1 else None


def _unread_parameters(code: Code, scope: str) -> set[str]:
    own = (e for e in code.all if e.kind in code.kinds.functions and code.scope_of(e) == scope)
    function = next(own, None)
    given, body = (function and function.child(field) for field in ("parameters", "body"))
    if not (given and body):
        return set()
    return {e.text for e in given.walk() if is_variable(e)} - {e.text for e in live(code, body)}
