"""TypeScript: JavaScript with types."""

import re
from dataclasses import replace

import tree_sitter_typescript
from tree_sitter import Node

from reef_lsp.syntax.language import each, kinds
from reef_lsp.syntax.languages.common import rewrite_all
from reef_lsp.syntax.languages.javascript import LANGUAGE as JAVASCRIPT
from reef_lsp.syntax.tokens import Writer

# Without semicolons, the grammar takes an index or call signature for more of the line before.
_SIGNATURE = re.compile(rb"\n[ \t](?=[ \t]*+(?:\[\w+: |<\w[\w, ]*>\())")


def _bare(writer: Writer, node: Node) -> int:
    """A type in parentheses, or after the `|` that may open a union."""
    inner = writer.named(node)
    if len(inner) == 1 and not node.has_error:
        return writer.write_all(node, inner)
    return writer.plain(node)


LANGUAGE = replace(
    JAVASCRIPT,
    grammar=tree_sitter_typescript.language_typescript,
    blocks=JAVASCRIPT.blocks | {"interface_body"},
    classes=JAVASCRIPT.classes
    | kinds("abstract_class_declaration interface_declaration internal_module module"),
    wrappers=JAVASCRIPT.wrappers | kinds("ambient_declaration expression_statement"),
    punctuation=JAVASCRIPT.punctuation | {","},
    optional={
        **JAVASCRIPT.optional,
        **each("type_alias_declaration function_signature ambient_declaration import_alias", ";"),
        **each("type_parameters type_arguments tuple_type enum_body", ","),
        **each("object_type interface_body", "; ,"),
    },
    verbatim=JAVASCRIPT.verbatim | {"template_literal_type"},
    rewrites={
        **JAVASCRIPT.rewrites,
        **rewrite_all("parenthesized_type union_type intersection_type", _bare),
    },
    literals=JAVASCRIPT.literals | kinds("enum_body object_type"),
    bindings={
        **JAVASCRIPT.bindings,
        **each("public_field_definition enum_declaration", "name"),
        **each("import_require_clause import_alias", ""),
    },
    mend=lambda source: _SIGNATURE.sub(b"\n;", source),
)
