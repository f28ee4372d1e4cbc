"""Runs a language's outline query, and makes symbols and imports of what it captures."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from operator import itemgetter

from tree_sitter import Node, Query, QueryCursor

from reef_lsp.index.extract.source import Source, parts
from reef_lsp.index.extract.symbols import Symbols, variable_kind
from reef_lsp.index.file_facts import FileFacts, Import
from reef_lsp.syntax.grammar import load
from reef_lsp.syntax.language import kinds

# The smallest node around each match may be an import. Searching is quicker than a walk.
_IMPORT_WORDS = {
    "bash": rb"(?:source|\.)[ \t]+\S",
    "c": rb"include\b",
    "cpp": rb"include\b",
    "csharp": rb"using\b",
    "go": rb"import\b",
    "java": rb"import\b",
    "kotlin": rb"import\b",
    "php": rb"use\b|require|include",
    "ruby": rb"(?:require|require_relative|load)\W",
    "rust": rb"use\b|extern(?= crate)",
}
_KINDS = kinds(
    """class constant enum field function impl interface macro method module property struct trait
    type value variable"""
)
_CONSTANT = re.compile(rb"\bconst\b|\bstatic\s+(?:final|readonly)\b|\bfinal\s+static\b")
_LAST_WORD = re.compile(r"(\w+)\W*$")
_QUOTED = re.compile(r"""(["'])(.+?)\1""")

Captures = dict[str, list[Node]]


def read(language: str, source: Source) -> FileFacts:
    cursor = QueryCursor(_query(language))
    cursor.set_max_start_depth(0)

    def matches(node: Node) -> list[Captures]:
        return [captures for _, captures in sorted(cursor.matches(node), key=itemgetter(0))]

    definitions: dict[Node, Captures] = {}
    pending = source.root.named_children[::-1]
    while pending:
        node = pending.pop()
        found = [] if node.is_error else matches(node)
        for captures in found:
            if not _KINDS.isdisjoint(captures):
                definitions.setdefault(captures.get("name", [node])[0], captures)
        if node.is_error or any("container" in captures for captures in found):
            pending += reversed(node.named_children)
    symbols = Symbols(source)
    for captures in definitions.values():
        _define(language, source, {role: nodes[0] for role, nodes in captures.items()}, symbols)

    imports: dict[object, list[Import]] = {}
    for node in dict.fromkeys(source.find(re.compile(_IMPORT_WORDS[language]))):
        for captures in [] if node.is_error else matches(node):
            if "import" in captures:
                imports.setdefault(captures["import"][0], list(_imports(source, captures)))
    found_imports = tuple(one for each in imports.values() for one in each if one.module)
    return FileFacts(symbols=symbols.finish(), imports=found_imports)


@cache
def _query(language: str) -> Query:
    names = ("c", "cpp") if language == "cpp" else (language,)
    text = "".join(files(__package__).joinpath(f"{name}.scm").read_text("utf-8") for name in names)
    return load(language).query(text)


def _define(language: str, source: Source, found: dict[str, Node], symbols: Symbols) -> None:
    (kind,) = found.keys() & _KINDS
    node, name = found[kind], found.get("name")
    owner = source.text(found.get("owner")).replace("::", ".")
    owner = owner or _type_name(source.text(found.get("owner.type")))
    if name is None:
        symbols.add_scope(node, owner, kind)
        return
    body = found["last"].next_sibling if "last" in found else _body_of(node)
    if language == "ruby" and kind not in ("constant", "variable"):
        body = None  # a header has no end but that of its line
    if language in ("c", "cpp"):
        declarator, (name, owner, is_function) = name, _declared(source, name)
        if node.type == "type_definition":
            node = name or node
        elif kind in ("value", "field") and is_function:
            kind = "function"
        elif kind == "value":
            body = _body_of(declarator)
    elif kind == "field" and _CONSTANT.search(source.data, node.start_byte, name.start_byte):
        kind = "constant"
    if kind != "field":
        kind = variable_kind(source.text(name)) if kind == "value" else kind
        symbols.add(node, name, kind, body, owner)


def _body_of(node: Node) -> Node | None:
    field = node.child_by_field_name
    return field("body") or field("accessors") or field("value") or field("right")


def _type_name(written: str) -> str:
    """`Shop` for `(s *Shop[T])` and for `&store::Shop<T>`."""
    found = _LAST_WORD.search(re.split(r"(?<=\w)[<\[]", written[:200])[0])
    return found[1] if found else ""


def _declared(source: Source, node: Node | None) -> tuple[Node | None, str, bool]:
    """The name inside a C declarator, what qualifies it, and whether it is a function's.

    Declarators nest to any depth, which a query cannot say.
    """
    is_function, owners = False, []
    while node and (node.type.endswith("_declarator") or node.type == "qualified_identifier"):
        if node.type == "qualified_identifier":
            owners.append(source.field(node, "scope").partition("<")[0])
            node = node.child_by_field_name("name")
            continue
        if node.type in ("function_declarator", "pointer_declarator"):  # the innermost decides
            is_function = node.type == "function_declarator"
        node = node.child_by_field_name("declarator") or node.named_child(0)
    return node, ".".join(filter(None, owners)), is_function


def _imports(source: Source, captures: Captures) -> Iterator[Import]:
    text = {role: source.text(nodes[0]) for role, nodes in captures.items() if role != "import"}
    span = source.span(captures["import"][0], captures["import"][-1])
    if "path" in text:
        yield Import(text["path"].strip("\"'`<>"), span, ("*",))
    elif "path.named" in text:
        module = "\\".join(filter(None, (text.get("prefix"), text["path.named"])))
        yield Import(module, span, (re.split(r"[.\\]", module)[-1],))
    elif "path.quoted" in text:
        for _, path in _QUOTED.findall(text["path.quoted"][:500])[-1:]:
            yield Import(path, span, ("*",))
    else:
        for module, names in _use_tree(source, captures["use_tree"][0]):
            yield Import(module, span, names, reexport="public" in text)


def _use_tree(source: Source, used: Node) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The modules and names in Rust's `use a::{b, c as d}`."""

    def path(node: Node) -> str:
        is_more = node.type in ("use_as_clause", "scoped_use_list")
        return source.field(node, "path") if is_more else source.text(node)

    for one in parts(used) if used.type == "use_list" else [used]:
        module = path(one).removesuffix("::*")
        if one.type == "scoped_use_list":
            yield module, tuple(map(path, parts(one.child_by_field_name("list"))))
        else:
            yield module, ("*" if one.type == "use_wildcard" else module.rpartition("::")[2],)
