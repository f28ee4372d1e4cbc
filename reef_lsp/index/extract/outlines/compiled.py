"""Go, Rust, Java and C#."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.index.extract.outlines.walk import Outline, body_of, children_of, unquoted
from reef_lsp.index.extract.source import Source, parts
from reef_lsp.index.extract.symbols import Symbols
from reef_lsp.index.file_facts import Import
from reef_lsp.syntax.language import kinds

_LAST_WORD = re.compile(r"(\w+)\W*$")
_GO_TYPES = {"struct_type": "struct", "interface_type": "interface"}
_CONSTANT = re.compile(rb"\bconst\b|\bstatic\s+(?:final|readonly)\b|\bfinal\s+static\b")


def _type_name(source: Source, node: Node | None) -> str:
    """`Shop` for `(s *Shop[T])` and for `&store::Shop<T>`."""
    found = _LAST_WORD.search(re.split(r"(?<=\w)[<\[]", source.text(node)[:200])[0])
    return found[1] if found else ""


def _go_method(source: Source, node: Node, symbols: Symbols) -> None:
    owner = _type_name(source, node.child_by_field_name("receiver"))
    symbols.add(node, node.child_by_field_name("name"), "method", body_of(node), owner)


def _go_type(source: Source, node: Node, symbols: Symbols) -> None:
    shape = node.child_by_field_name("type")
    kind = _GO_TYPES.get(shape.type if shape else "", "type")
    symbols.add(node, node.child_by_field_name("name"), kind)


def _go_values(source: Source, node: Node, symbols: Symbols) -> None:
    kind = "constant" if node.type == "const_spec" else "variable"
    for name in node.children_by_field_name("name"):
        if name.is_named and source.text(name) != "_":
            symbols.add(node, name, kind, body_of(node))


def _go_imports(source: Source, node: Node) -> Iterator[Import]:
    if node.type == "import_declaration":
        for group in (node, *children_of(node, "import_spec_list")):
            for spec in children_of(group, "import_spec"):
                path = unquoted(source, spec.child_by_field_name("path"))
                yield Import(path, source.span(spec), ("*",))


GO = Outline(
    definitions={
        "function_declaration": "function",
        "method_declaration": _go_method,
        "method_elem": "method",
        "type_spec": _go_type,
        "type_alias": "type",
        "const_spec": _go_values,
        "var_spec": _go_values,
    },
    containers=kinds(
        "type_declaration type_spec interface_type const_declaration var_declaration var_spec_list"
    ),
    import_word=re.compile(rb"import\b"),
    imports=_go_imports,
)


def _rust_impl(source: Source, node: Node, symbols: Symbols) -> None:
    symbols.add_scope(node, _type_name(source, node.child_by_field_name("type")), "impl")


def _rust_imports(source: Source, node: Node) -> Iterator[Import]:
    if node.type == "extern_crate_declaration":
        yield Import(source.field(node, "name"), source.span(node), ("*",))
    elif node.type == "use_declaration":
        is_public = bool(children_of(node, "visibility_modifier"))
        used = node.child_by_field_name("argument")
        for one in parts(used) if used and used.type == "use_list" else filter(None, [used]):
            if one.type == "scoped_use_list":
                module = source.field(one, "path")
                names = tuple(_rust_path(source, n) for n in parts(one.child_by_field_name("list")))
            else:
                module = _rust_path(source, one).removesuffix("::*")
                names = ("*" if one.type == "use_wildcard" else module.rpartition("::")[2],)
            yield Import(module, source.span(node), names, reexport=is_public)


def _rust_path(source: Source, node: Node) -> str:
    is_more = node.type in ("use_as_clause", "scoped_use_list")
    return source.field(node, "path") if is_more else source.text(node)


RUST = Outline(
    definitions={
        "function_item": "function",
        "function_signature_item": "function",
        "struct_item": "struct",
        "union_item": "struct",
        "enum_item": "enum",
        "trait_item": "trait",
        "type_item": "type",
        "associated_type": "type",
        "const_item": "constant",
        "static_item": "variable",
        "mod_item": "module",
        "macro_definition": "macro",
        "impl_item": _rust_impl,
    },
    containers=kinds("mod_item impl_item trait_item foreign_mod_item declaration_list"),
    import_word=re.compile(rb"use\b|extern(?= crate)"),
    imports=_rust_imports,
)


def _constants(source: Source, node: Node, symbols: Symbols) -> None:
    for group in (node, *children_of(node, "variable_declaration")):
        for declarator in children_of(group, "variable_declarator"):
            is_constant = _CONSTANT.search(source.data, node.start_byte, declarator.start_byte)
            name = declarator.child_by_field_name("name")
            if name and (is_constant or node.type == "constant_declaration"):
                symbols.add(node, name, "constant", name.next_sibling)


def _java_imports(source: Source, node: Node) -> Iterator[Import]:
    if node.type == "import_declaration":
        for path in children_of(node, "scoped_identifier", "identifier"):
            module = source.text(path)
            name = "*" if children_of(node, "asterisk") else module.rpartition(".")[2]
            yield Import(module, source.span(node), (name,))


_CLASSES = {
    "class_declaration": "class",
    "record_declaration": "class",
    "interface_declaration": "interface",
    "enum_declaration": "enum",
}
_MEMBERS = {"method_declaration": "method", "constructor_declaration": "method"}

JAVA = Outline(
    definitions={
        **_CLASSES,
        **_MEMBERS,
        "annotation_type_declaration": "interface",
        "field_declaration": _constants,
        "constant_declaration": _constants,
    },
    containers=kinds("class_body interface_body enum_body enum_body_declarations") | {*_CLASSES},
    import_word=re.compile(rb"import\b"),
    imports=_java_imports,
)


def _csharp_imports(source: Source, node: Node) -> Iterator[Import]:
    if node.type == "using_directive":
        for name in parts(node)[-1:]:
            yield Import(source.text(name), source.span(node), ("*",))


_NAMESPACES = kinds("namespace_declaration file_scoped_namespace_declaration")

CSHARP = Outline(
    definitions={
        **_CLASSES,
        **_MEMBERS,
        **dict.fromkeys(_NAMESPACES, "module"),
        "struct_declaration": "struct",
        "record_struct_declaration": "struct",
        "delegate_declaration": "type",
        "property_declaration": "property",
        "local_function_statement": "function",
        "field_declaration": _constants,
    },
    containers=kinds(
        """declaration_list struct_declaration record_struct_declaration global_statement
        preproc_if preproc_elif preproc_else"""
    )
    | {*_CLASSES, *_NAMESPACES},
    import_word=re.compile(rb"using\b"),
    imports=_csharp_imports,
)
