"""The names that the `import` and `export` statements of Python and JavaScript bind."""

from collections.abc import Iterator

from tree_sitter import Node

from reef_lsp.anchors.flow.effects.chains import Chains, named
from reef_lsp.anchors.flow.effects.facts import EXPORTS, WILDCARD, Access, Imported

Bound = tuple[Access, Imported]


def imported_by(node: Node, chains: Chains) -> list[Bound] | None:
    """None if the statement is of another kind."""
    kind = node.type
    if kind == "export_statement":
        clauses = {"export_clause", "namespace_export", "*"}
        is_list = any(child.type in clauses for child in node.children)
        return list(_exports(node, chains)) if is_list else None
    if kind not in ("import_statement", "import_from_statement"):
        return None
    is_python = node.child_by_field_name("name") or node.child_by_field_name("module_name")
    return list(_python(node, chains) if is_python else _javascript(node, chains))


def _python(node: Node, chains: Chains) -> Iterator[Bound]:
    source = node.child_by_field_name("module_name")
    module = "".join(chains.text(source).split()) if source else ""
    if any(child.type == "wildcard_import" for child in node.children):
        yield (WILDCARD,), Imported(module, WILDCARD)
    for entry in node.children_by_field_name("name"):
        name = "".join(chains.text(entry.child_by_field_name("name") or entry).split())
        alias = entry.child_by_field_name("alias")
        if module:
            yield (chains.text(alias) if alias else name,), Imported(module, name)
        elif alias:
            yield (chains.text(alias),), Imported(name)
        else:
            package = name.partition(".")[0]
            yield (package,), Imported(package, loads=name)


def _javascript(node: Node, chains: Chains) -> Iterator[Bound]:
    for clause in named(node):
        source = clause.child_by_field_name("source") or node.child_by_field_name("source")
        if source is None or clause == source:
            continue
        module = chains.text(source)[1:-1]
        for entry in named(clause):
            if entry.type == "identifier":
                name = "default" if clause.type == "import_clause" else ""
                yield (chains.text(entry),), Imported(module, name)
            elif entry.type == "namespace_import":
                yield from (((chains.text(name),), Imported(module)) for name in named(entry))
            elif entry.type == "named_imports":
                for name, alias in _specifiers(entry, chains):
                    yield (alias,), Imported(module, name)


def _exports(node: Node, chains: Chains) -> Iterator[Bound]:
    source = node.child_by_field_name("source")
    module = chains.text(source)[1:-1] if source else ""
    for clause in node.children:
        if clause.type == "*":
            yield (WILDCARD,), Imported(module, WILDCARD)
        elif clause.type == "namespace_export":
            yield from (((EXPORTS, chains.text(name)), Imported(module)) for name in named(clause))
        elif clause.type == "export_clause":
            for name, alias in _specifiers(clause, chains):
                yield (EXPORTS, alias), Imported(module, name)


def _specifiers(node: Node, chains: Chains) -> Iterator[tuple[str, str]]:
    for specifier in named(node):
        if name := specifier.child_by_field_name("name"):
            alias = specifier.child_by_field_name("alias") or name
            yield chains.text(name).strip("'\""), chains.text(alias).strip("'\"")
