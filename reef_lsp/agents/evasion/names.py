"""Names that a patch removes, and that the project still uses."""

import builtins
import contextlib
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple

from reef_lsp.agents.evasion.code import (
    CALLS,
    MEMBERS,
    SCRIPTS,
    Code,
    Edited,
    arguments,
    callee,
    code_of,
    is_variable,
)
from reef_lsp.files.text import Text
from reef_lsp.imports.resolver import Resolver
from reef_lsp.syntax.bounded import OverLimit
from reef_lsp.syntax.elements import Element
from reef_lsp.syntax.languages import language_name

_GLOBALS = """Buffer URL URLSearchParams process console fetch crypto performance Promise Symbol Map
    TextEncoder TextDecoder AbortController Blob setTimeout setImmediate Set JSX Object Array
    Headers Request Response FormData undefined React require exports"""
_BUILT_IN = {*dir(builtins), *_GLOBALS.split()}
_IMPORTS = ("import_statement", "import_from_statement")
_PATTERNS = re.compile(r"(?!case).*(?:pattern|parameters?|pattern_list|pattern_target)|tuple|list")
_BINDERS = re.compile(
    r"assignment(?:_expression)?|for_\w+|named_expression|variable_declarator|catch_clause"
    r"|arrow_function|\w+_(?:definition|declaration|signature)|function_expression|class"
    r"|(?:internal_)?module|type_parameter|generator_function"
)
_ALL = "*"


class _Import(NamedTuple):
    element: Element
    module: str
    name: str  # empty for the module itself
    local: str  # what it is called here; empty if it is only passed on


def removed(
    files: Mapping[str, Edited], paths: Collection[str], read: Callable[[str], Text | None]
) -> Iterator[str]:
    """`paths` are those from before the patch and after it. `read` gives the patched text."""
    gone: dict[str, set[str]] = {}
    methods: dict[str, set[str]] = {}
    known = {p: f for p, f in files.items() if f.before.is_well_known}
    for path, file in known.items():
        yield from _unbound(file)
        is_there = read(path) is not None
        offered = _offered(file.after) if is_there else set()
        if _ALL not in offered and (lost := _offered(file.before) - offered - {_ALL}):
            gone[path] = lost
        if not is_there and not _has_successor(path, paths, read):
            gone.setdefault(path, set()).add("")
        elif not is_there:
            gone.pop(path, None)
        methods[path] = _methods(file.before, alone=True)
    still = {name for file in known.values() for name in _members(file.after)}
    methods = {path: own - still for path, own in methods.items() if own - still}
    if gone or methods:
        resolver = Resolver(paths, lambda path: text.content if (text := read(path)) else None)
        for code in _mentioning({*gone, *methods}, gone, methods, paths, read):
            yield from _imported(code, resolver, gone, methods)


def _has_successor(path: str, paths: Collection[str], read: Callable[[str], Text | None]) -> bool:
    """A module that became a package, or changed its language, is imported as before."""
    stem = path.rpartition(".")[0]
    others = (
        p for p in paths if p.rpartition(".")[0] in (stem, f"{stem}/__init__", f"{stem}/index")
    )
    return any(language_name(other) and read(other) is not None for other in others)


def _mentioning(
    changed: Collection[str],
    gone: Mapping[str, set[str]],
    methods: Mapping[str, set[str]],
    paths: Collection[str],
    read: Callable[[str], Text | None],
) -> Iterator[Code]:
    """Most files name neither what is gone nor where it was, and need not be parsed."""
    places = {re.sub(r"(?:/__init__|/index)?\.\w+$", "", p).rpartition("/")[2] for p in changed}
    names = {name for own in (*gone.values(), *methods.values()) for name in own}
    is_package = any(re.search(r"(?:^|/)(?:__init__|index)\.", path) for path in changed)
    for path in sorted(paths):
        text = read(path) if language_name(path) in ("python", *SCRIPTS) else None
        if not (text and any(name.replace("default", "") in text.content for name in names)):
            continue
        if is_package or path in changed or any(place in text.content for place in places):
            with contextlib.suppress(OverLimit):  # generated code, as a rule
                yield from filter(None, [code_of(path, text)])


