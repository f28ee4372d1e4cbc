"""What a JavaScript or TypeScript file loads: ES modules, CommonJS and `import()`."""

import re

from tree_sitter import Node

from reef_lsp.model.code import Import
from reef_lsp.syntax.extraction.javascript.nodes import (
    arguments,
    bound_names,
    callee,
    dotted,
    holder,
    key_of,
    string_of,
)
from reef_lsp.syntax.extraction.source import Source, ancestors, first_part, parts

_IMPORT = re.compile(rb"import(?=[\s{*\"'])")
_EXPORT = re.compile(rb"export(?=\s*(?:type\s*)?[{*])")
_CALLS = (re.compile(rb"require\s*\("), re.compile(rb"import\s*\("))
_TYPES = frozenset(("type_annotation", "type_alias_declaration", "type_query", "type_arguments"))


def directives(source: Source) -> tuple[str, ...]:
    found = []
    for node in source.root.named_children:
        if node.type in ("comment", "hash_bang_line"):
            continue
        inner = first_part(node) if node.type == "expression_statement" else None
        if inner is None or inner.type != "string":
            break
        found.append(key_of(source, inner))
    return tuple(words for words in found if words.startswith("use ") and words != "use strict")


class Imports:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.modules: dict[str, str] = {}  # where each local name comes from
        found = [self._statement(node) for node in source.find(_IMPORT)]
        found += [self._reexport(node) for node in source.find(_EXPORT)]
        found += [self._call(node) for pattern in _CALLS for node in source.find(pattern)]
        self.found = tuple(sorted(filter(None, found), key=lambda one: one.span))

    def mentions(self, *packages: str) -> bool:
        return any(one.module.startswith(packages) for one in self.found)

    def _statement(self, node: Node) -> Import | None:
        source = self._source
        clause = first_part(node) if node.type == "import_statement" else None
        if clause is None:
            return None
        origin = node.child_by_field_name("source") or clause.child_by_field_name("source")
        module = string_of(source, origin)
        if not module:
            return None
        names, types = [], []
        for part in parts(clause) if clause.type.startswith("import_") else ():
            if part.type == "named_imports":
                for one in parts(part):
                    names.append(name := key_of(source, one.child_by_field_name("name")))
                    types.append(_is_type(source, one))
                    self.modules[source.field(one, "alias") or name] = module
            elif part.type != "string":
                is_default = part.type == "identifier" and clause.type == "import_clause"
                names.append("default" if is_default else "*")
                types.append(False)
                self.modules[source.text(first_part(part) or part)] = module
        type_only = _is_type(source, node) or (bool(types) and all(types))
        return Import(module, source.span(node), tuple(names), type_only)

    def _reexport(self, node: Node) -> Import | None:
        source = self._source
        module = string_of(source, node.child_by_field_name("source"))
        if node.type != "export_statement" or not module:
            return None
        listed = [
            one for part in parts(node) if part.type == "export_clause" for one in parts(part)
        ]
        names = tuple(key_of(source, one.child_by_field_name("name")) for one in listed)
        type_only = _is_type(source, node) or (
            bool(listed) and all(_is_type(source, one) for one in listed)
        )
        return Import(module, source.span(node), names or ("*",), type_only, reexport=True)

    def _call(self, node: Node) -> Import | None:
        source = self._source
        if node.type != "call_expression" or source.text(callee(node)) not in ("require", "import"):
            return None
        module = string_of(source, next(iter(arguments(node)), None))
        if not module or "${" in module:
            return None
        user, names, reexport = holder(node), ("*",), False
        kind = user.type if user else ""
        if user and kind == "variable_declarator":
            pattern = user.child_by_field_name("name")
            self.modules |= dict.fromkeys(map(source.text, bound_names(pattern)), module)
            return Import(module, source.span(node), _destructured(source, pattern))
        if user and kind == "member_expression":
            name = source.field(user, "property")
            names = names if name in ("then", "catch", "finally") else (name,)
        elif user and kind == "assignment_expression":
            reexport = dotted(source, user.child_by_field_name("left")) == "module.exports"
        is_import = source.data.startswith(b"import", node.start_byte)
        type_only = is_import and any(outer.type in _TYPES for outer in ancestors(node))
        used = () if kind == "expression_statement" else names
        return Import(module, source.span(node), used, type_only, reexport)


def _is_type(source: Source, node: Node) -> bool:
    has_keyword = any(child.type in ("type", "typeof") for child in node.children[:2])
    return has_keyword or source.data.startswith(b"export type *", node.start_byte)


def _destructured(source: Source, pattern: Node | None) -> tuple[str, ...]:
    if pattern is None or pattern.type != "object_pattern":
        return ("*",)
    keys = [
        part.child_by_field_name("key") or part.child_by_field_name("left") or part
        for part in parts(pattern)
    ]
    if any(key.type in ("rest_pattern", "computed_property_name") for key in keys):
        return ("*",)
    return tuple(key_of(source, key) for key in keys)
