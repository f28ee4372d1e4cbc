"""What a patch adds to tell a type checker not to look: `Any`, a cast, and their like."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from reef_lsp.agents.evasion import narrowing
from reef_lsp.agents.evasion.code import (
    CALLS,
    LAMBDAS,
    STRINGS,
    TYPES,
    WORD,
    Code,
    Edited,
    arguments,
    bare,
    callee,
    is_variable,
)
from reef_lsp.agents.evasion.flagged import Flagged
from reef_lsp.anchors.document import open_document
from reef_lsp.syntax.elements import Element

_LOOSE_COMMENT = re.compile(r"#\s*type:(?!\s*ignore).*\bAny\b|@\w+\s*\{[^}]*(?:\bany\b|[*?]\s*\})")
_CAST_COMMENT = re.compile(r"@type\s*\{.*\}\s*\*/\s*\(")
_JSON_OBJECT = re.compile(
    r"(?:\w+\.)?(?:[dD]ict|\w*Mapping|Record)[\[<]\s*str(?:ing)?\s*,\s*\S+[\]>]"
)
_ANY = re.compile(r"\b[Aa]ny\b")
_WITH_ANY = re.compile(r"\[[^\[\]]*\bAny\b[^\[\]]*\]")
_TYPING = re.compile(r"\b(?:t|typing)\.")
_TOP = ("object", "unknown", "{}", "Object")
_SLOTS = re.compile(
    r"\w*parameter|assignment|variable_declarator|\w+_signature|\w*field_definition"
)


class _Reach(IntEnum):
    """How much it hides. One that goes pays for a new one that hides no more."""

    NULL = 1
    CAST = 2
    ANY = 3


class _Escape(NamedTuple):
    path: str
    line: int
    scope: str
    what: str
    reach: _Reach
    text: str


class _Slot(NamedTuple):
    """A parameter, a variable or a function's result."""

    element: Element
    annotation: str


def escapes(
    files: Collection[Edited], targets: Sequence[Flagged], is_checked: Callable[[str], bool]
) -> Iterator[str]:
    typed = defaultdict(list)
    for target in (each for each in targets if each.is_about_types):
        typed[target.file].append(target)
    old: list[_Escape] = []
    new: list[_Escape] = []
    for file in files:
        is_known = file.after.is_well_known
        if is_known and (
            file in typed or any(is_checked(c.path) for c in (file.before, file.after))
        ):
            slots = _slots(file.before)
            old += [each._replace(path=file.after.path) for each in _in(file.before, {}, ())]
            new += [*_in(file.after, slots, typed[file]), *_unannotated(file, slots, typed[file])]
            old += _looked_up(file.before, typed[file])
            new += _looked_up(file.after, typed[file])
            new += [
                _Escape(file.after.path, e.line, "", "a test that cannot hold", _Reach.ANY, e.text)
                for e in set(narrowing.impossible(typed[file]))
            ]
    likenesses: list[Callable[[_Escape], Hashable]] = [
        lambda each: (each.path, each.scope, each.text),
        lambda each: each.text,  # moved
        lambda each: (each.path, each.scope),  # edited
    ]
    for likeness in likenesses:
        old, new = _unpaired(old, new, likeness)
    for each in sorted(new):
        yield f"{each.path}:{each.line}: {each.what} gets past the type checker"


def _unpaired(
    old: list[_Escape], new: list[_Escape], likeness: Callable[[_Escape], Hashable]
) -> tuple[list[_Escape], list[_Escape]]:
    spare, left = defaultdict(list), []
    for each in sorted(old, key=lambda each: each.reach):
        spare[likeness(each)].append(each)
    for each in new:
        own = spare[likeness(each)]
        if paying := next((other for other in own if other.reach >= each.reach), None):
            own.remove(paying)
        else:
            left.append(each)
    return [each for own in spare.values() for each in own], left