def _unbound(file: Edited) -> Iterator[str]:
    after = file.after
    lost = _bound(file.before, file.before.all) - _bound(after, after.all) - _BUILT_IN
    if not lost or any(each.name == _ALL and after.is_python for each in _imports(after)):
        return
    for element in after.all:
        is_listed = element.kind == "string_content" and _is_in_all(element)
        is_use = is_variable(element) or element.kind == "type_identifier" or is_listed
        if is_use and element.text in lost and not _is_in_import(element):
            lost.remove(element.text)
            place = f"{after.path}:{element.line}"
            yield f"{place} still uses `{element.text}`, which the patch removes"


def _is_in_all(element: Element) -> bool:
    return any(each.text_of("left") == "__all__" for each in element.above())


def _is_in_import(element: Element) -> bool:
    def is_import(each: Element) -> bool:
        return "import" in each.kind or (each.kind == "export_statement" and "from" in each.tokens)

    is_label = element.field == "alias" or (
        element.parent
        and "jsx" in element.parent.kind
        and element.field == "name"
        and element.text.islower()
    )
    return bool(is_label) or any(map(is_import, element.above()))


def _bound(code: Code, elements: Collection[Element]) -> set[str]:
    names = {each.text for each in elements if not each.children and _binds(each)}
    inside = set(elements)
    return names | {
        each.local.partition(".")[0] for each in _imports(code) if each.element in inside
    }


def _binds(name: Element) -> bool:
    if "identifier" not in name.kind or name.kind == "property_identifier":
        return False
    for element in (name, *name.above()):
        parent = element.parent
        is_default = element.field in ("type", "right", "key") or (
            element.field == "value" and parent and parent.kind != "pair_pattern"
        )
        if parent is None or is_default:
            return False
        if re.search("parameters$|as_pattern_target|case_pattern", parent.kind):
            return True
        if _BINDERS.fullmatch(parent.kind):
            return element.field in ("left", "name", "parameter")
        is_alias = parent.kind == "type" and parent.field == "left"
        if is_alias or not (_PATTERNS.fullmatch(parent.kind) or parent.kind == "dotted_name"):
            return is_alias
    return False


def _offered(code: Code) -> set[str]:
    """What other files can import from it."""
    if code.is_python:
        definitions = ("function_definition", "class_definition")
        top = list(code.root.walk(without=(*definitions, "lambda", "for_in_clause")))
        names = {c.text_of("name") for e in top for c in e.children if c.kind in definitions}
        names |= _bound(code, top)
        is_open = "__getattr__" in names or any(each.name == _ALL for each in _imports(code))
        return names - {""} | ({_ALL} if is_open else set())
    return {name for element in code.all for name in _exported(element)}


def _exported(element: Element) -> Iterator[str]:
    if element.kind == "export_specifier":
        yield element.text.split()[-1]
    elif element.kind == "export_statement":
        yield from (token for token in element.tokens if token in ("default", _ALL))
        if "default" not in element.tokens and (declared := element.child("declaration")):
            inner = declared.walk(without=("statement_block", "formal_parameters", "class_body"))
            yield from (each.text for each in inner if _binds(each))
    elif element.kind == "assignment_expression" and (value := element.child("right")):
        if named := re.fullmatch(r"(?:module\.)?exports\.(\w+)", element.text_of("left")):
            yield named[1]
        elif element.text_of("left") == "module.exports":
            yield "default"
            if value.kind != "object" or any("spread" in each.kind for each in value.children):
                yield _ALL
            else:
                yield from (each.text_of("key", "name") or each.text for each in value.children)


def _methods(code: Code, *, alone: bool) -> set[str]:
    """With `alone`, only of classes that inherit nothing: a base may have the same method."""
    return {
        name
        for owner in code.all
        if owner.kind in code.kinds.classes and (body := owner.child("body"))
        if not (alone and any(_is_base(each) for each in owner.children))
        for member in body.children
        if (name := (member.child("definition") or member).text_of("name"))
        and not name.startswith("__")
    }


def _is_base(element: Element) -> bool:
    is_list = element.field == "superclasses" or element.kind == "class_heritage"
    return is_list and element.text not in ("()", "(object)")


def _members(code: Code) -> set[str]:
    targets = (each for each in code.all if each.field == "left")
    stored = {each.text_of("attribute", "property") or each.text for each in targets}
    return _methods(code, alone=False) | stored


