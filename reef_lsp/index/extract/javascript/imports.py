"""What a JavaScript or TypeScript file loads: ES modules, CommonJS and `import()`."""

import re

from tree_sitter import Node

from reef_lsp.index.extract.javascript.nodes import (
    arguments,
    bound_names,
    callee,
    dotted,
    holder,
    key_of,
    string_of,
)
from reef_lsp.index.extract.source import Source, ancestors, first_part, holds, parts
from reef_lsp.index.file_facts import Import, ImportedName

_IMPORT = re.compile(rb"import(?=[\s{*\"'])")
_EXPORT = re.compile(rb"export(?=\s*(?:type\s*)?[{*])")
_CALLS = (re.compile(rb"require\s*\("), re.compile(rb"import\s*\("))
_MAX_MENTIONS = 500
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
        self._originals: dict[str, str] = {}  # what the module calls it, unless it is the whole
        self._is_typed = source.path.endswith((".ts", ".tsx", ".mts", ".cts"))
        found = [self._statement(node) for node in source.find(_IMPORT)]
        found += [self._reexport(node) for node in source.find(_EXPORT)]
        found += [self._call(node) for pattern in _CALLS for node in source.find(pattern)]
        self.found = tuple(sorted(filter(None, found), key=lambda one: one.span))

    def mentions(self, *packages: str) -> bool:
        return any(one.module.startswith(packages) for one in self.found)

    def borrowed(self, node: Node) -> ImportedName | None:
        """For an imported name, a member of one, or a `require` in place."""
        source = self._source
        if node.type == "call_expression":
            if source.text(callee(node)) == "require":
                module = string_of(source, next(iter(arguments(node)), None))
                return ImportedName(module, "default") if module else None
            node = callee(node) or node  # a function that makes a router
        return self.origin_of(dotted(source, node))

    def origin_of(self, name: str) -> ImportedName | None:
        local, _, member = name.partition(".")
        if local not in self.modules:
            return None
        return ImportedName(self.modules[local], member or self._originals.get(local, "default"))

    def _statement(self, node: Node) -> Import | None:
        source = self._source
        clause = first_part(node) if node.type == "import_statement" else None
        if clause is None:
            return None
        origin = node.child_by_field_name("source") or clause.child_by_field_name("source")
        module = string_of(source, origin)
        if not module:
            return None
        names, values = [], []
        for part in parts(clause) if clause.type.startswith("import_") else ():
            if part.type == "named_imports":
                for one in parts(part):
                    names.append(name := key_of(source, one.child_by_field_name("name")))
                    local = source.field(one, "alias") or name
                    self.modules[local], self._originals[local] = module, name
                    values += [] if _is_type(source, one) else [local]
            elif part.type != "string":
                is_default = part.type == "identifier" and clause.type == "import_clause"
                names.append("default" if is_default else "*")
                values.append(local := source.text(first_part(part) or part))
                self.modules[local] = module
        type_only = _is_type(source, node) or (
            bool(names) and all(self._is_used_as_type(local, node) for local in values)
        )
        return Import(module, source.span(node), tuple(names), type_only)

    def _is_used_as_type(self, name: str, statement: Node) -> bool:
        """And as nothing else, so that TypeScript drops its import. An unused name is not."""
        source, word, is_used = self._source, name.encode(), False
        at = source.data.find(word) if self._is_typed and word else -1
        for _ in range(_MAX_MENTIONS):
            if at < 0:
                return is_used
            node = source.root.named_descendant_for_byte_range(at, at + len(word))
            if node and node.byte_range == (at, at + len(word)) and not holds(statement, node):
                if node.type == "type_identifier" or _is_in_type(node):
                    is_used = True
                elif node.type in ("identifier", "shorthand_property_identifier"):
                    return False
            at = source.data.find(word, at + len(word))
        return False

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
            bound = list(map(source.text, bound_names(pattern)))
            self.modules |= dict.fromkeys(bound, module)
            if pattern and pattern.type == "object_pattern":
                self._originals |= zip(bound, _destructured(source, pattern), strict=False)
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


def _is_in_type(node: Node) -> bool:
    """`a` in the types `a.B` and `typeof a.b`."""
    paths = ("member_expression", "nested_identifier")
    outer = next((each.type for each in ancestors(node) if each.type not in paths), "")
    return outer in ("nested_type_identifier", "type_query")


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
