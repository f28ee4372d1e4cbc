"""C. No preprocessor runs, so valid code often parses only in part."""

import re
from collections.abc import Iterator

import tree_sitter_c
from tree_sitter import Node

from reef_lsp.syntax.language import Declared, Definition, Language, by_fields, each, kinds
from reef_lsp.syntax.languages.common import lower_case, parentheses, rewrite_all
from reef_lsp.syntax.tokens import Writer

_LEXEME = re.compile(
    rb"""(?P<blank> /\*.*?\*/ | //[^\n]* | \\\n )
    | (?P<raw> (?:u8|[uUL])?R"(?P<fence>[^(\s]{0,16})\(.*?\)(?P=fence)" )
    | (?P<prefix> u8|[uUL] )? "(?P<string> (?:[^"\\\n]|\\.)*+ )"
    | '(?:[^'\\\n]|\\.)*+'
    | \.?\d(?:[eEpP][-+]|[\w.]|'\w)* | [\w$\x80-\xff]+
    | \+\+ | -- | -> | && | \|\| | <<=? | :: | \#\# | [-+*/%&|^<>=!]= | \S""",
    re.VERBOSE | re.DOTALL,
)
_OPEN_ESCAPE = re.compile(rb"\\(?:x[0-9a-fA-F]*|[0-7]{1,2})$")
_NAME_HOLDERS = kinds("qualified_identifier nested_namespace_specifier")


def lex(writer: Writer, node: Node) -> int:
    """Plain tokens, with adjacent strings joined, since clang-format splits long ones."""
    count = 0
    for match in _LEXEME.finditer(writer.source, node.start_byte, node.end_byte):
        if match["blank"]:
            continue
        if match["string"] is None:
            count += writer.token(match[0], match.span())
            continue
        opening, last = b'"' + (match["prefix"] or b"") + b'"', writer.parts[-1] if count else b""
        if last.startswith(opening) and not _OPEN_ESCAPE.search(last[-12:]):
            writer.parts[-1] += match["string"]
            writer.spans[-1] = writer.spans[-1][0], match.end()
        else:
            count += writer.token(opening + match["string"], match.span())
    return count


def _lexed(writer: Writer, node: Node) -> int:
    return writer.close(lex(writer, node))


def _number(writer: Writer, node: Node) -> int:
    """The grammar makes one token of `-1`, and two of `- 1`."""
    text, (start, end) = writer.text(node), node.byte_range
    if text[:1] not in (b"-", b"+"):
        return lower_case(writer, node)
    writer.token(text[:1], (start, start + 1))
    return writer.close(1 + writer.token(text[1:].lower(), (start + 1, end)))


def _definition(node: Node) -> Definition:
    body, name, parameters, _ = by_fields(node)
    declarator = node.child_by_field_name("declarator")
    while declarator:
        parameters = declarator.child_by_field_name("parameters") or parameters
        if not declarator.type.endswith("declarator"):
            name = declarator
            break
        inner = declarator.child_by_field_name("declarator")
        is_open = inner is None and not declarator.type.startswith("abstract")
        declarator = next(iter(declarator.named_children), None) if is_open else inner
    path = _qualified(name) if name else []
    if not path and body and node.parent and node.parent.type == "type_definition":
        return Definition(
            body, None, None, (*node.parent.children_by_field_name("declarator")[:1],)
        )
    return Definition(body, path[-1] if path else None, parameters, tuple(path))


def _qualified(name: Node) -> list[Node]:
    path, pending = [], [name]
    while pending:
        node = pending.pop()
        if node.type in _NAME_HOLDERS:
            pending += reversed(node.named_children)
        elif node.type == "template_type" and pending:
            path.append(node.named_children[0])
        elif node.type != "comment":
            path.append(node)
    return path


def _declarators(node: Node) -> Iterator[Declared]:
    """Variables, fields and types, but not a function's prototype."""
    for declarator in node.children_by_field_name("declarator"):
        inner: Node | None = declarator
        kind = ""
        while inner and inner.type.endswith("declarator"):
            kind = inner.type
            if kind == "structured_binding_declarator":
                break
            inner = inner.child_by_field_name("declarator") or next(
                iter(inner.named_children), None
            )
        is_prototype = kind == "function_declarator" and declarator.type != "init_declarator"
        if inner and not is_prototype:
            yield Declared(inner.child_by_field_name("name") or inner)


def _enumerators(node: Node) -> Iterator[Declared]:
    """One with no value counts on from the last that has one."""
    source, position = None, 0
    for entry in node.named_children:
        if name := entry.child_by_field_name("name"):
            if entry.child_by_field_name("value"):
                source, position = entry, 0
            yield Declared(name, source or name, position)
            position += 1


def _undefined(node: Node) -> Iterator[Declared]:
    directive, name = node.child_by_field_name("directive"), node.child_by_field_name("argument")
    if name and directive and (directive.text or b"").endswith(b"undef"):
        yield Declared(name)


_BRANCHES = "preproc_else preproc_elif preproc_elifdef"
_WHOLE = "init_declarator assignment_expression return_statement condition_clause"

LANGUAGE = Language(
    grammar=tree_sitter_c.language,
    blocks=kinds("compound_statement field_declaration_list declaration_list"),
    functions=kinds("function_definition"),
    classes=kinds("struct_specifier union_specifier"),
    compounds=kinds(
        """if_statement for_statement while_statement do_statement switch_statement case_statement
        preproc_if preproc_ifdef linkage_specification"""
    ),
    clauses=kinds(f"else_clause {_BRANCHES}"),
    openers={
        **each("preproc_if preproc_elif", "\n"),
        **each("preproc_ifdef preproc_elifdef", "identifier"),
        "preproc_else": "#else",
        "case_statement": ":",
        "else_clause": "else",
    },
    wrappers=kinds("declaration type_definition field_declaration labeled_statement"),
    decorators=kinds("attribute_declaration"),
    definition=_definition,
    optional={
        **each("initializer_list enumerator_list parameter_list", ","),
        **each("preproc_if preproc_ifdef", "#endif"),
    },
    rewrites={
        **rewrite_all("preproc_arg preproc_directive string_literal concatenated_string", _lexed),
        **rewrite_all("char_literal raw_string_literal", Writer.raw),
        "number_literal": _number,
        # Not in arguments, nor around a name: either may belong to a macro.
        "parenthesized_expression": parentheses(_WHOLE, "number_literal", never="identifier"),
    },
    literals=kinds("initializer_list enumerator_list"),
    bindings={
        "init_declarator": "declarator",
        **each("preproc_def preproc_function_def", "name"),
        "assignment_expression": "left",
    },
    declarers={
        **dict.fromkeys(("declaration", "field_declaration", "type_definition"), _declarators),
        "enumerator_list": _enumerators,
        "preproc_call": _undefined,
    },
    lex=lex,
)