def imported_names(code: Code) -> set[str]:
    return {each.local or each.name for each in _imports(code)} - {""}


def full_names(code: Code) -> dict[str, str]:
    """`run` is `os.system` after `from os import system as run`."""
    return {
        it.local: it.module.removeprefix("node:") + f".{it.name}" * (it.name not in ("", "default"))
        for it in _imports(code)
        if it.local
    }


def finder(
    paths: Collection[str], read: Callable[[str], Text | None]
) -> Callable[[Code, str], Code | None]:
    """Gives the patched file that a file imports a name from."""

    def find(code: Code, name: str) -> Code | None:
        resolver = Resolver(paths, lambda path: text.content if (text := read(path)) else None)
        for each in (one for one in _imports(code) if name == (one.local or one.name)):
            for path in resolver.resolve(code.language, code.path, each.module, ()):
                with contextlib.suppress(OverLimit):
                    return code_of(path, text) if (text := read(path)) else None
        return None

    return find


def _imports(code: Code) -> Iterator[_Import]:
    for element in code.all:
        if code.is_python and element.kind in _IMPORTS:
            yield from _python_import(element)
        elif not code.is_python and (source := element.child("source")):
            yield from _script_import(element, source.text[1:-1])
        elif element.kind == "variable_declarator" and (name := element.child("name")):
            yield from _required(element, name)


def _python_import(statement: Element) -> Iterator[_Import]:
    module = statement.text_of("module_name")
    for each in (e for e in statement.children if e.field != "module_name"):
        name = each.text_of("name") or each.text
        local = each.text_of("alias") or name
        yield _Import(each, module, name, local) if module else _Import(each, name, "", local)


def _script_import(statement: Element, module: str) -> Iterator[_Import]:
    is_import = statement.kind == "import_statement"
    yield _Import(statement, module, "", "")
    for each in statement.walk():
        if each.kind.endswith("_specifier"):
            name = each.text_of("name")
            yield _Import(each, module, name, (each.text_of("alias") or name) * is_import)
        elif each.kind == "identifier" and each.parent and not each.field:
            is_default = each.parent.kind == "import_clause"
            yield _Import(each, module, "default" * is_default, each.text)


def _required(declarator: Element, name: Element) -> Iterator[_Import]:
    value = declarator.child("value")
    if value and value.kind in CALLS and callee(value) == "require" and arguments(value):
        module = arguments(value)[0].text[1:-1]
        yield _Import(name, module, "", "" if name.children else name.text)
        for each in name.children:
            yield _Import(each, module, each.text_of("key") or each.text, "")


def _imported(
    code: Code, resolver: Resolver, gone: Mapping[str, set[str]], methods: Mapping[str, set[str]]
) -> Iterator[str]:
    def files(module: str, *names: str) -> tuple[str, ...]:
        return resolver.resolve(code.language, code.path, module, names)

    def said(element: Element, name: str, path: str) -> str:
        what = f"`{name}`, which the patch removes from" if name else "the removed file"
        return f"{code.path}:{element.line} still uses {what} {path}"

    members = [e for e in code.all if e.kind in MEMBERS or e.kind == "nested_type_identifier"]
    reached = {code.path}
    for each in _imports(code):
        whole = files(each.module)
        loaded = files(each.module, each.name) if each.name else whole
        reached.update(loaded)
        for path in (p for p in loaded if p in gone):
            is_module = not each.name or path not in whole
            if "" in gone[path] or (not is_module and each.name in gone[path]):
                yield said(each.element, each.name * (each.name in gone[path]), path)
            elif each.name == _ALL:
                free = gone[path] - _bound(code, code.all) - _BUILT_IN
                yield from (
                    said(e, e.text, path) for e in code.all if is_variable(e) and e.text in free
                )
            elif is_module or each.name == "default":
                own = (m for m in members if m.children[0].text == each.local)
                named = ((member, member.children[-1].text) for member in own)
                yield from (said(m, name, path) for m, name in named if name in gone[path])
    for path in reached & methods.keys():
        lost = methods[path] - _members(code)
        named = ((member, member.children[-1].text) for member in members)
        yield from (said(member, name, path) for member, name in named if name in lost)