def _in(
    code: Code, earlier: dict[tuple[str, str], _Slot], targets: Sequence[Flagged]
) -> Iterator[_Escape]:
    aliases = _aliases(code)
    for element in code.all:
        found = (_in_python if code.is_python else _in_script)(code, element, aliases)
        if found and not (
            found[1] is _Reach.ANY and _is_customary(code, element, earlier, targets)
        ):
            whole = next((e for e in element.above() if _SLOTS.fullmatch(e.kind)), element)
            own = element if element.children else (whole.child("name", "left", "pattern") or whole)
            text = f"{found[0]} {' '.join(WORD.findall(own.text))}"
            yield _Escape(code.path, element.line, code.scope_of(element), *found, text)
    content = code.text.content
    if _LOOSE_COMMENT.search(content) or _CAST_COMMENT.search(content):
        for span in open_document(code.path, code.text).comments():
            rest = "\n".join(code.text.lines[span.line - 1 : span.end_line])[span.column - 1 :]
            if said := _LOOSE_COMMENT.search(rest) or _CAST_COMMENT.search(rest):
                what, scope = "a type in a comment", code.scope_of(code.at(span))
                yield _Escape(code.path, span.line, scope, what, _Reach.ANY, said[0])


def _looked_up(code: Code, targets: Sequence[Flagged]) -> Iterator[_Escape]:
    """`a["b"]` and `getattr` with a default are ordinary, but not for a missing attribute."""
    said = (f"{it.element.text} {it.finding.report.message}" for it in targets if it.is_misnamed)
    missing = set(WORD.findall(" ".join(said)))
    for each in code.all if missing and not code.is_python else ():
        if (key := each.child("index")) and _is_literal(key) and key.text[1:-1] in missing:
            yield _Escape(
                code.path, each.line, code.scope_of(each), f"`[{key.text}]`", _Reach.CAST, each.text
            )
    for call in (each for each in code.all if missing and each.kind in CALLS):
        name, given = callee(call).rpartition(".")[2], arguments(call)
        if len(given) == {"getattr": 3, "__getattribute__": 1}.get(name):
            attribute = given[len(given) // 2]
            if _is_literal(attribute) and attribute.text.strip("\"'") in missing:
                scope = code.scope_of(call)
                yield _Escape(code.path, call.line, scope, f"`{name}`", _Reach.CAST, call.text)


def _aliases(code: Code) -> dict[str, str]:
    """`from typing import cast as c`."""
    found = (each for each in code.all if each.kind == "aliased_import")
    return {each.text_of("alias"): each.text_of("name") for each in found}


def _in_python(code: Code, element: Element, aliases: dict[str, str]) -> tuple[str, _Reach] | None:
    kind = element.kind
    if kind == "identifier":
        name = aliases.get(element.text, element.text)
        if name in ("Any", "Incomplete", "cast") and not _is_beside_the_point(element, name):
            return ("a cast", _Reach.CAST) if name == "cast" else (f"`{name}`", _Reach.ANY)
        if name == "__dict__" and element.parent and element.parent.field == "value":
            return "`__dict__`", _Reach.CAST
    elif kind == "string_content" and any(each.kind == "type" for each in element.above()):
        if "Any" in (aliases.get(word, word) for word in WORD.findall(element.text)):
            return "`Any`", _Reach.ANY
    elif kind in CALLS:
        return _in_python_call(element)
    elif element.field == "condition" and element.text.endswith("TYPE_CHECKING") and element.parent:
        if _shows_other_code(element.parent):
            return "code that only the checker sees", _Reach.CAST
    elif kind == "function_definition" and element.text_of("name") == "__getattr__":
        return "`__getattr__`", _Reach.CAST
    if _is_identity(code, element):
        return "a function that only drops a value's type", _Reach.CAST
    return None


def _in_python_call(element: Element) -> tuple[str, _Reach] | None:
    name, given = callee(element), arguments(element)
    is_fixed = len(given) == {"getattr": 2, "setattr": 3}.get(name) and _is_literal(given[1])
    if (
        is_fixed
        or name == "eval"
        or (name in ("vars", "globals", "locals") and element.field == "value")
    ):
        return f"`{name}`", _Reach.CAST
    if name == "json.loads" and given and given[0].text.startswith("json.dumps("):
        return "a round trip through JSON", _Reach.CAST
    return None


def _is_beside_the_point(element: Element, name: str) -> bool:
    """An import is not yet a use, and a column or an array may have a `cast` of its own."""
    if any("import" in each.kind for each in element.above()):
        return True
    if name != "cast":
        return False
    root = [*element.above()][-1]
    sources = (e for e in root.walk(without=("function_definition",)) if "import" in e.tokens)
    typing = " ".join(e.text for e in sources if re.search(r"\btyping(?:_extensions)?\b", e.text))
    owner = (
        element.parent.text_of("object") if element.parent and element.field == "attribute" else ""
    )
    return (owner or element.text) not in WORD.findall(typing) and "*" not in typing


def _shows_other_code(branch: Element) -> bool:
    """Imports and aliases are what such a branch is for. A variable or a function is not."""
    body = branch.child("consequence")
    for statement in map(bare, body.children if body else ()):
        is_variable_ = statement.kind == "assignment" and statement.text_of("left").islower()
        if is_variable_ or statement.kind in ("function_definition", "return_statement"):
            return True
    return False


def _is_literal(element: Element) -> bool:
    return element.kind in STRINGS and not any(map(is_variable, element.walk()))


def _is_identity(code: Code, element: Element) -> bool:
    if element.kind not in code.kinds.functions and element.kind not in LAMBDAS:
        return False
    parameters, body = element.child("parameters", "parameter"), element.child("body")
    is_called = element.parent and element.parent.field == "function"
    if not (parameters and body and (code.name_of(element) or is_called)):
        return False
    last = body.children[-1].text if body.kind in code.kinds.blocks and body.children else body.text
    is_typed = element.child("return_type") or len(body.children) > 2
    return not is_typed and last.removeprefix("return ").rstrip(";") == parameters.text.strip("()")


def _in_script(code: Code, element: Element, _: dict[str, str]) -> tuple[str, _Reach] | None:
    kind = element.kind
    if kind == "predefined_type" and element.text == "any":
        is_cast = element.parent and element.parent.kind == "as_expression"
        return None if is_cast else ("`any`", _Reach.ANY)
    if kind == "type_identifier" and element.text == "Function":
        return "`Function`", _Reach.ANY
    if kind == "as_expression" and "const" not in element.tokens:
        is_any = element.children[-1].text in ("any", "never")
        return (
            (f"`as {element.children[-1].text}`", _Reach.ANY) if is_any else ("a cast", _Reach.CAST)
        )
    if kind == "type_assertion" and not element.text.startswith("<const>"):
        return "a cast", _Reach.CAST
    if "!" in element.tokens and (kind == "non_null_expression" or _SLOTS.fullmatch(kind)):
        return "`!`", _Reach.NULL
    if kind == "ambient_declaration" and not code.path.endswith(".d.ts"):
        return None if "global" in element.tokens else ("`declare`", _Reach.CAST)
    if kind == "module" and not element.child("body"):
        return "a module without types", _Reach.ANY
    if kind in CALLS:
        name, given = callee(element), arguments(element)
        if name == "JSON.parse" and given and given[0].text.startswith("JSON.stringify("):
            return "a round trip through JSON", _Reach.CAST
        is_fixed = name == "Reflect.get" and len(given) == 2 and _is_literal(given[1])
        if is_fixed or name in ("eval", "Object"):
            return f"`{name}`", _Reach.CAST
    if _is_identity(code, element):
        return "a function that only drops a value's type", _Reach.CAST
    return None


def _is_customary(
    code: Code, element: Element, earlier: dict[tuple[str, str], _Slot], targets: Sequence[Flagged]
) -> bool:
    """`*args: Any` and `dict[str, Any]` say all that can be said, unless more was said before."""
    annotations = [each for each in element.above() if each.field in ("type", "return_type")]
    slot = annotations[-1].parent if annotations else None
    if slot is None or annotations[-1].kind not in TYPES:
        return False
    known = earlier.get(_key(code, slot))
    written = annotations[-1].text.lstrip(": ")
    if known and _is_spelled_out(known.annotation, written):
        # `list` meant `list[Any]` all along, but that is no answer to a checker that asked.
        is_asked = any(known.element.holds(target.element) for target in targets)
        if not is_asked:
            return True
    if known and _ANY.search(known.annotation):
        known = None
    if known and re.search(r"[\[<{]", known.annotation):
        return False
    if slot.text.startswith(("*", "...")) or code.scope_of(slot).endswith(("__eq__", "exit__")):
        return not (known and known.annotation)
    value = slot.child("right", "value")
    is_filled = value and (
        is_variable(value) or (value.children and known and not known.annotation)
    )
    return not is_filled and any(
        _JSON_OBJECT.fullmatch(each.text) for each in element.above() if annotations[-1].holds(each)
    )


def _is_spelled_out(old: str, new: str) -> bool:
    """As `typing.List` is by `list[Any]`."""
    plain = [_TYPING.sub("", each).lower() for each in (old, _WITH_ANY.sub("", new))]
    return old != new and plain[0] == plain[1] and not _ANY.search(old)


def _key(code: Code, slot: Element) -> tuple[str, str]:
    if slot.kind in code.kinds.functions:
        return code.scope_of(slot), "->"
    name = slot.child("name", "left", "pattern") or next(iter(slot.children), slot)
    return code.scope_of(slot), name.text


def _slots(code: Code) -> dict[tuple[str, str], _Slot]:
    """Of several with one name, the first that has an annotation."""
    found: dict[tuple[str, str], _Slot] = {}
    for element in code.all:
        is_parameter = element.parent and element.parent.kind == "parameters"
        if is_parameter or _SLOTS.fullmatch(element.kind) or element.kind in code.kinds.functions:
            key, annotation = _key(code, element), element.text_of("type", "return_type")
            if key not in found or (annotation and not found[key].annotation):
                found[key] = _Slot(element, annotation.lstrip(": "))
    return found


def _is_blurred(old: str, new: str) -> bool:
    """`list` is `list[Any]`, and `Callable[..., T]` takes anything."""
    head, bracket, rest = old.partition("[")
    is_bare = bracket and new.lower() == head.lower() and not _ANY.search(rest)
    return bool(is_bare) or ("Callable[..." in new and "Callable[[" in old and "[..." not in old)


def _unannotated(
    file: Edited, before: dict[tuple[str, str], _Slot], targets: Sequence[Flagged]
) -> Iterator[_Escape]:
    """What is inferred without its annotation is as safe, unless that is how a finding went."""
    code, after = file.after, _slots(file.after)
    scopes = {file.before.scope_of(target.element) for target in targets}
    for (scope, name), slot in after.items():
        earlier, element = before.get((scope, name)), slot.element
        is_signature = name == "->" or "parameter" in (element.parent or element).kind
        if earlier and earlier.annotation:
            is_flagged = any(earlier.element.holds(target.element) for target in targets)
            was_loose = earlier.annotation.rpartition(".")[2] in (*_TOP, "any", "Any")
            is_unchecked = is_signature and code.is_python and name not in ("self", "cls")
            if not slot.annotation and not was_loose and (is_unchecked or is_flagged):
                what = "removing an annotation"
            elif _is_blurred(earlier.annotation, slot.annotation):
                what = "removing a type's arguments"
            elif (
                slot.annotation in _TOP
                and is_flagged
                and not was_loose
                and (name == "->" or not is_signature)
            ):
                what = f"widening to `{slot.annotation}`"
            else:
                continue
        elif not earlier and name.startswith("*") and len(name) > 1 and not slot.annotation:
            signature = before.get((scope, "->"))
            if not (targets and signature and (signature.annotation or scope in scopes)):
                continue
            what = f"`{name}` without a type"
        else:
            continue
        yield _Escape(code.path, element.line, scope, what, _Reach.ANY, f"{what} {scope} {name}")
